"""The app: its parts, its start and its keys."""

from __future__ import annotations

import asyncio
import gc
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message_pump import MessagePump
from textual.widget import Widget

from gentui.background import in_background
from gentui.tui.chat.command_line import CommandLine, parse_command
from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.view import ChatView
from gentui.tui.kit.app import SafeApp
from gentui_core.conversation.items import Item, Question, ToolCall
from gentui_core.errors import GentuiError
from uv_agent.tui.agent import Agent, Options
from uv_agent.tui.approval import display_approval
from uv_agent.tui.composer import Composer
from uv_agent.tui.context import Context
from uv_agent.tui.footer import Queue, StatusLine, key_hints
from uv_agent.tui.keys import KEYS_BY_PLACE, composer_hints, key_meanings
from uv_agent.tui.language import translations_for
from uv_agent.tui.mentions import Mentions
from uv_agent.tui.second_press import Intent, SecondPress
from uv_agent.tui.welcome import Welcome

if TYPE_CHECKING:
    from gentui_core import Session

_CLOSING_SECONDS = 10
_SECOND_PRESS_SECONDS = 3
_SECOND_COMMAND_SECONDS = 15
_CATCH_UP_SECONDS = 0.5


class AgentApp(SafeApp):
    """A ChatView on the coding agent, with a composer under it. `ui` is the config's section of that name."""

    TITLE = "uv-agent"
    AUTO_FOCUS = "#prompt"
    CSS = "Transcript { margin-bottom: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "interrupt", priority=True),
        Binding("ctrl+q", "quit", priority=True),
        Binding("ctrl+p", "palette", priority=True),
        Binding("ctrl+o", "command('threads')"),
        Binding("ctrl+s", "command('status')"),
        Binding("escape", "go_home"),
    ]

    def __init__(self, options: Options, ui: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self.agent = Agent(options, self.say)
        self.chat = self.agent.chat
        self.refusal: GentuiError | None = None
        """Why the app could not start."""
        self._second_press = SecondPress(self, lambda: self.view.request_paint())
        mentions = Mentions(options.workspace)
        self.prompt = Composer(self._submit, self._run_in_shell, self._stop_if_busy, mentions)
        self._welcome = Welcome(options.workspace)
        self._queue = Queue()
        self._last_question: Question | None = None
        self._status = StatusLine(self.agent, self._second_press)
        self.view: ChatView = ChatView(
            self.chat,
            home=self.prompt,
            below=[self._queue, mentions, self.prompt, self._status],
            banner=self._welcome,
            settings=ViewSettings(display_question=partial(display_approval, self.say)),
            views=_view_for,
            after_paint=self._paint_own_widgets,
        )
        self._commands = Context(self, self.agent, self.view, self.prompt, self._apply_config, self._ask_to_quit)
        self._apply_ui(ui or {})

    @property
    def session(self) -> Session | None:
        return self.chat.session

    def compose(self) -> ComposeResult:
        yield self.view

    def on_ready(self) -> None:
        first_message = self.agent.options.prompt
        if first_message.strip():
            self.prompt.remember([first_message])
            self.view.send(first_message)
        self.run_worker(self._start())

    async def on_unmount(self) -> None:
        await self.chat.aclose(_CLOSING_SECONDS)

    def on_descendant_focus(self) -> None:
        # The key hints follow the focus.
        self.view.request_paint()

    def on_composer_command_toggled(self) -> None:
        self.view.request_paint()

    def on_text_selected(self) -> None:
        self.copy_selection(self.screen.get_selected_text() or "")

    async def on_event(self, event: events.Event) -> None:
        """Finish with a key that may open or close a panel before the next one. Over ssh or tmux, they come at once."""
        if not isinstance(event, events.Key) or event.is_forwarded:
            await super().on_event(event)
            return
        focused = self.focused
        screen = self.screen
        if event.character == "/" and focused is self.prompt:
            await _wait_until_caught_up(self.prompt)
            if not self.prompt.text:
                await self.action_palette()
                return
        await super().on_event(event)
        if focused is not None and event.key in ("enter", "ctrl+j", "escape") and self.has_dialog:
            await _wait_until_caught_up(*screen.query("RowList, SearchInput"), screen)

    def action_command(self, name: str) -> None:
        if not self.has_dialog:
            self._run_command(CommandLine(name, ""))

    async def action_palette(self) -> None:
        from uv_agent.tui.palette import open_palette

        if not self.has_dialog:
            keys = {"": key_meanings(enter_sends=self.prompt.enter_sends), **KEYS_BY_PLACE}
            await open_palette(self, self._run_command, self.prompt.insert, keys)

    async def action_quit(self) -> None:
        self._ask_to_quit()

    def action_go_home(self) -> None:
        self.view.go_home()

    def action_focus_next(self) -> None:
        """From the composer, go backwards: the newest card is of more use than the oldest."""
        if self.focused is self.prompt:
            self.action_focus_previous()
        else:
            super().action_focus_next()

    def action_interrupt(self) -> None:
        """On a second press, stop the turn, or quit if there is none."""
        intent: Intent = "stop" if self._has_a_turn() else "quit"
        if not self._second_press.press(intent, _SECOND_PRESS_SECONDS):
            if self.has_dialog:
                # The status line, which says the same, is hidden.
                self.notify(self._second_press.hint(), timeout=2)
        elif intent == "stop":
            self.agent.stop()
        else:
            self.exit()

    async def _start(self) -> None:
        """Do all that the composer does not wait for, and then let the Chat send."""
        options = self.agent.options
        try:
            await self.agent.connect()
            await in_background(_import_the_rest)
            threads = self.agent.engine.threads
            if thread_id := await in_background(lambda: threads.chosen(options.thread, latest=options.latest)):
                self.prompt.remember(await self.agent.open_thread(thread_id))
        except GentuiError as error:
            self.refusal = error
            self.exit()
            return
        self.agent.show_config_problems()
        self.chat.start()
        self._apply_config()
        await in_background(_import_the_lexer)
        # What has been imported lives for good, and need not be walked by each collection.
        gc.freeze()

    def _has_a_turn(self) -> bool:
        session = self.session
        if session is None or self.chat.loading:
            return False
        return session.busy or bool(session.questions)

    def _stop_if_busy(self) -> bool:
        if self.chat.busy:
            self.agent.stop()
        return self.chat.busy

    def _ask_to_quit(self) -> None:
        if self._second_press.press("quit", _SECOND_COMMAND_SECONDS, is_ctrl_c=False):
            self.exit()
        else:
            self.notify(self.say("Do that again to quit."))

    def _apply_config(self) -> None:
        self._apply_ui(self.agent.engine.config.settings.ui.model_dump())

    def _apply_ui(self, ui: Mapping[str, Any]) -> None:
        self.translations = translations_for(str(ui.get("language", "auto")))
        theme = str(ui.get("theme", "")).strip().lower()
        if theme in self.available_themes:
            self.theme = theme
        self.prompt.enter_sends = ui.get("enter_sends") is True
        self.prompt.placeholder = self.say("Describe a task. @ names a file, / opens the commands.")
        if self.view.is_attached:
            self._welcome.redraw()
            self.view.transcript.rebuild()
            self.view.request_paint()

    def _submit(self, text: str) -> None:
        command = parse_command(text)
        if text.strip() in ("?", "？"):
            self._run_command(CommandLine("help", ""))
        elif command is not None:
            self._run_command(command)
        else:
            self.view.send(text)

    def _run_command(self, command: CommandLine) -> None:
        def run_it() -> None:
            from uv_agent.tui.commands import run

            self.call_safely(f"/{command.name}", run, self._commands, command)

        self._when_started(run_it)

    def _run_in_shell(self, text: str) -> None:
        def run_it() -> None:
            from uv_agent.tui.commands.shell import run_in_shell

            self.call_safely("!", run_in_shell, self._commands, text)

        self._when_started(run_it)

    def _when_started(self, action: Callable[[], None]) -> None:
        async def later() -> None:
            await self.chat.started()
            action()

        if self.chat.has_started:
            action()
        else:
            self.run_worker(later())

    def _paint_own_widgets(self) -> None:
        self._queue.show(self.chat.queued)
        self._status.sync()
        self._uncover_new_question()
        self.prompt.show_on_border(self.agent.title, composer_hints(self.view, self.prompt, key_hints(self.view)))

    def _uncover_new_question(self) -> None:
        """Remove the toasts when a script starts to wait for approval. They would hide a long script's first lines."""
        question = self.chat.open_question
        if question is not None and question is not self._last_question:
            self.clear_notifications()
        self._last_question = question


def _view_for(item: Item, settings: ViewSettings) -> Widget | None:
    from gentui.tui.chat.transcript.card import ToolCard
    from uv_agent.threads.user_commands import is_user_command
    from uv_agent.tui.cards import view_for
    from uv_agent.tui.shell_card import ShellCard

    if isinstance(item, ToolCall) and is_user_command(item.id):
        return ToolCard(item, settings, widget=ShellCard)
    return view_for(item, settings)


def _import_the_rest() -> None:
    """Import what the first turn and the first command need."""
    import_module("uv_agent.tui.cards")
    import_module("uv_agent.tui.shell_card")
    import_module("uv_agent.tui.commands")


def _import_the_lexer() -> None:
    """Compile Python's lexer, on which the first script on screen would otherwise stall."""
    from gentui.reading.code import lexer_for

    lexer_for("python")


async def _wait_until_caught_up(*nodes: MessagePump) -> None:
    """Wait until each, in turn, has handled the messages that it holds. One that is closing never says so."""
    for node in nodes:
        done = asyncio.Event()
        if node.call_later(done.set):
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), _CATCH_UP_SECONDS)
