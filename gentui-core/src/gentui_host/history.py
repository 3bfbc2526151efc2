"""Reads the messages of a request."""

from __future__ import annotations

from typing import Any

from gentui_host import events
from gentui_host.events import Event
from gentui_host.framework import Request

Message = dict[str, Any]

_QUESTION_CLOSED = "Your answer ran nothing: that question is no longer open."


def text_of(message: Message) -> str:
    """Return a message's content as text. A part that is not text is named, as in `[image]`."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", f"[{part.get('type')}]") for part in content)


def is_answer(request: Request) -> bool:
    """Return whether the request continues a paused turn, with answers or with the results of the client's tools."""
    if request.get("resume"):
        return True
    messages = request["messages"]
    return bool(messages) and messages[-1]["role"] == "tool"


def own_messages(request: Request) -> list[Message]:
    """Return the main agent's messages, without the inner work of its sub-agents."""
    return [message for message in request["messages"] if not message.get("subagentRunId")]


def unanswered_calls(request: Request) -> list[str]:
    """Return the ids of the newest turn's calls that have no result."""
    calls: dict[str, None] = {}
    for message in request["messages"]:
        if message["role"] == "user":
            calls.clear()
        elif message["role"] == "tool":
            calls.pop(message["toolCallId"], None)
        for call in message.get("toolCalls") or ():
            calls[call["id"]] = None
    return list(calls)


def stale_answer(request: Request) -> list[Event]:
    """Return the whole run for an answer whose question was lost in a restart. Nothing may run on such an answer."""
    run = [events.run_started(request)]
    # With a result, the client closes the question and does not offer it again.
    for call_id in unanswered_calls(request):
        run.append(events.tool_result(call_id, _QUESTION_CLOSED, failed=True))
    why = "It was already answered, or the agent has restarted since it asked."
    run.append(events.run_error(f"{_QUESTION_CLOSED} {why}\nAsk the agent again.", "STALE_INTERRUPT"))
    return run
