"""The engine and its Chat, with no screen: starting them, stopping a turn, and moving between threads."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.background import in_background
from gentui_core.conversation.chat import Chat, LoadedThread
from gentui_core.conversation.records import End, Received, Record, Request
from gentui_core.conversation.run import Observer
from gentui_core.errors import GentuiError, UsageError
from gentui_core.protocol.wire import frame_text
from uv_agent.config.layers import project_config_path
from uv_agent.paths import new_id
from uv_agent.tui.language import Say
from uv_agent.tui.script_runs import ScriptRun, note_script_event

if TYPE_CHECKING:
    from ag_ui.core import BaseEvent

    from gentui_core import Session
    from uv_agent.app_client import AppClient
    from uv_agent.config.load import Route
    from uv_agent.config.schema import Approval, SandboxMode
    from uv_agent.engine.engine import Engine
    from uv_agent.engine.levels import LevelChoice
    from uv_agent.providers.charges import Charge
    from uv_agent.threads.records import UsedLevel
    from uv_agent.threads.store import StoredThread


@dataclass(frozen=True)
class Options:
    workspace: Path
    thread: str | None = None
    level: str | None = None
    approval: Approval | None = None
    trust: bool | None = None
    sandbox: SandboxMode | None = None
    latest: bool = False
    """Go on with the folder's latest thread."""
    prompt: str = ""
    """The first message. It is never a command."""


class EngineInbox:
    """The engine's inbox for whichever thread is open, in the form that a Chat takes."""

    def __init__(self, engine: Engine, session: Session) -> None:
        self._engine = engine
        self._session = session

    def deliver(self, text: str) -> None:
        self._engine.inbox(self._session.thread_id).add_message(text)

    def unread(self) -> list[str]:
        return self._engine.inbox(self._session.thread_id).messages

    def take_unread(self) -> list[str]:
        return [record.text for record in self._engine.inbox(self._session.thread_id).take()]


class Agent(Observer):
    """Holds the engine, and keeps the figures that its events report. `engine` and `session` exist after `connect`."""

    engine: Engine
    session: Session
    _client: AppClient

    def __init__(self, options: Options, say: Say) -> None:
        self.options = options
        self.chat = Chat(can_branch=False)
        self.title = ""
        self.used_tokens = 0
        self.estimated = True
        """Whether `used_tokens` is our guess, and not the provider's count."""
        self.runs: dict[str, ScriptRun] = {}
        """By call id, for as long as the app is open."""
        self.charges: list[Charge] = []
        """One for each request to a model since the thread was opened."""
        self._kept_level: UsedLevel | None = None
        self._say = say

    @property
    def route(self) -> Route | None:
        """The model that the next turn will use, if there is one."""
        if not self.chat.has_started:
            return None
        try:
            return self.choose_route().route
        except UsageError:
            return None

    def choose_route(self) -> LevelChoice:
        """Work out the next turn's level as the engine will. Raises UsageError."""
        from uv_agent.engine.levels import choose_route

        chosen = self.session.forwarded_props.get("level") or self.engine.level
        return choose_route(self.engine.config, chosen, self._kept_level)

    def use_level(self, level: str, *, in_every_thread: bool) -> None:
        """Switch the open thread's level. Unless it is `in_every_thread`, the others go back to their own."""
        self.engine.choose_level(level if in_every_thread else None)
        self.session.forwarded_props["level"] = level

    async def connect(self) -> None:
        """Load the engine, and give the Chat its Session. Raises GentuiError for a wrong config or level."""
        await in_background(self._load_engine)
        self.chat.attach(self.session, EngineInbox(self.engine, self.session))
        self.session.observe(self)
        self.used_tokens = self.engine.fixed_tokens()
        if self.options.level:
            self.engine.config.route(self.options.level)

    def show_config_problems(self) -> None:
        """Say in the chat what was left out of the config, what the sandbox lacks, and whether a key is missing."""
        from uv_agent.sandbox.telling import warnings_for

        notice = self.session.conversation.notice
        if self.options.trust is False:
            path = project_config_path(Path())
            notice(
                self._say("This folder is not trusted, so {} is not used. To use it, run `uv-agent trust` here.", path),
                "warning",
            )
        warnings = [*self.engine.config.warnings, *warnings_for(self.engine.sandbox.last_status)]
        for warning in self.engine.new_warnings(warnings):
            notice(warning, "warning")
        self._show_level_problems()

    async def reload_config(self) -> None:
        from uv_agent.config.load import load_config

        config = await in_background(lambda: load_config(self.engine.workspace, trust=self.options.trust))
        self.engine.use_config(config)
        if self.session.forwarded_props.get("level") not in config.settings.levels:
            self.session.forwarded_props.pop("level", None)
        # The status line shows the last status that was worked out.
        await in_background(self.engine.sandbox.status)

    def stop(self) -> None:
        """End the turn, or give up the question that it has left."""
        from uv_agent.client import cancel_turns

        if not self.session.busy:
            self.session.dismiss()
        elif not cancel_turns(self._client):
            self.session.stop()

    def require_idle(self) -> None:
        if self.chat.busy or self.chat.loading:
            raise UsageError(self._say("The agent is still working"), fix=self._say("Press Ctrl+C twice to stop it."))

    def require_no_turn(self) -> None:
        """Raise UsageError if a turn is running, or waits for an answer."""
        self.require_idle()
        if self.session.questions:
            fix = self._say("Press Ctrl+C twice to stop it.")
            raise UsageError(self._say("A script is waiting for your answer"), fix=fix)

    def run_command(self, line: str) -> None:
        """Run the user's own shell command, as a run that asks no model."""
        with self._keeping_the_title():
            self._client.run_command(self.session, line)

    def compact(self, focus: str) -> None:
        with self._keeping_the_title():
            self._client.compact(self.session, focus)

    def new_thread(self, title: str = "") -> None:
        self.require_idle()
        self.chat.new_thread(new_id("thr"))
        self._begin_thread(title, None)
        self.used_tokens = self.engine.fixed_tokens()
        self.estimated = True

    async def open_thread(self, thread_id: str) -> list[str]:
        """Go on with a stored thread, and return the user's messages in it. Raises GentuiError if there is none."""
        from uv_agent.engine.budget import context_use
        from uv_agent.engine.levels import kept_level
        from uv_agent.threads.records import User

        reading = in_background(lambda: self.engine.threads.read(thread_id))

        async def stored() -> LoadedThread:
            thread = await reading
            return LoadedThread(thread.id, _as_one_run(thread))

        await self.chat.open_thread(stored())
        thread = reading.result()
        self._begin_thread(thread.title, kept_level(thread.records))
        if self.chat.has_started:
            self._show_level_problems()
        use = context_use(thread, self.engine.fixed_tokens(), 0)
        self.used_tokens = use.used_tokens
        self.estimated = use.estimated
        return [record.text for record in thread.records if isinstance(record, User)]

    def record(self, record: Record) -> None:
        if isinstance(record, Request) and record.messages and not self.title:
            self._set_title(record.messages[0]["content"])

    def event(self, event: BaseEvent) -> None:
        if event.type.value == "STATE_SNAPSHOT":
            context = self.session.conversation.state["context"]
            self.used_tokens = context["usedTokens"]
            self.estimated = context["estimated"]
            self._keep_level(self.session.conversation.state["level"])
        elif event.type.value == "CUSTOM":
            fields = vars(event)
            note_script_event(self.runs, self.session.conversation, fields["name"], fields["value"])

    @contextmanager
    def _keeping_the_title(self) -> Iterator[None]:
        """Keep a run that is no message from naming the thread."""
        title = self.title
        yield
        self._set_title(title)

    def _begin_thread(self, title: str, kept_level: UsedLevel | None) -> None:
        self._set_title(title)
        self._kept_level = kept_level
        self.session.forwarded_props.pop("level", None)
        self.charges.clear()

    def _keep_level(self, level: str) -> None:
        from uv_agent.engine.levels import as_used

        with suppress(UsageError):  # /config may have read the files again in mid-turn.
            self._kept_level = as_used(self.engine.config.route(level))

    def _show_level_problems(self) -> None:
        """Say if the next turn cannot be sent, or if a level that the user chose earlier takes the thread's place."""
        from uv_agent.engine.levels import as_used, describe, is_same_model

        notice = self.session.conversation.notice
        try:
            route = self.choose_route().route
            route.api_key()
        except GentuiError as error:
            notice(error.title, "error", error)
            return
        kept = self._kept_level
        if self.engine.level and kept is not None and not is_same_model(route, kept):
            levels = (describe(kept), describe(as_used(route)))
            notice(self._say("This thread was on {}, and goes on with {}, as you chose.", *levels), "warning")

    def _set_title(self, title: str) -> None:
        """Name the thread. The engine reads the prop when it first stores the thread."""
        self.title = title
        self.session.forwarded_props["title"] = title

    def _load_engine(self) -> None:
        """Make the engine and the Session. Their imports are slow, so this is called in a thread."""
        from gentui_core.conversation.session import Session
        from uv_agent.app_client import AppClient
        from uv_agent.client import engine_of, report_charges

        options = self.options
        self._client = AppClient(
            options.workspace,
            level=options.level,
            trust=options.trust,
            approval=options.approval,
            sandbox=options.sandbox,
        )
        report_charges(self._client, self.charges.append)
        self.engine = engine_of(self._client)
        self.engine.sandbox.prefer_workspace()
        self.session = Session(self._client, thread_id=new_id("thr"), send_history=False)


def _as_one_run(thread: StoredThread) -> Iterator[Record]:
    """A stored thread as the records of one run, so that the same fold and widgets show it."""
    from uv_agent.threads.user_commands import with_commands_as_calls
    from uv_agent.threads.views import thread_events

    yield Request(t=0, thread_id=thread.id, run_id=f"stored-{len(thread.records)}")
    for event in thread_events(with_commands_as_calls(thread)):
        yield Received(t=0, data=frame_text(event))
    yield End(t=0)
