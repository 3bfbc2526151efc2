"""What the engine's events say about each script, beyond its call and its result."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gentui_core.conversation.items import ToolCall

if TYPE_CHECKING:
    from gentui_core import Conversation

_EVENTS_KEPT = 20


@dataclass
class ScriptRun:
    """What is known of a run before its result has come."""

    call: ToolCall
    run_id: str
    script_id: str
    events: list[dict[str, Any]] = field(default_factory=list)


def note_script_event(runs: dict[str, ScriptRun], conversation: Conversation, name: str, value: dict[str, Any]) -> None:
    """Apply one of the engine's custom events to `runs`, which are kept by call id."""
    from uv_agent.engine.reporter import RUN_EVENT, SCRIPT_EVENT

    call = conversation.calls.get(value.get("toolCallId", ""))
    if call is None:
        return
    if name == RUN_EVENT:
        runs[call.id] = ScriptRun(call, value["runId"], value["scriptId"])
    elif name == SCRIPT_EVENT:
        events = runs[call.id].events
        events.append(value["event"])
        del events[:-_EVENTS_KEPT]
    # The call's card draws these facts too.
    conversation.touch(call)
