"""Anthropic's Messages API."""

from __future__ import annotations

import json
from collections.abc import Iterator

from uv_agent.config.load import Route
from uv_agent.providers.wire import Exchange, Json, Listener, Prompt, count, sendable_arguments
from uv_agent.threads.history import Item, Said
from uv_agent.threads.records import Call, Usage

_MAX_TOKENS = 16_384


class AnthropicMessages(Exchange):
    default_path = "/v1/messages"

    def __init__(self, route: Route, listener: Listener) -> None:
        super().__init__(route, listener)
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[tuple[int, str], list[str]] = {}
        self._calls: dict[int, Call] = {}
        self._usage: Json = {}

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def body(self, prompt: Prompt) -> Json:
        tools = [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in prompt.tools]
        thinking_budget = count(self.route.params, "thinking", "budget_tokens")
        return {
            "model": self.route.model.model,
            "stream": True,
            "max_tokens": min(_MAX_TOKENS, self.route.model.context_window_tokens // 4) + thinking_budget,
            # At the top level the provider moves the cache mark itself, so no earlier message has to change.
            "cache_control": {"type": "ephemeral"},
            "system": prompt.system,
            "tools": tools or None,
            "messages": [encoded for item in prompt.items for encoded in self._encode(item)],
        }

    def _encode(self, item: Item) -> Iterator[Json]:
        if isinstance(item, Said):
            content: list[Json] = [{"type": "text", "text": item.text}]
            if item.picture:
                source = {"type": "base64", "media_type": item.picture.media_type, "data": item.picture.base64}
                content.append({"type": "image", "source": source})
            yield {"role": "user", "content": content}
            return
        reply = item.reply
        blocks = reply.native
        if not self.is_own(reply):
            blocks = [{"type": "text", "text": reply.text}] if reply.text.strip() else []
            blocks += ({"type": "tool_use", "id": c.id, "name": c.name, "input": _input(c)} for c in reply.calls)
        yield {"role": "assistant", "content": blocks}
        results = [
            {
                "type": "tool_result",
                "tool_use_id": self.call_id(reply, call),
                "content": result.content,
                "is_error": result.failed,
            }
            for call, result in zip(reply.calls, item.results, strict=True)
        ]
        if results:
            yield {"role": "user", "content": results}

    def read_event(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._read_usage(event["message"])
            case "content_block_start":
                self._start_block(event["index"], event["content_block"])
            case "content_block_delta":
                self._extend_block(event["index"], event["delta"])
            case "message_delta":
                self._read_usage(event)
                self._read_ending(event["delta"])
            case "message_stop":
                self.complete = True

    def read_whole(self, document: Json) -> None:
        for index, block in enumerate(document["content"]):
            self._start_block(index, block)
        self._read_usage(document)
        self._read_ending(document)
        self.complete = True

    def native(self) -> list[Json]:
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, key), pieces in self._pieces.items():
            blocks[index][key] = (blocks[index].get(key) or "") + "".join(pieces)
        for index, call in self._calls.items():
            blocks[index].update(id=call.provider_id, input=_input(call))
        # The API writes blank text blocks, and refuses to read them.
        return [block for block in blocks.values() if block["type"] != "text" or block.get("text", "").strip()]

    def _start_block(self, index: int, block: Json) -> None:
        self._blocks[index] = block
        self.add_reasoning(block.get("thinking"))
        self.add_text(block.get("text"))
        if block["type"] == "tool_use":
            self._calls[index] = self.add_call(block.get("id"), block.get("name"))
            self.add_arguments(self._calls[index], block.get("input"))

    def _extend_block(self, index: int, delta: Json) -> None:
        self.add_reasoning(delta.get("thinking"))
        self.add_text(delta.get("text"))
        if index in self._calls:
            self.add_arguments(self._calls[index], delta.get("partial_json"))
        for key in ("text", "thinking", "signature"):
            if key in delta:
                self._pieces.setdefault((index, key), []).append(delta[key])

    def _read_ending(self, holder: Json) -> None:
        if holder.get("stop_reason") not in (None, "end_turn", "tool_use", "stop_sequence"):
            self.cut_short = holder["stop_reason"]

    def _read_usage(self, holder: Json) -> None:
        self._usage |= {key: value for key, value in (holder.get("usage") or {}).items() if value}
        if usage := self._usage:
            cached = count(usage, "cache_read_input_tokens")
            self.usage = Usage(
                input_tokens=count(usage, "input_tokens") + count(usage, "cache_creation_input_tokens") + cached,
                output_tokens=count(usage, "output_tokens"),
                cached_tokens=cached,
                reasoning_tokens=count(usage, "output_tokens_details", "thinking_tokens"),
            )


def _input(call: Call) -> Json:
    arguments: Json = json.loads(sendable_arguments(call.arguments))
    return arguments
