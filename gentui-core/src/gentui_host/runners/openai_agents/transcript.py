"""Turns what one agent does into events."""

from __future__ import annotations

import json
from typing import Any

from agents import FunctionTool, ItemHelpers

from gentui_host.runners.openai_agents.cards import Card, Cards
from gentui_host.runners.openai_agents.hooks import run_hooks
from gentui_host.runners.openai_agents.messages import HANDED_TO
from gentui_host.runners.openai_agents.output import Output, owned_by
from gentui_host.runners.openai_agents.private_api import is_failure_message
from gentui_host.runners.openai_agents.response import Response
from gentui_host.runners.openai_agents.scopes import SpanHooks
from gentui_host.runners.openai_agents.team import handoff_tool_names


class Transcript:
    """Shows the main agent or one sub-agent. Its `on_` methods are the SDK's run hooks.

    A handoff stays in the same transcript, as a step. An agent that runs inside another has its own, as a sub-agent.
    """

    def __init__(self, output: Output, subagent: str | None = None) -> None:
        self.subagent = subagent
        self.hooks = run_hooks(self, SpanHooks())
        self.cards = Cards(output, subagent)
        self.has_handed_off = False
        self._output = output
        self._response = Response(output, self.cards, subagent, model=None)
        self._step: str | None = None
        self._paused_in: Card | None = None
        """The call that started this sub-agent, while the sub-agent waits for an approval."""

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: Any, items: list[Any]) -> None:
        self.cards.show_results(items)
        self._response = Response(self._output, self.cards, self.subagent, _model_name(agent))

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        self._response.show_whole(response)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: Any) -> None:
        """Show a function's result at once. The SDK streams it only when the slowest call beside it has ended."""
        card = self.cards.for_context(context)
        if card is not None and isinstance(tool, FunctionTool):
            failed = card.has_failed or is_failure_message(result, tool, context)
            item = ItemHelpers.tool_call_output_item(context.tool_call, result)
            card.show_result(item["output"], failed=failed)
        self._output.show_state()

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        names = handoff_tool_names(from_agent)
        # Of several handoffs in one response, the SDK takes the first.
        for card in self.cards.without_result():
            if card.name in names:
                result = json.dumps({"assistant": to_agent.name})
                card.show_result(result, failed=card.has_failed, metadata={HANDED_TO: to_agent.name})
                break
        self.has_handed_off = True
        self.start_step(to_agent.name)
        self._output.show_state()

    def show_stream_event(self, event: Any) -> None:
        if event.type == "raw_response_event":
            self._response.show_piece(event.data)
        elif event.type == "run_item_stream_event" and event.name in ("tool_output", "mcp_approval_response"):
            self.cards.show_results([event.item.raw_item])

    def show_remainder(self) -> None:
        """Show the state as a run has left it, and the failure of a tool that ended the run and so has no result."""
        for card in self.cards.without_result():
            if card.error:
                card.show_result("", failed=True)
        self._output.show_state()

    def start_step(self, name: str) -> None:
        self.end_step()
        self._step = name
        self._output.emit(owned_by(self.subagent, {"type": "STEP_STARTED", "stepName": name}))

    def end_step(self) -> None:
        if self._step is not None:
            self._output.emit(owned_by(self.subagent, {"type": "STEP_FINISHED", "stepName": self._step}))
        self._step = None

    def pause_in(self, card: Card | None) -> None:
        self._paused_in = card

    def is_paused_in(self, card: Card | None) -> bool:
        return card is not None and self._paused_in is card

    def resume(self) -> None:
        self._paused_in = None


def _model_name(agent: Any) -> str | None:
    """Return the name of an agent's model. The agent holds a name, an object that may have one, or None."""
    name = getattr(agent.model, "model", agent.model)
    return name if isinstance(name, str) else None
