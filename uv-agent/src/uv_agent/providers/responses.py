"""OpenAI's Responses API, used statelessly: the provider stores nothing, and gets its own items back."""

from __future__ import annotations

from collections.abc import Iterator

from gentui_core.models.reply import (
    Call,
    Json,
    Listener,
    ReplyReader,
    StreamFailure,
    Usage,
    sendable_arguments,
    token_count,
)
from uv_agent.config.load import Route
from uv_agent.providers.wire import Api, Prompt, call_id, is_own
from uv_agent.threads.history import ModelStep, UserInput
from uv_agent.threads.records import Reply


class ResponsesReader(ReplyReader):
    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._items: list[Json] = []
        self._calls: dict[str, Call] = {}
        """Each streamed call, under both its item's id and its call id."""

    def read_event(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta":
                self.add_text(event["delta"])
            case "response.refusal.delta":
                self.refused = True
                self.add_text(event["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self.add_reasoning(event["delta"])
            case "response.reasoning_summary_part.added" if self.reasoning:
                self.add_reasoning("\n\n")
            case "response.output_item.added" if event["item"].get("type") == "function_call":
                self._start_call(event["item"])
            case "response.function_call_arguments.delta" if event.get("item_id") in self._calls:
                self.add_arguments(self._calls[event["item_id"]], event["delta"])
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.completed":
                self._finish(event["response"], event["response"].get("output") or self._items)
            case "response.incomplete":
                document = {**event["response"], "status": "incomplete"}
                self._finish(document, document.get("output") or self._items)
            case "response.failed":
                raise StreamFailure(event["response"].get("error"))
            case "error":
                raise StreamFailure(event)

    def read_whole(self, document: Json) -> None:
        self._finish(document, document["output"] or [])

    def native(self) -> list[Json]:
        items = list(self._items)
        while items and items[-1].get("type") == "reasoning":  # The API refuses reasoning that nothing follows.
            items.pop()
        return items

    def _start_call(self, item: Json) -> None:
        """Begin a streamed call. One with no id cannot be matched to its deltas, so it waits for its finished item."""
        ids = [item[key] for key in ("id", "call_id") if item.get(key)]
        if not ids:
            return
        call = self.add_call(item.get("call_id"), item.get("name"))
        for known_id in ids:
            self._calls[known_id] = call

    def _finish(self, document: Json, items: list[Json]) -> None:
        """End the reply. Whatever the deltas left out is taken from the finished items."""
        self._items = items
        if not self.reasoning:
            paragraphs = self._texts("reasoning", "summary") or self._texts("reasoning", "content")
            self.add_reasoning("\n\n".join(paragraphs))
        if not self.text:
            self.add_text("".join(self._texts("message", "content")))
        if any(part.get("type") == "refusal" for part in self._parts("message", "content")):
            self.refused = True
        # A call that began and never finished has no item to send back, so it is not kept.
        self.calls = [self._finish_call(item) for item in self._items if item.get("type") == "function_call"]
        if usage := document.get("usage"):
            self.cache_write_tokens = token_count(usage, "input_tokens_details", "cache_write_tokens")
            self.usage = Usage(
                input_tokens=token_count(usage, "input_tokens"),
                output_tokens=token_count(usage, "output_tokens"),
                cached_tokens=token_count(usage, "input_tokens_details", "cached_tokens"),
                reasoning_tokens=token_count(usage, "output_tokens_details", "reasoning_tokens"),
            )
        if document.get("status") == "incomplete":
            details = document.get("incomplete_details") or {}
            self.cut_short = details.get("reason") or "incomplete"
        elif any(item.get("status") == "incomplete" for item in items if item.get("type") == "function_call"):
            self.cut_short = "incomplete"
        self.finish_reason = self.cut_short or document.get("status")
        self.complete = True

    def _finish_call(self, item: Json) -> Call:
        """Complete a call from its finished item, and make the item fit to be sent back."""
        call = self._calls.get(item.get("id", "")) or self._calls.get(item.get("call_id", ""))
        if call is None:
            call = self.add_call(item.get("call_id"), item.get("name"))
        final = item.get("arguments") or ""
        streamed = self.arguments(call)
        if final.startswith(streamed):
            self.add_arguments(call, final.removeprefix(streamed))
        item.update(call_id=call.provider_id, arguments=sendable_arguments(self.arguments(call)))
        return call

    def _texts(self, item_type: str, key: str) -> list[str]:
        """List the texts of the parts under `key`, in the items of one type."""
        return [part.get("text") or part.get("refusal") or "" for part in self._parts(item_type, key)]

    def _parts(self, item_type: str, key: str) -> Iterator[Json]:
        for item in self._items:
            if item.get("type") == item_type:
                yield from item.get(key) or []


def _body(route: Route, prompt: Prompt) -> Json:
    tools = [{"type": "function", **vars(tool), "strict": False} for tool in prompt.tools]
    items = []
    for item in prompt.items:
        if isinstance(item, UserInput):
            items.append(_user_message(item))
        else:
            items += _step_items(route, item)
    return {
        "model": route.model.model,
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "instructions": prompt.system,
        "tools": tools or None,
        "input": items,
    }


def _step_items(route: Route, step: ModelStep) -> Iterator[Json]:
    """Encode a reply, and then the results of its calls."""
    reply = step.reply
    if is_own(route, reply):
        yield from reply.native
    else:
        yield from _converted_items(reply)
    for call, result in zip(reply.calls, step.results, strict=True):
        yield {"type": "function_call_output", "call_id": call_id(route, reply, call), "output": result.content}


def _user_message(item: UserInput) -> Json:
    content: list[Json] = [{"type": "input_text", "text": item.text}]
    if item.image:
        content.append({"type": "input_image", "image_url": item.image.url, "detail": "auto"})
    return {"type": "message", "role": "user", "content": content}


def _converted_items(reply: Reply) -> Iterator[Json]:
    """Encode a reply that came by another route, from its text and its calls."""
    if reply.text:
        yield {"type": "message", "role": "assistant", "content": reply.text}
    for call in reply.calls:
        arguments = sendable_arguments(call.arguments)
        yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}


RESPONSES = Api("/responses", _body, ResponsesReader)
