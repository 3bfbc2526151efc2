"""One Strands invocation as one AG-UI run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

import ag_ui.core as ag
from strands import Agent
from strands.agent import AgentResult
from strands.multiagent import Status
from strands.multiagent.graph import Graph
from strands.types.content import Message
from strands.types.tools import ToolResult, ToolUse

from gentui_core import Emitter, GentuiError
from gentui_core.protocol.wire import new_id, to_json
from gentui_core.redact import scrub
from gentui_strands.errors import format_traceback, secrets, without_secrets
from gentui_strands.events import describe, is_from_agent, is_repeat, message_text, result_text
from gentui_strands.history import NOT_FINISHED
from gentui_strands.hooks import attach
from gentui_strands.members import Root, Team
from gentui_strands.state import shared_state
from gentui_strands.turn import Card, Turn

Send = Callable[[list[ag.BaseEvent]], None]
Trace = Callable[[str, str], None]

_USUAL_ENDINGS = ("end_turn", "stop_sequence", "tool_use", "interrupt", "cancelled", None)


class Translator:
    """Text, reasoning and arguments come from the model's raw chunks alone: Strands sends each a second time.

    `agent` is always the id of the sub-agent that an event belongs to, or None for the main agent.
    """

    def __init__(
        self,
        root: Root,
        turn: Turn,
        input: ag.RunAgentInput,
        emit: Emitter,
        send: Send,
        trace: Trace,
        card_ids: set[str],
        tool_use_ids: set[str],
    ) -> None:
        self.turn = turn
        self.tool_use_ids = tool_use_ids
        self.result: Any = None
        self._root = root
        self._emit = emit
        self._send = send
        self._trace = trace
        self._secrets = secrets()
        self._card_ids = card_ids
        self._state = input.state or {}
        self._usage: Counter[str] = Counter()
        self._streaming: dict[str | None, Card] = {}
        self._drafts: dict[str | None, list[Card]] = {}
        """The calls of a model's reply that is not yet complete."""
        self._early: dict[str, list[Callable[[], None]]] = {}
        """A graph queues its nodes' events, so a hook may report on a call before its card exists."""
        self._words: dict[str | None, list[str]] = {}
        """The text of the reply that each agent's model is giving."""
        self._voices: dict[str | None, str | None] = {None: None}
        """The agents whose text is shown, and whose it is shown as."""
        self._last_message: Message | None = None
        self._last_words = ""
        self._node_failure: BaseException | None = None

    @property
    def unfinished_text(self) -> str:
        return "".join(self._words.get(None, ()))

    def feed(self, event: dict[str, Any]) -> None:
        if not is_repeat(event):
            self._trace("strands", scrub(describe(event), self._secrets))
        self._event(event, None)

    def warn(self, text: str) -> None:
        self._send(self._emit.notice(text, "warning"))

    def show_call(self, use: ToolUse) -> None:
        """Correct a card whose call is not what the model wrote: a hook or an edit changed it, or it was not JSON."""
        card = self.turn.cards.get(use["toolUseId"])
        if card is None:
            self._early.setdefault(use["toolUseId"], []).append(lambda: self.show_call(use))
        elif not card.finished and (card.name, to_json(card.input)) != (use["name"], to_json(use["input"])):
            card.name, card.arguments = use["name"], [to_json(use["input"])]
            self._send(self._emit.tool_call(card.id, card.name, card.arguments[0], agent=card.agent))

    def show_result(self, result: ToolResult, error: BaseException | None = None) -> None:
        id = result["toolUseId"]
        card = self.turn.cards.get(id)
        if card is None:
            self._early.setdefault(id, []).append(lambda: self.show_result(result, error))
            return
        if error is not None:
            self._trace("traceback", format_traceback(error))
        text, failed = result_text(result), result.get("status") == "error"
        self._close(card, without_secrets(text) if failed else text, failed)
        self.show_state()

    def show_state(self) -> None:
        if isinstance(self._root, Agent) and (state := shared_state(self._root)) != self._state:
            self._state = state
            self._send(self._emit.state(state))

    def finish(self) -> None:
        """Raises what made a graph or swarm fail."""
        result = self.result
        self.show_state()
        if interrupts := getattr(result, "interrupts", None):
            self._send(self._emit.finish(interrupts=self.turn.ask(list(interrupts)), usage=self.usage()))
            return
        if getattr(result, "status", None) is Status.FAILED:
            raise self._node_failure or GentuiError(
                f"The {type(self._root).__name__} stopped before it was done",
                fix="A hook cancelled a node, or it reached a limit on its time, steps or handoffs.",
            )
        reason = getattr(result, "stop_reason", None)
        # A hook can end the turn with words of its own, and a team's answer is that of its last node.
        final = result if isinstance(result, AgentResult) else _last_result(result)
        answer = "" if final is None or final.message is self._last_message else message_text(final.message)
        if final is not None and final.structured_output is not None:
            self._send(self._emit.result(final.structured_output.model_dump(mode="json", by_alias=True)))
        elif answer.strip() != self._last_words.strip():
            self._send(self._emit.end_message() + self._emit.text(answer))
        if reason not in _USUAL_ENDINGS:
            self.warn(f"The agent stopped early: {reason}.")
        self.close_cards()
        self._send(self._emit.finish(usage=self.usage(), cancelled=reason == "cancelled"))

    def close_cards(self) -> None:
        """A client takes a call that is left without a result for one that it should answer."""
        for card in self.turn.shown:
            self._close(card, NOT_FINISHED, failed=True)

    def usage(self) -> list[ag.TokenUsage]:
        if not self._usage:
            return []
        used = self._usage.get
        usage = ag.TokenUsage(
            input_tokens=used("inputTokens"),
            output_tokens=used("outputTokens"),
            total_tokens=used("totalTokens"),
            cached_input_tokens=used("cacheReadInputTokens"),
            cache_write_input_tokens=used("cacheWriteInputTokens"),
        )
        return [usage]

    def _event(self, event: dict[str, Any], agent: str | None) -> None:
        if "delta" in event or "init_event_loop" in event:
            # The only way to meet an agent that a tool makes for itself.
            if isinstance(event.get("agent"), Agent):
                attach(event["agent"])
        elif str(event.get("type")).startswith("multiagent_node_"):
            self._node(event, agent)
        elif isinstance(event.get("event"), dict):
            self._chunk(event["event"], agent)
        elif isinstance(event.get("message"), dict):
            self._message(event["message"], agent)
        elif "tool_stream_event" in event:
            self._tool_stream(event["tool_stream_event"])
        elif paused := event.get("tool_interrupt_event"):
            for interrupt in paused["interrupts"]:
                self.turn.raised_by.setdefault(interrupt.id, paused["tool_use"]["toolUseId"])
        elif "result" in event and agent is None:
            self.result = event["result"]

    def _chunk(self, chunk: dict[str, Any], agent: str | None) -> None:
        emit = self._emit
        if "contentBlockDelta" in chunk:
            self._delta(chunk["contentBlockDelta"]["delta"], agent)
        elif "contentBlockStart" in chunk:
            if use := chunk["contentBlockStart"]["start"].get("toolUse"):
                self._open(use, agent)
        elif "contentBlockStop" in chunk:
            if card := self._streaming.pop(agent, None):
                self._send(emit.tool_end(card.id))
        elif "messageStart" in chunk:
            self._drop_drafts(agent)
            self._end_words(agent)
        elif "metadata" in chunk:
            self._usage.update(_token_counts(chunk["metadata"].get("usage") or {}))
        elif "redactContent" in chunk:
            self.warn("A guardrail removed this exchange from the agent's history.")

    def _delta(self, delta: dict[str, Any], agent: str | None) -> None:
        if use := delta.get("toolUse"):
            # Some providers name the call in its first delta.
            card = self._streaming.get(agent) or (self._open(use, agent) if use.get("name") else None)
            if card is not None:
                card.arguments.append(use.get("input") or "")
                self._send(self._emit.tool_args(card.id, card.arguments[-1]))
        elif text := delta.get("text"):
            self._say(text, agent)
        elif "reasoningContent" in delta and agent in self._voices:
            self._send(self._emit.reasoning(delta["reasoningContent"].get("text") or "", agent=self._voices[agent]))

    def _say(self, text: str, agent: str | None) -> None:
        self._words.setdefault(agent, []).append(text)
        if agent in self._voices:
            self._send(self._emit.text(text, agent=self._voices[agent]))

    def _end_words(self, agent: str | None) -> None:
        words = self._words.pop(agent, ())
        if agent in self._voices:
            self._send(self._emit.end_message(agent=self._voices[agent]))
            if words and self._voices[agent] is None:
                self._last_words = "".join(words)

    def _open(self, use: Any, agent: str | None) -> Card:
        id = use.get("toolUseId")
        card = Card(new_id() if not id or id in self._card_ids else id, use.get("name") or "", agent)
        self._card_ids.add(card.id)
        self.turn.shown.append(card)
        self._streaming[agent] = card
        self._drafts.setdefault(agent, []).append(card)
        self._send(self._emit.tool_start(card.id, card.name, agent=agent))
        return card

    def _close(self, card: Card, text: str, failed: bool) -> None:
        if card.finished:
            return
        card.finished = True
        self._send(self._emit.subagent_end(_inner(card), error=text if failed else None))
        self._send(self._emit.tool_result(card.id, text, failed=failed, agent=card.agent))

    def _drop_drafts(self, agent: str | None) -> None:
        self._streaming.pop(agent, None)
        for card in self._drafts.pop(agent, ()):
            self._close(card, "Not run: the agent discarded the reply that asked for this.", failed=True)

    def _message(self, message: Any, agent: str | None) -> None:
        content = message.get("content") or []
        if message.get("role") != "assistant":
            for block in content:
                if "toolResult" in block:
                    self.show_result(block["toolResult"])
            return
        if agent is None:
            self._last_message = message
        if agent not in self._words and (text := message_text(message)):
            self._say(text, agent)
        self._end_words(agent)
        uses = [block["toolUse"] for block in content if "toolUse" in block]
        ids = Counter(use["toolUseId"] for use in uses)
        for use in uses:
            self._confirm(use, agent).ambiguous = ids[use["toolUseId"]] > 1
        self._drop_drafts(agent)

    def _confirm(self, use: ToolUse, agent: str | None) -> Card:
        """Tie a call that Strands will run to its card. They go by order, as an id may have been replaced."""
        drafts = self._drafts.setdefault(agent, [])
        card = next((card for card in drafts if card.name == use["name"]), None) or self._open(use, agent)
        drafts.remove(card)
        self.turn.cards[use["toolUseId"]] = card
        self.show_call(use)
        self._send(self._emit.tool_end(card.id))
        for report in self._early.pop(use["toolUseId"], ()):
            report()
        return card

    def _tool_stream(self, streamed: dict[str, Any]) -> None:
        card, data = self.turn.cards.get(streamed["tool_use"]["toolUseId"]), streamed["data"]
        if card is None:
            return
        if isinstance(data, ag.BaseEvent):
            owned = card.agent is not None and "subagent_run_id" in type(data).model_fields
            self._send([data.model_copy(update={"subagent_run_id": card.agent}) if owned else data])
        elif isinstance(data, dict) and is_from_agent(data):
            if not card.finished:
                self._send(self._emit.subagent_start(_inner(card), card.name, parent=card.agent, call_id=card.id))
                self._event(data, _inner(card))
            return
        elif isinstance(data, str) and not card.finished:
            self._send(self._emit.tool_output(card.id, data if data.endswith("\n") else f"{data}\n"))
        self.show_state()

    def _node(self, event: dict[str, Any], parent: str | None) -> None:
        kind, name = event["type"].removeprefix("multiagent_node_"), event["node_id"]
        id = self.turn.nodes.setdefault((parent, name), new_id())
        if kind == "start":
            self._send(self._emit.subagent_start(id, name, parent=parent))
            if parent in self._voices:
                self._voices[id] = None if parent is None and name == _last_node(self._root) else id
        elif kind == "stream":
            self._event(event["event"], id)
        elif kind == "cancel":
            self.warn(f"The node {name} was cancelled: {event['message']}")
        elif kind == "stop" and (ending := event["node_result"]).status is not Status.INTERRUPTED:
            del self.turn.nodes[parent, name]
            if isinstance(ending.result, BaseException):
                self._node_failure = ending.result
            error = without_secrets(str(ending.result)) if ending.status is Status.FAILED else None
            self._send(self._emit.subagent_end(id, error=error))


def _inner(card: Card) -> str:
    return f"{card.id}-agent"


def _token_counts(usage: dict[str, Any]) -> dict[str, int]:
    """One model call's usage as AG-UI counts it, with the cached tokens inside the input.

    Some providers count them there already. Their total is then the input plus the output.
    """
    counts = {name: count for name, count in usage.items() if isinstance(count, int)}
    if "inputTokens" not in counts:
        return counts
    cached = counts.get("cacheReadInputTokens", 0) + counts.get("cacheWriteInputTokens", 0)
    adds_up = counts["inputTokens"] + counts.get("outputTokens", 0) == counts.get("totalTokens")
    if not adds_up or cached > counts["inputTokens"]:
        counts["inputTokens"] += cached
    if "outputTokens" in counts:
        counts["totalTokens"] = counts["inputTokens"] + counts["outputTokens"]
    return counts


def _last_node(root: Root) -> str | None:
    """The node in which every path of a graph ends. Its words are the graph's reply."""
    if not isinstance(root, Team):
        return None
    sources = {edge.from_node.node_id for edge in root.edges} if isinstance(root, Graph) else set()
    ends = [name for name in root.nodes if name not in sources]
    return ends[0] if len(ends) == 1 else None


def _last_result(result: Any) -> AgentResult | None:
    """That of a team's last node. A user's own class records no order, so there it is the last one listed."""
    results = getattr(result, "results", None) or {}
    order = getattr(result, "execution_order", None) or getattr(result, "node_history", None)
    last = results.get(order[-1].node_id) if order else next(reversed(results.values()), None)
    answers = last.get_agent_results() if last else []
    return answers[-1] if answers else None
