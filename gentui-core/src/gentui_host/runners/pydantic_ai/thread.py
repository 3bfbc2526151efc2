"""What one conversation keeps between its runs, and the part of a request that it lacks."""

from __future__ import annotations

import dataclasses
from typing import Any

from ag_ui.core import RunAgentInput
from pydantic_ai import DeferredToolRequests, ExternalToolset, FunctionToolset
from pydantic_ai.ui.ag_ui import AGUIAdapter

from gentui_host import events, history
from gentui_host.framework import Request
from gentui_host.history import Message
from gentui_host.runners.pydantic_ai.deps import ThreadDeps
from gentui_host.runners.pydantic_ai.files import with_usable_files

# The adapter makes a question's id from this and the id of its call.
_INTERRUPT_PREFIX = "int-"
_NO_RESULT = "This call got no result. Make it again, on its own."


@dataclasses.dataclass
class Thread:
    deps: ThreadDeps
    result: Any = None
    """The result of the last run, unless it failed. It holds more than AG-UI's messages can, such as signatures."""
    user_message_id: str | None = None
    """The message that began the turn of `result`."""

    def is_continued_by(self, request: Request) -> bool:
        """Return whether the request goes on from `result`, and not from a dismissed question or another history."""
        if self.result is None:
            return False
        if history.is_answer(request):
            return True
        earlier_ids = [message["id"] for message in request["messages"][:-1] if message["role"] == "user"]
        return not waiting_call_ids(self.result) and earlier_ids[-1:] in ([], [self.user_message_id])


def waiting_call_ids(result: Any) -> set[str]:
    if not isinstance(result.output, DeferredToolRequests):
        return set()
    return {call.tool_call_id for call in (*result.output.approvals, *result.output.calls)}


def answers_only(request: Request, waiting_calls: set[str]) -> bool:
    """Return whether the request answers some of these calls, and approves or rejects no other."""
    decided = {entry["interruptId"].removeprefix(_INTERRUPT_PREFIX) for entry in request.get("resume") or ()}
    if not decided:
        return request["messages"][-1]["toolCallId"] in waiting_calls
    return decided <= waiting_calls


def adapter_for(agent: Any, request: Request, thread: Thread, *, is_known: bool) -> Any:
    """Return an adapter for the messages that the thread lacks, and for the client's tools that the agent lacks."""
    if not is_known:
        messages = history.own_messages(request)
    elif history.is_answer(request):
        messages = _waiting_calls_and_results(request, thread)
    else:
        messages = request["messages"][-1:]
    messages = [with_usable_files(message) for message in messages]
    own_tools = {name for toolset in agent.toolsets for name in _tool_names(toolset)}
    tools = [tool for tool in request.get("tools") or () if tool["name"] not in own_tools]
    return AGUIAdapter(agent, RunAgentInput.model_validate({**request, "messages": messages, "tools": tools}))


def _waiting_calls_and_results(request: Request, thread: Thread) -> list[Message]:
    """Return the client's results, behind their calls. The adapter cannot read a result without its call."""
    results = {message["toolCallId"]: message for message in request["messages"] if message["role"] == "tool"}
    messages = []
    for call in thread.result.output.calls:
        id = call.tool_call_id
        made = {"id": id, "function": {"name": call.tool_name, "arguments": "{}"}}
        messages.append({"id": events.new_id(), "role": "assistant", "toolCalls": [made]})
        # AG-UI cannot list a call as waiting for its result in a run that also asks for an approval.
        no_result = {
            "id": events.new_id(),
            "role": "tool",
            "toolCallId": id,
            "content": _NO_RESULT,
            "error": _NO_RESULT,
        }
        messages.append(results.get(id, no_result))
    return messages


def _tool_names(toolset: Any) -> list[str]:
    """Return the names that can be known without connecting to anything."""
    if isinstance(toolset, FunctionToolset):
        return list(toolset.tools)
    if isinstance(toolset, ExternalToolset):
        return [definition.name for definition in toolset.tool_defs]
    return []
