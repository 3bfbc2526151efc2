"""Runs an app with the terminal all to itself."""

from __future__ import annotations

import gc
import io
import os
import select
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

from gentui.tui.kit.app import SafeApp
from gentui_core.errors import UsageError
from gentui_core.text import visible

HUNG_UP = 129
"""The exit code of a process that SIGHUP has ended."""


def require_terminal(fix: str) -> None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError("The app needs a terminal", fix=fix)


def run_app(app: SafeApp) -> int:
    """Returns the exit code."""
    # What has been imported lives for good, and need not be walked by each collection.
    gc.freeze()
    # A stream makes many small objects that stay. At the default, collecting them is a large share of the work.
    gc.set_threshold(20_000, 20, 20)
    with (
        _on_hang_up(lambda: app.call_later(app.exit, return_code=HUNG_UP)),
        _private_terminal(lambda text: app.note("stdout", text)),
    ):
        app.run()
    if app.fatal:
        print(f"Gentui could not go on.\n{visible(app.fatal)}", file=sys.stderr)
    return app.return_code or 0


@contextmanager
def _private_terminal(printed: Callable[[str], None]) -> Iterator[None]:
    """An agent in this process, its log handlers and its children inherit descriptors 0 to 2.

    They get an empty input and a pipe. Textual finds the terminal through `sys.__stdin__` and its two siblings.
    """
    if sys.platform == "win32":
        yield
        return
    reader, writer = os.pipe()
    threading.Thread(target=_drain, args=(reader, printed), daemon=True).start()
    with ExitStack() as undo, open(os.devnull) as nothing:
        undo.callback(os.close, writer)
        for number, name, stand_in in (
            (0, "__stdin__", nothing.fileno()),
            (1, "__stdout__", writer),
            (2, "__stderr__", writer),
        ):
            original = getattr(sys, name)
            original.flush()
            real = undo.enter_context(_duplicate(number))
            undo.callback(setattr, sys, name, original)
            undo.callback(os.dup2, real.fileno(), number)
            undo.callback(original.flush)
            setattr(sys, name, real)
            os.dup2(stand_in, number)
        yield


def _duplicate(number: int) -> TextIO:
    if number == 0:
        return open(os.dup(0), encoding="utf-8", errors="replace")
    output = io.BufferedWriter(_TerminalOutput(os.dup(number), "w"))
    return io.TextIOWrapper(output, encoding="utf-8", errors="replace", line_buffering=True)


class _TerminalOutput(io.FileIO):
    """Drops what a closed terminal refuses. Textual's writer would die of the error, and the app wait for it."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


@contextmanager
def _on_hang_up(callback: Callable[[], object]) -> Iterator[None]:
    """Call back, from a thread, if the terminal closes.

    No signal says so when SIGHUP is ignored, and Textual would read the end of its input again for ever.
    """
    if sys.platform == "win32":
        yield
        return
    terminal = os.dup(0)
    stop_reader, stop_writer = os.pipe()

    def watch() -> None:
        poll = select.poll()
        poll.register(terminal, select.POLLHUP)
        poll.register(stop_reader, select.POLLIN)
        if dict(poll.poll()).get(terminal, 0) & select.POLLHUP:
            callback()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        os.write(stop_writer, b".")
        watcher.join()
        for descriptor in (terminal, stop_reader, stop_writer):
            os.close(descriptor)


def _drain(descriptor: int, printed: Callable[[str], None]) -> None:
    with open(descriptor, encoding="utf-8", errors="replace") as pipe:
        while line := pipe.readline(10_000):
            printed(line.rstrip("\n"))
