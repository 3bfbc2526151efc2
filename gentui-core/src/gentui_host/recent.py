"""Keeps something for each thread, without growing for ever."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

MAX_THREADS = 256
"""How many threads are remembered. An older one that comes back is rebuilt from its request."""

kept_threads: set[str] = set()
"""The threads of the tests that are under way. Hundreds of quick tests may pass while a slow one is between runs."""

_Value = TypeVar("_Value")


@contextmanager
def keeping_thread(thread_id: str) -> Iterator[None]:
    """Have a thread remembered for the length of the block, here and in a child process, whatever the limit."""
    kept_threads.add(thread_id)
    try:
        yield
    finally:
        kept_threads.discard(thread_id)


class RecentThreads(Generic[_Value]):
    """A value for each thread id. Past the limit, it forgets the oldest that is not in `kept_threads`."""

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
        if len(self._values) <= MAX_THREADS:
            return
        for oldest in self._values:
            if oldest not in kept_threads and oldest != thread_id:
                del self._values[oldest]
                return

    def values(self) -> list[_Value]:
        return list(self._values.values())
