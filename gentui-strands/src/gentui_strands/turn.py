"""What one turn has shown and asked. A turn lasts from a message to its answer, across every pause."""

from __future__ import annotations

from typing import Any, NamedTuple
from uuid import uuid4

import ag_ui.core as ag
from strands.interrupt import Interrupt
from strands.types.interrupt import InterruptResponseContent

from gentui_core import GentuiError
from gentui_strands.cards import Card
from gentui_strands.files import BlockMaker
from gentui_strands.frontend import FRONTEND_INTERRUPT
from gentui_strands.history import to_tool_result
from gentui_strands.private_api import is_from_before_tool_call
from gentui_strands.questions import Decision, OpenQuestion, Reason, is_from_intervention


class _FrontendCall(NamedTuple):
    """A call that waits for the result of one of the client's tools."""

    card: Card
    interrupt: Interrupt


class TurnState:
    """The cards, open questions and decisions of one turn.

    A `tool_use_id` is Strands' id for a call. The card's id may be another.
    """

    def __init__(self) -> None:
        self.cards: list[Card] = []
        """Every card that was shown, with those whose calls were discarded."""
        self._card_by_tool_use: dict[str, Card] = {}
        self._node_subagents: dict[tuple[str | None, str], str] = {}
        """The sub-agent ids of the nodes that have started and not ended, by parent and node id."""
        self._tool_use_by_interrupt: dict[str, str] = {}
        """The call behind each interrupt, innermost first."""
        self._hooked_calls: dict[str, set[str]] = {}
        """The calls that pass our hooks, each with the names of its agent's interventions."""
        self._decisions: dict[str, Decision] = {}
        self._questions: dict[str, OpenQuestion] = {}
        """By the id that the client knows."""
        self._frontend_calls: dict[str, _FrontendCall] = {}
        """By the card's id."""

    @property
    def paused(self) -> bool:
        return bool(self._questions or self._frontend_calls)

    def add_card(self, card: Card) -> None:
        self.cards.append(card)

    def link_card(self, tool_use_id: str, card: Card) -> None:
        """Record that `card` shows a call that Strands will run."""
        self._card_by_tool_use[tool_use_id] = card

    def card_for(self, tool_use_id: str) -> Card | None:
        return self._card_by_tool_use.get(tool_use_id)

    def decision_for(self, tool_use_id: str) -> Decision | None:
        return self._decisions.get(tool_use_id)

    def subagent_for_node(self, parent: str | None, node_id: str) -> str:
        """Return the sub-agent id of a node of a graph or swarm. It stays the same until `end_node`."""
        key = (parent, node_id)
        if key not in self._node_subagents:
            self._node_subagents[key] = str(uuid4())
        return self._node_subagents[key]

    def end_node(self, parent: str | None, node_id: str) -> None:
        del self._node_subagents[parent, node_id]

    def record_interrupt(self, interrupt_id: str, tool_use_id: str) -> None:
        """Record the call that raised an interrupt. The calls around it report it later, and do not count."""
        self._tool_use_by_interrupt.setdefault(interrupt_id, tool_use_id)

    def record_hooked_call(self, tool_use_id: str, intervention_names: set[str]) -> None:
        """Record that a call passes our hooks, so that they can enforce an answer about it."""
        self._hooked_calls[tool_use_id] = intervention_names

    def pause(self, interrupts: list[Interrupt]) -> list[ag.Interrupt]:
        """Wait for these interrupts, and return the questions for the user among them.

        Strands derives its ids from the model's, which may repeat. Ours are new, so no answer fits twice.
        """
        distinct = {interrupt.id: interrupt for interrupt in interrupts}
        questions = {}
        for interrupt in distinct.values():
            if interrupt.name == FRONTEND_INTERRUPT:
                tool_use_id = self._tool_use_by_interrupt[interrupt.id]
                card = self._card_by_tool_use[tool_use_id]
                self._frontend_calls[card.id] = _FrontendCall(card, interrupt)
            else:
                questions[str(uuid4())] = self._question_for(interrupt)
        self._questions = questions
        self._tool_use_by_interrupt = {}
        return [question.to_ag_ui(id) for id, question in questions.items()]

    def is_answered_by(self, input: ag.RunAgentInput) -> bool:
        """Return whether the request answers each open question once, and has each frontend call's result."""
        if not self.paused:
            return False
        answered = sorted(entry.interrupt_id for entry in input.resume or ())
        if answered != sorted(self._questions):
            return False
        results = _tool_messages(input)
        return all(card_id in results for card_id in self._frontend_calls)

    def resume(self, input: ag.RunAgentInput, maker: BlockMaker) -> list[InterruptResponseContent]:
        """End the pause with the request's answers, and return the prompt that resumes the agent."""
        questions = self._questions
        frontend_calls = self._frontend_calls
        self._questions = {}
        self._frontend_calls = {}

        responses = []
        results = _tool_messages(input)
        for card, interrupt in frontend_calls.values():
            # The client has shown its own result.
            card.mark_finished()
            responses.append(_interrupt_response(interrupt, to_tool_result(results[card.id], maker)))
        for entry in input.resume or ():
            question = questions[entry.interrupt_id]
            reply = question.read_reply(entry)
            if question.guarded_call is not None:
                decision = self._decisions.setdefault(question.guarded_call, Decision())
                decision.add_reply(question, reply, self._card_by_tool_use[question.guarded_call])
            responses.append(_interrupt_response(question.interrupt, question.strands_response(reply)))
        return responses

    def _question_for(self, interrupt: Interrupt) -> OpenQuestion:
        original_id = self._original_id(interrupt)
        tool_use_id = self._tool_use_by_interrupt.get(original_id, "")
        card = self.card_for(tool_use_id)
        if card is not None and card.ambiguous:
            raise GentuiError(
                f"The model gave two calls the same id, so one approval of {card.name} would cover both",
                fix="Neither has run. Send your message again.",
            )
        guarded = card is not None and tool_use_id in self._hooked_calls and is_from_before_tool_call(original_id)
        return OpenQuestion(
            interrupt=interrupt,
            reason=Reason.of(interrupt),
            card=card,
            guarded_call=tool_use_id if guarded else None,
            from_intervention=is_from_intervention(interrupt, self._hooked_calls.get(tool_use_id, set())),
        )

    def _original_id(self, interrupt: Interrupt) -> str:
        """Return the id that the interrupt had where it was raised, or "" if no tool call raised it.

        A sub-agent's interrupt comes up with a prefix for each tool that it passed through.
        """
        for known_id in self._tool_use_by_interrupt:
            if interrupt.id.endswith(known_id):
                return known_id
        return ""


def _interrupt_response(interrupt: Interrupt, value: Any) -> InterruptResponseContent:
    return {"interruptResponse": {"interruptId": interrupt.id, "response": value}}


def _tool_messages(input: ag.RunAgentInput) -> dict[str, ag.ToolMessage]:
    return {message.tool_call_id: message for message in input.messages if isinstance(message, ag.ToolMessage)}
