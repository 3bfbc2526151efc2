"""The Chat Completions API, as OpenAI and its many imitators speak it."""

from __future__ import annotations

from collections.abc import Iterator

from gentui_core.protocol.wire import parse_json
from uv_agent.config.load import Route
from uv_agent.providers.wire import Exchange, Json, Listener, Prompt, sendable_arguments, token_count
from uv_agent.threads.history import ModelStep, UserInput
from uv_agent.threads.records import Call, Usage

# Gemini refuses a call that comes back without its signature, which it puts under either key.
_SIGNATURE_KEYS = ("extra_content", "thought_signature")
_REASONING_KEYS = ("reasoning_content", "reasoning")


class ChatCompletions(Exchange):
    default_path = "/chat/completions"

    def __init__(self, route: Route, listener: Listener) -> None:
        super().__init__(route, listener)
        self._indexes: dict[str, int | None] = {}
        """The `index` with which each call began, by call id."""
        self._signatures: dict[str, Json] = {}
        self._message_signature: Json = {}
        self._reasoning_key = "reasoning_content"
        """The key under which the server sent its reasoning, and so wants it back."""

    def body(self, prompt: Prompt) -> Json:
        tools = [{"type": "function", "function": vars(tool)} for tool in prompt.tools]
        messages: list[Json] = [{"role": "system", "content": prompt.system}]
        for item in prompt.items:
            if isinstance(item, UserInput):
                messages.append(_user_message(item))
            else:
                messages += self._step_messages(item)
        streaming = self.route.params.get("stream", True)
        return {
            "model": self.route.model.model,
            "stream": True,
            "stream_options": {"include_usage": True} if streaming else None,
            "tools": tools or None,
            "messages": messages,
        }

    def _step_messages(self, step: ModelStep) -> Iterator[Json]:
        """Encode a reply, and then the results of its calls."""
        reply = step.reply
        if self.is_own(reply):
            yield from reply.native
        else:
            yield _assistant_message(reply.text, [_call(call.id, call) for call in reply.calls])
        for call, result in zip(reply.calls, step.results, strict=True):
            yield {"role": "tool", "tool_call_id": self.call_id(reply, call), "content": result.content}

    def read_event(self, event: Json) -> None:
        if choices := event.get("choices"):
            choice = choices[0]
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
            call = self.add_call(piece.get("id"), piece["function"].get("name"))
            self._read_call(call, piece)
        self._read_ending(choice)
        self._read_usage(document)
        self.complete = True

    def read_done(self) -> None:
        self.complete = True

    def native(self) -> list[Json]:
        calls = [_call(call.provider_id, call) | self._signatures.get(call.id, {}) for call in self.calls]
        message = _assistant_message(self.text, calls)
        if calls and self.reasoning:
            message[self._reasoning_key] = self.reasoning
        return [message | self._message_signature]

    def _read_message(self, message: Json) -> None:
        """Read the reasoning and the text of a message, or of a delta."""
        for key in _REASONING_KEYS:
            if message.get(key):
                self._reasoning_key = key
                self.add_reasoning(message[key])
                break
        content = message.get("content") or message.get("refusal")
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        self.add_text(content)
        self._message_signature |= _signature(message)

    def _call_for(self, piece: Json) -> Call:
        """Return the call that a streamed piece belongs to, which may be a new one."""
        call = self._continued_call(piece)
        if call is None:
            call = self.add_call(piece.get("id"), _function(piece).get("name"))
            self._indexes[call.id] = piece.get("index")
        return call

    def _continued_call(self, piece: Json) -> Call | None:
        """Find the call that a piece continues, if any.

        Servers leave out `index`, or give parallel calls the same one, so the id counts for more.
        """
        provider_id = piece.get("id")
        index = piece.get("index")
        function = _function(piece)
        name = function.get("name")
        same_id = [call for call in self.calls if not provider_id or call.provider_id == provider_id]
        same_index = [call for call in same_id if index is None or self._indexes[call.id] == index]
        if same_index:
            call = same_index[-1]
        elif same_id and not name:
            call = same_id[-1]
        else:
            return None
        # With nothing else to go by, a name and new arguments after whole ones begin another call.
        if not provider_id and name and function.get("arguments") and self._has_whole_arguments(call):
            return None
        return call

    def _has_whole_arguments(self, call: Call) -> bool:
        return isinstance(parse_json(self.arguments(call)), dict)

    def _read_call(self, call: Call, piece: Json) -> None:
        self.add_arguments(call, _function(piece).get("arguments"))
        self._signatures.setdefault(call.id, {}).update(_signature(piece))

    def _read_ending(self, choice: Json) -> None:
        if reason := choice.get("finish_reason"):
            self.complete = True
            self.finish_reason = reason
            self.cut_short = reason if reason in ("length", "content_filter") else None

    def _read_usage(self, document: Json) -> None:
        if usage := document.get("usage"):
            self.cache_write_tokens = token_count(usage, "prompt_tokens_details", "cache_write_tokens")
            self.usage = Usage(
                input_tokens=token_count(usage, "prompt_tokens"),
                output_tokens=token_count(usage, "completion_tokens"),
                cached_tokens=token_count(usage, "prompt_tokens_details", "cached_tokens"),
                reasoning_tokens=token_count(usage, "completion_tokens_details", "reasoning_tokens"),
            )


def _function(piece: Json) -> Json:
    return piece.get("function") or {}


def _signature(holder: Json) -> Json:
    return {key: holder[key] for key in _SIGNATURE_KEYS if holder.get(key)}


def _user_message(item: UserInput) -> Json:
    if item.image is None:
        return {"role": "user", "content": item.text}
    text = {"type": "text", "text": item.text}
    image = {"type": "image_url", "image_url": {"url": item.image.url}}
    return {"role": "user", "content": [text, image]}


def _assistant_message(text: str, calls: list[Json]) -> Json:
    message: Json = {"role": "assistant", "content": text or None}
    if calls:
        message["tool_calls"] = calls
    return message


def _call(call_id: str, call: Call) -> Json:
    function = {"name": call.name, "arguments": sendable_arguments(call.arguments)}
    return {"id": call_id, "type": "function", "function": function}
