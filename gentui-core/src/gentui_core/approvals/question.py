"""One shape for every way in which a backend asks, and one for every answer."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

from gentui_core.approvals.options import Option
from gentui_core.approvals.words import declines, says_no
from gentui_core.conversation.items import Item, ToolCall
from gentui_core.errors import UsageError
from gentui_core.protocol.wire import new_id

if TYPE_CHECKING:
    from ag_ui.core import Interrupt


@dataclass(frozen=True)
class Answer:
    """`edit` approves with the arguments in `value`. `custom` sends `value` as it is. `reject` may give a reason."""

    decision: Literal["approve", "reject", "edit", "custom", "cancel"]
    value: Any = None


@dataclass
class Reply:
    """What a request carries to answer its questions."""

    resume: list[dict[str, Any]] = field(default_factory=list)
    messages: list[dict[str, Any]] = field(default_factory=list)
    props: dict[str, Any] = field(default_factory=dict)

    def add_result(self, call: ToolCall, content: str, **fields: str) -> None:
        self.messages.append({"id": new_id(), "role": "tool", "toolCallId": call.id, "content": content, **fields})


@dataclass(eq=False, slots=True, kw_only=True)
class Question(Item):
    message: str = ""
    call: ToolCall | None = field(default=None, repr=False)
    details: Any = None
    """What else the backend said about it. Shown in full."""
    schema: dict[str, Any] | None = None
    interrupt: Interrupt | None = field(default=None, repr=False)
    yes_or_no: bool = True
    """False where an answer needs a form, or is one of `choices`."""
    yes: Option | None = field(default=None, repr=False)
    no: Option | None = field(default=None, repr=False)
    """How the backend spells each, where its schema or its convention tells."""
    choices: list[Option] = field(default_factory=list, repr=False)
    """The other answers that fit on a button."""
    can_cancel: bool = True
    """False where the backend would go ahead on a cancel."""
    editable: dict[str, Any] | None = None
    """The arguments that the backend lets the user change."""
    convention: str = "standard"
    """The name of the Convention that asked, and will reply."""
    helper: ToolCall | None = field(default=None, repr=False)
    """The hidden call through which the backend asked."""
    is_permission: bool = False
    """The answer goes as the call's result, and the backend runs the tool after that."""
    for_widgets: bool = False
    """A tool's widget may ask it in our place, since a payload answers it as AG-UI describes."""
    check: Callable[[Answer], None] | None = field(default=None, repr=False)
    """Raises UsageError for an answer that would harm the thread."""
    open: bool = True
    answer: Answer | None = None
    refused: bool = False
    """An answer was sent, and the backend did not take it."""

    @property
    def expires(self) -> float | None:
        try:
            moment = datetime.fromisoformat((self.interrupt and self.interrupt.expires_at) or "")
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            return None

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()

    @property
    def denied(self) -> bool:
        answer = self.answer
        if answer is None:
            return False
        if answer.decision == "cancel":
            return self.can_cancel
        if answer.decision != "custom":
            return answer.decision == "reject"
        for option in (self.no, self.yes, *self.choices):
            if option is not None and option.matches(answer.value):
                return option.verdict == "no"
        return says_no(answer.value) if self.yes_or_no else declines(answer.value)

    def approved_args(self, args: dict[str, Any]) -> dict[str, Any]:
        """The call's arguments, with the user's changes."""
        answer, editable = self.answer, self.editable or {}
        if answer is None or answer.decision not in ("edit", "custom") or not isinstance(answer.value, dict):
            return args
        if answer.decision == "edit":
            return {key: value for key, value in args.items() if key not in editable} | answer.value
        if isinstance(edited := answer.value.get("editedArgs"), dict):
            return edited
        return args | {key: value for key, value in answer.value.items() if key == "command" and key in editable}

    def checked(self, answer: Answer) -> Answer:
        """The answer to send for the one given. Raises UsageError if there is none."""
        if answer.decision not in ("approve", "reject", "edit", "custom", "cancel"):
            raise UsageError(
                f"{answer.decision!r} is not a decision", fix="Use approve, reject, edit, custom or cancel."
            )
        if self.expired:
            if answer.decision not in ("reject", "cancel"):
                raise UsageError("This question has expired", fix="Cancel it, and ask the agent again.")
            if self.can_cancel:
                return Answer("cancel")
        if answer.decision in ("reject", "cancel") and not self.can_cancel:
            if self.no is None:
                raise UsageError(
                    "This question has no answer that means no, and the backend would go ahead on a cancel",
                    fix="Answer it, or dismiss it to send nothing.",
                )
            return answer if answer.decision == "reject" else Answer("reject")
        if answer.decision == "approve" and not (self.yes_or_no or self.yes):
            raise UsageError("This question needs more than yes or no", fix=self._how_to_answer())
        if answer.decision == "edit" and self.editable is None:
            raise UsageError(
                "This backend would ignore an edit", fix="Reject the call, and tell the agent what to change."
            )
        if answer.decision == "edit" and not isinstance(answer.value, dict):
            raise UsageError("The arguments must be a JSON object")
        if self.check is not None:
            self.check(answer)
        return answer

    def _how_to_answer(self) -> str:
        if self.choices:
            return f"Choose one of: {', '.join(option.label for option in self.choices)}."
        return "Answer it with its form."
