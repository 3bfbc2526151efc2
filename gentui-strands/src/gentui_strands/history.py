"""Reads a request's messages, and turns them into Strands' for a thread that began before this agent did."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import cast

import ag_ui.core as ag
from strands.types.content import ContentBlock, Message, Messages
from strands.types.tools import ToolResult, ToolResultContent

from gentui_core.adapter import parse_json
from gentui_strands.files import BlockMaker

NOT_FINISHED = "This call did not finish. It was stopped, or it was never approved."
NO_REPLY = "[No reply was given.]"


def is_answer(input: ag.RunAgentInput) -> bool:
    """Return whether the request continues a paused turn, with answers or with the results of the client's tools."""
    if input.resume:
        return True
    return bool(input.messages) and isinstance(input.messages[-1], ag.ToolMessage)


def ends_with_user_message(input: ag.RunAgentInput) -> bool:
    """Return whether the last message is the user's, and has text or a file."""
    if not input.messages or not isinstance(input.messages[-1], ag.UserMessage):
        return False
    content = input.messages[-1].content
    if isinstance(content, str):
        return bool(content.strip())
    return any(part.type != "text" or part.text.strip() for part in content)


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


def to_strands_messages(history: Iterable[ag.Message], maker: BlockMaker) -> Messages:
    """Return the history in Strands' form. Roles alternate and each call has its result, whatever the client sent.

    System messages are left out, since the agent has its own prompt, and so is the inner work of sub-agents.
    Replies from before the user's first message go too, since the history must start with the user.
    """
    own = [message for message in history if getattr(message, "subagent_run_id", None) is None]
    results = {each.tool_call_id: to_tool_result(each, maker) for each in own if isinstance(each, ag.ToolMessage)}
    messages: Messages = []
    for message in own:
        if isinstance(message, ag.UserMessage):
            _append_or_merge(messages, {"role": "user", "content": maker.user_blocks(message.content)})
        elif isinstance(message, ag.AssistantMessage) and messages:
            calls = [_tool_use_block(call) for call in message.tool_calls or ()]
            reply: Message = {"role": "assistant", "content": maker.blocks(message.content) + calls}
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


def to_tool_result(message: ag.ToolMessage, maker: BlockMaker) -> ToolResult:
    blocks = maker.blocks(message.content) or [{"text": message.error or "(no output)"}]
    return {
        "toolUseId": message.tool_call_id,
        "status": "error" if message.error else "success",
        "content": cast(list[ToolResultContent], blocks),
    }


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
