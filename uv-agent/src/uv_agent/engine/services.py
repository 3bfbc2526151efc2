"""What a running script can ask of its host."""

from __future__ import annotations

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gentui_core.command import FAILED, SUCCESS, WRONG_USAGE
from gentui_core.errors import GentuiError
from gentui_core.text import one_line
from uv_agent.paths import new_id
from uv_agent.runner.script import BadCall
from uv_agent.threads.records import Call, Image, User
from uv_agent.threads.views import thread_digest

if TYPE_CHECKING:
    from uv_agent.engine.turn import Turn

MAX_DEPTH = 2
_MAX_IMAGES = 8


class Services:
    def __init__(self, turn: Turn, call: Call) -> None:
        self.images: list[Image] = []
        self._turn = turn
        self._engine = turn.engine
        self._call = call

    async def handle(self, method: str, params: dict[str, Any]) -> Any:
        threads = self._engine.threads
        match method:
            case "ask":
                return await self._ask(**params)
            case "look_at":
                return self._look_at(**params)
            case "saved_scripts":
                return self._engine.runs.saved_scripts(params["limit"])
            case "thread_digest":
                return thread_digest(threads.read(str(params["thread_id"])))
            case "list_thread_digests":
                return [thread_digest(threads.read(info.id)) for info in threads.list(params["limit"])]
        raise BadCall(f"This uv-agent has no {method}()")

    def _look_at(self, path: str, note: str) -> None:
        if self._turn.route.model.supports_images is False:
            raise BadCall(f"The model at level {self._turn.route.level} takes no images.")
        if len(self.images) >= _MAX_IMAGES:
            raise BadCall(f"One script can show at most {_MAX_IMAGES} images.")
        self.images.append(self._engine.runs.attach(Path(path), self._engine.scrub(str(note))))

    async def _ask(self, prompt: str, level: str | None, cwd: str, timeout_s: float | None) -> dict[str, Any]:
        def failure(returncode: int, why: str, thread_id: str | None = None) -> dict[str, Any]:
            return {"text": "", "returncode": returncode, "thread_id": thread_id, "stderr": why}

        if self._turn.depth >= MAX_DEPTH:
            return failure(WRONG_USAGE, f"Agents nest at most {MAX_DEPTH} deep. Do this task yourself.")
        if not isinstance(prompt, str) or not prompt.strip():
            return failure(WRONG_USAGE, "The prompt is empty.")
        if not Path(cwd).is_dir():
            return failure(WRONG_USAGE, f"{cwd} is not a folder.")
        try:
            route = self._engine.config.route(level)
        except GentuiError as error:
            return failure(WRONG_USAGE, str(error))

        thread_id, prompt = new_id("thr"), self._engine.scrub(prompt)
        title = one_line(prompt)
        report = self._turn.report.start_nested(thread_id, title, self._call)
        problem: str | None = "Stopped"
        try:
            with self._engine.threads.open(
                thread_id, title=title, workspace=Path(cwd), parent=self._turn.thread.id
            ) as thread:
                turn = self._turn.nest(thread, route, report, Path(cwd))
                async with asyncio.timeout(timeout_s):
                    await turn.run([User(text=prompt)])
            problem = None
        except TimeoutError:
            problem = f"The nested agent ran out of time (timeout_s={timeout_s})."
        except GentuiError as error:
            problem = str(error)
        finally:
            report.end_nested(problem)
        if problem:
            return failure(FAILED, problem, thread_id)
        return {"text": turn.answer, "returncode": SUCCESS, "thread_id": thread_id, "stderr": ""}
