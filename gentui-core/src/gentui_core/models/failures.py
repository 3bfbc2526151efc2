"""Sorting a provider's failures into those worth another try and those that need the user."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Sequence
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any

import httpx

from gentui_core.errors import ErrorKind, GentuiError
from gentui_core.models.endpoint import Endpoint, Fixes
from gentui_core.models.error_body import ErrorBody
from gentui_core.redact import redact_url, scrub
from gentui_core.transport.connections import Proxy

_WAIT_HEADERS = {"retry-after-ms": 0.001, "retry-after": 1}
"""Each header, with the seconds in its unit."""
_DETAIL_CHARACTERS = 2000
_CHECK_THE_PLAN = "Check the account's plan and credit."


class ProviderError(GentuiError):
    """The model's API failed, and trying again would not help, or has not.

    Its kind is `unreachable` if no connection was made.
    """

    def __init__(self, title: str, detail: str = "", fix: str = "", *, kind: ErrorKind = "other") -> None:
        super().__init__(title, detail, fix)
        self.kind = kind


class ContextOverflow(ProviderError):
    """The request is larger than the model's window."""


class BadRequest(ProviderError):
    """The provider will not take the request as it is. The key, the account and its policies are not the cause."""


class UnexplainedFailure(ProviderError):
    """Neither the status nor a known code gives the cause: a 404, a server's error, or an error inside a reply."""


class TransientFailure(Exception):
    """A failure that another try may not meet."""

    def __init__(self, error: ProviderError, wait: float | None = None) -> None:
        self.error = error
        self.wait = wait
        """The seconds that the provider asks for, if it does."""


def http_failure(endpoint: Endpoint, response: httpx.Response, body: Any, proxy: Proxy | None) -> Exception:
    """Return the error to raise for a response that is no success."""
    error = ErrorBody(body, response.status_code)
    if error.is_overflow:
        return _overflow(endpoint, error)
    title = _http_title(endpoint, response, proxy)
    proxy_advice = proxy.advice(response) if proxy else None
    if error.may_pass:
        failure = UnexplainedFailure(title, error.message, proxy_advice or "Try again later.")
        if response.headers.get("x-should-retry") == "false":
            return failure
        return TransientFailure(failure, _retry_after(response.headers))
    if fix := proxy_advice or _fix_for_cause(error):
        return ProviderError(title, error.message, fix)
    return _failure_by_status(title, endpoint.fixes, response.status_code, error)


def stream_failure(endpoint: Endpoint, body: Any) -> Exception:
    """Return the error to raise for one that the provider reported inside a reply."""
    error = ErrorBody(body)
    if error.is_overflow:
        return _overflow(endpoint, error)
    fix = _fix_for_cause(error)
    error_class = ProviderError if fix else UnexplainedFailure
    failure = error_class(f"{endpoint.name} reported an error", error.message, fix)
    return TransientFailure(failure) if error.may_pass else failure


def cannot_connect(endpoint: Endpoint, proxy: Proxy | None, error: httpx.HTTPError) -> ProviderError:
    if proxy is not None and (failure := proxy.failure(error)):
        return ProviderError(failure.title, failure.detail, failure.fix, kind=failure.kind)
    title = f"Cannot connect to {redact_url(str(endpoint.url))}"
    return ProviderError(title, str(error), endpoint.fixes.unreachable, kind="unreachable")


def connection_lost(endpoint: Endpoint, proxy: Proxy | None, error: httpx.HTTPError) -> ProviderError:
    if isinstance(error, httpx.TimeoutException) and endpoint.timeout:
        return ProviderError(f"{endpoint.name} was silent for {endpoint.timeout:g} s", fix=endpoint.fixes.silent)
    fix = proxy.suspicion if proxy else ""
    return ProviderError(f"The connection to {endpoint.name} broke", str(error), fix)


def broke_off(endpoint: Endpoint) -> ProviderError:
    fix = f"Try again. If it always does, check that it serves the {endpoint.api} API."
    return ProviderError(f"The reply from {endpoint.name} broke off", fix=fix)


def unreadable(endpoint: Endpoint, detail: str) -> ProviderError:
    title = f"{endpoint.name} sent a reply that is not in the {endpoint.api} format"
    return ProviderError(title, detail, endpoint.fixes.wrong_format)


def scrubbed(error: ProviderError, secrets: Sequence[str]) -> ProviderError:
    """Copy an error without the secrets, and with its detail cut to a length that can be shown."""
    title = scrub(error.title, secrets)
    detail = scrub(error.detail, secrets)[:_DETAIL_CHARACTERS]
    return type(error)(title, detail, error.fix, kind=error.kind)


def _http_title(endpoint: Endpoint, response: httpx.Response, proxy: Proxy | None) -> str:
    status = f"HTTP {response.status_code} {response.reason_phrase}".strip()
    if proxy is not None and response.status_code == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        return f"{status} from {proxy}"
    return f"{status} from {endpoint.name}"


def _fix_for_cause(error: ErrorBody) -> str:
    if error.needs_credit:
        return _CHECK_THE_PLAN
    if error.is_blocked:
        return "The provider's safety policy stopped this request. Change the message, or start a new thread."
    return ""


def _failure_by_status(title: str, fixes: Fixes, status: int, error: ErrorBody) -> ProviderError:
    if error.has_bad_credentials:
        return ProviderError(title, error.message, fixes.credentials)
    # A request that is too large, and yet no overflow, is over a rate limit.
    if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.REQUEST_ENTITY_TOO_LARGE):
        return ProviderError(title, error.message, _CHECK_THE_PLAN)
    redirected = status < HTTPStatus.BAD_REQUEST
    if redirected or status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED):
        return UnexplainedFailure(title, error.message, fixes.not_found)
    if _says_image(error):
        return BadRequest(title, error.message, fixes.image_refused)
    return BadRequest(title, error.message, fixes.request_refused)


def _says_image(error: ErrorBody) -> bool:
    """Match the provider's text for a refused image, of which there is no other sign."""
    return "image" in error.text.lower()


def _overflow(endpoint: Endpoint, error: ErrorBody) -> ContextOverflow:
    title = "The conversation does not fit the model's context"
    return ContextOverflow(title, error.message, endpoint.fixes.too_long)


def _retry_after(headers: httpx.Headers) -> float | None:
    """Return the seconds that the headers ask to wait, as a number or as a date."""
    for name, unit in _WAIT_HEADERS.items():
        with contextlib.suppress(KeyError, ValueError):
            seconds = float(headers[name]) * unit
            if math.isfinite(seconds):
                return max(seconds, 0)
    with contextlib.suppress(KeyError, ValueError):
        moment = parsedate_to_datetime(headers["retry-after"])
        return max(moment.timestamp() - time.time(), 0)
    return None
