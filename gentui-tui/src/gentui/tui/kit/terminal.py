"""Runs an app with the terminal all to itself."""

from __future__ import annotations

import io
import os
import select
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.garbage import collect_in_short_pauses
from gentui.tui.kit.textual_internals import replace_slow_parts
from gentui_core.errors import UsageError
from gentui_core.text import visible

HUNG_UP = 129
"""The exit code of a process that SIGHUP has ended."""

_STDIN = 0
_STDOUT = 1
_STDERR = 2
_LONGEST_PRINTED_LINE = 10_000


def require_terminal(fix: str) -> None:
    """Raise UsageError, with `fix` as its advice, unless there is a terminal to read keys from and to draw on."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError("The app needs a terminal", fix=fix)


def run_app(app: SafeApp) -> int:
    """Run an app until it ends, and return its exit code."""
    collect_in_short_pauses()
    replace_slow_parts()
    with (
        _on_hang_up(lambda: app.call_later(app.exit, return_code=HUNG_UP)),
        _private_terminal(lambda text: app.note("stdout", text)),
    ):
        app.run()
    if app.fatal:
        print(f"Gentui could not go on.\n{visible(app.fatal)}", file=sys.stderr)
    return app.return_code or 0


@contextmanager
def _private_terminal(on_printed: Callable[[str], None]) -> Iterator[None]:
    """Keep the terminal for Textual alone, and give `on_printed` each line that anything else prints.

    An agent in this process, its log handlers and its children inherit descriptors 0 to 2. They get an empty input
    and a pipe. Textual finds the terminal through `sys.__stdin__` and its two siblings.
    """
    if sys.platform == "win32":
        yield
        return
    reader, writer = os.pipe()
    threading.Thread(target=_read_lines, args=(reader, on_printed), daemon=True).start()
    with ExitStack() as undo, open(os.devnull) as empty_input:
        undo.callback(os.close, writer)
        _redirect(_STDIN, "__stdin__", empty_input.fileno(), undo)
        _redirect(_STDOUT, "__stdout__", writer, undo)
        _redirect(_STDERR, "__stderr__", writer, undo)
        yield


def _redirect(descriptor: int, stream_name: str, replacement: int, undo: ExitStack) -> None:
    """Point a standard descriptor at `replacement`, and its stream in `sys` at the terminal, until `undo` closes."""
    original_stream = getattr(sys, stream_name)
    original_stream.flush()
    terminal = undo.enter_context(_open_duplicate(descriptor))
    # These run last to first.
    undo.callback(setattr, sys, stream_name, original_stream)
    undo.callback(os.dup2, terminal.fileno(), descriptor)
    undo.callback(original_stream.flush)
    setattr(sys, stream_name, terminal)
    os.dup2(replacement, descriptor)


def _open_duplicate(descriptor: int) -> TextIO:
    """Open a text stream on a copy of a standard descriptor."""
    duplicate = os.dup(descriptor)
    if descriptor == _STDIN:
        return open(duplicate, encoding="utf-8", errors="replace")
    output = io.BufferedWriter(_TerminalOutput(duplicate, "w"))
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
    terminal = os.dup(_STDIN)
    stop_reader, stop_writer = os.pipe()

    def watch() -> None:
        poll = select.poll()
        poll.register(terminal, select.POLLHUP)
        poll.register(stop_reader, select.POLLIN)
        events_by_descriptor = dict(poll.poll())
        if events_by_descriptor.get(terminal, 0) & select.POLLHUP:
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


def _read_lines(descriptor: int, on_line: Callable[[str], None]) -> None:
    """Pass on each line from a pipe, until it is closed."""
    with open(descriptor, encoding="utf-8", errors="replace") as pipe:
        while line := pipe.readline(_LONGEST_PRINTED_LINE):
            on_line(line.rstrip("\n"))
