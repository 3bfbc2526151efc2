"""Keeps something for each thread, without growing for ever."""

from __future__ import annotations

from typing import Generic, TypeVar

MAX_THREADS = 256
"""How many threads are remembered. An older one that comes back is rebuilt from its request."""

_Value = TypeVar("_Value")


class RecentThreads(Generic[_Value]):
    """A value for each thread id. Past the limit, it forgets the one that was put in longest ago."""

    def __init__(self) -> None:
        self._values: dict[str, _Value] = {}

    def get(self, thread_id: str) -> _Value | None:
        return self._values.get(thread_id)

    def take(self, thread_id: str) -> _Value | None:
        """Return a thread's value, and forget it."""
        return self._values.pop(thread_id, None)

    def put(self, thread_id: str, value: _Value) -> None:
        self._values.pop(thread_id, None)
        self._values[thread_id] = value
        if len(self._values) > MAX_THREADS:
            oldest = next(iter(self._values))
            del self._values[oldest]

    def values(self) -> list[_Value]:
        return list(self._values.values())
