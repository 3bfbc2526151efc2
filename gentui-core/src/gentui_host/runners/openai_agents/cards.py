"""Shows each tool call as a card, with its arguments and then its result."""

from __future__ import annotations

from typing import Any

from gentui_host import events
from gentui_host.errors import sole_error
from gentui_host.framework import trace_exception
from gentui_host.runners.openai_agents.failures import explain
from gentui_host.runners.openai_agents.files import result_parts
from gentui_host.runners.openai_agents.items import (
    Item,
    arguments_of,
    as_item,
    has_failed,
    name_of,
    output_text,
    result_of,
)
from gentui_host.runners.openai_agents.messages import MODEL_WAS_TOLD
from gentui_host.runners.openai_agents.output import Output, owned_by


class Card:
    """What the client has been shown of one call."""

    def __init__(self, output: Output, id: str, name: str, subagent: str | None) -> None:
        self.id = id
        self.name = name
        self.subagent = subagent
        self.has_result = False
        self.has_failed = False
        """Whether its tool was seen to fail, before the SDK made a result of that."""
        self.error = ""
        """What the tool raised. By default the SDK keeps that from the model."""
        self._output = output
        self._arguments = ""
        self._is_whole = False

    def shows(self, call: Item) -> bool:
        return self.name == name_of(call) and self._arguments == arguments_of(call)

    def start(self, message_id: str) -> None:
        self._emit("TOOL_CALL_START", toolCallName=self.name, parentMessageId=message_id)

    def add_arguments(self, delta: str) -> None:
        if delta:
            self._arguments += delta
            self._emit("TOOL_CALL_ARGS", delta=delta)

    def complete(self, call: Item, message_id: str) -> None:
        """Show the rest of a call, now that the whole of it is known."""
        if self._is_whole:
            return
        name = name_of(call)
        arguments = arguments_of(call)
        if name != self.name or not arguments.startswith(self._arguments):
            # The pieces were not what will run. A second start corrects the card.
            self._emit("TOOL_CALL_END")
            self.name = name
            self._arguments = ""
            self.start(message_id)
        self.add_arguments(arguments.removeprefix(self._arguments))
        self._is_whole = True
        self._emit("TOOL_CALL_END")

    def note_failure(self, error: BaseException | None) -> None:
        self.has_failed = True
        if error is not None:
            trace_exception(error)
            self.error = f"{type(sole_error(error)).__name__}: {explain(error)}"

    def note_client_result(self) -> None:
        """Close the card without an event. The client made the result, so it shows it already."""
        self.has_result = True

    def show_result(self, output: Any, *, failed: bool, metadata: dict[str, str] | None = None) -> None:
        """Show the result, unless one has been shown. `output` is what the model is told."""
        if self.has_result:
            return
        self.has_result = True
        text = output_text(output)
        if self.error and text:
            shown = f"{self.error}\nThe model was told: {text}"
            metadata = {MODEL_WAS_TOLD: text}
        else:
            shown = text or self.error
        event = events.tool_result(self.id, shown, failed=failed, agent=self.subagent)
        if parts := result_parts(output):
            event = events.with_parts(event, parts)
        if metadata:
            event["metadata"] = metadata
        self._output.emit(event)

    def _emit(self, type: str, **fields: Any) -> None:
        self._output.emit(owned_by(self.subagent, {"type": type, "toolCallId": self.id, **fields}))


class Cards:
    """The cards of one transcript, by the model's id for each call."""

    def __init__(self, output: Output, subagent: str | None) -> None:
        self._output = output
        self._subagent = subagent
        self._cards: dict[str, Card] = {}

    def add(self, call_id: str, name: str) -> Card:
        # Some providers number the calls of each conversation from zero.
        card_id = call_id if self._subagent is None else f"{self._subagent}:{call_id}"
        card = Card(self._output, card_id, name, self._subagent)
        self._cards[call_id] = card
        return card

    def get(self, call_id: str) -> Card | None:
        return self._cards.get(call_id)

    def for_context(self, context: Any) -> Card | None:
        """Return the card of the call for which the SDK made a context. Only a tool's context has one."""
        return self.get(getattr(context, "tool_call_id", ""))

    def without_result(self) -> list[Card]:
        return [card for card in self._cards.values() if not card.has_result]

    def note_client_result(self, call_id: str) -> None:
        self._cards[call_id].note_client_result()

    def show_results(self, items: list[Any]) -> None:
        """Give the open calls their results from among `items`, the newest first."""
        for item in reversed(items):
            if not self.without_result():
                return
            self.show_if_result(as_item(item))

    def show_if_result(self, item: Item) -> None:
        """Show an item, if it is the result of an open call."""
        kind = item.get("type", "")
        card = self.get(item.get("call_id") or item.get("approval_request_id", ""))
        if card is None or card.has_result:
            return
        if kind == "function_call_output":
            # A function that ran has had its result from `on_tool_end`. So this one was rejected, blocked or ignored.
            card.show_result(result_of(item), failed=True)
        elif kind.endswith("_output"):
            card.show_result(result_of(item), failed=has_failed(item))
        elif kind == "mcp_approval_response" and not item["approve"]:
            card.show_result(item.get("reason") or "The call was not approved.", failed=True)
