"""A question on screen: what is asked, the whole of what it is about, and the ways to answer."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import ClassVar

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup, VerticalScroll
from textual.message import Message

from gentui.tui.chat.questions.buttons import Button, Buttons
from gentui.tui.chat.questions.form import Form, TextWriter, Writer
from gentui.tui.chat.questions.schema import Field, fields_of
from gentui.tui.chat.questions.subject import argument_lines, subject_lines
from gentui.tui.chat.settings import QuestionDisplay, ViewSettings
from gentui.tui.kit.draw.data import data_lines
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, indent, plain, span
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.textual_internals import Guarded
from gentui_core.approvals.question import Answer, Question
from gentui_core.contract import is_blocked
from gentui_core.errors import UsageError
from gentui_core.text import visible

_VERDICTS = {
    "approve": "Approved",
    "edit": "Approved with changes",
    "reject": "Rejected",
    "cancel": "Cancelled",
    "custom": "Answered",
}
_REJECT = Button("reject", "Reject", "n")
_SEND = Button("send", "Send", "ctrl+s")
_JSON = Button("json", "JSON", "j")
_REFUSED = "The backend did not take the last answer, or the connection broke before it said so."


class QuestionPanel(Guarded, VerticalGroup):
    DEFAULT_CSS = """
    QuestionPanel { margin-left: 2; }
    QuestionPanel.-open { margin-left: 0; padding: 0 1; border: round $warning 60%; }
    QuestionPanel.-open:focus-within { border: round $warning; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "press('send')"), Binding("escape", "press('back')")]

    class Answered(Message):
        def __init__(self, question: Question, answer: Answer) -> None:
            super().__init__()
            self.question = question
            self.answer = answer

    class Dismissed(Message):
        """The user gives up every open question."""

    def __init__(self, question: Question, settings: ViewSettings) -> None:
        super().__init__()
        self.question = question
        self.buttons = Buttons(self.action_press)
        self._settings = settings
        self._drafts = settings.of(question).drafts
        self._text = LinesView(self._draw)
        self._notes = LinesView(self._draw_notes)
        self._writer: Writer | None = None
        self._mode = ""
        self._problem = ""
        self._sent = False
        self._too_tall = False
        self._revision = -1

    @property
    def waiting(self) -> bool:
        return self.question.open and self.question.answer is None

    @property
    def _shown(self) -> QuestionDisplay:
        return self._settings.display_question(self.question)

    def compose(self) -> ComposeResult:
        yield from (self._text, self._notes, self.buttons)

    def on_mount(self) -> None:
        self._update()
        if self.waiting and (expires := self.question.expires) and expires > time.time():
            self.set_timer(min(expires - time.time() + 0.05, 10**7), self._update)

    def on_click(self, event: events.Click) -> None:
        event.stop()

    def sync(self) -> None:
        if self._revision != self.question.revision and self.is_mounted:
            self._sent = False
            self._update()
        self.on_resize()

    def on_resize(self) -> None:
        if self.is_mounted and self.waiting:
            view = next(node for node in self.ancestors if isinstance(node, VerticalScroll))
            # One row for the card's heading, without the row that the note itself takes.
            too_tall = self.outer_size.height + 1 - self._too_tall > view.size.height
            if too_tall != self._too_tall:
                self._too_tall = too_tall
                self._notes.redraw()

    def enter(self) -> None:
        """Take the keyboard: the first field if there is one, or else the buttons."""
        fields = [widget for widget in self._writer.query("*") if widget.focusable] if self._writer else []
        (fields[0] if fields else self.buttons).focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "press" or any(button.action == parameters[0] for button in self.buttons.buttons)

    def action_press(self, action: str) -> None:
        if self._sent or not self.waiting:
            return
        if action in ("edit", "json", "form", "back"):
            self._drafts["mode"], self._problem = "" if action == "back" else action, ""
            self._update()
            self.call_after_refresh(self.enter)
        elif action == "dismiss":
            self.post_message(self.Dismissed())
        else:
            try:
                self.post_message(self.Answered(self.question, self.question.checked(self._answer_for(action))))
                self._sent, self._problem = True, ""
            except (ValueError, UsageError) as problem:
                self._problem = " ".join(str(problem).replace("\n", ". ").split())
            self._notes.redraw()

    def _answer_for(self, action: str) -> Answer:
        """Raises ValueError if what is written cannot be sent."""
        if action == "send" and self._writer is not None:
            return self._writer.answer()
        if action.isdigit():
            return Answer("custom", self.question.choices[int(action) - 1].payload)
        return Answer(action)  # type: ignore[arg-type]

    def _update(self) -> None:
        question, self._revision = self.question, self.question.revision
        answerable = self.waiting and not self._settings.read_only
        mode = ""
        if answerable and not question.expired:
            mode = self._drafts.get("mode") or ("form" if _needs_form(question) else "")
        if mode != self._mode:
            if self._writer is not None:
                self._leave(self._writer)
                self._writer.remove()
            self._mode = mode
            self._writer = (
                Form(self._fields(), self._drafts)
                if mode == "form"
                else TextWriter(question, self._shown, mode, self._drafts)
                if mode
                else None
            )
            if self._writer is not None:
                self.mount(self._writer, after=self._text)
        self.set_class(self.waiting, "-open")
        self.buttons.offer(self._buttons() if answerable else [])
        self.buttons.display = answerable
        self._text.redraw()
        self._notes.redraw()

    def _leave(self, writer: Writer) -> None:
        """Left to itself, Textual would move the focus to whatever comes next, which may be another question."""
        if writer.has_focus_within:
            self.screen.set_focus(None)

    def _fields(self) -> list[Field]:
        question = self.question
        schema = self._shown.schema
        fields = fields_of(schema) if schema else []
        if not question.yes_or_no:
            return fields
        args = (question.call.args if question.call else None) or {}
        return [field for field in fields if field.key not in ("editedArgs", "command", *args)]

    def _buttons(self) -> list[Button]:
        buttons = self._ways_to_answer()
        if _may_be_stuck(self.question):
            buttons.append(Button("dismiss", "Dismiss", "x"))
        return buttons

    def _ways_to_answer(self) -> list[Button]:
        question = self.question
        cancel = [Button("cancel", "Cancel", "n")] if question.can_cancel else []
        if question.expired:
            return cancel
        if question.call is not None and is_blocked(question.call):
            return [_REJECT]
        if self._mode == "form" and _needs_form(question):
            return [_SEND, _JSON, *cancel]
        if self._mode:
            send = Button("send", "Approve edited", "ctrl+s") if self._mode == "edit" else _SEND
            return [send, Button("back", "Back", "esc")]
        choices = [
            Button(str(number), visible(option.label, strict=True).replace("\n", " "), str(number))
            for number, option in enumerate(question.choices, 1)
        ]
        form = [Button("form", "Form", "f")] if self._has_more_to_fill_in() else []
        if not question.yes_or_no:
            return [*choices, *cancel, *form, _JSON]
        edit = [] if question.editable is None else [Button("edit", "Edit", "e")]
        return [Button("approve", "Approve", "y"), *edit, _REJECT, *choices, *form, _JSON]

    def _has_more_to_fill_in(self) -> bool:
        """Whether the schema has a field, or an option, that no button gives."""
        question = self.question
        buttons = [option for option in (question.yes, question.no, *question.choices) if option is not None]
        decided = {option.path[0] if option.path else None for option in buttons}
        for field in self._fields():
            if field.key in decided:
                if len(field.options) > len(buttons):
                    return True
            elif field.key and field.kind != "boolean":
                return True
        return False

    def _draw(self, width: int, ink: Ink) -> Sequence[Line]:
        question, say = self.question, app_of(self).say
        shown = self._shown
        message = plain(shown.message or say("Allow this?"), width, BOLD)
        if self.waiting:
            return [
                *message,
                *subject_lines(question, shown, width, ink),
                *[BLANK] * (self._mode not in ("edit", "json")),
            ]
        on_its_card = question.call is not None and question.call.question is question
        lines = [] if on_its_card else [*message, *subject_lines(question, shown, width, ink)]
        answer = question.answer
        if answer is None:
            return [*lines, Line([Segment(say("Not answered"), ink.muted)])]
        verdict = [span(say(_VERDICTS[answer.decision]), ink.warning if question.denied else ink.success)]
        verdict += [Segment(" · sent when the rest are answered", ink.muted)] * question.open
        if answer.decision in ("edit", "custom"):
            is_args = answer.decision == "edit" and isinstance(answer.value, dict)
            sent = argument_lines(answer.value, width - 2, ink) if is_args else data_lines(answer.value, width - 2, ink)
            return [*lines, Line(verdict), *indent(sent, Segment("  "))]
        return [*lines, Line(verdict)]

    def _draw_notes(self, width: int, ink: Ink) -> Sequence[Line]:
        question = self.question
        if not self.waiting:
            return []
        notes = [_REFUSED] * question.refused
        if self._too_tall:
            # With its start off the screen, a long subject could pass for a short one.
            notes.append(app_of(self).say("↑ There is more above. Scroll up to see all that you are asked."))
        if question.expires is not None and not self._settings.read_only:
            moment = time.strftime("%H:%M:%S", time.localtime(max(question.expires, 0)))
            notes.append(f"Expired at {moment}." if question.expired else f"Expires at {moment}.")
        if not question.can_cancel and question.no is None:
            notes.append("This backend would go ahead on a cancel. Dismiss sends nothing.")
        if question.call is not None and is_blocked(question.call):
            notes.append("The backend has blocked this command.")
        lines = [line for note in notes for line in plain(note, width, ink.warning)]
        return [*lines, *plain(self._problem, width, ink.error)] if self._problem else lines


def _needs_form(question: Question) -> bool:
    return not (question.yes_or_no or question.choices)


def _may_be_stuck(question: Question) -> bool:
    """There must always be a way on that is not a yes."""
    try:
        question.checked(Answer("reject"))
    except UsageError:
        return True
    return question.refused


class QuestionCard(VerticalGroup):
    """A question that belongs to no tool's card."""

    def __init__(self, question: Question, settings: ViewSettings) -> None:
        super().__init__(classes="question")
        self.item = question
        self._panel = QuestionPanel(question, settings)

    def compose(self) -> ComposeResult:
        if self.item.call is not None:
            name = self.item.call.name
            yield LinesView(lambda width, ink: [Line([Segment("◆ ", ink.warning), span(name, BOLD)])])
        yield self._panel

    def sync(self) -> None:
        self._panel.sync()
