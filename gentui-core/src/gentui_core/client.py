"""What every source of AG-UI events looks like."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

if TYPE_CHECKING:
    from ag_ui.core import BaseEvent, RunAgentInput

Frame: TypeAlias = "BaseEvent | dict[str, Any] | str"
"""One event: typed, in wire form, or as the JSON text that arrived. Text is not checked until a Session reads it."""


@runtime_checkable
class Client(Protocol):
    """A source of AG-UI events: a backend, a recording or an agent in this process."""

    def run(self, input: RunAgentInput) -> AsyncGenerator[Frame, None]:
        """Yield the events of one run. Closing the generator stops the run. A new thread id is a new conversation.

        Raise `GentuiError` for a failure that has a known fix.
        """
        ...

    async def aclose(self) -> None:
        """Free connections, threads and processes."""
        ...


_sink: ContextVar[Callable[[str, str], None] | None] = ContextVar("gentui_trace", default=None)


def trace(source: str, text: str) -> None:
    """Give the inspector a line that is not an event. Call it from the event loop, while the run lasts.

    Two sources are special: `notice` also shows in the transcript, and `request` is never stored.
    """
    if sink := _sink.get():
        sink(source, text)


@contextmanager
def tracing(sink: Callable[[str, str], None]) -> Iterator[None]:
    """Send to `sink` what Clients trace inside this block."""
    token = _sink.set(sink)
    try:
        yield
    finally:
        _sink.reset(token)
