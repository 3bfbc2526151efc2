"""AG-UI events as plain data, for what has no adapter and for what an adapter leaves out.

Text, reasoning and calls are chunk events, which need no start and no end. `agent` is the id of a sub-agent.
"""

from __future__ import annotations

import base64
import sys
from typing import Any
from uuid import uuid4

from gentui_host.framework import Request
from gentui_host.json_text import to_json

Event = dict[str, Any]


def new_id() -> str:
    return str(uuid4())


def to_wire(event: Any) -> Event:
    """Return an adapter's event as a dict with camelCase keys."""
    if isinstance(event, dict):
        return event
    # From version 1, the models omit their own absent fields, and `exclude_none` would drop a patch's null value.
    is_before_version_1 = not hasattr(sys.modules["ag_ui.core"], "PROTOCOL_VERSION")
    wire: Event = event.model_dump(by_alias=True, exclude_none=is_before_version_1, warnings=False)
    return wire


def run_started(request: Request) -> Event:
    return _event("RUN_STARTED", threadId=request["threadId"], runId=request["runId"])


def run_finished(
    request: Request, *, interrupts: list[Event] | None = None, usage: list[Event] | None = None, result: Any = None
) -> Event:
    """End a run. With `interrupts`, it ends by asking them. `result` is a structured answer."""
    outcome = {"type": "interrupt", "interrupts": interrupts} if interrupts else None
    ids = {"threadId": request["threadId"], "runId": request["runId"]}
    return _event("RUN_FINISHED", **ids, outcome=outcome, usage=usage or None, result=result)


def run_error(message: str, code: str | None = None, usage: list[Event] | None = None) -> Event:
    return _event("RUN_ERROR", message=message, code=code, usage=usage or None)


def text(message_id: str, delta: str, agent: str | None = None) -> Event:
    return _event("TEXT_MESSAGE_CHUNK", messageId=message_id, role="assistant", delta=delta, subagentRunId=agent)


def reasoning(message_id: str, delta: str, agent: str | None = None) -> Event:
    return _event("REASONING_MESSAGE_CHUNK", messageId=message_id, delta=delta, subagentRunId=agent)


def tool_call(call_id: str, name: str, delta: str, message_id: str | None = None, agent: str | None = None) -> Event:
    """Begin a call in the message `message_id`, or add to the JSON text of the last call's arguments."""
    fields = {"toolCallId": call_id, "toolCallName": name, "parentMessageId": message_id}
    return _event("TOOL_CALL_CHUNK", **fields, delta=delta, subagentRunId=agent)


def tool_result(call_id: str, content: Any, *, failed: bool = False, agent: str | None = None) -> Event:
    """Give a call its result. `content` is text, or data to be written as JSON."""
    written = content if isinstance(content, str) else to_json(content)
    result = _event("TOOL_CALL_RESULT", messageId=new_id(), toolCallId=call_id, content=written, subagentRunId=agent)
    return with_status(result, failed=failed)


def has_result_parts() -> bool:
    """Return whether an adapter can read a result with parts when the client sends it back. That needs AG-UI 1."""
    return hasattr(sys.modules["ag_ui.core"], "PROTOCOL_VERSION")


def with_parts(result: Event, parts: list[Event]) -> Event:
    """Return a TOOL_CALL_RESULT whose content is `parts`, made by `text_part` and `file_part`."""
    return {**result, "content": parts}


def text_part(text: str) -> Event:
    return {"type": "text", "text": text}


def file_part(mime_type: str, content: bytes | str, name: str | None = None) -> Event:
    """Make the content part for a file. `content` is its bytes, or its URL."""
    kind = mime_type.partition("/")[0]
    if isinstance(content, bytes):
        source = {"type": "data", "value": base64.b64encode(content).decode(), "mimeType": mime_type}
    else:
        source = {"type": "url", "value": content, "mimeType": mime_type}
    metadata = {"filename": name} if name else None
    return _event(kind if kind in ("image", "audio", "video") else "document", source=source, metadata=metadata)


def with_status(result: Event, *, failed: bool) -> Event:
    """Return a TOOL_CALL_RESULT that says whether its tool failed. AG-UI has no field for that."""
    return {**result, "rawEvent": {"status": "error" if failed else "success"}}


def state(snapshot: Any) -> Event:
    return {"type": "STATE_SNAPSHOT", "snapshot": snapshot}


def subagent_started(agent: str, name: str, *, call_id: str | None = None, parent: str | None = None) -> Event:
    """Announce a sub-agent. `parent` is the agent that started it, and `call_id` the call with which it did."""
    origin = {"parentToolCallId": call_id, "parentSubagentRunId": parent}
    return _event("SUBAGENT_STARTED", subagentRunId=agent, name=name, **origin)


def subagent_finished(agent: str, *, suspended: bool = False) -> Event:
    outcome = {"type": "suspended"} if suspended else None
    return _event("SUBAGENT_FINISHED", subagentRunId=agent, outcome=outcome)


def notice(line: str, level: str = "info") -> Event:
    """Show the user a line that is not the agent speaking. `level` is info or warning."""
    return {"type": "CUSTOM", "name": "gentui.notice", "value": {"text": line, "level": level}}


def _event(type: str, **fields: Any) -> Event:
    present = {name: value for name, value in fields.items() if value is not None}
    return {"type": type, **present}
