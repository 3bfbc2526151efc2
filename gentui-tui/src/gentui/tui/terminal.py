"""Runs an app with the terminal all to itself."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from gentui.tui.safety import SafeApp
from gentui_core.errors import UsageError
from gentui_core.text import visible


def require_terminal(fix: str) -> None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError("The app needs a terminal", fix=fix)


def run_app(app: SafeApp) -> int:
    """Returns the exit code."""
    # What has been imported lives for good, and need not be walked by each collection.
    gc.freeze()
    # A stream makes many small objects that stay. At the default, collecting them is a large share of the work.
    gc.set_threshold(20_000, 20, 20)
    with _private_terminal(lambda text: app.note("stdout", text)):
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
            real = undo.enter_context(open(os.dup(number), "w" if number else "r", encoding="utf-8", errors="replace"))
            undo.callback(setattr, sys, name, original)
            undo.callback(os.dup2, real.fileno(), number)
            undo.callback(original.flush)
            setattr(sys, name, real)
            os.dup2(stand_in, number)
        yield


def _drain(descriptor: int, printed: Callable[[str], None]) -> None:
    with open(descriptor, encoding="utf-8", errors="replace") as pipe:
        while line := pipe.readline(10_000):
            printed(line.rstrip("\n"))
