"""An AG-UI history as Chat Completions messages. It may be another agent's, from a recording."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import ag_ui.core as ag

from gentui_core.models import chat
from gentui_core.models.content import content_parts, is_text, joined_text
from gentui_core.models.reply import Json

# OpenAI refuses a history with a name that has other characters.
_NOT_IN_A_NAME = re.compile(r"[^\w-]", re.ASCII)
_NO_RESULT = "This call has no result. Assume that the tool was not run."

ReplyKey = tuple[str, ...]
"""The ids that we gave a reply's calls or, if it had none, its message."""
OwnReplies = Mapping[ReplyKey, Json]
"""The model's replies in its own form.

Some providers refuse a call that comes back without its own id, its signature or its reasoning.
"""


@dataclass(frozen=True)
class HistoryEncoder:
    """Converts messages. `notify` is told of whatever has to be left out."""

    own_replies: OwnReplies
    notify: Callable[[str], None]

    def encode(self, messages: Sequence[ag.Message]) -> list[Json]:
        """Return the messages, with each call followed by one result: the API refuses anything else.

        Reasoning and activities are left out.
        """
        results = {message.tool_call_id: message for message in messages if isinstance(message, ag.ToolMessage)}
        called: set[str] = set()
        for message in messages:
            if isinstance(message, ag.AssistantMessage):
                called.update(call.id for call in message.tool_calls or ())
        encoded: list[Json] = []
        for message in messages:
            if isinstance(message, ag.SystemMessage | ag.DeveloperMessage):
                encoded.append({"role": "system", "content": message.content})
            elif isinstance(message, ag.UserMessage):
                encoded.append(_user_message(content_parts(message, self.notify)))
            elif isinstance(message, ag.AssistantMessage) and (message.content or message.tool_calls):
                encoded += self._reply_and_results(message, results)
            elif isinstance(message, ag.ToolMessage) and message.tool_call_id not in called:
                heading = chat.text_part("The result of an earlier tool call:")
                encoded.append(_user_message([heading, *content_parts(message, self.notify)]))
        return encoded

    def _reply_and_results(self, message: ag.AssistantMessage, results: dict[str, ag.ToolMessage]) -> list[Json]:
        calls = message.tool_calls or []
        reply = self.own_replies.get(tuple(call.id for call in calls) or (message.id,))
        if reply is None:
            reply = chat.assistant_message(message.content or "", [_tool_call(call) for call in calls])
        encoded = [reply]
        files = []
        for call, sent in zip(calls, reply.get("tool_calls", ()), strict=True):
            result = results.get(call.id)
            parts = [chat.text_part(_NO_RESULT)] if result is None else self._result_parts(result)
            encoded.append(chat.tool_message(sent["id"], joined_text(parts)))
            files += [part for part in parts if not is_text(part)]
        if files:
            # A result can hold nothing but text.
            encoded.append(_user_message([chat.text_part("The files in those results:"), *files]))
        return encoded

    def _result_parts(self, result: ag.ToolMessage) -> list[Json]:
        parts = content_parts(result, self.notify) if result.content else []
        if result.error and result.error not in joined_text(parts):
            parts.append(chat.text_part(f"Error: {result.error}"))
        return parts


def system_messages(system: str | None, context: Sequence[ag.Context]) -> list[Json]:
    """Return the system prompt and the context as one message, since many models' templates allow only one."""
    paragraphs = [system] if system else []
    if context:
        paragraphs.append("\n".join(["Context:", *(f"- {entry.description}: {entry.value}" for entry in context)]))
    if not paragraphs:
        return []
    return [{"role": "system", "content": "\n\n".join(paragraphs)}]


def _user_message(parts: list[Json]) -> Json:
    """Make a user's message. Text alone is sent as a string, which is all that some servers take."""
    if all(is_text(part) for part in parts):
        return {"role": "user", "content": joined_text(parts)}
    return {"role": "user", "content": parts}


def _tool_call(call: ag.ToolCall) -> Json:
    call_id = chat.portable_call_id(call.id)
    return chat.tool_call(call_id, _NOT_IN_A_NAME.sub("_", call.function.name), call.function.arguments)
