"""The Chat Completions API, as OpenAI and its many imitators speak it."""

from __future__ import annotations

from collections.abc import Iterator

from gentui_core.protocol.wire import parse_json
from uv_agent.config.load import Route
from uv_agent.providers.wire import Exchange, Json, Listener, Prompt, count, sendable_arguments
from uv_agent.threads.history import Item, Said
from uv_agent.threads.records import Call, Usage

# Gemini refuses a call that comes back without its signature, which it puts under either key.
_SIGNATURE_KEYS = ("extra_content", "thought_signature")


class ChatCompletions(Exchange):
    default_path = "/chat/completions"

    def __init__(self, route: Route, listener: Listener) -> None:
        super().__init__(route, listener)
        self._indexes: dict[str, int | None] = {}
        self._signatures: dict[str, Json] = {}
        self._message_signature: Json = {}
        self._reasoning_key = "reasoning_content"

    def body(self, prompt: Prompt) -> Json:
        messages = [encoded for item in prompt.items for encoded in self._encode(item)]
        streaming = self.route.params.get("stream", True)
        return {
            "model": self.route.model.model,
            "stream": True,
            "stream_options": {"include_usage": True} if streaming else None,
            "tools": [{"type": "function", "function": vars(tool)} for tool in prompt.tools] or None,
            "messages": [{"role": "system", "content": prompt.system}, *messages],
        }

    def _encode(self, item: Item) -> Iterator[Json]:
        if isinstance(item, Said):
            content: str | list[Json] = item.text
            if item.picture:
                image = {"type": "image_url", "image_url": {"url": item.picture.url}}
                content = [{"type": "text", "text": item.text}, image]
            yield {"role": "user", "content": content}
            return
        reply = item.reply
        if self.is_own(reply):
            yield from reply.native
        else:
            yield _message(reply.text, [_call(call.id, call) for call in reply.calls])
        for call, result in zip(reply.calls, item.results, strict=True):
            yield {"role": "tool", "tool_call_id": self.call_id(reply, call), "content": result.content}

    def read_event(self, event: Json) -> None:
        for choice in (event.get("choices") or [])[:1]:
            delta = choice.get("delta") or choice.get("message") or {}
            self._read_message(delta)
            for piece in delta.get("tool_calls") or []:
                self._read_call(self._call_for(piece), piece)
            self._read_ending(choice)
        self._read_usage(event)

    def read_whole(self, document: Json) -> None:
        choice = document["choices"][0]
        self._read_message(choice["message"])
        for piece in choice["message"].get("tool_calls") or []:
            self._read_call(self.add_call(piece.get("id"), piece["function"].get("name")), piece)
        self._read_ending(choice)
        self._read_usage(document)
        self.complete = True

    def read_done(self) -> None:
        self.complete = True

    def native(self) -> list[Json]:
        calls = [_call(call.provider_id, call) | self._signatures.get(call.id, {}) for call in self.calls]
        reasoning = {self._reasoning_key: self.reasoning} if calls and self.reasoning else {}
        return [_message(self.text, calls) | reasoning | self._message_signature]

    def _read_message(self, message: Json) -> None:
        if key := next((key for key in ("reasoning_content", "reasoning") if message.get(key)), None):
            self._reasoning_key = key
            self.add_reasoning(message[key])
        content = message.get("content") or message.get("refusal")
        self.add_text("".join(part.get("text", "") for part in content) if isinstance(content, list) else content)
        self._message_signature |= _signature(message)

    def _call_for(self, piece: Json) -> Call:
        """Servers leave out `index`, or give parallel calls the same one, so the id counts for more."""
        provider_id, index = piece.get("id"), piece.get("index")
        name = (piece.get("function") or {}).get("name")
        known = [call for call in self.calls if not provider_id or call.provider_id == provider_id]
        same_index = [call for call in known if index is None or self._indexes[call.id] == index]
        call = next(reversed(same_index or ([] if name else known)), None)
        # With nothing else to go by, a name and new arguments after whole ones begin another call.
        if call and name and not provider_id and piece["function"].get("arguments"):
            call = None if isinstance(parse_json(self.arguments(call)), dict) else call
        if call is None:
            call = self.add_call(provider_id, name)
            self._indexes[call.id] = index
        return call

    def _read_call(self, call: Call, piece: Json) -> None:
        self.add_arguments(call, (piece.get("function") or {}).get("arguments"))
        self._signatures.setdefault(call.id, {}).update(_signature(piece))

    def _read_ending(self, choice: Json) -> None:
        if reason := choice.get("finish_reason"):
            self.complete = True
            self.cut_short = reason if reason in ("length", "content_filter") else None

    def _read_usage(self, document: Json) -> None:
        if usage := document.get("usage"):
            self.usage = Usage(
                input_tokens=count(usage, "prompt_tokens"),
                output_tokens=count(usage, "completion_tokens"),
                cached_tokens=count(usage, "prompt_tokens_details", "cached_tokens"),
                reasoning_tokens=count(usage, "completion_tokens_details", "reasoning_tokens"),
            )


def _signature(holder: Json) -> Json:
    return {key: holder[key] for key in _SIGNATURE_KEYS if holder.get(key)}


def _message(text: str, calls: list[Json]) -> Json:
    return {"role": "assistant", "content": text or None, **({"tool_calls": calls} if calls else {})}


def _call(call_id: str, call: Call) -> Json:
    function = {"name": call.name, "arguments": sendable_arguments(call.arguments)}
    return {"id": call_id, "type": "function", "function": function}
