"""The app: its parts, its start, its keys, and what plugins may call.

What the first screen does not need is imported where it is used. `preload` has fetched most of it by then.
"""

from __future__ import annotations

import asyncio
import gc
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.widget import AwaitMount, Widget

from gentui.background import in_background
from gentui.config.consent import TRUST_FIX
from gentui.prices import Prices
from gentui.tui.chat.prompt import Prompt
from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.suggestions import Suggestions
from gentui.tui.chat.view import ChatView
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.focus import FocusArea, focus_area_of
from gentui.tui.kit.textual_internals import own_bindings
from gentui.tui.kit.themes import theme_from_table
from gentui.tui.shell import preload
from gentui.tui.shell.connection import Connection
from gentui.tui.shell.context import Context
from gentui.tui.shell.inspector.log import Log
from gentui.tui.shell.key_hints import key_hints
from gentui.tui.shell.launch import Launch
from gentui.tui.shell.plan import PlanView
from gentui.tui.shell.status import StatusLine, status_of
from gentui.tui.shell.storage import Storage
from gentui.tui.shell.welcome import Welcome
from gentui_core.conversation.chat import Chat
from gentui_core.errors import UsageError
from gentui_core.text import one_line

if TYPE_CHECKING:
    from gentui.plugin_loader import LoadedPlugins
    from gentui.tui.chat.trace.figures import TraceFigures
    from gentui.tui.shell.inspector.pane import Inspector
    from gentui.tui.shell.player import Player
    from gentui_core import Session

_SIDE_BY_SIDE_FROM = 110
_CLOSING_SECONDS = 3


class GentuiApp(SafeApp):
    """A ChatView with a prompt under it or, in a replay, a player."""

    AUTO_FOCUS = "#prompt, #player"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+q", "quit", priority=True),
        Binding("ctrl+d", "inspect", priority=True),
        Binding("ctrl+c", "copy_or_stop", priority=True),
        Binding("ctrl+n", "next_branch"),
        Binding("escape", "escape"),
        Binding("q", "quit_replay"),
    ]

    def __init__(self, launch: Launch) -> None:
        super().__init__()
        config = launch.settings.config
        self.launch = launch
        self.config = config
        self.title = config.title
        self.sub_title = config.subtitle
        self.chat = Chat(read_only=launch.replay is not None)
        self.connection = Connection(launch, self.chat)
        self.inspector: Inspector | None = None
        self._inspector_mounted: AwaitMount | None = None
        self.inspector_log = Log(lambda: self.state)

        suggestions = Suggestions(_command_help)
        self.prompt = Prompt(self._submit, suggestions, one_line(config.placeholder, 200))
        self.player = self._new_player()
        self._welcome = Welcome(config, self.connection.label)
        self._plan = PlanView(self.chat)
        self._status = StatusLine(self.connection.label)
        home = self.prompt if self.player is None else self.player
        time_format = config.time_format if config.show_time else None
        self.view = ChatView(
            self.chat,
            home=home,
            below=[self._plan, suggestions, self.prompt.tray, home, self._status],
            banner=self._welcome,
            settings=ViewSettings(config.show_reasoning, time_format, focus_replies=True),
            after_paint=self._paint_own_widgets,
            shortcut=self._take_letter,
        )
        self._storage = Storage(self, self.chat, self.prompt, config, self.connection.warn_about_history)
        self._use_configured_theme()

    @property
    def session(self) -> Session | None:
        return self.chat.session

    @property
    def state(self) -> Any:
        """The state that the agent shares."""
        return {} if self.session is None else self.session.conversation.state

    @property
    def thread_id(self) -> str:
        return self.connection.first_thread_id if self.session is None else self.session.thread_id

    def mount_chat(self, widget: Widget) -> AwaitMount:
        """Put any widget at the end of the conversation."""
        return self.view.add(widget)

    def submit_text(self, text: str, props: Mapping[str, Any] | None = None) -> AwaitComplete:
        """Send a message as the user, after the run that is going on if there is one."""
        self.view.send(text, props)
        return AwaitComplete()

    def new_thread(self) -> AwaitComplete:
        """Stop the run, and start over with an empty history."""
        return AwaitComplete(self.chat.new_thread())

    def note(self, source: str, text: str) -> None:
        self.inspector_log.note(source, text)

    def compose(self) -> ComposeResult:
        yield self.view

    def on_mount(self) -> None:
        self.prompt.tray.add(self.launch.attachments)
        if self.config.css:
            from gentui.tui.shell.user_css import UserCss

            UserCss(self, self.config.css).watch()

    def on_ready(self) -> None:
        self.run_worker(self._start())

    async def on_unmount(self) -> None:
        await self.chat.aclose(_CLOSING_SECONDS)
        self._storage.close()

    def on_descendant_focus(self) -> None:
        if not self.has_dialog and focus_area_of(self.focused) is not FocusArea.INSPECTOR:
            # What has the keyboard must be in view.
            self.screen.minimize()
        # The key hints follow the focus.
        self.view.request_paint()

    def on_resize(self, event: events.Resize) -> None:
        if self.inspector is not None:
            # `self.size` is still the old one here.
            self._arrange_panes(self.inspector, event.size.width)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "quit_replay" or self.player is not None

    def action_quit_replay(self) -> None:
        self.exit()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded and await self._run_inspector_key(event.key):
            return
        await super().on_event(event)

    async def _run_inspector_key(self, key: str) -> bool:
        """Act on a key of an inspector's page at once, and return whether it was one.

        Textual acts on a key only after it has routed the next ones, so "/word", typed fast, would go to the prompt.
        """
        if self.inspector is None or self.focused is not self.inspector.page:
            return False
        for widget in (self.inspector.page, self.inspector):
            for binding in own_bindings(widget, key):
                if await self.run_action(binding.action, widget):
                    return True
        return False

    async def action_inspect(self) -> None:
        """Open or close the inspector, and hold back later keys until it is there. The prompt would get them."""
        self._toggle_inspector()
        if self._inspector_mounted is not None:
            await self._inspector_mounted

    def _toggle_inspector(self, focus: bool = True) -> None:
        """Open the inspector, or close it. On a card or a reply, go to its span."""
        if self.has_dialog:
            return
        item = self.view.transcript.item_of(self.focused)
        if self.inspector is None:
            self.inspector = self._open_inspector(focus)
        elif item is None:
            self.screen.minimize()
            self.inspector.remove()
            self.inspector = None
            self.view.go_home()
            return
        if item is not None:
            self.inspector.go_to(item)

    def action_next_branch(self) -> None:
        from gentui.tui.shell.thread_commands import next_branch

        if self.player is None and not self.has_dialog:
            self.call_safely("/branch", next_branch, self._command_context(), "")

    def action_escape(self) -> None:
        if self.focused is self.view.home:
            self.chat.stop()
        else:
            self.view.go_home()

    def action_copy_or_stop(self) -> None:
        selected = self.screen.get_selected_text() or getattr(self.focused, "selected_text", "")
        if selected:
            self.copy_selection(selected)
            self.screen.clear_selection()
        elif self.chat.busy:
            self.chat.stop()
        else:
            self.notify("Ctrl+Q quits.", timeout=2)

    async def _start(self) -> None:
        """Do all that the prompt does not wait for, and then let the Chat send."""
        plugins = await in_background(self._import_the_rest)
        from gentui.tui.shell.plugin_host import EventHooks, call_setups, install_plugins

        session = self.connection.attach_session()
        session.observe(self.inspector_log)
        install_plugins(self, session, plugins)
        self.call_safely("The theme", self.use_theme, self.config.theme)
        self.view.request_paint()
        if self.player is None:
            await self._storage.start(self.connection.identity, self.launch)
            self.chat.observe_live(EventHooks(self))
            self.run_worker(self._connect())
        self._say_what_is_not_trusted(session)
        call_setups(self, plugins)
        self.chat.start()
        self._welcome.splash()
        if self.config.dev_pane:
            self._toggle_inspector(focus=False)
        if self.player is not None:
            await self.player.play()

    def _import_the_rest(self) -> LoadedPlugins:
        from gentui.plugin_loader import load_plugins

        preload.import_for_first_message()
        return load_plugins(self.launch.settings)

    async def _connect(self) -> None:
        await self.connection.open(self, self.view.request_paint)
        self.view.request_paint()
        await asyncio.sleep(preload.PAUSE_SECONDS)
        await in_background(preload.import_for_rich_replies)
        # What has been imported lives for good, and need not be walked by each collection.
        gc.freeze()

    def _say_what_is_not_trusted(self, session: Session) -> None:
        left_out = [*self.launch.settings.held_code, *self.launch.settings.held_connection]
        if left_out:
            lines = ["Left out, since this folder is not trusted:", *left_out, TRUST_FIX]
            session.conversation.notice("\n".join(lines), "warning")

    def _new_player(self) -> Player | None:
        if self.launch.replay is None:
            return None
        from gentui.tui.shell.player import Player

        return Player(self.launch.replay, self.chat, self.inspector_log.clear)

    def _use_configured_theme(self) -> None:
        for name, table in self.config.themes.items():
            self.call_safely("A theme", self._register_theme_table, name, table)
        with suppress(UsageError):
            # A plugin's theme is not here yet, and a wrong name is reported once the plugins have loaded.
            self.use_theme(self.config.theme)

    def _register_theme_table(self, name: str, table: dict[str, Any]) -> None:
        self.register_theme(theme_from_table(name, table))

    def _submit(self, text: str) -> bool:
        from gentui.tui.shell.submit import submit

        return submit(self._command_context(), text)

    def _command_context(self) -> Context:
        return Context(
            self, self.view, self.prompt, self.config, self.connection, self._storage, self._toggle_inspector
        )

    @cached_property
    def _figures(self) -> TraceFigures:
        from gentui.tui.chat.trace.figures import TraceFigures

        return TraceFigures(Prices(self.config.prices), self.view.request_paint)

    def _paint_own_widgets(self) -> None:
        self._plan.sync()
        status = status_of(self.chat, lambda: self._figures, self.connection.label, key_hints(self.view))
        self._status.update(self.connection.adjust(status))
        self.prompt.show_queued(0 if self.chat.loading else len(self.chat.queued))
        if self.inspector is not None:
            self.inspector.sync()

    def _open_inspector(self, focus: bool) -> Inspector:
        from gentui.tui.shell.inspector.advice import tracing_advice
        from gentui.tui.shell.inspector.pane import Inspector

        advice = tracing_advice(self.config) if self.launch.client is None else None
        inspector = Inspector(
            self.chat, self.inspector_log, self._figures, advice=advice, secrets=self.config.secrets, focus=focus
        )
        self._inspector_mounted = self.view.panes.mount(inspector)
        self._arrange_panes(inspector, self.size.width)
        return inspector

    def _arrange_panes(self, inspector: Inspector, width: int) -> None:
        """Put the inspector beside the transcript, or under it on a narrow screen."""
        narrow = width < _SIDE_BY_SIDE_FROM
        self.view.panes.styles.layout = "vertical" if narrow else "horizontal"
        inspector.styles.height = "2fr" if narrow else "1fr"

    def _take_letter(self, event: events.Key) -> bool:
        """Act on a letter that was pressed outside the prompt, and return whether it means anything there."""
        if event.key == "e" and self.player is None:
            from gentui.tui.shell.thread_commands import edit_item

            return edit_item(self._command_context(), self.view.transcript.item_of(self.focused))
        # On a question's buttons, a d is more likely the start of "don't".
        if event.key != "d" or focus_area_of(self.focused) is FocusArea.BUTTONS:
            return False
        self._toggle_inspector()
        return True


def _command_help() -> dict[str, str]:
    from gentui.tui.shell.commands import command_help

    return command_help()
