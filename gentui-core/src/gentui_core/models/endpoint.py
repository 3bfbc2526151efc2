"""Where a model is served, and what to tell the user when that fails."""

from __future__ import annotations

from dataclasses import dataclass, field

import httpx


@dataclass(frozen=True, kw_only=True)
class Fixes:
    """What the user can do about each failure. It depends on how they named the model."""

    unreachable: str
    silent: str
    credentials: str
    not_found: str
    wrong_format: str
    too_long: str
    image_refused: str
    request_refused: str


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """The route that takes requests for a model. Errors call it by its `name`, and its format by `api`."""

    name: str
    api: str
    url: httpx.URL = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    timeout: float | None
    """How many seconds of silence end a request."""
    fixes: Fixes
