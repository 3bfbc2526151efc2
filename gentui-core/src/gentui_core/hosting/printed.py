"""Lets whoever starts a run of a hosted agent take what that run prints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

PrintedSink = Callable[[str], None]

printed_sink: ContextVar[PrintedSink | None] = ContextVar("printed_sink", default=None)


@contextmanager
def collecting_printed(sink: PrintedSink) -> Iterator[None]:
    """Give `sink` each line that is printed or logged by the runs that begin inside this block.

    The lines come in order, before their run ends, with secrets hidden and without their line breaks. They are
    the agent's own text, so they may hold escape codes. The listener does not get them.

    Any thread may call `sink`, and the agent waits for it. It must be quick, and limit what it keeps.
    """
    token = printed_sink.set(sink)
    try:
        yield
    finally:
        printed_sink.reset(token)
