"""The event loop on which agents run.

It is not the caller's loop, so a hook or async tool that blocks cannot freeze the screen. There is one for the whole
process, because a model's HTTP client stays tied to the loop that first used it.
"""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

_loop_lock = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None


def agent_loop() -> asyncio.AbstractEventLoop:
    """Return the agents' loop, and start its thread on first use."""
    global _loop
    with _loop_lock:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            _loop.set_default_executor(_DaemonExecutor())
            threading.Thread(target=_run_forever, args=(_loop,), name="gentui-strands", daemon=True).start()
        return _loop


def use_loop(loop: asyncio.AbstractEventLoop) -> None:
    """Make a loop that is already running the agents' loop."""
    global _loop
    with _loop_lock:
        _loop = loop


def on_agent_loop() -> bool:
    return asyncio.get_running_loop() is _loop


def _run_forever(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        try:
            loop.run_forever()
        except (SystemExit, KeyboardInterrupt):
            # asyncio lets these out of any task that raises them. The task's owner gets them too, and reports them.
            continue


class _DaemonExecutor(ThreadPoolExecutor):
    """Runs each job in a daemon thread of its own.

    A synchronous tool cannot be stopped. One that hangs must neither use up a pool nor keep the program alive.
    """

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()

        def work() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(fn(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        threading.Thread(target=work, name="gentui-strands-tool", daemon=True).start()
        return future
