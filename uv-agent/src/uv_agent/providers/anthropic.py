"""Anthropic's Messages API."""

from __future__ import annotations

import json

from gentui_core.models.reply import Call, Json, Listener, ReplyReader, Usage, sendable_arguments, token_count
from uv_agent.config.layers import merge
from uv_agent.config.load import Route
from uv_agent.providers.thinking import Prefix, binds_thinking, prefix_of, without_thinking
from uv_agent.providers.wire import Api, Prompt, call_id, is_own
from uv_agent.threads.history import ModelStep, UserInput
from uv_agent.threads.records import Reply

_MAX_TOKENS = 64_000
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
                self._finish()

    def read_whole(self, document: Json) -> None:
        for index, block in enumerate(document["content"]):
            self._start_block(index, block)
        self._read_usage(document)
        self._read_ending(document)
        self._finish()

    def native(self) -> list[Json]:
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, key), pieces in self._pieces.items():
            opening = blocks[index].get(key) or ""
            blocks[index][key] = opening + "".join(pieces)
        for block in blocks.values():
            if "partial_json" in block:  # A call of one of the provider's own tools.
                block["input"] = _input(block.pop("partial_json"))
        for index, call in self._calls.items():
            blocks[index].update(id=call.provider_id, input=_input(self.arguments(call)))
        return [block for block in blocks.values() if self._can_go_back(block)]

    def _can_go_back(self, block: Json) -> bool:
        """The API writes blank text, and thinking that was cut off before its signature, and refuses to read them."""
        if block["type"] == "text":
            return bool(block.get("text", "").strip())
        if block["type"] == "thinking" and self.finish_reason not in _USUAL_STOP_REASONS:
            return bool(block.get("signature"))
        return True

    def _finish(self) -> None:
        """End the reply. Only `tool_use` asks for its calls to be run."""
        self.complete = True
        if self.calls and self.finish_reason != "tool_use":
            self.cut_short = self.finish_reason or "no stop reason"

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
        if "citation" in delta:
            block = self._blocks[index]
            block["citations"] = [*(block.get("citations") or []), delta["citation"]]
        for key in ("text", "thinking", "signature", "partial_json"):
            if key in delta:
                self._pieces.setdefault((index, key), []).append(delta[key])

    def _read_ending(self, holder: Json) -> None:
        self.finish_reason = holder.get("stop_reason") or self.finish_reason
        if details := holder.get("stop_details"):
            self.explanation = str(details.get("explanation") or "")
            if details.get("category"):
                self.explanation = f"{self.explanation} (category: {details['category']})".strip()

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
    head = {"system": prompt.system, "tools": tools or None}
    return {
        "model": route.model.model,
        "stream": True,
        "max_tokens": default_max_tokens(route),
        # At the top level the provider moves the cache mark itself, so no earlier message has to change.
        "cache_control": {"type": "ephemeral"},
        **head,
        "messages": _messages(route, prompt, Prefix(merge(head, route.params))),
    }


def default_max_tokens(route: Route) -> int:
    """Return the output cap, which includes thinking. A quarter of the window is still free when compaction is due."""
    thinking_budget = token_count(route.params, "thinking", "budget_tokens")
    return min(_MAX_TOKENS, route.model.context_window_tokens // 4) + thinking_budget


def _messages(route: Route, prompt: Prompt, prefix: Prefix) -> list[Json]:
    is_checked = prompt.drops_stale_thinking or binds_thinking(route)
    messages = []
    for item in prompt.items:
        if isinstance(item, UserInput):
            added = [_user_message(item)]
        else:
            is_stale = is_checked and item.reply.prefix != prefix.digest()
            added = _step_messages(route, item, thinking=not is_stale)
        for message in added:
            prefix.add(message)
        messages += added
    return messages


def _step_messages(route: Route, step: ModelStep, *, thinking: bool) -> list[Json]:
    """Encode a reply, and then the results of its calls."""
    reply = step.reply
    blocks = reply.native if is_own(route, reply) else _converted_blocks(reply)
    if not thinking:
        blocks = without_thinking(blocks)
    messages = [{"role": "assistant", "content": blocks}] if blocks else []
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


def _input(text: str) -> Json:
    arguments: Json = json.loads(sendable_arguments(text))
    return arguments


ANTHROPIC_MESSAGES = Api("/v1/messages", _body, AnthropicReader, _headers, prefix_of)
