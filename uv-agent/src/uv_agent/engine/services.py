"""What a running script can ask of its host."""

from __future__ import annotations

import asyncio
from pathlib import Path
from typing import Any, Protocol

from gentui_core.command import FAILED, SUCCESS, WRONG_USAGE
from gentui_core.errors import GentuiError
from gentui_core.text import one_line
from uv_agent.config.load import Route
from uv_agent.engine.engine import Engine
from uv_agent.engine.levels import other_provider_notice
from uv_agent.engine.reporter import Reporter
from uv_agent.paths import new_id
from uv_agent.runner.process import BackgroundProcess, Command
from uv_agent.runner.script import BadCall
from uv_agent.sandbox.confinement import Confinement
from uv_agent.threads.records import Call, Image
from uv_agent.threads.store import StoredThread
from uv_agent.threads.views import thread_digest

MAX_DEPTH = 2
_MAX_IMAGES = 8


class ParentTurn(Protocol):
    """What the services need of the turn whose script calls them."""

    thread: StoredThread
    route: Route
    report: Reporter
    depth: int

    async def run_nested(self, prompt: str, thread: StoredThread, route: Route, report: Reporter, folder: Path) -> str:
        """Run a nested agent's turn, and return its answer."""


class HostServices:
    """Answers one script's calls to `uv_agent_runtime`."""

    def __init__(self, engine: Engine, turn: ParentTurn, call: Call, confinement: Confinement) -> None:
        self.images: list[Image] = []
        """What the script has asked to show to the model."""
        self._engine = engine
        self._turn = turn
        self._call = call
        self._confinement = confinement

    async def handle(self, method: str, params: dict[str, Any]) -> Any:
        threads = self._engine.threads
        processes = self._engine.processes
        match method:
            case "ask":
                return await self._ask(**params)
            case "look_at":
                return await self._look_at(**params)
            case "saved_scripts":
                return self._engine.runs.saved_scripts(params["limit"])
            case "thread_digest":
                return thread_digest(threads.read(str(params["thread_id"])))
            case "list_thread_digests":
                return [thread_digest(threads.read(info.id)) for info in threads.list(params["limit"])]
            case "start_process":
                return self._start_process(**params)
            case "process_output":
                return _process_result(processes.find(params["name"]))
            case "stop_process":
                process = processes.find(params["name"])
                process.stop("script")
                await process.wait()
                return _process_result(process)
        raise BadCall(f"This uv-agent has no {method}()")

    def _start_process(self, args: str | list[str], name: str | None, cwd: str, env: dict[str, str]) -> str:
        """Start a process under the script's own rules, and return its name."""
        command = Command(args, cwd, env)
        return self._engine.processes.start(command, name, self._confinement, self._engine.config.secrets()).name

    async def _look_at(self, path: str, note: str) -> None:
        if self._turn.route.model.supports_images is False:
            raise BadCall(f"The model at level {self._turn.route.level} takes no images.")
        if len(self.images) >= _MAX_IMAGES:
            raise BadCall(f"One script can show at most {_MAX_IMAGES} images.")
        note = self._engine.scrub(str(note))
        self.images.append(await asyncio.to_thread(self._engine.images.attach, Path(path), note))

    async def _ask(self, prompt: str, level: str | None, cwd: str, timeout_s: float | None) -> dict[str, Any]:
        """Run a nested agent in a thread of its own. A failure is part of the result, and is not raised."""
        if self._turn.depth >= MAX_DEPTH:
            return _refusal(f"Agents nest at most {MAX_DEPTH} deep. Do this task yourself.")
        if not isinstance(prompt, str) or not prompt.strip():
            return _refusal("The prompt is empty.")
        if not Path(cwd).is_dir():
            return _refusal(f"{cwd} is not a folder.")
        try:
            route = self._engine.config.route(level)
        except GentuiError as error:
            return _refusal(str(error))
        if route.model.provider != self._turn.route.model.provider:
            self._turn.report.notice(other_provider_notice(route), "warning")
        return await self._run_nested(self._engine.scrub(prompt), route, Path(cwd), timeout_s)

    async def _run_nested(self, prompt: str, route: Route, folder: Path, timeout_s: float | None) -> dict[str, Any]:
        thread_id = new_id("thr")
        title = one_line(prompt)
        report = self._turn.report.start_nested(thread_id, title, self._call)
        problem: str | None = "Stopped"  # This stands if the turn is cancelled.
        try:
            with self._engine.threads.open(
                thread_id, title=title, workspace=folder, parent=self._turn.thread.id
            ) as thread:
                async with asyncio.timeout(timeout_s):
                    answer = await self._turn.run_nested(prompt, thread, route, report, folder)
            problem = None
        except TimeoutError:
            problem = f"The nested agent ran out of time (timeout_s={timeout_s})."
        except GentuiError as error:
            problem = str(error)
        finally:
            report.end_nested(problem)
        if problem:
            return _ask_result(FAILED, thread_id, stderr=problem)
        return _ask_result(SUCCESS, thread_id, text=answer)


def _process_result(process: BackgroundProcess) -> dict[str, Any]:
    """Return the fields of the runtime's `ProcessOutput`."""
    return {
        "name": process.name,
        "running": process.running,
        "returncode": process.returncode,
        "state": _process_state(process),
        "output": process.log.plain_text,
    }


def _process_state(process: BackgroundProcess) -> str:
    """Say how a process is doing, in words that follow its name."""
    if process.running:
        return "is running"
    if process.stopped_by == "user":
        return "was stopped by the user"
    if process.stopped_by:
        return "was stopped"
    if process.signal_name:
        return f"was killed by {process.signal_name}"
    return f"exited with {process.returncode}"


def _refusal(why: str) -> dict[str, Any]:
    return _ask_result(WRONG_USAGE, None, stderr=why)


def _ask_result(returncode: int, thread_id: str | None, *, text: str = "", stderr: str = "") -> dict[str, Any]:
    """Return the fields of the runtime's `AskResult`."""
    return {"text": text, "returncode": returncode, "thread_id": thread_id, "stderr": stderr}
