"""Reads a request's messages, and turns them into Strands' for a thread that began before this agent did."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import ag_ui.core as ag
from strands.types.content import ContentBlock, Message, Messages
from strands.types.tools import ToolResult

from gentui_core.adapter import parse_json

NOT_FINISHED = "This call did not finish. It was stopped, or it was never approved."
NO_REPLY = "[No reply was given.]"


def text_of(content: Any) -> str:
    """Return a message's content as text. A part that is not text is named, as in `[image]`."""
    if isinstance(content, list):
        return "\n".join(_part_text(part) for part in content)
    return str(content or "")


def is_answer(input: ag.RunAgentInput) -> bool:
    """Return whether the request continues a paused turn, with answers or with the results of the client's tools."""
    if input.resume:
        return True
    return bool(input.messages) and isinstance(input.messages[-1], ag.ToolMessage)


def ends_with_user_text(input: ag.RunAgentInput) -> bool:
    if not input.messages:
        return False
    last = input.messages[-1]
    return isinstance(last, ag.UserMessage) and bool(text_of(last.content).strip())


def call_ids_in(history: Iterable[ag.Message]) -> Iterator[str]:
    for message in history:
        for call in getattr(message, "tool_calls", None) or ():
            yield call.id


def unanswered_calls(history: list[ag.Message]) -> list[str]:
    """Return the ids of the newest turn's calls that have no result."""
    calls: dict[str, ag.ToolCall] = {}
    for message in history:
        if isinstance(message, ag.UserMessage):
            calls.clear()
        elif isinstance(message, ag.AssistantMessage):
            for call in message.tool_calls or ():
                calls[call.id] = call
        elif isinstance(message, ag.ToolMessage):
            calls.pop(message.tool_call_id, None)
    return list(calls)


def to_strands_messages(history: Iterable[ag.Message]) -> Messages:
    """Return the history in Strands' form. Roles alternate and each call has its result, whatever the client sent.

    System messages are left out, since the agent has its own prompt, and so is the inner work of sub-agents.
    Replies from before the user's first message go too, since the history must start with the user.
    """
    own = [message for message in history if getattr(message, "subagent_run_id", None) is None]
    results = {message.tool_call_id: to_tool_result(message) for message in own if isinstance(message, ag.ToolMessage)}
    messages: Messages = []
    for message in own:
        if isinstance(message, ag.UserMessage):
            _append_or_merge(messages, {"role": "user", "content": _text_blocks(message.content)})
        elif isinstance(message, ag.AssistantMessage) and messages:
            calls = [_tool_use_block(call) for call in message.tool_calls or ()]
            reply: Message = {"role": "assistant", "content": _text_blocks(message.content) + calls}
            _append_or_merge(messages, reply)
            _append_or_merge(messages, {"role": "user", "content": results_for_calls(reply, results)})
    return messages


def results_for_calls(message: Message, known: Mapping[str, ToolResult]) -> list[ContentBlock]:
    """Return a result for each call in `message`: the known one, or a failure which says that it did not finish."""
    blocks: list[ContentBlock] = []
    for block in message["content"]:
        if "toolUse" not in block:
            continue
        id = block["toolUse"]["toolUseId"]
        not_finished: ToolResult = {"toolUseId": id, "status": "error", "content": [{"text": NOT_FINISHED}]}
        blocks.append({"toolResult": known.get(id, not_finished)})
    return blocks


def to_tool_result(message: ag.ToolMessage) -> ToolResult:
    text = text_of(message.content) or message.error or "(no output)"
    return {
        "toolUseId": message.tool_call_id,
        "status": "error" if message.error else "success",
        "content": [{"text": text}],
    }


def _part_text(part: Any) -> str:
    if part.type == "text":
        return str(part.text)
    return f"[{part.type}]"


def _text_blocks(content: Any) -> list[ContentBlock]:
    text = text_of(content)
    if not text.strip():
        return []
    return [{"text": text}]


def _tool_use_block(call: ag.ToolCall) -> ContentBlock:
    arguments = parse_json(call.function.arguments)
    input = arguments if isinstance(arguments, dict) else {}
    return {"toolUse": {"toolUseId": call.id, "name": call.function.name, "input": input}}


def _append_or_merge(messages: Messages, message: Message) -> None:
    """Add a message, or merge it into the last one if that has the same role. An empty one is left out."""
    if messages and messages[-1]["role"] == message["role"]:
        messages[-1]["content"] += message["content"]
    elif message["content"]:
        messages.append(message)
