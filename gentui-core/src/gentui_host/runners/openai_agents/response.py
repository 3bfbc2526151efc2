"""Shows one response of a model: its text, its reasoning and its calls."""

from __future__ import annotations

from typing import Any, Literal

from gentui_host import events
from gentui_host.runners.openai_agents.cards import Card, Cards
from gentui_host.runners.openai_agents.files import generated_image
from gentui_host.runners.openai_agents.items import Item, as_item, has_failed, name_of, reasoning_of, result_of, text_of
from gentui_host.runners.openai_agents.output import Output

_TEXT_DELTAS = ("response.output_text.delta", "response.refusal.delta")
_REASONING_DELTAS = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")

_Kind = Literal["text", "reasoning"]


class Response:
    """Takes the pieces of a response, if it is streamed, and then the whole. It shows nothing twice."""

    def __init__(self, output: Output, cards: Cards, subagent: str | None, model: str | None) -> None:
        self._output = output
        self._cards = cards
        self._subagent = subagent
        self._model = model
        self._parent_message_id = events.new_id()
        """The assistant message to which the response's calls belong."""
        self._open_message: tuple[_Kind, int] | None = None
        """The kind of the message that was last added to, and its place in the response."""
        self._open_message_id = ""
        self._shown_kinds: set[_Kind] = set()
        self._cards_by_call_id: dict[str, Card] = {}
        self._cards_by_index: dict[int, Card] = {}
        """The streamed calls, by their place in the response. With Chat Completions, all items have the same id."""

    def show_piece(self, event: Any) -> None:
        """Show a stream event of the Responses API."""
        if event.type in _TEXT_DELTAS:
            self._add_text(event.output_index, event.delta)
        elif event.type in _REASONING_DELTAS:
            self._add_reasoning(event.output_index, event.delta)
        elif event.type == "response.reasoning_summary_part.added" and event.summary_index:
            self._add_reasoning(event.output_index, "\n\n")
        elif event.type == "response.output_item.added" and event.item.type == "function_call":
            if event.item.call_id and event.item.name:
                self._cards_by_index[event.output_index] = self._card_for(as_item(event.item))
        elif event.type == "response.function_call_arguments.delta" and event.output_index in self._cards_by_index:
            self._cards_by_index[event.output_index].add_arguments(event.delta)
        elif event.type == "response.output_item.done" and event.item.type != "function_call":
            self._show_tool_item(as_item(event.item))
        elif event.type == "response.created":
            self._model = event.response.model or self._model
        elif event.type in ("response.incomplete", "response.failed"):
            self._output.add_usage(self._model, event.response.usage)

    def show_whole(self, response: Any) -> None:
        """Count the response's tokens, and show what was not streamed."""
        self._output.add_usage(self._model, response.usage)
        text_was_streamed = "text" in self._shown_kinds
        reasoning_was_streamed = "reasoning" in self._shown_kinds
        for index, item in enumerate(map(as_item, response.output)):
            if item["type"] == "message" and not text_was_streamed:
                self._add_text(index, text_of(item))
            elif item["type"] == "reasoning" and not reasoning_was_streamed:
                self._add_reasoning(index, reasoning_of(item))
            else:
                self._show_tool_item(item)

    def _add_text(self, index: int, delta: str) -> None:
        if delta:
            message_id = self._open("text", index)
            self._parent_message_id = message_id
            self._output.emit(events.text(message_id, delta, self._subagent))

    def _add_reasoning(self, index: int, delta: str) -> None:
        if delta:
            message_id = self._open("reasoning", index)
            self._output.emit(events.reasoning(message_id, delta, self._subagent))

    def _open(self, kind: _Kind, index: int) -> str:
        """Begin a message for the item at `index`, unless that is the open one. Return its id."""
        if self._open_message != (kind, index):
            self._open_message = (kind, index)
            self._open_message_id = events.new_id()
            self._shown_kinds.add(kind)
        return self._open_message_id

    def _show_tool_item(self, item: Item) -> None:
        """Show a whole item, if it is a call or the result of a hosted tool."""
        kind = item["type"]
        if kind.endswith("_output"):
            self._cards.show_if_result(item)
        elif kind.endswith("_call") or kind in ("mcp_approval_request", "program"):
            self._show_call(item)

    def _show_call(self, call: Item) -> None:
        # A hosted MCP call that was approved has the card of its request.
        card = self._cards.get(call.get("approval_request_id", ""))
        if card is None:
            card = self._card_for(call)
            card.complete(call, self._parent_message_id)
        is_hosted = call["type"].endswith("_call") and "call_id" not in call
        if is_hosted:
            card.show_result(generated_image(call) or result_of(call), failed=has_failed(call))

    def _card_for(self, call: Item) -> Card:
        """Return the card of one of this response's calls, and start it if it is new."""
        call_id = call.get("call_id") or call["id"]
        if call_id not in self._cards_by_call_id:
            card = self._cards.add(call_id, name_of(call))
            card.start(self._parent_message_id)
            self._cards_by_call_id[call_id] = card
        return self._cards_by_call_id[call_id]
