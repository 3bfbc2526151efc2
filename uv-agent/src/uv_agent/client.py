"""The engine as an AG-UI `Client`."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import AbstractContextManager
from pathlib import Path

import ag_ui.core as ag

from gentui_core.client import Frame
from gentui_core.errors import GentuiError, UsageError
from gentui_core.jsonl import private_folder
from gentui_core.protocol.emitter import Emitter
from gentui_core.text import count, one_line
from uv_agent.config.load import Route, load_config
from uv_agent.config.schema import Approval, SandboxMode
from uv_agent.engine.cost import TurnCost
from uv_agent.engine.engine import Engine
from uv_agent.engine.levels import OneRunLevel, as_used, choose_route, kept_level
from uv_agent.engine.reporter import Reporter
from uv_agent.engine.services import MAX_DEPTH
from uv_agent.engine.turn import TurnRunner
from uv_agent.paths import ignore_in_git, state_home
from uv_agent.providers.charges import Charge
from uv_agent.spans import SpanScope
from uv_agent.threads.records import MessageRecord, Reply, UsedLevel, User
from uv_agent.threads.store import TITLE_CHARACTERS, StoredThread


class UvAgentClient:
    """The coding agent, working in `workspace` (by default, the current folder).

    `trust=True` uses the folder's own config as `--trust` does, and `trust=False` leaves out one that needs trust.
    `approval` takes the place of `runner.approval`, and `sandbox` that of `runner.sandbox`.
    The stored thread is the history, so only the new user messages of a request are read. Its `forwarded_props` may
    hold a `level` for that run, and a `title` for a new thread. A thread that another client or process began goes on
    with the level of its last turn.
    """

    def __init__(
        self,
        workspace: str | Path = ".",
        *,
        level: str | None = None,
        trust: bool | None = None,
        approval: Approval | None = None,
        sandbox: SandboxMode | None = None,
    ) -> None:
        if approval not in (None, "ask", "auto"):
            raise UsageError(f"approval cannot be {approval!r}", fix='Pass "ask" or "auto".')
        if sandbox not in (None, "workspace", "read-only", "off"):
            raise UsageError(f"sandbox cannot be {sandbox!r}", fix='Pass "workspace", "read-only" or "off".')
        folder = Path(workspace).resolve()
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder")
        self._engine = Engine(folder, load_config(folder, trust=trust), level=level, approval=approval, sandbox=sandbox)
        self._turns: set[asyncio.Task[None]] = set()
        self._one_run_levels: dict[str, OneRunLevel] = {}
        """By thread id, where the last turn had its level from the request."""
        self._on_charge: Callable[[Charge], None] = lambda charge: None

    async def run(self, input: ag.RunAgentInput) -> AsyncGenerator[Frame, None]:
        """Take one turn, and yield its events. Closing the stream stops the turn."""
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
        await self._engine.aclose()

    async def _take_turn(
        self, input: ag.RunAgentInput, emit: Emitter, send: Callable[[list[ag.BaseEvent]], None]
    ) -> None:
        """Answer a request, and send the event that ends its run."""
        usage: list[ag.TokenUsage] = []
        try:
            interrupt = await self._answer(input, Reporter(emit, send), usage)
        except GentuiError as error:
            send(emit.error(str(error), usage=usage))
        except OSError as error:
            fix = "Check the disk and the folder's permissions, or set UV_AGENT_HOME to another folder."
            send(emit.error(f"Cannot keep the thread in {state_home()}\n{error}\n{fix}", usage=usage))
        else:
            send(emit.finish(interrupts=[interrupt] if interrupt else [], usage=usage))

    async def _answer(
        self, input: ag.RunAgentInput, report: Reporter, usage: list[ag.TokenUsage]
    ) -> ag.Interrupt | None:
        """Check the request, lock its thread and run the turn. Return the question at which it paused, if any."""
        engine = self._engine
        if engine.depth > MAX_DEPTH:
            raise UsageError(f"Agents nest at most {MAX_DEPTH} deep")
        messages = _as_records(input.messages, engine.scrub)
        has_user_message = any(isinstance(record, User) for record in messages)
        if not has_user_message and not input.resume:
            raise UsageError("The request holds no message", fix="Send a user message with some text.")
        cost = TurnCost(engine.config.settings.runtime.max_cost, self._on_charge)
        if not engine.threads.exists(input.thread_id):
            await self._usable_route(input, None, cost, report)  # So that a refusal leaves no thread behind.
        with self._open_thread(input, messages) as thread, cost.counting():
            kept = self._level_to_go_on_with(input, thread)
            route = await self._usable_route(input, kept, cost, report)
            if _props(input).get("level") and not input.resume:
                self._one_run_levels[thread.id] = OneRunLevel(as_used(route), kept)
            self._warn(input, thread, report)
            new = _new_records(messages, thread)
            if not new and not input.resume and _is_answered(thread):
                report.notice("That message has been answered already.")
                return None
            for record in new:
                if isinstance(record, User):
                    record.sent_to = as_used(route)
            if input.resume:
                cost.resume(thread, engine.threads)
            trace = SpanScope.of_this_run(lambda: engine.config.secrets())
            with trace.open("agent", "uv-agent") as span:
                spans = trace.inside(span)
                turn = TurnRunner(engine, thread, route, report, engine.workspace, engine.depth, usage, spans)
                await turn.run(new, input.resume or ())
            return turn.interrupt

    async def _usable_route(
        self, input: ag.RunAgentInput, kept: UsedLevel | None, cost: TurnCost, report: Reporter
    ) -> Route:
        """Return the route for the next turn. Raises UsageError if it lacks its key or a needed price."""
        route, warning = choose_route(self._engine.config, self._chosen_level(input), kept)
        route.api_key()
        await cost.require_price(route)
        if warning:
            report.notice(warning, "warning")
        return route

    def _level_to_go_on_with(self, input: ag.RunAgentInput, thread: StoredThread) -> UsedLevel | None:
        """Return the level of the thread's last turn, or the one before if a request of ours named that for one run."""
        last = kept_level(thread.records)
        one_run = self._one_run_levels.get(thread.id)
        if one_run and one_run.used == last and not input.resume:
            return one_run.earlier
        return last

    def _chosen_level(self, input: ag.RunAgentInput) -> str:
        return str(_props(input).get("level") or self._engine.level or "")

    def _open_thread(
        self, input: ag.RunAgentInput, messages: list[User | Reply]
    ) -> AbstractContextManager[StoredThread]:
        if not state_home().exists():
            ignore_in_git(private_folder(state_home()))
        title = _title(_props(input).get("title"), messages)
        return self._engine.threads.open(input.thread_id, title=title, workspace=self._engine.workspace)

    def _warn(self, input: ag.RunAgentInput, thread: StoredThread, report: Reporter) -> None:
        """Report what was passed over in the config, the stored thread and the request."""
        warnings = list(self._engine.config.warnings)
        if thread.damaged:
            lines = count(thread.damaged, "unreadable line")
            warnings.append(f"Skipped {lines} of {thread.id}, as a crash can leave. The rest is whole.")
        for warning in self._engine.new_warnings(warnings):
            report.notice(warning, "warning")
        if input.messages and _has_media(input.messages[-1]):
            report.notice("Only the message's text was used. To show an image, give its path.", "warning")


# These are not methods, since each public method of the client is promised to others for good.


def engine_of(client: UvAgentClient) -> Engine:
    """Return a client's engine, for this package's own front ends."""
    return client._engine  # noqa: SLF001 - a method would be public for good


def report_charges(client: UvAgentClient, listener: Callable[[Charge], None]) -> None:
    """Tell `listener` of each request that a client's turns are charged for."""
    client._on_charge = listener  # noqa: SLF001 - a method would be public for good


def cancel_turns(client: UvAgentClient) -> bool:
    """Cancel a client's turns, and say whether there were any.

    Unlike closing a run, this leaves its stream open for the last results.
    """
    turns = client._turns  # noqa: SLF001 - a method would be public for good
    for turn in turns:
        _cancel_once(turn)
    return bool(turns)


def _cancel_once(turn: asyncio.Task[None]) -> None:
    """Cancel a turn unless that has been done. A second cancellation would cut its clean-up short."""
    if not turn.cancelling():
        turn.cancel()


async def _stop(turn: asyncio.Task[None]) -> None:
    """Cancel a turn, and wait until its script is dead and its thread is free."""
    _cancel_once(turn)
    await asyncio.wait([turn])


def _props(input: ag.RunAgentInput) -> dict[str, object]:
    return input.forwarded_props if isinstance(input.forwarded_props, dict) else {}


def _as_records(messages: list[ag.Message], scrub: Callable[[str], str]) -> list[User | Reply]:
    """Turn the text of the user's and the main agent's messages into records. The rest is left out."""
    records: list[User | Reply] = []
    for message in messages:
        if not isinstance(message, ag.UserMessage | ag.AssistantMessage) or message.subagent_run_id:
            continue
        text = _text_of(message)
        if not text.strip():
            continue
        if isinstance(message, ag.UserMessage):
            records.append(User(id=message.id, text=scrub(text)))
        else:
            records.append(Reply(id=message.id, text=scrub(text)))
    return records


def _text_of(message: ag.UserMessage | ag.AssistantMessage) -> str:
    content = message.content or ""
    if isinstance(content, str):
        return content
    return "\n".join(part.text for part in content if isinstance(part, ag.TextPart))


def _has_media(message: ag.Message) -> bool:
    if not isinstance(message, ag.UserMessage) or not isinstance(message.content, list):
        return False
    return any(not isinstance(part, ag.TextPart) for part in message.content)


def _title(given: object, messages: list[User | Reply]) -> str:
    """Return a new thread's title: the one given, or else the start of its first message."""
    if given:
        return one_line(str(given), TITLE_CHARACTERS)
    if messages:
        return one_line(messages[0].text, TITLE_CHARACTERS)
    return ""


def _new_records(messages: list[User | Reply], thread: StoredThread) -> list[MessageRecord]:
    """Pick the messages of a request that the thread lacks.

    A new thread takes over the client's whole history, as text. A known one takes only the user's messages that follow
    all that it has.
    """
    if not thread.records:
        return list(messages)
    new: list[MessageRecord] = []
    for record in reversed(messages):
        if isinstance(record, Reply) or (record.id, record.text) in thread.user_messages:
            break
        new.append(record)
    new.reverse()
    return new


def _is_answered(thread: StoredThread) -> bool:
    """Say whether the thread's last message is a whole reply that has text and runs nothing."""
    for record in reversed(thread.records):
        if isinstance(record, User):
            return False
        if isinstance(record, Reply):
            return bool(record.text.strip()) and not record.calls and not record.cut_short
    return False
