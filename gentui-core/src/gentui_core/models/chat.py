"""The Chat Completions API, as OpenAI and its many imitators speak it."""

from __future__ import annotations

from collections.abc import Iterable

from gentui_core.models.reply import Call, Json, Listener, ReplyReader, Usage, sendable_arguments, token_count
from gentui_core.protocol.wire import parse_json

PATH = "/chat/completions"

# Gemini refuses a call that comes back without its signature, which it puts under either key.
_SIGNATURE_KEYS = ("extra_content", "thought_signature")
_REASONING_KEYS = ("reasoning_content", "reasoning")


def request_body(model: str, messages: list[Json], functions: Iterable[Json], *, streaming: bool = True) -> Json:
    """Encode a request. Each function has a name, a description and parameters. What is None must be left out."""
    tools = [{"type": "function", "function": function} for function in functions]
    return {
        "model": model,
        "stream": True,
        "stream_options": {"include_usage": True} if streaming else None,
        "tools": tools or None,
        "messages": messages,
    }


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def image_part(url: str) -> Json:
    return {"type": "image_url", "image_url": {"url": url}}


def assistant_message(text: str, calls: list[Json]) -> Json:
    message: Json = {"role": "assistant", "content": text or None}
    if calls:
        message["tool_calls"] = calls
    return message


def tool_call(call_id: str, name: str, arguments: str) -> Json:
    function = {"name": name, "arguments": sendable_arguments(arguments)}
    return {"id": call_id, "type": "function", "function": function}


def tool_message(call_id: str, content: str) -> Json:
    return {"role": "tool", "tool_call_id": call_id, "content": content}


class ChatReader(ReplyReader):
    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self.refused = False
        """The text is the model's refusal to answer."""
        self._indexes: dict[str, int | None] = {}
        """The `index` with which each call began, by call id."""
        self._signatures: dict[str, Json] = {}
        self._message_signature: Json = {}
        self._reasoning_key = "reasoning_content"
        """The key under which the server sent its reasoning, and so wants it back."""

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
        calls = [
            tool_call(call.provider_id, call.name, self.arguments(call)) | self._signatures.get(call.id, {})
            for call in self.calls
        ]
        message = assistant_message(self.text, calls)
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
        if message.get("refusal"):
            self.refused = True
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
