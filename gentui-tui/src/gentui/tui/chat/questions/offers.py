"""Decides which buttons and which fields a question offers."""

from __future__ import annotations

from typing import Any

from gentui.tui.chat.questions.buttons import Action, Button
from gentui.tui.chat.questions.schema import Field, fields_of
from gentui.tui.chat.questions.writer import Mode
from gentui.tui.chat.settings import QuestionDisplay
from gentui_core.approvals.answer import Answer
from gentui_core.contract import is_blocked
from gentui_core.conversation.items import Question
from gentui_core.errors import UsageError
from gentui_core.text import visible

_APPROVE = Button(Action.APPROVE, "Approve", "y")
_APPROVE_EDITED = Button(Action.SEND, "Approve edited", "ctrl+s")
_REJECT = Button(Action.REJECT, "Reject", "n", says_no=True)
_REASON = Button(Action.REASON, "Say why not", "r", says_no=True)
_REJECT_WITH_REASON = Button(Action.SEND, "Reject", "enter", says_no=True)
_CANCEL = Button(Action.CANCEL, "Cancel", "n", says_no=True)
_SEND = Button(Action.SEND, "Send", "ctrl+s")
_EDIT = Button(Action.EDIT, "Edit", "e")
_FORM = Button(Action.FORM, "Form", "f")
_FORM_FOR_A_REASON = Button(Action.FORM, "Add a reason", "f")
_JSON = Button(Action.JSON, "JSON", "j")
_BACK = Button(Action.BACK, "Back", "esc")
_DISMISS = Button(Action.DISMISS, "Dismiss", "x")
# It has no letter, since one could be the start of a sentence.
_CHANGE = Button(Action.CHANGE, "Change", "enter")


def buttons_for(question: Question, shown: QuestionDisplay, mode: Mode) -> list[Button]:
    """The buttons of an open question, in order. There is always a way on that is not a yes."""
    if question.answer is not None:
        return [_CHANGE]
    buttons = _answer_buttons(question, shown, mode)
    if question.refused or not _can_reject(question):
        buttons.append(_DISMISS)
    return buttons


def form_fields(question: Question, schema: dict[str, Any] | None) -> list[Field]:
    """The fields of a question's form. An approval's form has none that would change what runs: Edit is for that."""
    if not schema:
        return []
    fields = fields_of(schema)
    if not question.yes_or_no:
        return fields
    left_out = {"editedArgs", "command"}
    if question.call is not None:
        left_out.update(question.call.args or {})
    return [field for field in fields if field.key not in left_out]


def needs_form(question: Question) -> bool:
    """Whether no button can give an answer."""
    return not question.yes_or_no and not question.choices


def is_about_blocked_call(question: Question) -> bool:
    return question.call is not None and is_blocked(question.call)


def _answer_buttons(question: Question, shown: QuestionDisplay, mode: Mode) -> list[Button]:
    cancel = [_CANCEL] if question.can_cancel else []
    if question.expired:
        return cancel
    if is_about_blocked_call(question):
        return [_REJECT]
    if mode is Mode.FORM and needs_form(question):
        return [_SEND, _JSON, *cancel]
    if mode is Mode.EDIT:
        return [_APPROVE_EDITED, _BACK]
    if mode is Mode.REASON:
        return [_REJECT_WITH_REASON, _BACK]
    if mode in (Mode.FORM, Mode.JSON):
        return [_SEND, _BACK]
    choices = _choice_buttons(question)
    form = [_form_button(question, shown.schema)] if _form_offers_more(question, shown.schema) else []
    json = [_JSON] if shown.offers_json else []
    if not question.yes_or_no:
        return [*choices, *cancel, *form, *json]
    return [*_yes_and_no_buttons(question, shown), *choices, *form, *json]


def _yes_and_no_buttons(question: Question, shown: QuestionDisplay) -> list[Button]:
    buttons = [_APPROVE]
    if question.editable is not None:
        buttons.append(_EDIT)
    buttons.append(_REJECT)
    if shown.takes_reason:
        buttons.append(_REASON)
    if shown.wider_approval is not None:
        # It is last, so that Reject is the same number of arrow presses away with it or without it.
        buttons.append(Button(Action.APPROVE_MORE, shown.wider_approval.label, "a"))
    return buttons


def _choice_buttons(question: Question) -> list[Button]:
    buttons = []
    for index, option in enumerate(question.choices):
        label = visible(option.label, strict=True).replace("\n", " ")
        buttons.append(Button(Action.CHOOSE, label, key=str(index + 1), choice=index))
    return buttons


def _form_button(question: Question, schema: dict[str, Any] | None) -> Button:
    """Name the button for what its form adds, in the common case where that is only a reason."""
    keys = {field.key for field in form_fields(question, schema)}
    return _FORM_FOR_A_REASON if keys == {"approved", "reason"} else _FORM


def _form_offers_more(question: Question, schema: dict[str, Any] | None) -> bool:
    """Whether the schema has a field, or an option, that no button gives."""
    on_buttons = [option for option in (question.yes, question.no, *question.choices) if option is not None]
    keys_set_by_buttons = {option.path[0] if option.path else None for option in on_buttons}
    for field in form_fields(question, schema):
        if field.key in keys_set_by_buttons:
            if len(field.options) > len(on_buttons):
                return True
        elif field.key and field.kind != "boolean":
            return True
    return False


def _can_reject(question: Question) -> bool:
    try:
        question.checked(Answer("reject"))
    except UsageError:
        return False
    return True
