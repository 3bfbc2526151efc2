"""Reads `openai://MODEL` and `ollama://MODEL`, and works out where each is served."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import httpx

from gentui_core.errors import UsageError
from gentui_core.models import chat
from gentui_core.models.endpoint import Endpoint, Fixes
from gentui_core.models.variables import OLLAMA_HOST, OPENAI_API_KEY, OPENAI_BASE_URL, variable
from gentui_core.redact import MODEL_SCHEMES, redact_url
from gentui_core.transport.guards import MAX_PORT

_OPENAI_HOST = "api.openai.com"
_OLLAMA_PORT = 11434
_EXAMPLES = "Write it like openai://gpt-5-mini or ollama://qwen3:0.6b."
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)

_fixes = partial(
    Fixes,
    silent="Try again, or raise or remove `timeout`.",
    too_long="Start a new thread, or send less.",
    image_refused="If this model takes no images, send the message without one, or choose another model.",
    request_refused="Check that this model takes the props, the tools and the kinds of file that were sent.",
)


def split_address(address: str) -> tuple[str, str]:
    """Return the scheme, in lower case, and the model's name as it was typed. Raises UsageError."""
    scheme, _, model = address.strip().partition("://")
    shown = redact_url(address)
    if scheme.lower() not in MODEL_SCHEMES or not model:
        raise UsageError(f"{shown} names no model", fix=_EXAMPLES)
    if shown != address or "?" in model or "://" in model:
        fix = f"The server goes in {OPENAI_BASE_URL} or {OLLAMA_HOST}, a key in --token, and parameters in --props."
        raise UsageError(f"Only a model's name can follow {scheme}://", _EXAMPLES, fix)
    return scheme.lower(), model


def endpoint_for(
    scheme: str, model: str, *, token: str | None, headers: Mapping[str, str], timeout: float | None
) -> Endpoint:
    """Return where requests for a model go. Raises UsageError for a variable or a credential that cannot be used."""
    sent = _checked_headers(token, headers)
    if scheme == "ollama":
        base = _ollama_url()
        fixes = _ollama_fixes(model)
    else:
        base = _http_url(variable(OPENAI_BASE_URL) or f"https://{_OPENAI_HOST}/v1", OPENAI_BASE_URL)
        fixes = _openai_fixes(has_own_key="authorization" in sent)
        if "authorization" not in sent:
            sent |= _openai_key_header(is_required=base.host == _OPENAI_HOST)
    url = base.copy_with(path=base.path.rstrip("/").removesuffix(chat.PATH) + chat.PATH)
    name = f"{scheme}://{model}"
    return Endpoint(name=name, api="Chat Completions", url=url, headers=sent, timeout=timeout or None, fixes=fixes)


def _openai_key_header(*, is_required: bool) -> dict[str, str]:
    """Return the header for the environment's key. A server of the user's own may need none."""
    if key := variable(OPENAI_API_KEY):
        return {"authorization": f"Bearer {_header_value(key, OPENAI_API_KEY)}"}
    if is_required:
        fix = f"Run `export {OPENAI_API_KEY}=...` with your key, or set {OPENAI_BASE_URL} to a server that needs none."
        raise UsageError(f"{OPENAI_API_KEY} is not set", fix=fix)
    return {}


def _openai_fixes(*, has_own_key: bool) -> Fixes:
    credentials = f"Set {OPENAI_API_KEY} to a key that this server accepts for this model."
    if has_own_key:
        credentials = f"Check the --token, GENTUI_TOKEN or -H that was sent in place of {OPENAI_API_KEY}."
    base_url = f"{OPENAI_BASE_URL}, which usually ends in /v1"
    return _fixes(
        unreachable=f"Check your network and {OPENAI_BASE_URL}, or start that server.",
        credentials=credentials,
        not_found=f"Check the model's name, and {base_url}.",
        wrong_format=f"Check {base_url}.",
    )


def _ollama_fixes(model: str) -> Fixes:
    return _fixes(
        unreachable=f"Start it with `ollama serve`, or check {OLLAMA_HOST}.",
        credentials="Pass a valid credential with --token, GENTUI_TOKEN or -H. A cloud model needs `ollama signin`.",
        not_found=f"Get the model with `ollama pull {model}`, see yours with `ollama list`, or check {OLLAMA_HOST}.",
        wrong_format=f"Check {OLLAMA_HOST}.",
    )


def _ollama_url() -> httpx.URL:
    """Return the base of Ollama's OpenAI routes. OLLAMA_HOST is a URL, a host, a `:port`, or a host and a port."""
    text = variable(OLLAMA_HOST).strip("\"' ")
    with suppress(ValueError):
        text = f"[{ipaddress.IPv6Address(text)}]"
    if not text or text.startswith(":"):
        text = f"127.0.0.1{text}"
    if "://" in text:
        url = _http_url(text, OLLAMA_HOST)
    else:
        # Under the scheme http, httpx would drop a port of 80, and so we would take it for no port.
        has_port = re.search(r":\d+$", text.partition("/")[0])
        url = _http_url(f"http://{text}", OLLAMA_HOST)
        if not has_port:
            url = url.copy_with(port=_OLLAMA_PORT)
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/v1") + "/v1")


def _http_url(text: str, source: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) <= MAX_PORT:
            return url
    # The value is not shown, since it may be a key that was put in the wrong variable.
    raise UsageError(f"{source} is not a URL", fix=f"Write it like http://localhost:{_OLLAMA_PORT}/v1, or unset it.")


def _checked_headers(token: str | None, headers: Mapping[str, str]) -> dict[str, str]:
    checked = {"content-type": "application/json"}
    if token and token.strip():
        checked["authorization"] = f"Bearer {_header_value(token, 'The token')}"
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise UsageError("A header's name is not valid", fix='Write it like -H "X-Org: acme".')
        checked[name.lower()] = _header_value(value, f"The {name} header")
    return checked


def _header_value(text: str, source: str) -> str:
    text = text.strip()
    if not (text.isascii() and text.isprintable()):
        fix = "Copy it again, on one line."
        raise UsageError(f"{source} holds a line break or a character that is not ASCII", fix=fix)
    return text
