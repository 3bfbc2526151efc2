"""A launcher that is started ahead of its script. Starting Python is most of what the sandbox would cost a step."""

from __future__ import annotations

import asyncio
import marshal
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from gentui_core.process import Order, ProcessResult, Stream, run_when_ordered
from uv_agent.sandbox.launch import launcher_line

OnOutput = Callable[[Stream, str], None]

_SPAWN_DELAY_SECONDS = 0.005


class _WaitingLauncher:
    def __init__(self, env: Mapping[str, str]) -> None:
        self.order: asyncio.Future[Order] = asyncio.get_running_loop().create_future()
        self.on_output: OnOutput = lambda stream, text: None
        self.task = asyncio.create_task(run_when_ordered(launcher_line("wait"), self.order, env, self._pass_on))

    def _pass_on(self, stream: Stream, text: str) -> None:
        self.on_output(stream, text)


class Launchers:
    """Runs commands through the launcher, and keeps one waiting for the next. `env` gives that one's variables."""

    def __init__(self, env: Callable[[], Mapping[str, str]]) -> None:
        self._env = env
        self._spare: _WaitingLauncher | None = None

    async def run(
        self, arguments: Sequence[str], cwd: Path, env: Mapping[str, str], timeout: float, on_output: OnOutput
    ) -> ProcessResult:
        """Give a launcher its arguments, and wait for the command that it becomes."""
        launcher = self._take()
        variables = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
        request = ([os.fsencode(argument) for argument in arguments], os.fsencode(cwd), variables)
        launcher.on_output = on_output
        launcher.order.set_result(Order(marshal.dumps(request), timeout))
        self._spare = None
        # Not at once, or this command would wait while that one is spawned.
        next_one = asyncio.get_running_loop().call_later(_SPAWN_DELAY_SECONDS, self._keep_one_waiting)
        try:
            return await launcher.task
        finally:
            next_one.cancel()

    def _keep_one_waiting(self) -> None:
        self._spare = self._take()

    def _take(self) -> _WaitingLauncher:
        """Return the spare, or else a new one. The spare may have been killed, or belong to an earlier event loop."""
        spare = self._spare
        if spare is None or spare.task.done() or spare.task.get_loop() is not asyncio.get_running_loop():
            return _WaitingLauncher(self._env())
        return spare

    async def aclose(self) -> None:
        spare = self._spare
        self._spare = None
        if spare is not None and spare.task.get_loop() is asyncio.get_running_loop():
            spare.task.cancel()
            await asyncio.gather(spare.task, return_exceptions=True)
