"""Every setting and its default. docs/reference/gentui.example.toml explains them."""

from dataclasses import dataclass, field
from typing import Any

from gentui_core.models.variables import secrets_in_environment
from gentui_core.otlp.variables import DEFAULT_PORT
from gentui_core.redact import redact_url, secret_values, secrets_in

DEFAULT_URL = "http://localhost:8000/agent"
ENVIRONMENT_PREFIX = "GENTUI_"
ADDRESS_KEYS = ("url", "agentcore_arn")


class WrongValue(Exception):
    """The setting `key` has a value that it cannot take."""

    def __init__(self, key: str) -> None:
        self.key = key


def names_a_file(key: str, value: Any) -> bool:
    """Say whether a setting is given as `@FILE`."""
    return key in ("state", "system") and isinstance(value, str) and value.startswith("@") and value[:2] != "@@"


@dataclass(kw_only=True)
class Connection:
    """The settings that say how to reach a target. A `[targets.NAME]` table may set these."""

    url: str = DEFAULT_URL
    token: str | None = field(default=None, repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    timeout: float | None = None
    forwarded_props: dict[str, Any] = field(default_factory=dict, repr=False)
    state: Any = field(default=None, repr=False)
    context: dict[str, str] = field(default_factory=dict, repr=False)
    attach: list[str] = field(default_factory=list)
    system: str | None = None
    send_history: bool = True
    ui_tools: bool = False
    otel: bool | int = False
    reload: bool = False
    watch: list[str] = field(default_factory=list)
    python: str | None = None
    agentcore_arn: str | None = None
    region: str | None = None
    aws_profile: str | None = None
    qualifier: str | None = None

    @property
    def address(self) -> str:
        return self.agentcore_arn or self.url

    @property
    def shown_address(self) -> str:
        """The address without any credential in it."""
        return redact_url(self.address)

    @property
    def otel_port(self) -> int | None:
        """The port on which a backend's spans are received, or None if they are not. 0 stands for any free one."""
        if isinstance(self.otel, bool):
            return DEFAULT_PORT if self.otel else None
        return self.otel

    @property
    def secrets(self) -> list[str]:
        """The credentials to take out of whatever is shown or stored."""
        among_inputs = [*secret_values(self.forwarded_props), *secret_values(self.context)]
        of_a_model = secrets_in_environment(self.address.partition("://")[0].lower())
        return [*secrets_in(self.url, self.token, self.headers), *of_a_model, *among_inputs]


@dataclass(kw_only=True)
class Palette:
    """The colours of a theme. A `[themes.NAME]` table may set these."""

    primary: str = "#2dd4bf"
    secondary: str | None = None
    accent: str | None = None
    foreground: str | None = None
    background: str | None = None
    surface: str | None = None
    panel: str | None = None
    success: str | None = None
    warning: str | None = None
    error: str | None = None
    dark: bool = True


@dataclass(kw_only=True)
class Price:
    """What a million tokens of one model cost, in US dollars. A `[prices.MODEL]` table may set these."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None


@dataclass(kw_only=True)
class Config(Connection):
    """All the settings.

    It is a plain dataclass, so that a start does not wait for pydantic.
    """

    title: str = "Gentui"
    subtitle: str = ""
    placeholder: str = "Message the agent, or / for commands"
    welcome: str | None = None
    theme: str = "gentui"
    css: str | None = None
    splash: bool = True
    logo: bool = True
    show_time: bool = False
    time_format: str = "%H:%M"
    show_reasoning: bool = True
    dev_pane: bool = False
    save_threads: bool = True
    trace: bool = True
    plugins: list[str] = field(default_factory=list)
    widgets: dict[str, str] = field(default_factory=dict)
    default_widget: str | None = None
    targets: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    themes: dict[str, dict[str, Any]] = field(default_factory=dict)
    prices: dict[str, dict[str, Any]] = field(default_factory=dict)
