"""All that the app has for one target. A comparison has two."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from textual import events
from textual.widget import AwaitMount, Widget

from gentui.comparison.load_waits import LoadWaits
from gentui.config.consent import TRUST_FIX
from gentui.tui.chat.prompt import Prompt
from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.view import ChatView
from gentui.tui.kit.app import SafeApp
from gentui.tui.shell.connection import Connection
from gentui.tui.shell.inspector.log import Log
from gentui.tui.shell.launch import Launch
from gentui.tui.shell.plan import PlanView
from gentui.tui.shell.status import Keys, Status, status_of
from gentui.tui.shell.storage import Storage
from gentui_core.conversation.chat import Chat
from gentui_core.protocol.document import Document
from gentui_core.spans.prices import Prices

if TYPE_CHECKING:
    from gentui.tui.chat.trace.figures import TraceFigures
    from gentui.tui.shell.inspector.pane import Inspector
    from gentui_core import Session

_INSPECTOR_BESIDE_FROM = 110


class Side:
    """One target's Chat, connection, saved threads and inspector. It has its `view` once `build_view` was called."""

    view: ChatView

    def __init__(self, app: SafeApp, launch: Launch, prompt: Prompt, prices: Prices) -> None:
        self._app = app
        self.launch = launch
        self.letter = "" if launch.role is None else launch.role.letter
        self.config = launch.settings.config
        self.chat = Chat(read_only=launch.replay is not None)
        self.connection = Connection(launch, self.chat)
        self.storage = Storage(app, self.chat, prompt, launch, self.connection.warn_about_history)
        self.log = Log(self._state_document)
        self.load_waits = LoadWaits()
        self.inspector: Inspector | None = None
        self._prices = prices
        self._plan = PlanView(self.chat)

    @property
    def state(self) -> object:
        return self._state_document().read()

    def _state_document(self) -> Document:
        session = self.chat.session
        return Document({}) if session is None else session.conversation.state_document

    @cached_property
    def figures(self) -> TraceFigures:
        from gentui.tui.chat.trace.figures import TraceFigures

        return TraceFigures(self._prices, self.view.request_paint)

    def build_view(
        self,
        *,
        home: Widget,
        below: Sequence[Widget],
        banner: Widget,
        after_paint: Callable[[], None],
        shortcut: Callable[[events.Key], bool],
    ) -> ChatView:
        def paint() -> None:
            self._plan.sync()
            after_paint()
            if self.inspector is not None:
                self.inspector.sync()

        time_format = self.config.time_format if self.config.show_time else None
        self.view = ChatView(
            self.chat,
            home=home,
            below=[self._plan, *below],
            banner=banner,
            settings=ViewSettings(self.config.show_reasoning, time_format, focus_replies=True),
            after_paint=paint,
            shortcut=shortcut,
        )
        return self.view

    def titled(self, title: str) -> str:
        """Return the title of something that is this side's alone. In a comparison, it names the side."""
        return f"{title} of {self.letter}" if self.letter else title

    def attach_session(self) -> Session:
        session = self.connection.attach_session()
        session.observe(self.log)
        if self.launch.role is not None and self.launch.is_python_agent:
            session.observe(self.load_waits)
        return session

    async def connect(self) -> None:
        await self.connection.open(self._app, self.view.request_paint, self.log.note)
        self.view.request_paint()

    def say_what_is_left_out(self) -> None:
        """Tell of the settings that an untrusted folder could not give, and of those that are the other side's."""
        assert self.chat.session is not None
        conversation = self.chat.session.conversation
        settings = self.launch.settings
        if left_out := [*settings.held_code, *settings.held_connection]:
            lines = ["These settings were not used, since this folder is not trusted:", *left_out, TRUST_FIX]
            conversation.notice("\n".join(lines), "warning")
        if self.launch.role is not None:
            for text in self.launch.role.notices:
                conversation.notice(text)

    def status(self, keys: Keys = ()) -> Status:
        status = status_of(self.chat, lambda: self.figures, self.connection.label, keys)
        return self.connection.adjust(status)

    def open_inspector(self, *, focus: bool) -> AwaitMount:
        from gentui.tui.shell.inspector.advice import tracing_advice
        from gentui.tui.shell.inspector.pane import Inspector

        launch = self.launch
        needs_own_port = launch.role is not None and launch.role.needs_own_otel_port
        advice = tracing_advice(self.config, needs_own_port=needs_own_port) if launch.client is None else None
        self.inspector = Inspector(
            self.chat, self.log, self.figures, advice=advice, secrets=launch.secrets, focus=focus
        )
        self.inspector.border_title = self.titled("Inspector")
        return self.view.panes.mount(self.inspector)

    def close_inspector(self) -> None:
        if self.inspector is not None:
            self.inspector.remove()
            self.inspector = None

    def arrange(self, width: int) -> None:
        """Put the inspector beside the transcript, or under it in a narrow view."""
        if self.inspector is not None:
            narrow = width < _INSPECTOR_BESIDE_FROM
            self.view.panes.styles.layout = "vertical" if narrow else "horizontal"
            self.inspector.styles.height = "2fr" if narrow else "1fr"
