"""Gets the child ready for tests, so that the first of them, and many at once, take no longer than any other."""

from __future__ import annotations

import sys
from contextlib import suppress
from functools import cache
from importlib import import_module

from gentui_host.framework import Framework
from gentui_host.main_thread import TOOL_THREADS

_ANYIO_DEFAULT_THREADS = 40


@cache
def warm_up(framework: type[Framework]) -> None:
    """Call it on the agents' loop. It runs none of the user's code."""
    # Another version of a framework may lack what is asked for. Its first run is then only slower.
    with suppress(Exception):
        framework.warm_up()
    with suppress(Exception):
        _allow_more_anyio_threads()


def _allow_more_anyio_threads() -> None:
    """Raise the limit of the pool in which Pydantic AI, among others, runs synchronous tools, unless it was set."""
    if "anyio" not in sys.modules:
        return
    limiter = import_module("anyio.to_thread").current_default_thread_limiter()
    if limiter.total_tokens == _ANYIO_DEFAULT_THREADS:
        limiter.total_tokens = TOOL_THREADS
