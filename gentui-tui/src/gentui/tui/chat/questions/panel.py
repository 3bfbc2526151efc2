"""A question on screen: what is asked, the whole of what it is about, and the ways to answer."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.message import Message

from gentui.tui.chat.questions.buttons import Action, Button, Buttons
from gentui.tui.chat.questions.form import Form
from gentui.tui.chat.questions.offers import buttons_for, form_fields, is_about_blocked_call, needs_form
from gentui.tui.chat.questions.subject import argument_lines, subject_lines
from gentui.tui.chat.questions.writer import Mode, ReasonWriter, TextWriter, Writer
from gentui.tui.chat.settings import QuestionDisplay, ViewSettings
from gentui.tui.kit.draw.data import data_lines
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, indent, plain, span, wrap
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.textual_internals import Guarded
from gentui_core.approvals.answer import VERDICT_WORDS, Answer
from gentui_core.approvals.langgraph import WHAT_THE_GRAPH_GETS, is_left_to_the_graph
from gentui_core.conversation.items import Question
from gentui_core.errors import UsageError
from gentui_core.protocol.wire import to_json

_MODE_AFTER: dict[Action, Mode | None] = {
    Action.EDIT: Mode.EDIT,
    Action.FORM: Mode.FORM,
    Action.JSON: Mode.JSON,
    Action.REASON: Mode.REASON,
    # Back leads to the mode that the question started in.
    Action.BACK: None,
}
# What is kept among the drafts, since it must outlive the panel.
_CHOSEN_MODE = "mode"
_START_SHOWN = "start shown"
# The timer for an expiry runs a little late, so that the question has expired when it is drawn again.
_EXPIRY_DELAY_SECONDS = 0.05
_LONGEST_TIMER_SECONDS = 10**7


class QuestionPanel(Guarded, VerticalGroup):
    """Shows a question and the ways to answer it, and afterwards the answer. It sends nothing itself."""

    DEFAULT_CSS = """
    QuestionPanel { margin-left: 2; }
    QuestionPanel.-open { margin-left: 0; padding: 0 1; border: round $warning 60%; }
    QuestionPanel.-open:focus-within { border: round $warning; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "press('send')"), Binding("escape", "press('back')")]

    class Answered(Message):
        """The user has given an answer that the question accepts."""

        def __init__(self, question: Question, answer: Answer) -> None:
            super().__init__()
            self.question = question
            self.answer = answer

    class Withdrawn(Message):
        """The user takes back an answer that waits for the others."""

        def __init__(self, question: Question) -> None:
            super().__init__()
            self.question = question

    class Dismissed(Message):
        """The user gives up every open question."""

    def __init__(self, question: Question, settings: ViewSettings) -> None:
        super().__init__()
        self.question = question
        self.buttons = Buttons(self._press)
        self._settings = settings
        self._drafts = settings.of(question).drafts
        self._text = LinesView(self._draw_question)
        self._notes = LinesView(self._draw_notes)
        self._mode = Mode.BUTTONS
        self._writer: Writer | None = None
        self._problem = ""
        """Why the last answer could not be sent."""
        self._answer_posted = False
        """Set until the question changes, so that a second press cannot answer it twice."""
        self._withdrawal_posted = False
        """Set until the question changes, and then it gets the keyboard."""
        self._revision = -1
        self._card_status = ""

    @property
    def waiting(self) -> bool:
        """Whether the question still needs an answer."""
        return self.question.open and self.question.answer is None

    @property
    def start_was_shown(self) -> bool:
        """Whether its first row has been on the screen since it became the next to be answered."""
        return _START_SHOWN in self._drafts

    def note_start_shown(self) -> None:
        self._drafts[_START_SHOWN] = True

    @property
    def _shown(self) -> QuestionDisplay:
        return self._settings.display_question(self.question)

    def compose(self) -> ComposeResult:
        yield self._text
        yield self._notes
        yield self.buttons

    def on_mount(self) -> None:
        self._update()
        expires = self.question.expires
        if self.question.open and expires is not None and expires > time.time():
            seconds = expires - time.time() + _EXPIRY_DELAY_SECONDS
            self.set_timer(min(seconds, _LONGEST_TIMER_SECONDS), self._update)

    def on_click(self, event: events.Click) -> None:
        # The card around the panel would open or close.
        event.stop()

    def note_card_status(self, status: str) -> None:
        """Take the status that the card's heading shows, so that the answer does not repeat it."""
        if status != self._card_status:
            self._card_status = status
            self._text.redraw()

    def sync(self) -> None:
        """Bring the panel up to date with its question."""
        if self._revision != self.question.revision and self.is_mounted:
            self._answer_posted = False
            self._update()
            if self._withdrawal_posted and self.waiting:
                self._ask_again()
            self._withdrawal_posted = False

    def enter(self) -> None:
        """Give the keyboard to the first field if there is one, or else to the buttons."""
        if self._writer is not None:
            for widget in self._writer.query("*"):
                if widget.focusable:
                    widget.focus()
                    return
        self.buttons.focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Let a key of `BINDINGS` work only while its button is offered."""
        if action != "press":
            return True
        return self.buttons.button_for(Action(str(parameters[0]))) is not None

    def action_press(self, action: str) -> None:
        button = self.buttons.button_for(Action(action))
        if button is not None:
            self._press(button)

    def _ask_again(self) -> None:
        """Take the keyboard after a withdrawal. The Enter or click that made it must not go on to answer."""
        self.buttons.disarm(careful=True)
        self.buttons.choose_none()
        self.call_after_refresh(self.enter)

    def _press(self, button: Button) -> None:
        if button.action is Action.CHANGE:
            self._withdrawal_posted = True
            self.post_message(self.Withdrawn(self.question))
            return
        if self._answer_posted or not self.waiting:
            return
        if button.action in _MODE_AFTER:
            self._choose_mode(_MODE_AFTER[button.action])
        elif button.action is Action.DISMISS:
            self.post_message(self.Dismissed())
        else:
            self._post_answer(button)

    def _choose_mode(self, mode: Mode | None) -> None:
        was_saying_no = self._mode is Mode.REASON
        self._drafts[_CHOSEN_MODE] = mode
        self._problem = ""
        self._update()
        if was_saying_no:
            # The next Enter may still be meant for the rejection, and must not find Approve.
            self.buttons.choose_none()
        self.call_after_refresh(self.enter)

    def _post_answer(self, button: Button) -> None:
        """Post the answer that a button gives, or show why it cannot be sent."""
        try:
            answer = self.question.checked(self._answer_of(button))
        except (ValueError, UsageError) as problem:
            sentences = str(problem).replace("\n", ". ")
            self._problem = " ".join(sentences.split())
        else:
            self.post_message(self.Answered(self.question, answer))
            self._answer_posted = True
            self._problem = ""
        self._notes.redraw()

    def _answer_of(self, button: Button) -> Answer:
        """The answer that a button stands for. Raises ValueError if what is written cannot be sent."""
        if button.action is Action.APPROVE:
            return Answer("approve")
        if button.action is Action.APPROVE_MORE:
            assert self._shown.wider_approval is not None
            return Answer("custom", dict(self._shown.wider_approval.payload))
        if button.action is Action.REJECT:
            return Answer("reject")
        if button.action is Action.CANCEL:
            return Answer("cancel")
        if button.action is Action.CHOOSE:
            assert button.choice is not None
            return Answer("custom", self.question.choices[button.choice].payload)
        assert button.action is Action.SEND and self._writer is not None
        return self._writer.answer()

    def _update(self) -> None:
        self._revision = self.question.revision
        has_buttons = self.question.open and not self._settings.read_only
        mode = self._wanted_mode() if has_buttons and self.waiting else Mode.BUTTONS
        if mode is not self._mode:
            self._remove_writer()
            self._mode = mode
            self._mount_writer()
        self.set_class(self.waiting, "-open")
        self.buttons.offer(buttons_for(self.question, self._shown, mode) if has_buttons else [])
        self.buttons.display = has_buttons
        self._text.redraw()
        self._notes.redraw()

    def _wanted_mode(self) -> Mode:
        """The mode that the user chose, or else the one that the question starts in."""
        if self.question.expired:
            return Mode.BUTTONS
        chosen: Mode | None = self._drafts.get(_CHOSEN_MODE)
        if chosen is not None:
            return chosen
        return Mode.FORM if needs_form(self.question) else Mode.BUTTONS

    def _remove_writer(self) -> None:
        if self._writer is None:
            return
        if self._writer.has_focus_within:
            # Left to itself, Textual would move the focus to whatever comes next, which may be another question.
            self.screen.set_focus(None)
        self._writer.remove()
        self._writer = None

    def _mount_writer(self) -> None:
        if self._mode is Mode.BUTTONS:
            return
        if self._mode is Mode.FORM:
            self._writer = Form(form_fields(self.question, self._shown.schema), self._drafts)
        elif self._mode is Mode.REASON:
            self._writer = ReasonWriter(self._drafts, partial(self.action_press, Action.SEND))
        else:
            self._writer = TextWriter(self.question, self._shown, self._mode, self._drafts)
        self.mount(self._writer, after=self._text)

    def _draw_question(self, width: int, ink: Ink) -> Sequence[Line]:
        question = self.question
        if self.waiting:
            lines = self._asked_lines(width, ink)
            if self._mode in (Mode.BUTTONS, Mode.FORM):
                # In the other modes, the editor's border makes the gap.
                lines.append(BLANK)
            return lines
        is_on_its_card = question.call is not None and question.call.question is question
        if is_on_its_card:
            return self._answer_lines(width, ink)
        return [*self._asked_lines(width, ink), *self._answer_lines(width, ink)]

    def _asked_lines(self, width: int, ink: Ink) -> list[Line]:
        shown = self._shown
        message = shown.message or app_of(self).say("Allow this?")
        lines = plain(message, width, ink.warning + BOLD if shown.warning else BOLD)
        for label, text in shown.remarks:
            label_segment = span(f"{label} ", ink.muted)
            text_lines = plain(text, width - label_segment.cell_length, strict=True)
            lines += indent(text_lines, label_segment, copied=True)
        return [*lines, *subject_lines(self.question, shown, width, ink)]

    def _answer_lines(self, width: int, ink: Ink) -> list[Line]:
        """Draw the user's decision, and anything that they wrote with it."""
        say = app_of(self).say
        question = self.question
        answer = question.answer
        if answer is None:
            return [Line([Segment(say("Not answered"), ink.muted)])]
        if answer.decision == "reject" and self._card_status == "rejected" and not question.open:
            label = span(f"{say('Your reason:')} ", ink.warning)
            return indent(_written_lines(answer, width - label.cell_length, ink), label, copied=True)
        color = ink.warning if question.denied else ink.success
        wider = self._shown.wider_approval
        if wider is not None and answer == Answer("custom", wider.payload):
            words = wider.verdict
            written = []
        else:
            words = say(VERDICT_WORDS[answer.decision])
            written = _written_lines(answer, width - 2, ink)
        verdict = [span(words, color)]
        if question.open:
            note = say("sent when the rest are answered · shift+tab goes back to it")
            verdict.append(Segment(f" · {note}", ink.muted))
        return [*wrap(verdict, width), *indent(written, Segment("  "))]

    def _draw_notes(self, width: int, ink: Ink) -> Sequence[Line]:
        if not self.waiting:
            return []
        lines = []
        translate = app_of(self).translate
        if self._mode is Mode.BUTTONS and is_left_to_the_graph(self.question):
            lines += plain(WHAT_THE_GRAPH_GETS, width, ink.muted)
        for warning in self._warnings():
            lines += plain(translate(warning), width, ink.warning)
        if self._problem:
            lines += plain(translate(self._problem), width, ink.error)
        return lines

    def _warnings(self) -> list[str]:
        question = self.question
        warnings = []
        if self._shown.warning and self._mode is not Mode.REASON:
            warnings.append(self._shown.warning)
        if question.refused:
            warnings.append(
                "The backend did not take the last answer, or the connection broke before it could confirm it."
            )
        if question.expires is not None and not self._settings.read_only:
            moment = time.strftime("%H:%M:%S", time.localtime(max(question.expires, 0)))
            warnings.append(f"Expired at {moment}." if question.expired else f"Expires at {moment}.")
        if not question.can_cancel and question.no is None:
            warnings.append("There is no Cancel, since this backend would go ahead on a cancel. Dismiss sends nothing.")
        if is_about_blocked_call(question):
            warnings.append("The backend has blocked this command.")
        return warnings


class QuestionCard(VerticalGroup):
    """Shows a question that belongs to no tool's card."""

    def __init__(self, question: Question, settings: ViewSettings) -> None:
        super().__init__(classes="question")
        self.item = question
        self._panel = QuestionPanel(question, settings)

    def compose(self) -> ComposeResult:
        if self.item.call is not None:
            yield LinesView(partial(_draw_heading, self.item.call.name))
        yield self._panel

    def sync(self) -> None:
        self._panel.sync()


def _draw_heading(tool_name: str, width: int, ink: Ink) -> list[Line]:
    return [Line([Segment("◆ ", ink.warning), span(tool_name, BOLD)])]


def _written_lines(answer: Answer, width: int, ink: Ink) -> list[Line]:
    """Draw the edited arguments, the reason or the custom value of an answer."""
    if answer.decision == "reject" and answer.value:
        return plain(str(answer.value), width, ink.muted)
    if answer.decision == "edit" and isinstance(answer.value, dict):
        return argument_lines(to_json(answer.value), width, ink)
    if answer.decision in ("edit", "custom"):
        return data_lines(answer.value, width, ink)
    return []
