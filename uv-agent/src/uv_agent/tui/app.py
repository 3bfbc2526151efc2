"""The app: its parts and its keys."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message_pump import MessagePump
from textual.widget import Widget

from gentui.tui.chat.app import COMMAND, ChatApp
from gentui.tui.chat.transcript.transcript import Transcript
from gentui.tui.kit.view_settings import ViewSettings
from gentui.tui.shell.plugin_host import call_safely
from gentui_core.conversation.items import Item
from gentui_core.errors import GentuiError
from uv_agent.tui.agent import Agent, Options
from uv_agent.tui.composer import Composer
from uv_agent.tui.footer import Queue, StatusLine, show_keys
from uv_agent.tui.language import translations_for
from uv_agent.tui.mentions import Mentions
from uv_agent.tui.welcome import Welcome

_SECOND_PRESS_SECONDS = 3
_SECOND_COMMAND_SECONDS = 15


class AgentApp(ChatApp):
    TITLE = "uv-agent"
    CLOSING_SECONDS = 10
    CSS = "Transcript { margin-bottom: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "interrupt", priority=True),
        Binding("ctrl+q", "quit", priority=True),
        Binding("ctrl+p", "palette", priority=True),
        Binding("ctrl+o", "command('threads')"),
        Binding("ctrl+s", "command('status')"),
        Binding("escape", "go_home"),
    ]

    prompt: Composer

    def __init__(self, options: Options, ui: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self.agent = Agent(self, options)
        self.refusal: GentuiError | None = None
        """Why the app could not start."""
        self.confirming = ""
        """What a second Ctrl+C would do: "stop" or "quit"."""
        self.transcript = Transcript(ViewSettings(), views=_view_for)
        self._mentions = Mentions(options.workspace)
        self.prompt = Composer(self._typed, self._mentions)
        self._welcome, self._queue, self._status = Welcome(), Queue(), StatusLine()
        self._confirming_since = 0.0
        self.apply_ui(ui or {})

    @property
    def banner(self) -> Widget:
        return self._welcome

    def say(self, words: str, *values: object) -> str:
        return super().say(words).format(*values) if values else super().say(words)

    def count(self, number: int, one: str, many: str) -> str:
        return self.say(one if number == 1 else many, f"{number:,}")

    def apply_ui(self, ui: Mapping[str, Any]) -> None:
        self.translations = translations_for(str(ui.get("language", "auto")))
        theme = str(ui.get("theme", "")).strip().lower()
        self.theme = theme if theme in self.available_themes else self.theme
        self.prompt.placeholder = self.say("Describe a task. @ names a file, / opens the commands.")
        if self.transcript.is_attached:
            self._welcome.redraw()
            self.transcript.rebuild()
            self.request_paint()

    @contextmanager
    def occupied(self) -> Iterator[None]:
        """What is sent meanwhile waits, and the transcript is not painted."""
        self.loading = True
        try:
            yield
        finally:
            self.loading = False
            self.request_paint()

    def run_command(self, name: str, argument: str = "") -> None:
        async def once_started() -> None:
            await self.agent.started.wait()
            self.run_command(name, argument)

        if self.agent.started.is_set():
            from uv_agent.tui.commands import run

            call_safely(self, f"/{name}", run, self, name.lower(), argument)
        else:
            self.run_worker(once_started())

    def confirmed(self, what: str, seconds: float = _SECOND_PRESS_SECONDS) -> bool:
        """False the first time. A second press that was meant to stop a turn never quits."""
        again, since = self.confirming == what, time.monotonic()
        self.confirming, self._confirming_since = "" if again else what, since

        def lapse() -> None:
            if self._confirming_since == since:
                self.confirming = ""
                self.request_paint()

        self.set_timer(seconds, lapse)
        self.request_paint()
        return again

    def ask_to_quit(self) -> None:
        if self.confirmed("quit", _SECOND_COMMAND_SECONDS):
            self.exit()
        else:
            self.notify(self.say("Once more to quit."))

    def copy_and_tell(self, text: str) -> None:
        if text:
            self.copy_to_clipboard(text)
            self.notify(self.count(len(text), "Copied {} character.", "Copied {} characters."), timeout=2)

    def compose(self) -> ComposeResult:
        yield from (self.transcript, self._queue, self._mentions, self.prompt, self._status)

    def on_mount(self) -> None:
        self.transcript.add(self._welcome)
        self.paint()

    def paint(self) -> None:
        if not self.loading:
            self.agent.advance()
            super().paint()
        else:
            self.transcript.sync()
        self._queue.show(self.agent.queued)
        self._status.sync()
        show_keys(self)

    def action_command(self, name: str) -> None:
        if len(self.screen_stack) == 1:
            self.run_command(name)

    async def action_palette(self) -> None:
        from uv_agent.tui.palette import open_palette

        if len(self.screen_stack) == 1:
            await open_palette(self)

    async def action_quit(self) -> None:
        self.ask_to_quit()

    def action_focus_next(self) -> None:
        """With no question to go to, the newest card is of more use than the oldest."""
        if self.focused is self.prompt and self.open_question is None:
            self.action_focus_previous()
        else:
            super().action_focus_next()

    def action_interrupt(self) -> None:
        working = not self.loading and self.session is not None and (self.session.busy or bool(self.session.questions))
        if not self.confirmed("stop" if working else "quit"):
            if len(self.screen_stack) > 1:
                self.notify(self.say("Ctrl+C again to stop" if working else "Ctrl+C again to quit"), timeout=2)
        elif working:
            self.agent.stop()
        else:
            self.exit()

    async def on_event(self, event: events.Event) -> None:
        """Over ssh or tmux keys come in bursts. One that may open or close a panel is dealt with before the next."""
        if not isinstance(event, events.Key) or event.is_forwarded:
            await super().on_event(event)
            return
        focused, screen = self.focused, self.screen
        if event.character == "/" and focused is self.prompt:
            await _caught_up(focused)
            if not self.prompt.text:
                await self.action_palette()
                return
        await super().on_event(event)
        if focused is not None and event.key in ("enter", "ctrl+j", "escape") and len(self.screen_stack) > 1:
            await _caught_up(*screen.query("RowList, SearchInput"), screen)

    def on_text_selected(self) -> None:
        self.copy_and_tell(self.screen.get_selected_text() or "")

    async def _start(self) -> None:
        try:
            await self.agent.start()
        except GentuiError as error:
            self.refusal = error
            self.exit()
            return
        self.loading = False
        self.apply_ui(self.agent.engine.config.settings.ui.model_dump())
        await self.agent.warm_up()

    def _typed(self, text: str) -> None:
        if text.strip() in ("?", "？"):
            self.run_command("help")
        elif command := COMMAND.fullmatch(text):
            self.run_command(command[1], command[2] or "")
        else:
            self.agent.send(text)
            self.request_paint()


def _view_for(item: Item, settings: ViewSettings) -> Widget | None:
    from uv_agent.tui.cards import view_for

    return view_for(item, settings)


async def _caught_up(*nodes: MessagePump) -> None:
    """Until each, in turn, has handled the messages that it holds. One that is closing never says so."""
    for node in nodes:
        done = asyncio.Event()
        if node.call_later(done.set):
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), 0.5)
