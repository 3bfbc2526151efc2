"""Makes `breakpoint()` open pdb on the parent's terminal. The child has none, so each line goes through the channel."""

from __future__ import annotations

import io
import os
import pdb
import queue
import sys
import threading
from types import FrameType
from typing import Any

from gentui_host.channel import Channel


class Console(io.TextIOBase):
    """pdb's input and output."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.in_use = threading.RLock()
        """Held by the thread that has the prompt. Tools that run at once may each reach a breakpoint."""

    def install(self) -> None:
        """Take the place of `pdb.set_trace`, which `breakpoint()` calls unless PYTHONBREAKPOINT names another."""

        def set_trace(*, header: str | None = None, **options: Any) -> None:
            debugger = _Debugger(self)
            if header is not None:
                debugger.message(header)
            debugger.set_trace(sys._getframe(1))  # noqa: SLF001 (it is documented)

        pdb.set_trace = set_trace

    def receive(self, line: str) -> None:
        self._lines.put(line)

    def write(self, text: str) -> int:
        self.report("writing", text)
        return len(text)

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        self.report("reading")
        return self._lines.get()

    def report(self, state: str, text: str = "") -> None:
        self._channel.send("debugger", state=state, text=text)


class _Debugger(pdb.Pdb):
    def __init__(self, console: Console) -> None:
        # A .pdbrc would be code from the working folder, which the user may not trust.
        super().__init__(stdin=console, stdout=console, nosigint=True, readrc=False)  # type: ignore[arg-type]
        self._console = console

    def interaction(self, frame: FrameType | None, traceback: Any) -> None:
        with self._console.in_use:
            super().interaction(frame, traceback)

    def set_continue(self) -> None:
        self._console.report("continued")
        super().set_continue()

    def do_quit(self, arg: str) -> bool:
        """End the child. pdb's own way is an exception, which a framework would give to the model as a result."""
        self._console.report("quit")
        os._exit(0)

    do_q = do_quit
    do_exit = do_quit
    do_EOF = do_quit
