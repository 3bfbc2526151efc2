"""Keeps the garbage collector's pauses short while tests run."""

from __future__ import annotations

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Young objects are searched every 5,000 allocations, and all objects every few million.
_THRESHOLDS = (5000, 1, 200)


@contextmanager
def short_collections() -> Iterator[None]:
    """Put off full collections inside this block, and skip those at the program's exit.

    Each takes a tenth of a second among the modules, tests and results, and finds little.
    """
    before = gc.get_threshold()
    gc.set_threshold(*_THRESHOLDS)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*before)
