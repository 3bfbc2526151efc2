"""Reading why a provider rejected a request. Servers share no codes for these causes, so this matches their words."""

from __future__ import annotations

import re
from typing import Literal

from gentui_core.models.failures import BadRequest, ContextOverflow, ProviderError, UnexplainedFailure
from uv_agent.config.load import Route

Cause = Literal["size", "image", "reasoning", "unknown"]

_REASONING = re.compile(r"signature|encrypted|thinking|reasoning", re.IGNORECASE)
_IMAGE = re.compile(r"image|vision|multi.?modal", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![\w-])\d{4,7}(?![\w-])")
_USUAL_CAPS = (16_384, 8192, 4096)


class Rejected(ProviderError):
    """The provider will not take the request as it is. Something in the thread may be the cause."""


def sort_failure(error: ProviderError) -> ProviderError:
    """Return the error as `Rejected` if it is one. A failure of the key, the account or a safety policy is not."""
    # OpenRouter refuses an image with a 404, local servers with a 500, and a stream's error has no status.
    names_an_item = _IMAGE.search(error.detail) or _REASONING.search(error.detail)
    if isinstance(error, BadRequest) or (isinstance(error, UnexplainedFailure) and names_an_item):
        return Rejected(error.title, error.detail, error.fix, kind=error.kind)
    return error


def cause_of(error: Rejected | ContextOverflow, route: Route) -> Cause | None:
    """Say what in the thread the error points to. None if it points to one of the config's params instead."""
    if isinstance(error, ContextOverflow):
        return "size"
    if _IMAGE.search(error.detail):
        return "image"
    if _REASONING.search(error.detail):
        return "reasoning"
    if any(re.search(rf"\b{re.escape(name)}\b", error.detail) for name in route.params):
        return None
    return "unknown"


def lower_cap(error: Rejected, sent: int) -> int | None:
    """Return the `max_tokens` to try next, if the error is about the one that was sent."""
    if "max_tokens" not in error.detail and "output tokens" not in error.detail:
        return None
    named = [int(number) for number in _NUMBER.findall(error.detail) if 0 < int(number) < sent]
    usual = [cap for cap in _USUAL_CAPS if cap < sent]
    return max(named or usual, default=None)
