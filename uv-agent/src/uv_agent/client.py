"""The engine as an AG-UI `Client`."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable
from pathlib import Path

import ag_ui.core as ag

from gentui_core.client import Frame
from gentui_core.errors import GentuiError, UsageError
from gentui_core.jsonl import private_folder
from gentui_core.protocol.emitter import Emitter
from gentui_core.text import count, one_line
from uv_agent.config.load import load_config
from uv_agent.config.schema import Approval
from uv_agent.engine.engine import Engine
from uv_agent.engine.reporter import Reporter
from uv_agent.engine.services import MAX_DEPTH
from uv_agent.engine.turn import Turn
from uv_agent.paths import ignore_in_git, state_home
from uv_agent.threads.records import Reply, Spoken, User
from uv_agent.threads.store import Thread


class UvAgentClient:
    """The coding agent, working in `workspace` (by default, the current folder).

    `trust=True` uses the folder's own config as `--trust` does, and `trust=False` leaves out one that needs trust.
    `approval` takes the place of `runner.approval`.
    The stored thread is the history, so only the new user messages of a request are read. Its `forwarded_props` may
    hold a `level` for that run, and a `title` for a new thread.
    """

    def __init__(
        self,
        workspace: str | Path = ".",
        *,
        level: str | None = None,
        trust: bool | None = None,
        approval: Approval | None = None,
    ) -> None:
        if approval not in (None, "ask", "auto"):
            raise UsageError(f"approval cannot be {approval!r}", fix='Pass "ask" or "auto".')
        folder = Path(workspace).resolve()
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder")
        self._engine = Engine(folder, load_config(folder, trust=trust), level=level, approval=approval)
        self._turns: set[asyncio.Task[None]] = set()

    async def run(self, input: ag.RunAgentInput) -> AsyncGenerator[Frame, None]:
        emit = Emitter(input)
        batches: asyncio.Queue[list[ag.BaseEvent] | None] = asyncio.Queue()
        batches.put_nowait(emit.start())
        turn = asyncio.create_task(self._take_turn(input, emit, batches.put_nowait))
        self._turns.add(turn)
        turn.add_done_callback(self._turns.discard)
        turn.add_done_callback(lambda _: batches.put_nowait(None))
        try:
            while (events := await batches.get()) is not None:
                for event in events:
                    yield event
            if turn.cancelled():
                for event in emit.finish(cancelled=True):
                    yield event
            else:
                turn.result()
        finally:
            await _stop(turn)

    async def aclose(self) -> None:
        await asyncio.gather(*map(_stop, self._turns))
        await self._engine.models.aclose()

    async def _take_turn(
        self, input: ag.RunAgentInput, emit: Emitter, send: Callable[[list[ag.BaseEvent]], None]
    ) -> None:
        usage: list[ag.TokenUsage] = []
        try:
            interrupt = await self._work(input, Reporter(emit, send), usage)
        except GentuiError as error:
            send(emit.error(str(error), usage=usage))
        except OSError as error:
            fix = "Check the disk and the folder's permissions, or set UV_AGENT_HOME to another folder."
            send(emit.error(f"Cannot keep the thread in {state_home()}\n{error}\n{fix}", usage=usage))
        else:
            send(emit.finish(interrupts=[interrupt] if interrupt else [], usage=usage))

    async def _work(self, input: ag.RunAgentInput, report: Reporter, usage: list[ag.TokenUsage]) -> ag.Interrupt | None:
        engine = self._engine
        if engine.depth > MAX_DEPTH:
            raise UsageError(f"Agents nest at most {MAX_DEPTH} deep")
        props = input.forwarded_props if isinstance(input.forwarded_props, dict) else {}
        route = engine.config.route(str(props.get("level") or engine.level or ""))
        route.api_key()
        spoken = [record for message in input.messages if (record := _as_record(message, engine.scrub))]
        if not (input.resume or any(isinstance(record, User) for record in spoken)):
            raise UsageError("The request holds no message", fix="Send a user message with some text.")
        title = one_line(str(props.get("title") or (spoken[0].text if spoken else "")), 80)
        if not state_home().exists():
            ignore_in_git(private_folder(state_home()))
        with engine.threads.open(input.thread_id, title=title, workspace=engine.workspace) as thread:
            for warning in engine.unseen([*engine.config.warnings, *_damage(thread)]):
                report.notice(warning, "warning")
            new = _new_records(spoken, thread)
            if any(_has_media(message) for message in input.messages[-1:]):
                report.notice("Only the message's text was used. To show an image, give its path.", "warning")
            if not (new or input.resume) and _is_answered(thread):
                report.notice("That message has been answered already.")
                return None
            turn = Turn(engine, thread, route, report, engine.workspace, engine.depth, usage)
            await turn.run(new, input.resume or ())
            return turn.interrupt


def engine_of(client: UvAgentClient) -> Engine:
    """For this package's own front ends. The engine is no part of what is promised to others."""
    return client._engine


def cancel_turns(client: UvAgentClient) -> bool:
    """Unlike closing a run, this leaves its stream open for the last results. False if no turn is going on."""
    for turn in client._turns:
        if not turn.cancelling():
            turn.cancel()
    return bool(client._turns)


async def _stop(turn: asyncio.Task[None]) -> None:
    """Returns once the script is dead and the thread is free. One cancellation only, so that its clean-up finishes."""
    if not turn.cancelling():
        turn.cancel()
    await asyncio.wait([turn])


def _as_record(message: ag.Message, scrub: Callable[[str], str]) -> User | Reply | None:
    if not isinstance(message, ag.UserMessage | ag.AssistantMessage) or message.subagent_run_id:
        return None
    content = message.content or ""
    text = content if isinstance(content, str) else "\n".join(p.text for p in content if isinstance(p, ag.TextPart))
    if not text.strip():
        return None
    kind = User if message.role == "user" else Reply
    return kind(id=message.id, text=scrub(text))


def _has_media(message: ag.Message) -> bool:
    parts = message.content if isinstance(message, ag.UserMessage) and isinstance(message.content, list) else []
    return any(not isinstance(part, ag.TextPart) for part in parts)


def _new_records(spoken: list[User | Reply], thread: Thread) -> list[Spoken]:
    """A new thread takes over the client's history, as text. A known one takes what follows all that it has heard."""
    if not thread.records:
        return list(spoken)
    heard = {(record.id, record.text) for record in thread.records if isinstance(record, User)}
    new: list[Spoken] = []
    for record in reversed(spoken):
        if isinstance(record, Reply) or (record.id, record.text) in heard:
            break
        new.append(record)
    return new[::-1]


def _is_answered(thread: Thread) -> bool:
    last = next((record for record in reversed(thread.records) if isinstance(record, User | Reply)), None)
    return isinstance(last, Reply) and bool(last.text.strip()) and not (last.calls or last.cut_short)


def _damage(thread: Thread) -> list[str]:
    if not thread.damaged:
        return []
    return [
        f"Skipped {count(thread.damaged, 'unreadable line')} of {thread.id}, as a crash can leave. The rest is whole."
    ]
