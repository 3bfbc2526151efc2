"""Decides which buttons and which fields a question offers."""

from __future__ import annotations

from typing import Any

from gentui.tui.chat.questions.buttons import Action, Button
from gentui.tui.chat.questions.schema import Field, fields_of
from gentui.tui.chat.questions.writer import Mode
from gentui_core.approvals.answer import Answer
from gentui_core.contract import is_blocked
from gentui_core.conversation.items import Question
from gentui_core.errors import UsageError
from gentui_core.text import visible

_APPROVE = Button(Action.APPROVE, "Approve", "y")
_APPROVE_EDITED = Button(Action.SEND, "Approve edited", "ctrl+s")
_REJECT = Button(Action.REJECT, "Reject", "n")
_CANCEL = Button(Action.CANCEL, "Cancel", "n")
_SEND = Button(Action.SEND, "Send", "ctrl+s")
_EDIT = Button(Action.EDIT, "Edit", "e")
_FORM = Button(Action.FORM, "Form", "f")
_JSON = Button(Action.JSON, "JSON", "j")
_BACK = Button(Action.BACK, "Back", "esc")
_DISMISS = Button(Action.DISMISS, "Dismiss", "x")
# It has no letter, since one could be the start of a sentence.
_CHANGE = Button(Action.CHANGE, "Change", "enter")


def buttons_for(question: Question, schema: dict[str, Any] | None, mode: Mode) -> list[Button]:
    """The buttons of an open question, in order. There is always a way on that is not a yes."""
    if question.answer is not None:
        return [_CHANGE]
    buttons = _answer_buttons(question, schema, mode)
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


def _answer_buttons(question: Question, schema: dict[str, Any] | None, mode: Mode) -> list[Button]:
    cancel = [_CANCEL] if question.can_cancel else []
    if question.expired:
        return cancel
    if is_about_blocked_call(question):
        return [_REJECT]
    if mode is Mode.FORM and needs_form(question):
        return [_SEND, _JSON, *cancel]
    if mode is Mode.EDIT:
        return [_APPROVE_EDITED, _BACK]
    if mode in (Mode.FORM, Mode.JSON):
        return [_SEND, _BACK]
    choices = _choice_buttons(question)
    form = [_FORM] if _form_offers_more(question, schema) else []
    if not question.yes_or_no:
        return [*choices, *cancel, *form, _JSON]
    edit = [] if question.editable is None else [_EDIT]
    return [_APPROVE, *edit, _REJECT, *choices, *form, _JSON]


def _choice_buttons(question: Question) -> list[Button]:
    buttons = []
    for index, option in enumerate(question.choices):
        label = visible(option.label, strict=True).replace("\n", " ")
        buttons.append(Button(Action.CHOOSE, label, key=str(index + 1), choice=index))
    return buttons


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
