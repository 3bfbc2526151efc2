"""The app: its parts, its start, its keys, and what plugins may call.

What the first screen does not need is imported where it is used. `preload` has fetched most of it by then.
"""

from __future__ import annotations

import asyncio
import gc
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.widget import AwaitMount, Widget

from gentui.background import in_background
from gentui.tui.chat.prompt import Prompt
from gentui.tui.chat.suggestions import Suggestions
from gentui.tui.chat.view import ChatView
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.focus import FocusArea, focus_area_of
from gentui.tui.kit.textual_internals import own_bindings
from gentui.tui.kit.themes import theme_from_table
from gentui.tui.shell import preload
from gentui.tui.shell.context import Context
from gentui.tui.shell.key_hints import key_hints
from gentui.tui.shell.launch import Launch
from gentui.tui.shell.side import Side
from gentui.tui.shell.status import StatusLine
from gentui.tui.shell.welcome import Welcome
from gentui_core.conversation.chat import Chat
from gentui_core.errors import UsageError
from gentui_core.spans.prices import Prices
from gentui_core.text import one_line

if TYPE_CHECKING:
    from gentui.plugin_loader import LoadedPlugins
    from gentui.tui.shell.inspector.pane import Inspector
    from gentui.tui.shell.player import Player
    from gentui.tui.shell.versus.versus import Versus
    from gentui_core import Session

_CLOSING_SECONDS = 3


class GentuiApp(SafeApp):
    """A ChatView with a prompt under it or, in a replay, a player. A comparison has two over one prompt."""

    AUTO_FOCUS = "#prompt, #player"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+q", "quit", priority=True),
        Binding("ctrl+p", "palette", priority=True),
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
        self._inspector_mounted: AwaitMount | None = None

        suggestions = Suggestions(self._command_help)
        self.prompt = Prompt(self._submit, suggestions, one_line(config.placeholder, 200))
        prices = Prices(config.prices)
        self.sides = [Side(self, each, self.prompt, prices) for each in launch.sides]
        self._main = next((side for side in self.sides if not side.chat.read_only), self.sides[0])
        """The side that plugins see."""
        self.player = self._new_player()
        self._welcome = Welcome(config, self._main.connection.label)
        self._status = StatusLine(self._main.connection.label)
        home = self.prompt if self.player is None else self.player
        below: list[Widget] = [suggestions, self.prompt.tray, home, self._status]
        self.versus = self._new_versus(below)
        if self.versus is None:
            self._main.build_view(
                home=home, below=below, banner=self._welcome, after_paint=self._paint_status, shortcut=self._take_letter
            )
        self._use_configured_theme()

    @property
    def side(self) -> Side:
        """The only side, or the active one of a comparison."""
        return self._main if self.versus is None else self.versus.active

    @property
    def view(self) -> ChatView:
        return self.side.view

    @property
    def inspector(self) -> Inspector | None:
        return self.side.inspector

    @property
    def chat(self) -> Chat:
        return self._main.chat

    @property
    def session(self) -> Session | None:
        return self.chat.session

    @property
    def state(self) -> Any:
        """The state that the agent shares."""
        return self._main.state

    @property
    def thread_id(self) -> str:
        return self._main.connection.first_thread_id if self.session is None else self.session.thread_id

    def mount_chat(self, widget: Widget) -> AwaitMount:
        """Put any widget at the end of the conversation."""
        return self._main.view.add(widget)

    def submit_text(self, text: str, props: Mapping[str, Any] | None = None) -> AwaitComplete:
        """Send a message as the user, after the run that is going on if there is one."""
        if self.versus is None:
            self.view.send(text, props)
        else:
            self.versus.submit_text(text, props)
        return AwaitComplete()

    def new_thread(self) -> AwaitComplete:
        """Stop the run, and start over with an empty history."""
        if self.versus is None:
            return AwaitComplete(self.chat.new_thread())
        return AwaitComplete(*self.versus.comparison.new_thread())

    def note(self, source: str, text: str) -> None:
        for side in self.sides:
            side.log.note(source, text)

    def compose(self) -> ComposeResult:
        yield self.view if self.versus is None else self.versus.view

    def on_mount(self) -> None:
        self.prompt.tray.add(self.launch.attachments)
        if self.config.css:
            from gentui.tui.shell.user_css import UserCss

            UserCss(self, self.config.css).watch()

    def on_ready(self) -> None:
        self.run_worker(self._start())

    async def on_unmount(self) -> None:
        await asyncio.gather(*(side.chat.aclose(_CLOSING_SECONDS) for side in self.sides))
        for side in self.sides:
            side.storage.close()

    def on_descendant_focus(self) -> None:
        is_covered = self.screen.maximized is not None and focus_area_of(self.focused) is not FocusArea.INSPECTOR
        if is_covered and not self.has_dialog:
            # What has the keyboard must be in view. This also scrolls to it, which a click must not do.
            self.screen.minimize()
        # The key hints follow the focus.
        self.view.request_paint()

    def on_resize(self, event: events.Resize) -> None:
        # `self.size` is still the old one here.
        self._arrange(event.size.width)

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

    async def action_palette(self) -> None:
        """Open or close the palette, and hold back later keys until it is there."""
        from gentui.tui.shell import keys
        from gentui.tui.shell.palette import AppPalette, open_palette

        if isinstance(self.screen, AppPalette):
            self.screen.action_close()
        elif not self.has_dialog:
            owners = {
                keys.ANYWHERE: self.view,
                keys.PROMPT: self.prompt,
                keys.INSPECTOR: self.inspector,
                keys.COMPARISON: None if self.versus is None else self.versus.view,
                keys.REPLAY: self.player,
            }
            await open_palette(self._command_context(), owners)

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
            for side in self.sides:
                mounted = side.open_inspector(focus=focus and side is self.side)
                if side is self.side:
                    self._inspector_mounted = mounted
        elif item is None:
            self.screen.minimize()
            for side in self.sides:
                side.close_inspector()
            self.view.go_home()
        self._arrange(self.size.width)
        if item is not None and self.inspector is not None:
            self.inspector.go_to(item)

    def action_next_branch(self) -> None:
        from gentui.tui.shell.commands import own_commands

        if self.player is None and not self.has_dialog:
            self.call_safely("/branch", own_commands(self.versus)["branch"].run, self._command_context(), "")

    def action_escape(self) -> None:
        if self.focused is self.view.home:
            self.action_stop()
        else:
            self.view.go_home()

    def action_copy_or_stop(self) -> None:
        selected = self.screen.get_selected_text() or getattr(self.focused, "selected_text", "")
        if selected:
            self.copy_selection(selected)
            self.screen.clear_selection()
        elif any(side.chat.busy for side in self.sides):
            self.action_stop()
        else:
            self.notify("Ctrl+Q quits.", timeout=2)

    def action_stop(self) -> None:
        for side in self.sides:
            side.chat.stop()

    async def _start(self) -> None:
        """Do all that the prompt does not wait for, and then let the Chats send."""
        plugins = await in_background(self._import_the_rest)
        from gentui.tui.shell.plugin_host import EventHooks, call_setups, install_plugins

        sessions = [side.attach_session() for side in self.sides]
        install_plugins(self, sessions, plugins)
        self.call_safely("The theme", self.use_theme, self.config.theme)
        self.view.request_paint()
        live_sides = [side for side in self.sides if not side.chat.read_only]
        for side in live_sides:
            await side.storage.start(side.connection.identity)
        if live_sides:
            self.chat.observe_live(EventHooks(self))
            self.run_worker(self._connect(live_sides))
        for side in self.sides:
            side.say_what_is_left_out()
        call_setups(self, plugins)
        for side in self.sides:
            side.chat.start()
        if self.versus is None:
            self._welcome.splash()
        else:
            self.versus.start()
        if self.config.dev_pane:
            self._toggle_inspector(focus=False)
        if self.player is not None:
            await self.player.play()

    def _import_the_rest(self) -> LoadedPlugins:
        from gentui.plugin_loader import load_plugins

        preload.import_for_first_message()
        return load_plugins(self.launch.settings)

    async def _connect(self, sides: list[Side]) -> None:
        await asyncio.gather(*(side.connect() for side in sides))
        await asyncio.sleep(preload.PAUSE_SECONDS)
        await in_background(preload.import_for_rich_replies)
        # What has been imported lives for good, and need not be walked by each collection.
        gc.freeze()

    def _new_player(self) -> Player | None:
        if self.launch.replay is None or self.launch.versus is not None:
            return None
        from gentui.tui.shell.player import Player

        return Player(self.launch.replay, self.chat, self._main.log.clear)

    def _new_versus(self, below: list[Widget]) -> Versus | None:
        if self.launch.versus is None:
            return None
        from gentui.tui.shell.versus.versus import Versus

        return Versus(self, self.sides, self.prompt, self._status, below, self._take_letter)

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
        return Context(self, self.side, self.prompt, self._toggle_inspector, self.versus)

    def _command_help(self) -> dict[str, str]:
        from gentui.tui.shell.commands import command_help

        return command_help(self.versus)

    def _paint_status(self) -> None:
        self._status.update(self.side.status(key_hints(self.view)))
        self.prompt.show_queued(0 if self.chat.loading else len(self.chat.queued))

    def _arrange(self, width: int) -> None:
        if self.versus is None:
            self.side.arrange(width)
        else:
            self.versus.view.arrange_sides(width)

    def _take_letter(self, event: events.Key) -> bool:
        """Act on a letter that was pressed outside the prompt, and return whether it means anything there."""
        if event.key == "e" and not self.view.chat.read_only:
            from gentui.tui.shell.thread_commands import edit_item

            return edit_item(self._command_context(), self.view.transcript.item_of(self.focused))
        # On a question's buttons, a d is more likely the start of "don't".
        if event.key != "d" or focus_area_of(self.focused) is FocusArea.BUTTONS:
            return False
        self._toggle_inspector()
        return True
