"""The shape of the merged config. docs/uv-agent/config.md describes each key."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal

import httpx
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Approval = Literal["auto", "ask"]
SandboxMode = Literal["workspace", "read-only", "off"]
Api = Literal["responses", "chat_completions", "anthropic_messages"]

_HIGHEST_PORT = 65_535


def _check_url(text: str) -> str:
    text = text.strip()
    if not _is_http_url(text):
        raise ValueError("must be a URL like https://api.openai.com/v1")
    return text


def _is_http_url(text: str) -> bool:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        return False
    if url.scheme not in ("http", "https") or not url.host:
        return False
    return url.port is None or url.port <= _HIGHEST_PORT


def check_header_value(text: str) -> str:
    """Return the text without white space around it. Raises ValueError if an HTTP header cannot hold it."""
    text = text.strip()
    if not re.fullmatch(r"[ -~]*", text):
        raise ValueError("holds a line break or a character that is not ASCII")
    return text


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _refuse_boolean(value: object) -> object:
    """Refuse what pydantic would read as 1 or 0."""
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")]
HeaderValue = Annotated[str, AfterValidator(check_header_value)]
Ratio = Annotated[float, Field(gt=0, le=1)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Count = Annotated[int, Field(gt=0)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_refuse_boolean)]


class Section(BaseModel):
    # Unknown keys are kept so that each can be named in a warning. Values stay out of errors: some are keys.
    model_config = ConfigDict(extra="allow", hide_input_in_errors=True)


class Endpoint(Section):
    path: str | None = None
    params: dict[str, Any] = {}


class Provider(Section):
    base_url: Annotated[str, AfterValidator(_check_url)] = Field(repr=False)
    api_key: HeaderValue | None = Field(default=None, repr=False)
    api_key_env: str | None = None
    headers: dict[HeaderName, HeaderValue] = Field(default={}, repr=False)
    params: dict[str, Any] = {}
    timeout_s: Seconds = 600
    max_retries: int = Field(default=4, ge=0, le=20)
    responses: Endpoint = Endpoint()
    chat_completions: Endpoint = Endpoint()
    anthropic_messages: Endpoint = Endpoint()


class Price(Section):
    """What a million tokens cost, in US dollars."""

    input: Dollars
    output: Dollars
    cached: Dollars | None = None
    cache_write: Dollars | None = None


class Model(Section):
    provider: str
    model: str
    api: Annotated[Api, BeforeValidator(_lower)] = "responses"
    context_window_tokens: Count = 128_000
    supports_images: bool | None = None
    price: Price | None = None
    params: dict[str, Any] = {}


class Level(Section):
    model: str
    params: dict[str, Any] = {}


class Compression(Section):
    trigger_ratio: Ratio = 0.7
    target_ratio: Ratio = 0.3
    min_tokens: int = Field(default=5000, ge=0)
    model_level: str | None = None
    prompt: str | None = None

    @model_validator(mode="after")
    def _target_below_trigger(self) -> Compression:
        """Check that the target is below the trigger. A default target makes way for a low trigger."""
        if "target_ratio" not in self.model_fields_set and self.target_ratio >= self.trigger_ratio:
            self.target_ratio = self.trigger_ratio / 2
        if self.target_ratio >= self.trigger_ratio:
            raise ValueError("target_ratio must be less than trigger_ratio")
        return self


class Runtime(Section):
    default_level: str | None = None
    auto_compress: bool = True
    max_agent_rounds: Count = 100
    max_cost: Annotated[Dollars, Field(gt=0)] | None = None
    compression: Compression = Compression()


class Runner(Section):
    approval: Annotated[Approval, BeforeValidator(_lower)] = "auto"
    sandbox: Annotated[SandboxMode | None, BeforeValidator(_lower)] = None
    network: bool = True
    writable_roots: list[Annotated[str, Field(pattern=r"^[^\x00]*$")]] = []
    runtime_dependency: str | None = None
    default_uv_args: list[str] = []
    default_timeout_s: Seconds = 600
    max_output_bytes: Count = 20_000
    max_saved_scripts: Count = 32


class Ui(Section):
    language: Annotated[str, BeforeValidator(_lower)] = "auto"
    theme: Annotated[str, BeforeValidator(_lower)] = "gentui"
    enter_sends: bool = False


class Settings(Section):
    providers: dict[str, Provider] = {}
    models: dict[str, Model] = {}
    levels: dict[str, Level] = {}
    runtime: Runtime = Runtime()
    runner: Runner = Runner()
    ui: Ui = Ui()

    def add_default_levels(self) -> None:
        """If there are no levels, make one for each model, under the model's name."""
        if not self.levels:
            self.levels = {name: Level(model=name) for name in self.models}
