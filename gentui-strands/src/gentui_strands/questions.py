"""Turns a Strands interrupt into a question for the user, and the answer into what Strands expects."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import ag_ui.core as ag
from strands.interrupt import Interrupt

from gentui_core.adapter import is_refusal, parse_json, to_json
from gentui_strands.approval import APPROVAL_INTERRUPT, is_approval
from gentui_strands.cards import Card

_HUMAN_IN_THE_LOOP = "strands:human-in-the-loop"
_YES_OR_NO_FIELDS = {"approved": {"type": "boolean"}}
_EDITABLE_FIELDS = {**_YES_OR_NO_FIELDS, "editedArgs": {"type": "object"}}


class Reason(NamedTuple):
    """What a hook or a tool gave as the reason for its interrupt."""

    message: str
    schema: dict[str, Any] | None
    """The schema of the answer, if it asks for a form."""
    details: dict[str, Any]
    """Whatever else it said."""

    @classmethod
    def of(cls, interrupt: Interrupt) -> Reason:
        # The round trip makes a copy that holds only JSON's types.
        value = parse_json(to_json(interrupt.reason))
        if value is None:
            return cls("", None, {})
        if isinstance(value, str):
            return cls(value, None, {})
        if not isinstance(value, dict):
            return cls(to_json(value), None, {})
        message = value.pop("message") if isinstance(value.get("message"), str) else ""
        schema = value.pop("schema") if isinstance(value.get("schema"), dict) else None
        return cls(message, schema or None, value)


class Reply(NamedTuple):
    """The user's answer to one question."""

    allowed: bool
    value: Any
    """What the user sent, or `{"approved": false}` if they cancelled."""


@dataclass(frozen=True, kw_only=True)
class OpenQuestion:
    """An interrupt that waits for the user's answer."""

    interrupt: Interrupt
    reason: Reason
    card: Card | None
    """The call that it is about, if there is one."""
    guarded_call: str | None
    """Strands' id for that call, if a hook asked before the tool's body and our hooks can stop or change it."""
    from_intervention: bool
    """An intervention asked, and wants True or False where a hook gets `{"approved": bool}`."""

    @property
    def is_form(self) -> bool:
        return self.reason.schema is not None

    @property
    def asks_permission(self) -> bool:
        """Whether it asks only for leave to run the call. Any other hook may use its answer to change the call."""
        return self.from_intervention or self.interrupt.name.startswith(APPROVAL_INTERRUPT)

    def to_ag_ui(self, id: str) -> ag.Interrupt:
        card = self.card
        return ag.Interrupt(
            id=id,
            reason=self._ag_ui_reason(),
            message=self._message(),
            tool_call_id=card.id if card else None,
            subagent_run_id=card.agent if card else None,
            response_schema=self._response_schema(),
            metadata=self.reason.details or None,
        )

    def read_reply(self, entry: ag.ResumeEntry) -> Reply:
        if entry.status != "resolved" or entry.payload is None:
            return Reply(allowed=False, value={"approved": False})
        return Reply(allowed=self._allows(entry.payload), value=entry.payload)

    def strands_response(self, reply: Reply) -> Any:
        """Return the value that the code which asked is to get back."""
        if self.from_intervention:
            return reply.allowed
        return reply.value

    def _ag_ui_reason(self) -> str:
        if self.is_form:
            return "input_required"
        if self.card is not None:
            return "tool_call"
        return "confirmation"

    def _message(self) -> str:
        name = self.interrupt.name
        message = self.reason.message
        if self.card is None:
            return message or name
        if name == _HUMAN_IN_THE_LOOP:
            message = _without_input_line(message)
        message = message or name
        if self.reason.details:
            message += f" {to_json(self.reason.details)}"
        return message

    def _response_schema(self) -> dict[str, Any]:
        if self.reason.schema is not None:
            return self.reason.schema
        fields = _YES_OR_NO_FIELDS if self.guarded_call is None else _EDITABLE_FIELDS
        return {"type": "object", "properties": fields, "required": ["approved"]}

    def _allows(self, payload: Any) -> bool:
        if is_refusal(payload, self.reason.schema):
            return False
        if self.is_form:
            return True
        if self.asks_permission or (isinstance(payload, dict) and "approved" in payload):
            return is_approval(payload)
        # It is a free-form answer, which only the hook that asked can judge.
        return True


@dataclass
class Decision:
    """What the user's answers allow one call to do. A call may be asked about more than once."""

    rejected: bool = False
    name: str = ""
    input: Any = None
    """If `name` is set, the call runs with that name and these arguments or not at all."""
    edited: bool = False

    def add_reply(self, question: OpenQuestion, reply: Reply, card: Card) -> None:
        """Take one more answer into account. A no is final, and a later plain yes does not undo an edit."""
        fields = reply.value if isinstance(reply.value, dict) else {}
        if not reply.allowed or reply.value is False or fields.get("approved") is False:
            self.rejected = True
        elif "editedArgs" in fields and not question.is_form:
            if not isinstance(fields["editedArgs"], dict):
                self.rejected = True
            self.name = card.name
            self.input = deepcopy(fields["editedArgs"])
            self.edited = True
        elif question.asks_permission and not self.edited:
            self.name = card.name
            self.input = card.input


def is_from_intervention(interrupt: Interrupt, intervention_names: set[str]) -> bool:
    """Return whether one of an agent's interventions raised the interrupt, which Strands then names after it."""
    return interrupt.name == _HUMAN_IN_THE_LOOP or interrupt.name in intervention_names


def _without_input_line(message: str) -> str:
    """Cut from HumanInTheLoop's question the line that repeats the arguments, which the card shows.

    Strands' wording is the only signal. If it changes, the arguments are shown twice.
    """
    return message.partition("\n  Input: ")[0]
