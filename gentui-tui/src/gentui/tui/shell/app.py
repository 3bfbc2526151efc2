"""The app: its parts, its keys, and what plugins may call."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import AwaitMount, Widget

from gentui.config.model import DEFAULT_URL
from gentui.plugins import Command, registry
from gentui.tui.chat.app import COMMAND, ChatApp
from gentui.tui.chat.prompt import Prompt, Suggestions
from gentui.tui.chat.transcript.transcript import Transcript
from gentui.tui.kit.view_settings import ViewSettings
from gentui.tui.shell import startup
from gentui.tui.shell.commands import BUILT_IN
from gentui.tui.shell.inspector.log import Log
from gentui.tui.shell.plan import PlanView
from gentui.tui.shell.plugin_host import EventHooks, call_safely
from gentui.tui.shell.situation import status_of
from gentui.tui.shell.status import Status, StatusLine
from gentui.tui.shell.welcome import Welcome
from gentui_core.conversation.items import Item
from gentui_core.errors import UsageError
from gentui_core.protocol.wire import new_id
from gentui_core.text import count, one_line

if TYPE_CHECKING:
    from gentui.threads import ThreadStore
    from gentui.tui.shell.inspector.pane import Inspector
    from gentui.tui.widgets.base import ToolWidget
    from gentui_core import Session

_SIDE_BY_SIDE_FROM = 110


class GentuiApp(ChatApp):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+q", "quit", priority=True),
        Binding("ctrl+d", "inspect", priority=True),
        Binding("ctrl+c", "copy_or_stop", priority=True),
        Binding("escape", "escape"),
    ]

    prompt: Prompt
    threads: ThreadStore

    def __init__(self, launch: startup.Launch) -> None:
        super().__init__()
        self.launch = launch
        self.config = config = launch.settings.config
        self.title, self.sub_title = config.title, config.subtitle
        self.target: str = config.shown_address
        if launch.client is not None:
            self.target = getattr(launch.client, "label", type(launch.client).__name__)
        self.transcript = Transcript(
            ViewSettings(config.show_reasoning, config.time_format if config.show_time else None)
        )
        self.suggestions = Suggestions(lambda: {name: command.help for name, command in self.slash_commands.items()})
        self.prompt = Prompt(self._typed, self.suggestions, one_line(config.placeholder, 200))
        self.inspector: Inspector | None = None
        self.inspector_log = Log()
        self.hooks = EventHooks(self)
        self.outbox: deque[tuple[str, Mapping[str, Any] | None]] = deque()
        """Messages that wait for the start, or for the run that is going on."""
        self._welcome = Welcome(config, self.target)
        self._plan = PlanView()
        self._status = StatusLine(self.target)
        self._first_thread = new_id()
        self._started = asyncio.Event()
        self._handled_run: object = None
        startup.add_config_themes(self)
        with suppress(UsageError):
            # A plugin's theme is not here yet, and a wrong name is reported once the plugins have loaded.
            self.use_theme(config.theme)

    @property
    def state(self) -> Any:
        """The state that the agent shares."""
        return self.transcript.conversation.state if self.session is None else self.session.conversation.state

    @property
    def thread_id(self) -> str:
        return self._first_thread if self.session is None else self.session.thread_id

    def mount_chat(self, widget: Widget) -> AwaitMount:
        """Put any widget at the end of the conversation."""
        self.show_current_thread()
        return self.transcript.add(widget)

    def submit_text(self, text: str, props: Mapping[str, Any] | None = None) -> AwaitComplete:
        """Send a message as the user, after the run that is going on if there is one."""
        if not isinstance(text, str):
            raise TypeError(f"A message is text, not {type(text).__name__}")
        self.outbox.append((text, props))
        self._send_next()
        self.request_paint()
        return AwaitComplete()

    def new_thread(self) -> AwaitComplete:
        """Stop the run, and start over with an empty history."""
        self._return_outbox()
        if self.session is not None and not self.session.busy and not self.loading:
            self.session.new_thread()
            return AwaitComplete()

        async def when_idle() -> None:
            session = await self.started()
            self.loading = True
            session.stop()
            await session.wait()
            session.new_thread()
            self._finish_loading()

        return AwaitComplete(when_idle())

    @property
    def slash_commands(self) -> dict[str, Command]:
        return {**BUILT_IN, **registry.commands}

    @property
    def banner(self) -> Widget:
        return self._welcome

    async def started(self) -> Session:
        await self._started.wait()
        assert self.session is not None
        return self.session

    async def open_thread(self, path: Path) -> None:
        session = await self.started()
        if self.threads.journal is None or self.threads.journal.path != path:
            self.loading = True
            try:
                await startup.open_thread(self, session, path)
            finally:
                self._finish_loading()

    def use_theme(self, name: str) -> None:
        names = {known.lower(): known for known in self.available_themes}
        if name.lower() not in names:
            close = get_close_matches(name.lower(), names, n=1)
            raise UsageError(
                f"There is no theme {name}", fix=f"Did you mean {close[0]}?" if close else "/theme lists them."
            )
        self.theme = names[name.lower()]

    def note(self, source: str, text: str) -> None:
        self.inspector_log.note(source, text)

    def compose(self) -> ComposeResult:
        yield Horizontal(self.transcript, id="panes")
        yield from (self._plan, self.suggestions, self.prompt, self._status)

    def on_mount(self) -> None:
        self.transcript.add(self._welcome)
        if self.config.css:
            from gentui.tui.shell.user_css import UserCss

            UserCss(self, self.config.css).watch()
        self.paint()

    def changed(self, item: Item | None) -> None:
        assert self.session is not None
        self._plan.track(self.session.conversation, item)
        super().changed(item)

    def paint(self) -> None:
        self._after_run()
        super().paint()
        self._plan.sync()
        self._status.update(self.status())
        queued = Content(f"{count(len(self.outbox), 'message')} queued") if self.outbox and not self.loading else None
        if (self.prompt.border_subtitle is None) != (queued is None) or queued:
            self.prompt.border_subtitle = queued
        if self.inspector is not None:
            self.inspector.sync()

    def status(self) -> Status:
        return status_of(self)

    def action_inspect(self, focus: bool = True) -> None:
        from gentui.tui.shell.inspector.pane import Inspector

        if len(self.screen_stack) > 1:
            return
        if self.inspector is None:
            self.inspector = Inspector(self.inspector_log, lambda: self.session, self.config.secrets, focus=focus)
            self.query_one("#panes").mount(self.inspector)
        else:
            self.inspector.remove()
            self.inspector = None
            self.action_go_home()
        self.on_resize()

    def action_escape(self) -> None:
        if self.focused is not self.prompt and self.prompt.display:
            self.action_go_home()
        elif self.session is not None:
            self.session.stop()

    def action_copy_or_stop(self) -> None:
        if text := self.screen.get_selected_text() or getattr(self.focused, "selected_text", ""):
            self.copy_to_clipboard(text)
            self.screen.clear_selection()
            self.notify(f"Copied {count(len(text), 'character')}.", timeout=2)
        elif self.session is not None and self.session.busy:
            self.session.stop()
        else:
            self.notify("Ctrl+Q quits.", timeout=2)

    def on_resize(self) -> None:
        if self.inspector is not None:
            narrow = self.size.width < _SIDE_BY_SIDE_FROM
            self.query_one("#panes").styles.layout = "vertical" if narrow else "horizontal"
            self.inspector.styles.height = "2fr" if narrow else "1fr"

    def stray_key(self, event: events.Key) -> bool:
        # On a question's buttons, it is more likely the start of "don't".
        inspects = event.key == "d" and not hasattr(self.focused, "armed")
        if inspects:
            self.action_inspect()
        return inspects

    def on_tool_widget_submitted(self, message: ToolWidget.Submitted) -> None:
        self.submit_text(message.text, message.props)

    async def _start(self) -> None:
        await startup.start(self, self.launch)
        self._started.set()
        self._finish_loading()
        self._welcome.splash()
        if self.config.dev_pane:
            self.action_inspect(focus=False)

    def _finish_loading(self) -> None:
        self.loading, self._handled_run = False, self.session and self.session.last_run
        self.request_paint()

    def _typed(self, text: str) -> bool:
        if command := COMMAND.fullmatch(text):
            return self._run_command(command[1].lower(), command[2] or "")
        if self.open_question is not None and not self.loading:
            self.notify(
                "Tab goes to the question. Your text is kept.", title="Answer the agent first", severity="warning"
            )
            return False
        self.submit_text(text[1:] if text.startswith("//") else text)
        return True

    def _run_command(self, name: str, argument: str) -> bool:
        if command := self.slash_commands.get(name):
            call_safely(self, f"/{name}", command.run, self, argument)
        elif not self._started.is_set():
            # It may be a plugin's.
            self.run_worker(self._run_command_later(name, argument))
        else:
            close = get_close_matches(name, self.slash_commands, n=1)
            fix = f"Did you mean /{close[0]}?" if close else "/help lists them."
            self.refuse(UsageError(f"/{name} is not a command", fix=f"{fix} To send it as a message, start with //."))
            return False
        return True

    async def _run_command_later(self, name: str, argument: str) -> None:
        await self.started()
        if not self._run_command(name, argument):
            self._return_to_prompt([f"/{name} {argument}".strip()])

    def _send_next(self) -> None:
        session = self.session
        if session is None or self.loading or session.busy or not self.outbox:
            return
        if session.questions:
            self._return_outbox()
            return
        session.send(*self.outbox.popleft())
        self.transcript.follow()

    def _after_run(self) -> None:
        session = self.session
        if session is None or self.loading or session.busy:
            return
        run = session.last_run
        if run is not None and run is not self._handled_run:
            self._handled_run = run
            if run.status in ("error", "stopped"):
                self._return_outbox()
            if run.error and run.error.title.startswith("Cannot connect") and self.config.address == DEFAULT_URL:
                session.conversation.notice("No backend yet? `gentui --demo` needs none.")
        self._send_next()

    def _return_outbox(self) -> None:
        """What was typed ahead may no longer be what the user would say."""
        texts = [text for text, _ in self.outbox]
        self.outbox.clear()
        self._return_to_prompt(texts)

    def _return_to_prompt(self, texts: list[str]) -> None:
        if texts:
            # In the prompt's own turn, since it may be about to clear a command that led here.
            self.prompt.call_later(lambda: self.prompt.set_text("\n".join(filter(None, [*texts, self.prompt.text]))))
