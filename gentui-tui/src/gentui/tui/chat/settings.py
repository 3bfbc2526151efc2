"""How a conversation is shown."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gentui.tui.widgets.state import ViewState
from gentui_core.conversation.items import Item, Question


class WiderApproval(NamedTuple):
    """A yes that covers more than the call in hand."""

    label: str
    verdict: str
    """What stands in the question's place afterwards."""
    payload: dict[str, Any]


class QuestionDisplay(NamedTuple):
    """How a question is put to the user. An app that knows its agent can say more than the question does."""

    message: str
    arguments: str
    """What will run, as JSON."""
    editable: dict[str, Any] | None
    """What the editor starts with."""
    schema: dict[str, Any] | None
    """What the form offers."""
    warning: str = ""
    """What a yes would risk. It stands by the buttons, and the message takes its colour."""
    remarks: Sequence[tuple[str, str]] = ()
    """Labels of ours, each with someone else's text. They stand under the message."""
    wider_approval: WiderApproval | None = None
    takes_reason: bool = False
    """Whether a rejection can carry the user's words."""
    offers_json: bool = True


def as_asked(question: Question) -> QuestionDisplay:
    """Show a question just as the backend asked it."""
    arguments = "" if question.call is None else question.call.arguments
    return QuestionDisplay(question.message, arguments, question.editable, question.schema)


@dataclass
class ViewSettings:
    """The settings that the views of one transcript share, and each item's own state."""

    show_reasoning: bool = True
    time_format: str | None = None
    display_question: Callable[[Question], QuestionDisplay] = as_asked
    read_only: bool = False
    focus_replies: bool = False
    """Whether Shift+Tab stops on every message, for an app that has a key which acts on one."""
    raw_replies: bool = False
    """Whether replies are shown as they were sent, and not as Markdown."""
    live_since: float = 0.0
    """Items from before this time were read back from a journal."""
    states: dict[Item, ViewState] = field(default_factory=dict)

    def of(self, item: Item) -> ViewState:
        return self.states.setdefault(item, ViewState())
