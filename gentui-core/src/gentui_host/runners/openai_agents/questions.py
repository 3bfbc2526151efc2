"""Asks the user about the calls that need approval, and gives the answers to the SDK."""

from __future__ import annotations

from typing import Any, NamedTuple

from gentui_host import events
from gentui_host.events import Event
from gentui_host.runners.openai_agents.cards import Card
from gentui_host.runners.openai_agents.items import as_item
from gentui_host.runners.openai_agents.output import owned_by

Answer = dict[str, Any]
"""An entry in a request's `resume`."""

# The SDK cannot change the arguments of a call that waits, so no edit is offered.
_ANSWER_SCHEMA = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "reason": {"type": "string"}},
    "required": ["approved"],
}


class _Question(NamedTuple):
    approval: Any
    """The SDK's approval item."""
    card: Card


class Questions:
    """The open questions of a turn."""

    def __init__(self) -> None:
        self._open: dict[str, _Question] = {}
        """By the id of the interrupt."""

    @property
    def are_open(self) -> bool:
        return bool(self._open)

    def ask(self, approval: Any, card: Card) -> None:
        self._open[events.new_id()] = _Question(approval, card)

    def is_asking_about(self, card: Card) -> bool:
        return any(question.card is card for question in self._open.values())

    def interrupts(self) -> list[Event]:
        return [_interrupt(interrupt_id, question) for interrupt_id, question in self._open.items()]

    def were_asked(self, answers: list[Answer]) -> bool:
        """Return whether each of the answers is to an open question."""
        return all(answer["interruptId"] in self._open for answer in answers)

    def answer(self, answers: list[Answer], run_state: Any) -> None:
        """Tell the SDK what may run, and close every question. One that has no plain yes is rejected."""
        by_id = {answer["interruptId"]: answer for answer in answers}
        for interrupt_id, question in self._open.items():
            _apply(by_id.get(interrupt_id, {}), question.approval, run_state)
        self._open = {}


def _interrupt(interrupt_id: str, question: _Question) -> Event:
    name = question.approval.qualified_name or question.card.name
    server = as_item(question.approval.raw_item).get("server_label")
    interrupt = {
        "id": interrupt_id,
        "reason": "tool_call",
        "message": f"Run {name} on {server}?" if server else f"Run {name}?",
        "responseSchema": _ANSWER_SCHEMA,
        "toolCallId": question.card.id,
    }
    return owned_by(question.card.subagent, interrupt)


def _apply(answer: Answer, approval: Any, run_state: Any) -> None:
    payload = answer.get("payload")
    if answer.get("status") != "resolved" or not isinstance(payload, dict):
        run_state.reject(approval)
    elif payload.get("approved") is True and "editedArgs" not in payload:
        run_state.approve(approval)
    elif payload.get("reason"):
        run_state.reject(approval, rejection_message=f"The user rejected this call: {payload['reason']}")
    else:
        run_state.reject(approval)
