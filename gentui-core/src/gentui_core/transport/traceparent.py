"""The W3C `traceparent` that a run's request carries, so that a backend's spans can be tied to the run."""

from __future__ import annotations

from contextlib import AbstractContextManager
from contextvars import ContextVar

from gentui_host.context import setting

_traceparent: ContextVar[str | None] = ContextVar("gentui_traceparent", default=None)


def current_traceparent() -> str | None:
    """Return the `traceparent` for this run's request, or None if no one receives the backend's spans.

    A Client must ask before it yields its first frame. A header of the user's with that name comes first.
    """
    return _traceparent.get()


def sending_traceparent(value: str) -> AbstractContextManager[None]:
    return setting(_traceparent, value)
