"""Translates one Strands invocation into one AG-UI run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

import ag_ui.core as ag
from strands import Agent
from strands.multiagent import Status
from strands.multiagent.base import NodeResult
from strands.types.content import Message
from strands.types.tools import ToolResult, ToolUse

from gentui_core import Emitter, GentuiError
from gentui_core.adapter import to_json
from gentui_core.redact import scrub
from gentui_host.inputs import ClientState
from gentui_strands.cards import CallIds, Card
from gentui_strands.errors import environment_secrets, format_traceback, without_secrets
from gentui_strands.events import (
    event_json,
    final_agent_result,
    has_invocation_state,
    is_from_agent,
    is_repeated_delta,
    message_text,
    result_parts,
    result_text,
)
from gentui_strands.history import NOT_FINISHED
from gentui_strands.members import Root, final_node_id
from gentui_strands.state import shared_state
from gentui_strands.turn import TurnState
from gentui_strands.usage import UsageCounter

_USUAL_STOP_REASONS = ("end_turn", "stop_sequence", "tool_use", "interrupt", "cancelled", None)
_NODE_EVENT_PREFIX = "multiagent_node_"


class Translator:
    """Takes Strands' events and the reports of our hooks, and sends AG-UI events.

    Text, reasoning and arguments come from the model's raw chunks alone, since Strands sends each a second time.
    In the methods, `agent` is the id of the sub-agent that an event belongs to, or None for the main agent.
    `on_agent` is called with each agent that shows up in the stream.
    """

    def __init__(
        self,
        *,
        root: Root,
        turn: TurnState,
        call_ids: CallIds,
        given_state: Any,
        client_state: ClientState,
        emit: Emitter,
        send: Callable[[list[ag.BaseEvent]], None],
        trace: Callable[[str, str], None],
        on_agent: Callable[[Agent], None],
    ) -> None:
        self.turn = turn
        self.call_ids = call_ids
        self._root = root
        self._emit = emit
        self._send = send
        self._trace = trace
        self._on_agent = on_agent
        self._secrets = environment_secrets()
        self._shown_state = given_state or {}
        self._client_state = client_state
        self._usage = UsageCounter()
        self._streaming_cards: dict[str | None, Card] = {}
        """The call whose arguments each agent's model is writing."""
        self._unconfirmed_cards: dict[str | None, list[Card]] = {}
        """The calls of a model's reply that is not yet complete."""
        self._deferred_reports: dict[str, list[Callable[[], None]]] = {}
        """A graph queues its nodes' events, so a hook may report on a call before its card exists."""
        self._reply_parts: dict[str | None, list[str]] = {}
        """The text of the reply that each agent's model is giving."""
        self._shown_as: dict[str | None, str | None] = {None: None}
        """The agents whose text is shown, each with the agent whose text it is shown as."""
        self._last_main_message: Message | None = None
        self._last_main_text = ""
        """The last reply that was shown as the main agent's."""
        self._node_failure: BaseException | None = None
        self._result: Any = None

    @property
    def unfinished_text(self) -> str:
        """The main agent's reply so far, if its model is in the middle of one."""
        return "".join(self._reply_parts.get(None, ()))

    def feed(self, event: dict[str, Any]) -> None:
        """Translate one event of the stream, and list it in the inspector."""
        if not is_repeated_delta(event):
            self._trace("strands", scrub(event_json(event), self._secrets))
        self._on_event(event, None)

    def warn(self, text: str) -> None:
        self._send(self._emit.notice(text, "warning"))

    def show_call(self, use: ToolUse) -> None:
        """Correct a card whose call is not what the model wrote: a hook or an edit changed it, or it was not JSON."""
        card = self.turn.card_for(use["toolUseId"])
        if card is None:
            self._defer(use["toolUseId"], lambda: self.show_call(use))
            return
        if card.finished:
            return
        arguments_json = to_json(use["input"])
        if not card.shows(use["name"], arguments_json):
            card.replace_call(use["name"], arguments_json)
            self._send(self._emit.tool_call(card.id, card.name, arguments_json, agent=card.agent))

    def show_result(self, result: ToolResult, error: BaseException | None = None) -> None:
        """Put a tool's result on its card. The traceback of `error` goes to the inspector."""
        card = self.turn.card_for(result["toolUseId"])
        if card is None:
            self._defer(result["toolUseId"], lambda: self.show_result(result, error))
            return
        if error is not None:
            self._trace("traceback", format_traceback(error))
        text = result_text(result)
        failed = result.get("status") == "error"
        if failed:
            text = without_secrets(text)
        self._close_card(card, text, failed=failed, parts=None if failed else result_parts(result))
        self.show_state()

    def with_card(self, tool_use_id: str, use_card: Callable[[Card], None]) -> None:
        """Call `use_card` with a call's card: now, or once the call is shown, which may be never."""
        card = self.turn.card_for(tool_use_id)
        if card is None:
            self._defer(tool_use_id, lambda: self.with_card(tool_use_id, use_card))
        else:
            use_card(card)

    def show_state(self) -> None:
        """Send the agent's state if the client does not have it yet."""
        if not isinstance(self._root, Agent):
            return
        state = shared_state(self._root)
        if state != self._shown_state:
            self._shown_state = state
            self._client_state.mark_sent(state)
            self._send(self._emit.state(state))

    def finish(self) -> None:
        """End the run, once the stream has ended. Raises what made a graph or swarm fail."""
        self.show_state()
        if interrupts := getattr(self._result, "interrupts", None):
            questions = self.turn.pause(list(interrupts))
            self._send(self._emit.finish(interrupts=questions, usage=self.usage()))
            return
        if getattr(self._result, "status", None) is Status.FAILED:
            raise self._team_failure()
        self._show_final_answer()
        stop_reason = getattr(self._result, "stop_reason", None)
        if stop_reason not in _USUAL_STOP_REASONS:
            self.warn(f"The agent stopped early: {stop_reason}.")
        self.close_cards()
        self._send(self._emit.finish(usage=self.usage(), cancelled=stop_reason == "cancelled"))

    def close_cards(self) -> None:
        """Fail each call that has no result. A client would take it for one that it should answer."""
        for card in self.turn.cards:
            self._close_card(card, NOT_FINISHED, failed=True)

    def usage(self) -> list[ag.TokenUsage]:
        return self._usage.to_ag_ui()

    def _team_failure(self) -> BaseException:
        if self._node_failure is not None:
            return self._node_failure
        return GentuiError(
            f"The {type(self._root).__name__} stopped before it was done",
            fix="A hook cancelled a node, or it reached a limit on its time, steps or handoffs.",
        )

    def _show_final_answer(self) -> None:
        """Send the invocation's answer, unless it was already streamed as the main agent's reply.

        A hook can end the turn with words of its own, and a team's answer is that of its last node.
        """
        final = final_agent_result(self._result)
        answer = ""
        if final is not None and final.message is not self._last_main_message:
            answer = message_text(final.message)
        if final is not None and final.structured_output is not None:
            self._send(self._emit.result(final.structured_output.model_dump(mode="json", by_alias=True)))
        elif answer.strip() != self._last_main_text.strip():
            self._send(self._emit.end_message() + self._emit.text(answer))

    def _defer(self, tool_use_id: str, report: Callable[[], None]) -> None:
        self._deferred_reports.setdefault(tool_use_id, []).append(report)

    def _on_event(self, event: dict[str, Any], agent: str | None) -> None:
        if has_invocation_state(event):
            # This is the only way to meet an agent that a tool makes for itself.
            if isinstance(event.get("agent"), Agent):
                self._on_agent(event["agent"])
        elif str(event.get("type")).startswith(_NODE_EVENT_PREFIX):
            self._on_node_event(event, agent)
        elif isinstance(event.get("event"), dict):
            self._on_chunk(event["event"], agent)
        elif isinstance(event.get("message"), dict):
            self._on_message(event["message"], agent)
        elif "tool_stream_event" in event:
            self._on_tool_stream(event["tool_stream_event"])
        elif paused := event.get("tool_interrupt_event"):
            for interrupt in paused["interrupts"]:
                self.turn.record_interrupt(interrupt.id, paused["tool_use"]["toolUseId"])
        elif "result" in event and agent is None:
            self._result = event["result"]

    def _on_chunk(self, chunk: dict[str, Any], agent: str | None) -> None:
        """Translate one raw chunk of a model's stream."""
        if "contentBlockDelta" in chunk:
            self._on_delta(chunk["contentBlockDelta"]["delta"], agent)
        elif "contentBlockStart" in chunk:
            if use := chunk["contentBlockStart"]["start"].get("toolUse"):
                self._open_card(use, agent)
        elif "contentBlockStop" in chunk:
            if card := self._streaming_cards.pop(agent, None):
                self._send(self._emit.tool_end(card.id))
        elif "messageStart" in chunk:
            self._discard_unconfirmed_cards(agent)
            self._end_text(agent)
        elif "metadata" in chunk:
            self._usage.add(chunk["metadata"].get("usage") or {})
        elif "redactContent" in chunk:
            self.warn("A guardrail removed this exchange from the agent's history.")

    def _on_delta(self, delta: dict[str, Any], agent: str | None) -> None:
        if use := delta.get("toolUse"):
            self._add_arguments(use, agent)
        elif text := delta.get("text"):
            self._add_text(text, agent)
        elif "reasoningContent" in delta and agent in self._shown_as:
            reasoning = delta["reasoningContent"].get("text") or ""
            self._send(self._emit.reasoning(reasoning, agent=self._shown_as[agent]))

    def _add_arguments(self, use: dict[str, Any], agent: str | None) -> None:
        card = self._streaming_cards.get(agent)
        if card is None:
            # Some providers name the call in its first delta.
            if not use.get("name"):
                return
            card = self._open_card(use, agent)
        arguments = use.get("input") or ""
        card.add_arguments(arguments)
        self._send(self._emit.tool_args(card.id, arguments))

    def _add_text(self, text: str, agent: str | None) -> None:
        self._reply_parts.setdefault(agent, []).append(text)
        if agent in self._shown_as:
            self._send(self._emit.text(text, agent=self._shown_as[agent]))

    def _end_text(self, agent: str | None) -> None:
        parts = self._reply_parts.pop(agent, ())
        if agent not in self._shown_as:
            return
        shown_as = self._shown_as[agent]
        self._send(self._emit.end_message(agent=shown_as))
        if parts and shown_as is None:
            self._last_main_text = "".join(parts)

    def _open_card(self, use: Any, agent: str | None) -> Card:
        card_id = self.call_ids.claim_card_id(use.get("toolUseId"))
        card = Card(card_id, use.get("name") or "", agent)
        self.turn.add_card(card)
        self._streaming_cards[agent] = card
        self._unconfirmed_cards.setdefault(agent, []).append(card)
        self._send(self._emit.tool_start(card.id, card.name, agent=agent))
        return card

    def _close_card(self, card: Card, text: str, *, failed: bool, parts: list[ag.ContentPart] | None = None) -> None:
        """Give a card its result, which is `parts` if there are any, and otherwise `text`."""
        if card.finished:
            return
        card.mark_finished()
        self._send(self._emit.subagent_end(card.subagent_id, error=text if failed else None))
        *before, result = self._emit.tool_result(card.id, text, failed=failed, agent=card.agent)
        if parts:
            result = result.model_copy(update={"content": parts})
        self._send([*before, result])

    def _discard_unconfirmed_cards(self, agent: str | None) -> None:
        self._streaming_cards.pop(agent, None)
        for card in self._unconfirmed_cards.pop(agent, ()):
            self._close_card(card, "Not run: the agent discarded the reply that asked for this.", failed=True)

    def _on_message(self, message: Any, agent: str | None) -> None:
        """Translate a whole message, which Strands has added to an agent's history."""
        content = message.get("content") or []
        if message.get("role") != "assistant":
            for block in content:
                if "toolResult" in block:
                    self.show_result(block["toolResult"])
            return
        if agent is None:
            self._last_main_message = message
        was_streamed = agent in self._reply_parts
        if not was_streamed and (text := message_text(message)):
            self._add_text(text, agent)
        self._end_text(agent)
        uses = [block["toolUse"] for block in content if "toolUse" in block]
        calls_per_id = Counter(use["toolUseId"] for use in uses)
        for use in uses:
            card = self._confirm_call(use, agent)
            if calls_per_id[use["toolUseId"]] > 1:
                card.mark_ambiguous()
        self._discard_unconfirmed_cards(agent)

    def _confirm_call(self, use: ToolUse, agent: str | None) -> Card:
        """Tie a call that Strands will run to its card, and show what the hooks have already reported of it."""
        card = self._first_unconfirmed_card(use["name"], agent)
        if card is None:
            card = self._open_card(use, agent)
        self._unconfirmed_cards[agent].remove(card)
        self.turn.link_card(use["toolUseId"], card)
        self.show_call(use)
        self._send(self._emit.tool_end(card.id))
        for report in self._deferred_reports.pop(use["toolUseId"], ()):
            report()
        return card

    def _first_unconfirmed_card(self, name: str, agent: str | None) -> Card | None:
        """Find a call's card by its name and its order, since its id may have been replaced."""
        for card in self._unconfirmed_cards.get(agent, ()):
            if card.name == name:
                return card
        return None

    def _on_tool_stream(self, streamed: dict[str, Any]) -> None:
        """Translate what a tool yields: a sub-agent's event, an AG-UI event or text."""
        card = self.turn.card_for(streamed["tool_use"]["toolUseId"])
        if card is None:
            return
        data = streamed["data"]
        if isinstance(data, dict) and is_from_agent(data):
            if not card.finished:
                self._send(self._emit.subagent_start(card.subagent_id, card.name, parent=card.agent, call_id=card.id))
                self._on_event(data, card.subagent_id)
            return
        if isinstance(data, ag.BaseEvent):
            self._send([_attributed_to(card.agent, data)])
        elif isinstance(data, str) and not card.finished:
            line = data if data.endswith("\n") else f"{data}\n"
            self._send(self._emit.tool_output(card.id, line))
        self.show_state()

    def _on_node_event(self, event: dict[str, Any], parent: str | None) -> None:
        """Translate an event of a node of a graph or swarm, which is shown as a sub-agent."""
        kind = event["type"].removeprefix(_NODE_EVENT_PREFIX)
        node_id = event["node_id"]
        subagent = self.turn.subagent_for_node(parent, node_id)
        if kind == "start":
            self._start_node(subagent, node_id, parent)
        elif kind == "stream":
            self._on_event(event["event"], subagent)
        elif kind == "cancel":
            self.warn(f"The node {node_id} was cancelled: {event['message']}")
        elif kind == "stop" and event["node_result"].status is not Status.INTERRUPTED:
            self.turn.end_node(parent, node_id)
            self._end_node(subagent, event["node_result"])

    def _start_node(self, subagent: str, node_id: str, parent: str | None) -> None:
        self._send(self._emit.subagent_start(subagent, node_id, parent=parent))
        if parent is None and node_id == final_node_id(self._root):
            self._shown_as[subagent] = None
        elif parent in self._shown_as:
            self._shown_as[subagent] = subagent

    def _end_node(self, subagent: str, outcome: NodeResult) -> None:
        if isinstance(outcome.result, BaseException):
            self._node_failure = outcome.result
        error = None
        if outcome.status is Status.FAILED:
            error = without_secrets(str(outcome.result))
        self._send(self._emit.subagent_end(subagent, error=error))


def _attributed_to(agent: str | None, event: ag.BaseEvent) -> ag.BaseEvent:
    """Return the event marked as a sub-agent's, if its type can carry that mark."""
    if agent is None or "subagent_run_id" not in type(event).model_fields:
        return event
    return event.model_copy(update={"subagent_run_id": agent})
