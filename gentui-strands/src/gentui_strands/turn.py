"""What one turn has shown and asked. It lasts from a message to its answer, across every pause."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import ag_ui.core as ag
from strands.interrupt import Interrupt
from strands.types.interrupt import InterruptResponseContent

from gentui_core import GentuiError
from gentui_core.approvals.options import Option, options_of
from gentui_core.protocol.wire import new_id, parse_json, to_json
from gentui_strands.approval import APPROVAL, is_approval
from gentui_strands.frontend import FRONTEND
from gentui_strands.history import to_result

_HUMAN_IN_THE_LOOP = "strands:human-in-the-loop"
_BEFORE_TOOL = "v1:before_tool_call:"
_YES_OR_NO = {"approved": {"type": "boolean"}}
_EDITABLE = {**_YES_OR_NO, "editedArgs": {"type": "object"}}


@dataclass(eq=False)
class Card:
    """One tool call, as the user has seen it."""

    id: str
    name: str
    agent: str | None
    arguments: list[str] = field(default_factory=list)
    finished: bool = False
    ambiguous: bool = False
    """Strands knows another call by the same id."""

    @property
    def input(self) -> Any:
        return parse_json("".join(self.arguments).strip() or "{}")


@dataclass
class Verdict:
    """What the user's answers allow one call to do."""

    rejected: bool = False
    name: str = ""
    input: Any = None
    """If set, the call runs with these arguments or not at all."""
    edited: bool = False


@dataclass(frozen=True)
class _Asked:
    interrupt: Interrupt
    tool_use_id: str | None
    form: bool
    gate: bool
    """A hook asked it before the tool's body, and we can stop or change that call."""
    plain: bool
    """It is answered with True or False."""
    refusals: tuple[Option, ...]
    """The answers that its own schema has for no."""


class Turn:
    def __init__(self) -> None:
        self.shown: list[Card] = []
        self.cards: dict[str, Card] = {}
        """Those that Strands will run, by its id."""
        self.nodes: dict[tuple[str | None, str], str] = {}
        """The sub-agent ids of the nodes that have started and not ended, by parent and node id."""
        self.raised_by: dict[str, str] = {}
        """The call behind each interrupt, innermost first."""
        self.watched: dict[str, set[str]] = {}
        """The calls that pass our hooks, each with the names of its agent's interventions."""
        self.verdicts: dict[str, Verdict] = {}
        self._asked: dict[str, _Asked] = {}
        self._lent: dict[str, tuple[Card, Interrupt]] = {}
        """The calls that wait for a tool of the client's, by card."""

    @property
    def paused(self) -> bool:
        return bool(self._asked or self._lent)

    def ask(self, interrupts: list[Interrupt]) -> list[ag.Interrupt]:
        """Strands derives its ids from the model's, which may repeat. Ours are new, so no answer fits twice."""
        asked, questions = {}, []
        for interrupt in {interrupt.id: interrupt for interrupt in interrupts}.values():
            if interrupt.name == FRONTEND:
                card = self.cards[self.raised_by[interrupt.id]]
                self._lent[card.id] = card, interrupt
                continue
            id = new_id()
            asked[id], question = self._question(id, interrupt)
            questions.append(question)
        self._asked, self.raised_by = asked, {}
        return questions

    def is_answered_by(self, input: ag.RunAgentInput) -> bool:
        answered = sorted(entry.interrupt_id for entry in input.resume or ())
        return self.paused and answered == sorted(self._asked) and self._lent.keys() <= _results(input).keys()

    def answer(self, input: ag.RunAgentInput) -> list[InterruptResponseContent]:
        asked, lent, results = self._asked, self._lent, _results(input)
        self._asked, self._lent = {}, {}
        responses: list[InterruptResponseContent] = []
        for card, interrupt in lent.values():
            # The client has shown its own result.
            card.finished = True
            responses.append(_response(interrupt, to_result(results[card.id])))
        for entry in input.resume or ():
            question = asked[entry.interrupt_id]
            given = entry.payload if entry.status == "resolved" else None
            response = {"approved": False} if given is None else given
            allowed = given is not None if question.form else _allows(question, response)
            if any(option.matches(given) for option in question.refusals):
                allowed = False
            if question.gate:
                self._judge(question, allowed, response)
            responses.append(_response(question.interrupt, allowed if question.plain else response))
        return responses

    def _question(self, id: str, interrupt: Interrupt) -> tuple[_Asked, ag.Interrupt]:
        # A sub-agent's interrupt comes up with a prefix for each tool that it passed through.
        inner = next((known for known in self.raised_by if interrupt.id.endswith(known)), "")
        tool_use_id = self.raised_by.get(inner)
        card = self.cards.get(tool_use_id or "")
        if card is not None and card.ambiguous:
            raise GentuiError(
                f"The model gave two calls the same id, so one approval of {card.name} would cover both",
                fix="Neither has run. Send your message again.",
            )
        message, schema, details = _read_reason(interrupt.reason)
        interventions = self.watched.get(tool_use_id or "")
        gate = card is not None and interventions is not None and inner.startswith(_BEFORE_TOOL)
        plain = interrupt.name == _HUMAN_IN_THE_LOOP or interrupt.name in (interventions or ())
        if interrupt.name == _HUMAN_IN_THE_LOOP:
            # Its second line repeats the arguments, which the card shows.
            message = message.partition("\n  Input: ")[0] if card else message
        if details and card is not None:
            message = f"{message or interrupt.name} {to_json(details)}"
        properties = _EDITABLE if gate else _YES_OR_NO
        question = ag.Interrupt(
            id=id,
            reason="input_required" if schema else "tool_call" if card else "confirmation",
            message=message or interrupt.name,
            tool_call_id=card.id if card else None,
            subagent_run_id=card.agent if card else None,
            response_schema=schema or {"type": "object", "properties": properties, "required": ["approved"]},
            metadata=details or None,
        )
        refusals = tuple(option for option in options_of(schema) if option.verdict == "no")
        return _Asked(interrupt, tool_use_id, schema is not None, gate, plain, refusals), question

    def _judge(self, question: _Asked, allowed: bool, response: Any) -> None:
        assert question.tool_use_id is not None
        verdict, card = self.verdicts.setdefault(question.tool_use_id, Verdict()), self.cards[question.tool_use_id]
        fields = response if isinstance(response, dict) else {}
        if not allowed or fields.get("approved") is False or response is False:
            verdict.rejected = True
        elif "editedArgs" in fields and not question.form:
            verdict.rejected |= not isinstance(fields["editedArgs"], dict)
            verdict.name, verdict.input, verdict.edited = card.name, deepcopy(fields["editedArgs"]), True
        elif _is_permission(question) and not verdict.edited:
            verdict.name, verdict.input = card.name, card.input


def _response(interrupt: Interrupt, value: Any) -> InterruptResponseContent:
    return {"interruptResponse": {"interruptId": interrupt.id, "response": value}}


def _results(input: ag.RunAgentInput) -> dict[str, ag.ToolMessage]:
    return {message.tool_call_id: message for message in input.messages if isinstance(message, ag.ToolMessage)}


def _is_permission(question: _Asked) -> bool:
    """Any other hook may use its answer to change the call."""
    return question.plain or question.interrupt.name.startswith(APPROVAL)


def _allows(question: _Asked, response: Any) -> bool:
    if _is_permission(question) or (isinstance(response, dict) and "approved" in response):
        return is_approval(response)
    # A free-form answer, which only the hook that asked can judge.
    return True


def _read_reason(reason: Any) -> tuple[str, dict[str, Any] | None, dict[str, Any]]:
    """The question, the schema of its answer, and whatever else the hook said."""
    reason = parse_json(to_json(reason))
    if not isinstance(reason, dict):
        return ("" if reason is None else reason if isinstance(reason, str) else to_json(reason)), None, {}
    message = reason.pop("message") if isinstance(reason.get("message"), str) else ""
    schema = reason.pop("schema") if isinstance(reason.get("schema"), dict) else None
    return message, schema or None, reason
