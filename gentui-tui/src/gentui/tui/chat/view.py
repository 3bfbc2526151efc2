"""What any chat app on a Session needs: painting at a bounded rate, and the handling of questions."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.widget import Widget

from gentui.tui.chat.transcript.transcript import Transcript
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.safety import SafeApp
from gentui_core.approvals.question import Answer, Question
from gentui_core.conversation.items import Item
from gentui_core.conversation.run import Observer
from gentui_core.errors import UsageError

if TYPE_CHECKING:
    from gentui.tui.chat.questions.panel import QuestionPanel
    from gentui.tui.kit.editor import Editor
    from gentui.tui.widgets.base import ToolWidget
    from gentui_core import Session

COMMAND = re.compile(r"\s*/([\w-]+)(?:\s+(.*?))?\s*", re.DOTALL)

FRAME_SECONDS = 1 / 30
# When events come as fast as we can take them, no one can read along, and each frame only delays the end.
_FLOODED_SECONDS = 1 / 10
# A costly paint is followed by a rest this many times as long, which is when keys and the stream get their turn.
_REST = 4
# What Textual spends on a new widget after the paint has returned.
_MOUNT_SECONDS = 0.001
_TYPING_SECONDS = 0.6
_LETTER_SECONDS = 0.3
# The keys that answer a question at once, and that may also start a sentence.
_HELD_KEYS = frozenset("yn123456789")


class ChatApp(SafeApp):
    """A subclass composes `transcript` and `prompt`, and its `_start` calls `attach` with a Session."""

    AUTO_FOCUS = "#prompt"
    CLOSING_SECONDS = 3
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
        Binding("ctrl+home", "top"),
        Binding("ctrl+end", "bottom"),
    ]

    transcript: Transcript
    prompt: Editor

    def __init__(self) -> None:
        super().__init__()
        self.session: Session | None = None
        self.loading = True
        """Meanwhile, changes to the Session are not painted."""
        self.closers: list[Callable[[], None]] = []
        """Called when the app ends, after the Session has."""
        self._paint_due: asyncio.TimerHandle | None = None
        self._next_paint = 0.0
        self._last_paint = (0.0, 0.0)
        self._was_busy = False
        self._last_typed = 0.0
        self._held_letter: tuple[events.Key, Widget | None, asyncio.TimerHandle] | None = None

    async def _start(self) -> None:
        """What the prompt does not wait for."""
        raise NotImplementedError

    def on_ready(self) -> None:
        self.run_worker(self._start())

    async def on_unmount(self) -> None:
        if self.session is not None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.session.aclose(), self.CLOSING_SECONDS)
        for close in self.closers:
            close()

    def on_descendant_focus(self) -> None:
        self.request_paint()

    def attach(self, session: Session) -> None:
        self.session = session
        session.observe(_Repaint(self))
        self.request_paint()

    def changed(self, item: Item | None) -> None:
        """Called for every change to the Session, in the stream's path."""
        if not self.loading:
            self.request_paint(at_once=self._was_busy and self.session is not None and not self.session.busy)

    def request_paint(self, *, at_once: bool = False) -> None:
        if at_once and self._paint_due is not None:
            self._paint_due.cancel()
        elif self._paint_due is not None:
            return
        delay = 0 if at_once else max(self._next_paint - time.monotonic(), 0)
        self._paint_due = asyncio.get_running_loop().call_later(delay, self._paint_now)

    def paint(self) -> None:
        """Bring the screen up to date with the Session."""
        self.show_current_thread()
        self.transcript.sync()

    def show_current_thread(self) -> None:
        if self.session is not None and self.session.conversation is not self.transcript.conversation:
            self.transcript.show(self.session.conversation, keep=self.banner)

    @property
    def banner(self) -> Widget | None:
        """The widget that stays at the top when a new thread begins."""
        return None

    @property
    def open_question(self) -> Question | None:
        questions = self.session.questions if self.session and not self.transcript.settings.read_only else []
        return next((question for question in questions if question.answer is None), None)

    def answer_question(self, question: Question, answer: Answer) -> None:
        """Note an answer, and resume the run once every question has one."""
        session = self.session
        if session is None or self.transcript.settings.read_only:
            return
        try:
            session.answer(question, answer)
        except UsageError as refusal:
            self.refuse(refusal)
            return
        had_keyboard = self.focused is not self.prompt
        self.action_go_home()
        if session.ready:
            session.resume()
            self.transcript.follow()
        elif had_keyboard:
            self.go_to_question(careful=True)

    def go_to_question(self, *, careful: bool = False) -> bool:
        """Give the keyboard to the first open question. False if there is none."""
        question = self.open_question
        if question is None:
            return False
        item = question.call if question.call and question.call.question is question else question
        if self.transcript.view_of(item) is None:
            self.transcript.reveal(item)
        self.run_worker(self._enter_question(item, careful or time.monotonic() - self._last_typed < _TYPING_SECONDS))
        return True

    def stray_key(self, event: events.Key) -> bool:
        """A letter that the focused widget has no use for goes to the prompt, unless this returns True."""
        return False

    async def on_event(self, event: events.Event) -> None:
        """The focus moves before the key is passed on, so that no later letter of a sentence can press a button."""
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            typed = isinstance(event, events.Paste) or event.is_printable
            if self._held_letter is not None and self._settle_held_letter(event, typed):
                return
            if typed and self._is_stray(event):
                if isinstance(event, events.Key) and self.stray_key(event):
                    return
                self.action_go_home()
            elif isinstance(event, events.Key) and event.key in _HELD_KEYS and hasattr(self.focused, "armed"):
                timer = asyncio.get_running_loop().call_later(_LETTER_SECONDS, self._release_letter)
                self._held_letter = (event, self.focused, timer)
                return
            if typed and self.focused is self.prompt:
                self._last_typed = time.monotonic()
        await super().on_event(event)

    def _settle_held_letter(self, event: events.Event, typed: bool) -> bool:
        """A yes or no waits a moment, since "you should not" starts like one. Returns whether `event` is used up."""
        assert self._held_letter is not None
        letter, _, timer = self._held_letter
        timer.cancel()
        if isinstance(event, events.Key) and event.key == "enter":
            self._release_letter()
            return True
        self._held_letter = None
        if typed:
            self.action_go_home()
            self.prompt._forward_event(letter)
        return False

    def _release_letter(self) -> None:
        assert self._held_letter is not None
        (letter, buttons, _), self._held_letter = self._held_letter, None
        if buttons is not None and buttons is self.focused:
            buttons._forward_event(letter)

    def _is_stray(self, event: events.Event) -> bool:
        """A plugin's own widget keeps whatever is typed at it."""
        focused = self.focused
        if len(self.screen_stack) > 1 or not (isinstance(focused, LinesView) or focused in self.transcript.views):
            return False
        assert focused is not None
        if not isinstance(event, events.Key):
            return True
        binding = self.active_bindings.get(event.key)
        return not (focused.check_consume_key(event.key, event.character) or (binding and binding.enabled))

    def on_transcript_moved(self) -> None:
        self.request_paint()

    def on_question_panel_answered(self, message: QuestionPanel.Answered) -> None:
        self.answer_question(message.question, message.answer)

    def on_question_panel_dismissed(self) -> None:
        if self.session is not None and not self.session.busy:
            self.action_go_home()
            self.session.dismiss()

    def on_tool_widget_answered(self, message: ToolWidget.Answered) -> None:
        questions = self.session.questions if self.session else []
        if question := next((question for question in questions if question.id == message.interrupt_id), None):
            self.answer_question(
                question, Answer("custom", message.payload) if message.status == "resolved" else Answer("cancel")
            )

    def action_go_home(self) -> None:
        self.screen.set_focus(self.prompt)

    def action_focus_next(self) -> None:
        if not (self.focused is self.prompt and self.go_to_question()):
            super().action_focus_next()

    def action_page(self, direction: int) -> None:
        self.transcript.scroll_relative(
            y=direction * max(self.transcript.size.height - 2, 1), animate=False, immediate=True
        )

    def action_top(self) -> None:
        self.transcript.reveal(None)

    def action_bottom(self) -> None:
        self.transcript.follow()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """The scrolling keys are taken from the prompt, which would use them itself, but from no list or table."""
        if action == "page":
            return len(self.screen_stack) == 1 and (self.focused is self.prompt or not _binds(self.focused, "pageup"))
        return True

    def on_descendant_blur(self) -> None:
        if self.focused is None and len(self.screen_stack) == 1 and self.app_focus:
            self.action_go_home()

    async def _enter_question(self, item: Item, careful: bool) -> None:
        from gentui.tui.chat.questions.panel import QuestionPanel

        view: Any = self.transcript.view_of(item)
        if view is None:
            return
        await view._mounted_event.wait()
        panel = next(iter(view.query(QuestionPanel)), None)
        if panel is None:
            # The tool's own widget is asking.
            next((widget for widget in view.query("*") if widget.focusable), view).focus()
            return
        await panel._mounted_event.wait()
        if careful:
            panel.buttons.disarm(careful=True)
        if self.prompt.text.strip():
            # Enter was last used to send that text, which may well say no.
            panel.buttons.choose_none()
        panel.enter()

    def _paint_now(self) -> None:
        self._paint_due, began, built = None, time.monotonic(), self.transcript.built
        self._was_busy = self.session is not None and self.session.busy
        if not self.transcript.is_attached:
            return
        try:
            with self._context():
                self.paint()
        except Exception as error:
            self._handle_exception(error)
        cost = time.monotonic() - began + (self.transcript.built - built) * _MOUNT_SECONDS
        last, last_cpu = self._last_paint
        self._last_paint = began, time.process_time()
        flooded = self._was_busy and self._last_paint[1] - last_cpu > 0.7 * (began - last)
        self._next_paint = began + max(_FLOODED_SECONDS if flooded else FRAME_SECONDS, cost * (1 + _REST))


def _binds(widget: Widget | None, key: str) -> bool:
    return widget is not None and key in widget._bindings.key_to_bindings


class _Repaint(Observer):
    def __init__(self, app: ChatApp) -> None:
        self._app = app

    def changed(self, item: Item | None) -> None:
        self._app.changed(item)
