"""For tests: a Client that follows a script, and the check that every Client must pass."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable
from contextlib import aclosing
from typing import Any, TypeAlias

from ag_ui.core import RunAgentInput

from gentui_core.client import Client, Frame
from gentui_core.conversation.items import Message
from gentui_core.conversation.run import Observer
from gentui_core.conversation.session import Session
from gentui_core.protocol.emitter import Emitter

__all__ = ["ScriptedClient", "check_client"]

_WIND_DOWN_SECONDS = 2

Script: TypeAlias = "str | Iterable[Any] | Callable[[RunAgentInput], Iterable[Any] | AsyncIterable[Any]]"


class ScriptedClient:
    """Plays one script for each run, and the last one again when they run out. `inputs` keeps what it was sent.

    A script is the text of a reply, or its steps, or a function from the input to its steps. A step is a frame, a list
    of frames, an exception to raise, or an `asyncio.Event` to wait for.
    """

    def __init__(self, *scripts: Script) -> None:
        self._scripts = scripts
        self.inputs: list[RunAgentInput] = []
        self.closed = False

    async def run(self, input: RunAgentInput) -> AsyncGenerator[Frame, None]:
        script = self._scripts[min(len(self.inputs), len(self._scripts) - 1)]
        self.inputs.append(input)
        if isinstance(script, str):
            emit = Emitter(input)
            script = [emit.start(), emit.text(script), emit.finish()]
        source = script(input) if callable(script) else script
        async with aclosing(_steps(source)) as steps:
            async for step in steps:
                if isinstance(step, BaseException):
                    raise step
                if isinstance(step, asyncio.Event):
                    await step.wait()
                    continue
                frames = step if isinstance(step, list) else [step]
                for frame in frames:
                    yield frame

    async def aclose(self) -> None:
        self.closed = True


async def _steps(steps: Iterable[Any] | AsyncIterable[Any]) -> AsyncGenerator[Any, None]:
    if isinstance(steps, AsyncIterable):
        async for step in steps:
            yield step
    else:
        for step in steps:
            yield step


async def check_client(client: Client, message: str = "hello") -> None:
    """Raise AssertionError unless `client` behaves as a Client must. It is closed afterwards.

    Its agent must answer `message` with text, five times over, and ask no question. Any task that begins meanwhile is
    taken for the Client's, and must have ended when it is closed.
    """
    _require(inspect.isasyncgenfunction(client.run), "run() must be an async generator")
    tasks_before = asyncio.all_tasks()
    session = Session(client)
    await _check_turn(session, message, "A first turn")
    await _check_turn(session, message, "A second turn")
    await _check_stop(session, message)
    await _check_turn(session, message, "A turn after a stop")
    session.new_thread()
    await _check_turn(session, message, "A turn on a new thread")
    await client.aclose()
    await client.aclose()
    await _check_tasks_ended(asyncio.all_tasks() - tasks_before)


async def _check_stop(session: Session, message: str) -> None:
    """Stop a run at its first word. It may have finished by then."""
    forget = session.observe(_StopAtFirstWord(session))
    run = await session.send(message)
    forget()
    _require(run.status in ("stopped", "success"), f"A stopped run ended as {run.status}: {run.error}")


async def _check_tasks_ended(tasks: set[asyncio.Task[Any]]) -> None:
    """Require that `tasks` have ended. One that has only just been cancelled gets a moment for that."""
    if tasks:
        _, leaked = await asyncio.wait(tasks, timeout=_WIND_DOWN_SECONDS)
        names = sorted(getattr(task.get_coro(), "__qualname__", task.get_name()) for task in leaked)
        _require(not leaked, f"It left tasks running after aclose(): {', '.join(names)}")


async def _check_turn(session: Session, message: str, what: str) -> None:
    seen = _RunIds()
    forget = session.observe(seen)
    run = await session.send(message)
    forget()
    _require(run.status == "success", f"{what} ended as {run.status}: {run.error}")
    _require(not session.warnings, f"{what} had protocol warnings: {[str(warning) for warning in session.warnings]}")
    _require(seen.ids == {(run.thread_id, run.id)}, f"{what} did not carry the thread and run ids of its input")
    turn = [item for item in session.conversation.items if item.turn == session.conversation.turn]
    replied = any(isinstance(item, Message) and item.role == "assistant" for item in turn)
    _require(replied, f"{what} had no text")


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise AssertionError(problem)


class _RunIds(Observer):
    """Collects the thread and run ids with which runs start and finish."""

    def __init__(self) -> None:
        self.ids: set[tuple[str, str]] = set()

    def event(self, event: Any) -> None:
        if event.type in ("RUN_STARTED", "RUN_FINISHED"):
            self.ids.add((event.thread_id, event.run_id))


class _StopAtFirstWord(Observer):
    def __init__(self, session: Session) -> None:
        self._session = session

    def event(self, event: Any) -> None:
        if event.type == "TEXT_MESSAGE_CONTENT":
            self._session.stop()
