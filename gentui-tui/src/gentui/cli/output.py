"""Standard output for headless commands."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TextIO

from gentui_core.text import visible

_STDOUT = 1
_STDERR = 2


@contextmanager
def own_stdout() -> Iterator[TextIO]:
    """Reserve standard output for the command, and yield it.

    Meanwhile, whatever an agent in this process or its children print goes to stderr.
    """
    sys.stdout.flush()
    real = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        with open(real, "w", encoding="utf-8", errors="replace", closefd=False) as stream, redirect_stdout(sys.stderr):
            yield stream
    finally:
        sys.stdout.flush()
        os.dup2(real, _STDOUT)
        os.close(real)


def log(text: str) -> None:
    """Print a line to stderr, with its control characters made visible."""
    print(visible(text), file=sys.stderr, flush=True)
