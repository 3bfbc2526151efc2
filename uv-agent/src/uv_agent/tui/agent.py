"""The app's hold on the engine: starting it, sending and queueing, stopping, and moving between threads."""

from __future__ import annotations

import asyncio
import gc
import time
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gentui.background import in_background
from gentui_core.approvals.question import Question
from gentui_core.conversation.items import Item, TextBuffer, ToolCall
from gentui_core.conversation.run import Observer
from gentui_core.errors import GentuiError, UsageError
from uv_agent.config.layers import project_config_path
from uv_agent.paths import new_id

if TYPE_CHECKING:
    from ag_ui.core import BaseEvent

    from gentui_core import Session
    from uv_agent.client import UvAgentClient
    from uv_agent.config.load import Route
    from uv_agent.config.schema import Approval
    from uv_agent.engine.engine import Engine
    from uv_agent.tui.app import AgentApp

_SLICE_SECONDS = 0.02
_LATER_IMPORTS = ("gentui_core.conversation.session", "uv_agent.tui.cards", "uv_agent.tui.commands")


@dataclass(frozen=True)
class Options:
    workspace: Path
    thread: str | None = None
    level: str | None = None
    approval: Approval | None = None
    trust: bool | None = None


@dataclass
class ScriptRun:
    """What is known of a run before its result has come."""

    call: ToolCall
    run_id: str
    script_id: str
    events: list[dict[str, Any]] = field(default_factory=list)


class Agent(Observer):
    engine: Engine
    session: Session
    _client: UvAgentClient

    def __init__(self, app: AgentApp, options: Options) -> None:
        self.options = options
        self.started = asyncio.Event()
        self.title = ""
        self.used_tokens = 0
        self.estimated = True
        self.runs: dict[str, ScriptRun] = {}
        """By call id, for as long as the app is open."""
        self._app = app
        self._outbox: list[str] = []
        self._settled: object = None

    @property
    def route(self) -> Route | None:
        try:
            return self.engine.config.route(self.engine.level) if self.started.is_set() else None
        except UsageError:
            return None

    @property
    def queued(self) -> list[str]:
        return [*(self.engine.inbox(self.session.thread_id).messages if self.started.is_set() else ()), *self._outbox]

    async def start(self) -> None:
        """Raises GentuiError if the config is wrong, or the flags name a thread or a level that is not there."""

        self._client = await in_background(self._connect)
        from gentui_core.conversation.session import Session
        from uv_agent.client import engine_of

        self.engine = engine_of(self._client)
        self.session = Session(self._client, thread_id=new_id("thr"), send_history=False)
        self.session.observe(self)
        self.used_tokens = self.engine.fixed_tokens()
        if self.options.level:
            self.engine.config.route(self.options.level)
        if self.options.thread:
            await self.open_thread(self.options.thread)
        self._app.attach(self.session)
        notice = self.session.conversation.notice
        if self.options.trust is False:
            left_out = self._app.say("{} is left out. To use it, run `uv-agent trust` here.")
            notice(left_out.format(project_config_path(Path())), "warning")
        for warning in self.engine.unseen(self.engine.config.warnings):
            notice(warning, "warning")
        try:
            self.engine.config.route(self.engine.level).api_key()
        except GentuiError as error:
            notice(error.title, "error", error)
        self.started.set()

    async def warm_up(self) -> None:
        """The first script on screen would otherwise stall on compiling its lexer."""
        from gentui.tui.kit.markdown.code import lexer_for

        await in_background(lambda: lexer_for("python"))
        gc.freeze()

    async def reload_config(self) -> None:
        from uv_agent.config.load import load_config

        self.engine.config = await in_background(lambda: load_config(self.engine.workspace, trust=self.options.trust))
        if self.engine.level not in self.engine.config.settings.levels:
            self.engine.level = None
        self._app.apply_ui(self.engine.config.settings.ui.model_dump())

    def send(self, text: str) -> None:
        self._outbox.append(text)
        self.advance()

    def advance(self) -> None:
        """Pass on what was typed: to a new turn, to the one that is going on, or back to the composer."""
        if self._app.loading:
            return
        session = self.session
        inbox = self.engine.inbox(session.thread_id)
        if not (session.busy or session.questions):
            run, missed = session.last_run, [record.text for record in inbox.take()]
            if run is not self._settled and run is not None and run.status != "success":
                # After a stop or a failure, it may no longer be what the user would say.
                self._app.prompt.put_back(missed)
            else:
                self._outbox[:0] = missed
            self._settled = run
            if self._outbox:
                text = self._outbox.pop(0)
                self.title = self.title or text
                session.send(text, {"title": self.title})
                self._app.transcript.follow()
        while self._outbox:
            inbox.message(self._outbox.pop(0))

    def stop(self) -> None:
        from uv_agent.client import cancel_turns

        if not self.session.busy:
            self.session.dismiss()
        elif not cancel_turns(self._client):
            self.session.stop()

    def require_idle(self) -> None:
        if self.session.busy or self._app.loading:
            raise UsageError(self._app.say("A turn is going on"), fix=self._app.say("Press Ctrl+C twice to stop it."))

    def new_thread(self, title: str = "", thread_id: str | None = None) -> None:
        self._app.prompt.put_back([record.text for record in self.engine.inbox(self.session.thread_id).take()])
        self.session.new_thread(thread_id or new_id("thr"))
        self.title, self.used_tokens, self.estimated = title, self.engine.fixed_tokens(), True

    async def open_thread(self, thread_id: str) -> None:
        """The stored thread is played to the Session as one run, so the same fold and widgets show it."""
        from gentui_core.conversation.records import End, Received, Request
        from gentui_core.protocol.wire import frame_text
        from uv_agent.engine.budget import context_use
        from uv_agent.threads.records import User
        from uv_agent.threads.views import thread_events

        thread = await in_background(lambda: self.engine.threads.read(thread_id))
        self.new_thread(thread.header.title, thread.id)
        session, breath = self.session, time.monotonic()
        session.apply(Request(t=0, thread_id=thread.id, run_id=f"stored-{len(thread.records)}"))
        for event in thread_events(thread):
            session.apply(Received(t=0, data=frame_text(event)))
            if time.monotonic() - breath > _SLICE_SECONDS:
                await asyncio.sleep(0)
                breath = time.monotonic()
        session.apply(End(t=0))
        use = context_use(thread, self.engine.fixed_tokens(), 0)
        self.used_tokens, self.estimated = use.used_tokens, use.estimated
        self._app.prompt.sent += [record.text for record in thread.records if isinstance(record, User)]

    def event(self, event: BaseEvent) -> None:
        from uv_agent.engine.reporter import RUN_EVENT, SCRIPT_EVENT

        if event.type.value == "STATE_SNAPSHOT":
            context = self.session.conversation.state["context"]
            self.used_tokens, self.estimated = context["usedTokens"], context["estimated"]
        elif event.type.value == "CUSTOM":
            name, value = vars(event)["name"], vars(event)["value"]
            call = self.session.conversation.calls.get(value.get("toolCallId"))
            if call and name == RUN_EVENT:
                self.runs[call.id] = ScriptRun(call, value["runId"], value["scriptId"])
            elif call and name == SCRIPT_EVENT:
                self.runs[call.id].events = [*self.runs[call.id].events[-19:], value["event"]]
            if call:
                self.session.conversation.touch(call)

    def changed(self, item: Item | None) -> None:
        if isinstance(item, ToolCall) and item.question and item.question.open and item.question.interrupt:
            self._spell_out(item.question, item)

    def _spell_out(self, question: Question, call: ToolCall) -> None:
        """Ask in the user's language. A rerun's call holds only an id, so it is given the script to show and edit."""
        from gentui_core.protocol.wire import to_json

        assert question.interrupt is not None
        say, facts = self._app.say, question.interrupt.metadata or {}
        lines = [say("Run this script?"), say("Dependencies: {}", ", ".join(facts["dependencies"]) or say("none"))]
        lines += [say("Options for uv: {}", " ".join(facts["uvArgs"]))] * bool(facts["uvArgs"])
        question.message = "\n".join(lines)
        # A reason can be typed in the composer, so the panel needs no form for one.
        question.schema = {"type": "object", "properties": {"approved": {"type": "boolean"}, "editedArgs": {}}}
        question.editable = facts["arguments"]
        call.buffer = TextBuffer(to_json(facts["arguments"]))

    def _connect(self) -> UvAgentClient:
        from uv_agent.client import UvAgentClient

        options = self.options
        client = UvAgentClient(options.workspace, level=options.level, trust=options.trust, approval=options.approval)
        for module in _LATER_IMPORTS:
            import_module(module)
        return client
