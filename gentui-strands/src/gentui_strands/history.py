"""AG-UI's messages as Strands', for a thread that began before this agent did."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import ag_ui.core as ag
from strands.types.content import ContentBlock, Message, Messages
from strands.types.tools import ToolResult

from gentui_core.protocol.wire import parse_json

NOT_FINISHED = "This call did not finish. It was stopped, or it was never approved."


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part.text if part.type == "text" else f"[{part.type}]" for part in content)
    return str(content or "")


def is_answer(input: ag.RunAgentInput) -> bool:
    """Whether the request carries a paused turn on, with answers or with the results of the client's tools."""
    return bool(input.resume) or (bool(input.messages) and isinstance(input.messages[-1], ag.ToolMessage))


def to_strands(history: Iterable[ag.Message]) -> Messages:
    """Roles alternate and each call has its result, whatever the client sent.

    System messages are left out, since the agent has its own prompt, and so is the inner work of sub-agents.
    """
    own = [message for message in history if getattr(message, "subagent_run_id", None) is None]
    results = {message.tool_call_id: to_result(message) for message in own if isinstance(message, ag.ToolMessage)}
    messages: Messages = []
    for message in own:
        if not isinstance(message, ag.UserMessage | ag.AssistantMessage):
            continue
        text = text_of(message.content)
        content: list[ContentBlock] = [{"text": text}] if text.strip() else []
        if isinstance(message, ag.UserMessage):
            _append(messages, {"role": "user", "content": content})
        elif messages:
            said: Message = {"role": "assistant", "content": content + [_use(c) for c in message.tool_calls or ()]}
            _append(messages, said)
            _append(messages, {"role": "user", "content": missing_results(said, results, NOT_FINISHED)})
    return messages


def unanswered_calls(history: list[ag.Message]) -> list[str]:
    """The ids of the newest turn's calls that have no result."""
    calls: dict[str, None] = {}
    for message in history:
        if isinstance(message, ag.UserMessage):
            calls.clear()
        elif isinstance(message, ag.AssistantMessage):
            calls |= dict.fromkeys(call.id for call in message.tool_calls or ())
        elif isinstance(message, ag.ToolMessage):
            calls.pop(message.tool_call_id, None)
    return list(calls)


def missing_results(message: Message, known: Mapping[str, ToolResult], otherwise: str) -> list[ContentBlock]:
    """A result for each call in `message`: the known one, or a failure."""
    ids = [block["toolUse"]["toolUseId"] for block in message["content"] if "toolUse" in block]
    return [
        {"toolResult": known.get(id) or {"toolUseId": id, "status": "error", "content": [{"text": otherwise}]}}
        for id in ids
    ]


def _use(call: ag.ToolCall) -> ContentBlock:
    arguments = parse_json(call.function.arguments)
    input = arguments if isinstance(arguments, dict) else {}
    return {"toolUse": {"toolUseId": call.id, "name": call.function.name, "input": input}}


def to_result(message: ag.ToolMessage) -> ToolResult:
    text = text_of(message.content) or message.error or "(no output)"
    return {
        "toolUseId": message.tool_call_id,
        "status": "error" if message.error else "success",
        "content": [{"text": text}],
    }


def _append(messages: Messages, message: Message) -> None:
    if messages and messages[-1]["role"] == message["role"]:
        messages[-1]["content"] += message["content"]
    elif message["content"]:
        messages.append(message)
