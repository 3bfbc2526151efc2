"""OpenAI's Responses API, used statelessly: the provider stores nothing, and gets its own items back."""

from __future__ import annotations

from collections.abc import Iterator

from uv_agent.config.load import Route
from uv_agent.providers.wire import Exchange, Json, Listener, Prompt, StreamFailure, count, sendable_arguments
from uv_agent.threads.history import Item, Said
from uv_agent.threads.records import Call, Usage


class Responses(Exchange):
    default_path = "/responses"

    def __init__(self, route: Route, listener: Listener) -> None:
        super().__init__(route, listener)
        self._items: list[Json] = []
        self._calls: dict[str, Call] = {}

    def body(self, prompt: Prompt) -> Json:
        tools = [{"type": "function", **vars(tool), "strict": False} for tool in prompt.tools]
        return {
            "model": self.route.model.model,
            "stream": True,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "instructions": prompt.system,
            "tools": tools or None,
            "input": [encoded for item in prompt.items for encoded in self._encode(item)],
        }

    def _encode(self, item: Item) -> Iterator[Json]:
        if isinstance(item, Said):
            content: list[Json] = [{"type": "input_text", "text": item.text}]
            if item.picture:
                content.append({"type": "input_image", "image_url": item.picture.url, "detail": "auto"})
            yield {"type": "message", "role": "user", "content": content}
            return
        reply = item.reply
        if self.is_own(reply):
            yield from reply.native
        else:
            if reply.text:
                yield {"type": "message", "role": "assistant", "content": reply.text}
            for call in reply.calls:
                arguments = sendable_arguments(call.arguments)
                yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}
        for call, result in zip(reply.calls, item.results, strict=True):
            yield {"type": "function_call_output", "call_id": self.call_id(reply, call), "output": result.content}

    def read_event(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self.add_text(event["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self.add_reasoning(event["delta"])
            case "response.reasoning_summary_part.added" if self.reasoning:
                self.add_reasoning("\n\n")
            case "response.output_item.added" if event["item"].get("type") == "function_call":
                item = event["item"]
                if keys := [item[key] for key in ("id", "call_id") if item.get(key)]:
                    self._calls.update(dict.fromkeys(keys, self.add_call(item.get("call_id"), item.get("name"))))
            case "response.function_call_arguments.delta" if event.get("item_id") in self._calls:
                self.add_arguments(self._calls[event["item_id"]], event["delta"])
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete":
                self._finish(event["response"], event["response"].get("output") or self._items)
            case "response.failed":
                raise StreamFailure(event["response"].get("error"))
            case "error":
                raise StreamFailure(event)

    def read_whole(self, document: Json) -> None:
        self._finish(document, document["output"] or [])

    def _finish(self, document: Json, items: list[Json]) -> None:
        """Whatever the deltas left out is taken from the finished items."""
        self._items = items
        if not self.reasoning:
            self.add_reasoning("\n\n".join(self._texts("reasoning", "summary") or self._texts("reasoning", "content")))
        if not self.text:
            self.add_text("".join(self._texts("message", "content")))
        # A call that began and never finished has no item to send back, so it is not kept.
        self.calls = [self._settle(item) for item in self._items if item.get("type") == "function_call"]
        if usage := document.get("usage"):
            self.usage = Usage(
                input_tokens=count(usage, "input_tokens"),
                output_tokens=count(usage, "output_tokens"),
                cached_tokens=count(usage, "input_tokens_details", "cached_tokens"),
                reasoning_tokens=count(usage, "output_tokens_details", "reasoning_tokens"),
            )
        if document.get("status") == "incomplete":
            self.cut_short = (document.get("incomplete_details") or {}).get("reason") or "incomplete"
        self.complete = True

    def _settle(self, item: Json) -> Call:
        call = self._calls.get(item.get("id", "")) or self._calls.get(item.get("call_id", ""))
        call = call or self.add_call(item.get("call_id"), item.get("name"))
        final, streamed = item.get("arguments") or "", self.arguments(call)
        if final.startswith(streamed):
            self.add_arguments(call, final[len(streamed) :])
        item.update(call_id=call.provider_id, arguments=sendable_arguments(self.arguments(call)))
        return call

    def _texts(self, kind: str, key: str) -> list[str]:
        parts = (part for item in self._items if item.get("type") == kind for part in item.get(key) or [])
        return [part.get("text") or part.get("refusal") or "" for part in parts]

    def native(self) -> list[Json]:
        items = list(self._items)
        while items and items[-1].get("type") == "reasoning":  # The API refuses reasoning that nothing follows.
            items.pop()
        return items
