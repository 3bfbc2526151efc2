"""Sorting a provider's failures into those worth another try and those that need the user."""

from __future__ import annotations

import contextlib
import math
import re
import time
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from gentui_core.contract import as_text
from gentui_core.transport.connections import Proxy
from uv_agent.config.load import Route
from uv_agent.providers.wire import ContextOverflow, ProviderError

_OVERFLOW = re.compile(r"context[ _](length|window|size)|prompt is too long|request_too_large|too many tokens", re.I)
_LASTING = re.compile(r"insufficient_quota|invalid_(request|prompt|api_key)|(authentication|permission|billing)_error")


class Transient(Exception):
    """A failure that another try may not meet."""

    def __init__(self, error: ProviderError, wait: float | None = None) -> None:
        self.error = error
        self.wait = wait


def http_failure(route: Route, response: httpx.Response, body: Any, proxy: Proxy | None) -> Exception:
    status, provider = response.status_code, route.model.provider
    source = proxy if proxy is not None and status == 407 else provider
    title = f"HTTP {status} {response.reason_phrase}".strip() + f" from {source}"
    advice = proxy.advice(response) if proxy else None
    if status == 413 or (status in (400, 422) and _OVERFLOW.search(as_text(body))):
        return _overflow(body)
    if (status in (408, 429) or status >= 500) and "insufficient_quota" not in as_text(body):
        failure = ProviderError(title, message_in(body), advice or "Try again later.")
        return Transient(failure, _retry_after(response.headers))
    if advice:
        fix = advice
    elif status in (401, 403):
        fix = f"Check providers.{provider}.api_key, or the variable that api_key_env names."
    elif status == 429:
        fix = "Check the account's plan and credit."
    elif status in (404, 405) or status < 400:
        fix = f"Check providers.{provider}.base_url, the model's name, and that it serves the {route.model.api} API."
    elif "image" in as_text(body).lower():
        fix = 'If this model takes no images, set "supports_images": false on it.'
    else:
        fix = "Check the model's params in the config. A param set to null is left out of the request."
    return ProviderError(title, message_in(body), fix)


def stream_failure(route: Route, error: Any) -> Exception:
    if _OVERFLOW.search(as_text(error)):
        return _overflow(error)
    failure = ProviderError(f"{route.model.provider} reported an error", message_in(error))
    return failure if _LASTING.search(as_text(error)) else Transient(failure)


def message_in(body: Any) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return as_text(body).strip()


def _overflow(body: Any) -> ContextOverflow:
    fix = "Set the model's context_window_tokens to its real size, or start a new thread."
    return ContextOverflow("The conversation does not fit the model's context", message_in(body), fix)


def _retry_after(headers: httpx.Headers) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with contextlib.suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0)
    with contextlib.suppress(KeyError, ValueError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None
