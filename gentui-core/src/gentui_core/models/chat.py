"""The Chat Completions API, as OpenAI and its many imitators speak it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

from gentui_core.models.chat_calls import ChatCalls, signature_in
from gentui_core.models.chat_reasoning import ChatReasoning
from gentui_core.models.reply import Json, Listener, ReplyReader, StreamFailure, Usage, sendable_arguments, token_count

PATH = "/chat/completions"

_CALL_ID_LENGTH = 9
# The first three are OpenAI's. Other servers pass on the words of their engine, or of the provider behind them.
USUAL_ENDINGS = (
    *("stop", "tool_calls", "function_call"),
    *("eos", "eos_token", "end", "end_turn", "stop_sequence", "complete", "completed", "tool_call", "tool_use"),
)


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


def portable_call_id(call_id: str) -> str:
    """Return an id for a call that another server made. Mistral takes nine letters and digits, and nothing else."""
    return hashlib.sha256(call_id.encode(errors="replace")).hexdigest()[:_CALL_ID_LENGTH]


def tool_message(call_id: str, content: str) -> Json:
    return {"role": "tool", "tool_call_id": call_id, "content": content}


class ChatReader(ReplyReader):
    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._call_pieces = ChatCalls(self)
        self._reasoning_pieces = ChatReasoning(self)
        self._message_signature: Json = {}

    def read_event(self, event: Json) -> None:
        self._read_usage(event)
        if choices := event.get("choices"):
            choice = choices[0]
            delta = choice.get("delta") or choice.get("message") or {}
            self._read_message(delta, streamed=True)
            for piece in delta.get("tool_calls") or []:
                self._call_pieces.read_piece(piece)
            self._read_ending(choice)
        if self.complete:
            self._call_pieces.start_the_rest()

    def read_whole(self, document: Json) -> None:
        self._read_usage(document)
        choice = document["choices"][0]
        self._read_ending(choice)
        self._read_message(choice["message"], streamed=False)
        for piece in choice["message"].get("tool_calls") or []:
            self._call_pieces.read_whole(piece)
        self.complete = True

    def read_done(self) -> None:
        self.complete = True
        self._call_pieces.start_the_rest()

    def native(self) -> list[Json]:
        signatures = self._call_pieces.signatures()
        calls = [
            tool_call(call.provider_id, call.name, self.arguments(call)) | signatures[call.id] for call in self.calls
        ]
        message = assistant_message(self.text, calls)
        self._reasoning_pieces.add_to(message)
        return [message | self._message_signature]

    def _read_message(self, message: Json, *, streamed: bool) -> None:
        """Read the reasoning and the text of a message, or of a delta."""
        self._reasoning_pieces.read(message, streamed=streamed)
        content = message.get("content")
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content)
        self.add_text(content)
        if refusal := message.get("refusal"):
            self.refused = True
            self.cut_short = self.cut_short or "refusal"
            self.add_text(refusal)
        self._message_signature |= signature_in(message)

    def _read_ending(self, choice: Json) -> None:
        """Read why the reply ended. A usual reason that follows an unusual one does not replace it."""
        if choice.get("finish_reason"):
            self.complete = True
            reason = str(choice["finish_reason"])
            if reason.lower() not in USUAL_ENDINGS:
                self.finish_reason = reason
                self.cut_short = reason
            elif self.finish_reason is None or self.cut_short is None:
                self.finish_reason = reason
        if choice.get("error"):
            raise StreamFailure(choice["error"])

    def _read_usage(self, document: Json) -> None:
        if usage := document.get("usage"):
            self.cache_write_tokens = token_count(usage, "prompt_tokens_details", "cache_write_tokens")
            self.usage = Usage(
                input_tokens=token_count(usage, "prompt_tokens"),
                output_tokens=token_count(usage, "completion_tokens"),
                cached_tokens=token_count(usage, "prompt_tokens_details", "cached_tokens"),
                reasoning_tokens=token_count(usage, "completion_tokens_details", "reasoning_tokens"),
            )
