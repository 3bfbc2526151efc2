"""Anthropic's Messages API."""

from __future__ import annotations

import json

from gentui_core.models.reply import Call, Json, Listener, ReplyReader, Usage, sendable_arguments, token_count
from uv_agent.config.load import Route
from uv_agent.providers.wire import Api, Prompt, call_id, is_own
from uv_agent.threads.history import ModelStep, UserInput
from uv_agent.threads.records import Reply

_MAX_TOKENS = 16_384
_USUAL_STOP_REASONS = (None, "end_turn", "tool_use", "stop_sequence")


class AnthropicReader(ReplyReader):
    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[tuple[int, str], list[str]] = {}
        """The deltas that have streamed, by a block's index and the key that they extend."""
        self._calls: dict[int, Call] = {}
        self._usage: Json = {}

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
            opening = blocks[index].get(key) or ""
            blocks[index][key] = opening + "".join(pieces)
        for index, call in self._calls.items():
            blocks[index].update(id=call.provider_id, input=_input(self.arguments(call)))
        # The API writes blank text blocks, and refuses to read them.
        return [block for block in blocks.values() if not _is_blank_text(block)]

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
        self.finish_reason = holder.get("stop_reason") or self.finish_reason
        if holder.get("stop_reason") not in _USUAL_STOP_REASONS:
            self.cut_short = holder["stop_reason"]

    def _read_usage(self, holder: Json) -> None:
        """Take in the counts of one event. Several events carry some, and a zero does not replace an earlier count."""
        for key, value in (holder.get("usage") or {}).items():
            if value:
                self._usage[key] = value
        usage = self._usage
        if not usage:
            return
        cached = token_count(usage, "cache_read_input_tokens")
        self.cache_write_tokens = token_count(usage, "cache_creation_input_tokens")
        uncached = token_count(usage, "input_tokens") + self.cache_write_tokens
        self.usage = Usage(
            input_tokens=uncached + cached,
            output_tokens=token_count(usage, "output_tokens"),
            cached_tokens=cached,
            reasoning_tokens=token_count(usage, "output_tokens_details", "thinking_tokens"),
        )


def _headers(key: str | None) -> dict[str, str]:
    headers = {"anthropic-version": "2023-06-01"}
    if key:
        headers["x-api-key"] = key
    return headers


def _body(route: Route, prompt: Prompt) -> Json:
    tools = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters} for tool in prompt.tools
    ]
    messages = []
    for item in prompt.items:
        if isinstance(item, UserInput):
            messages.append(_user_message(item))
        else:
            messages += _step_messages(route, item)
    answer_tokens = min(_MAX_TOKENS, route.model.context_window_tokens // 4)
    thinking_budget = token_count(route.params, "thinking", "budget_tokens")
    return {
        "model": route.model.model,
        "stream": True,
        "max_tokens": answer_tokens + thinking_budget,
        # At the top level the provider moves the cache mark itself, so no earlier message has to change.
        "cache_control": {"type": "ephemeral"},
        "system": prompt.system,
        "tools": tools or None,
        "messages": messages,
    }


def _step_messages(route: Route, step: ModelStep) -> list[Json]:
    """Encode a reply, and then the results of its calls."""
    reply = step.reply
    blocks = reply.native if is_own(route, reply) else _converted_blocks(reply)
    messages = [{"role": "assistant", "content": blocks}]
    results = [
        {
            "type": "tool_result",
            "tool_use_id": call_id(route, reply, call),
            "content": result.content,
            "is_error": result.failed,
        }
        for call, result in zip(reply.calls, step.results, strict=True)
    ]
    if results:
        messages.append({"role": "user", "content": results})
    return messages


def _user_message(item: UserInput) -> Json:
    content: list[Json] = [{"type": "text", "text": item.text}]
    if item.image:
        source = {"type": "base64", "media_type": item.image.media_type, "data": item.image.base64}
        content.append({"type": "image", "source": source})
    return {"role": "user", "content": content}


def _converted_blocks(reply: Reply) -> list[Json]:
    """Encode a reply that came by another route, from its text and its calls."""
    blocks: list[Json] = []
    if reply.text.strip():
        blocks.append({"type": "text", "text": reply.text})
    for call in reply.calls:
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": _input(call.arguments)})
    return blocks


def _is_blank_text(block: Json) -> bool:
    return block["type"] == "text" and not block.get("text", "").strip()


def _input(text: str) -> Json:
    arguments: Json = json.loads(sendable_arguments(text))
    return arguments


ANTHROPIC_MESSAGES = Api("/v1/messages", _body, AnthropicReader, _headers)
