"""The messages between the parent and the child: a JSON object to a line, each with a `type`.

The parent sends:

    load      import the agent, or import it again, after setting `variables`
    adapter   the `folder` that the child asked for, or the `error` that says why there is none
    run       start `run` with `request`, which is JSON text. Flags ask for its `spans`, for marks on what it
              has `printed`, and for it to be `timed`. The threads in `kept` must not be forgotten
    read      the parent has passed on `count` more frames of `run`
    stop      cancel `run`
    command   a `line` that was typed to the debugger

The child sends:

    started   its Python works
    loaded    the `framework` and `name` of the agent that it now runs
    failed    the `error` with which a load failed
    files     the `files` that a reload depends on
    wrote     a `file` of the project that the agent is about to write
    need      `requirements` that the environment lacks
    began     the agent has the request of a timed `run`. Each message of such a run has its time in `at`
    frame     an event of `run`, as JSON text in `data`
    trace     a line of `run` for the inspector
    span      a report on a span of `run`, as JSON text in `data`
    end       `run` is over, with an `error` if a Client raised one of ours
    idle      nothing that the stopped `run` started is still working
    debugger  what pdb has written, and its `state`

The end of the parent's stream asks the child to exit.
"""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Callable, Iterator
from typing import IO, Any

Message = dict[str, Any]

WINDOW = 512
"""How many frames of one run the child may be ahead of the parent. An endless reply must not fill its memory."""
TIMED_WINDOW = 16 * WINDOW
"""The same for a timed run, in which a wait for the parent would count against the agent."""

_START = b'{"type":'


class Channel:
    """One side's end of the two pipes. Any thread may send."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader = reader
        self._writer = writer
        self._lock = threading.Lock()

    def send(self, type: str, **fields: Any) -> None:
        """Send a message. If the other side has gone, it is dropped: `receive` is what reports that."""
        line = json.dumps({"type": type, **fields}, separators=(",", ":")).encode() + b"\n"
        with self._lock, contextlib.suppress(OSError, ValueError):
            self._writer.write(line)
            self._writer.flush()

    def receive(self, on_other_output: Callable[[bytes], None] = lambda output: None) -> Iterator[Message]:
        """Yield each message until the other side closes.

        Something that Python runs as it starts, such as a sitecustomize, may print into the pipe before it is ours.
        """
        with self._reader:
            for line in self._reader:
                before, start, rest = line.partition(_START)
                if before:
                    on_other_output(before)
                if start and rest.endswith(b"\n"):
                    yield json.loads(start + rest)

    def close(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._writer.close()
