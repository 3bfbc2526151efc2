"""The messages of a Chat Completions request, in an order and a form that strict servers take."""

from __future__ import annotations

from gentui_core.models import chat
from gentui_core.models.chat_calls import signature_in
from gentui_core.models.chat_reasoning import REASONING_CONTENT
from gentui_core.models.dialect import Dialect
from gentui_core.models.reply import Json

# A plain "OK" after results would teach the model to end its turn that way.
_MISSING_REPLY = "(Paused to read the next message.)"
_MISSING_MESSAGE = "(No message.)"
# Some servers take an empty text for a missing one.
_NO_REASONING = " "
# Google documents this value for calls that Gemini did not make.
_NO_SIGNATURE = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


class ChatMessages:
    """Collects a request's messages so that the user and the model take turns, as Mistral's models demand.

    Every server takes that order, so it does not depend on the dialect. How a message is sent never depends on a later
    one, but that the user's is joined by their next. That keeps the provider's prompt cache valid.
    """

    def __init__(self, dialect: Dialect) -> None:
        self.messages: list[Json] = []
        self._dialect = dialect
        self._last_role: str | None = None
        """The role of the last message, other than a system prompt."""
        self._server_sent_reasoning = False

    def add(self, message: Json, reasoning: str = "") -> None:
        """Add a message. `reasoning` is what this same model thought before a reply, in case the reply lacks it."""
        role = message["role"]
        if role == "user":
            self._add_user_message(message)
        elif role == "assistant":
            self._add_reply(message, reasoning)
        else:
            self.messages.append(message)
        if role != "system":
            self._last_role = role

    def _add_user_message(self, message: Json) -> None:
        if self.messages and self.messages[-1]["role"] == "user":
            content = _joined(self.messages[-1]["content"], message["content"])
            self.messages[-1] = {"role": "user", "content": content}
            return
        if self._last_role == "tool":
            self._add_reply(chat.assistant_message(_MISSING_REPLY, []), "")
        self.messages.append(message)

    def _add_reply(self, message: Json, reasoning: str) -> None:
        if self._last_role in (None, "assistant"):
            self.messages.append({"role": "user", "content": _MISSING_MESSAGE})
        reply = dict(message)
        # A server that has sent the field knows it, and may refuse a later reply that has none.
        self._server_sent_reasoning |= REASONING_CONTENT in reply
        if self._dialect.refuses_reasoning:
            reply.pop(REASONING_CONTENT, None)
        elif self._dialect.needs_reasoning or self._server_sent_reasoning:
            reply.setdefault(REASONING_CONTENT, reasoning or _NO_REASONING)
        calls = reply.get("tool_calls")
        if self._dialect.needs_signatures and calls and not signature_in(calls[0]):
            reply["tool_calls"] = [calls[0] | _NO_SIGNATURE, *calls[1:]]
        self.messages.append(reply)


def _joined(first: str | list[Json], second: str | list[Json]) -> str | list[Json]:
    """Join the contents of two messages. Text alone stays a string, which is all that some servers take."""
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}"
    return [*_as_parts(first), *_as_parts(second)]


def _as_parts(content: str | list[Json]) -> list[Json]:
    if isinstance(content, list):
        return content
    return [chat.text_part(content)] if content else []
