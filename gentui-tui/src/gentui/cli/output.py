"""Standard output for headless commands."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TextIO

from gentui_core.text import visible


@contextmanager
def own_stdout() -> Iterator[TextIO]:
    """The real standard output. Meanwhile, whatever an agent in this process or its children print goes to stderr."""
    sys.stdout.flush()
    real = os.dup(1)
    os.dup2(2, 1)
    try:
        with open(real, "w", encoding="utf-8", errors="replace", closefd=False) as stream, redirect_stdout(sys.stderr):
            yield stream
    finally:
        sys.stdout.flush()
        os.dup2(real, 1)
        os.close(real)


def log(text: str) -> None:
    print(visible(text), file=sys.stderr, flush=True)
