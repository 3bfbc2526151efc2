"""What the engine's events say about each script, beyond its call and its result."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gentui_core.conversation.items import ToolCall

if TYPE_CHECKING:
    from gentui_core import Conversation

_EVENTS_KEPT = 20


@dataclass
class ScriptDiff:
    """What a script changed. The patch is made when its card is first drawn, so that opening a thread runs no git."""

    files: list[dict[str, Any]]
    """Each is a FileChange."""
    lost: list[dict[str, Any]]
    """Each is a Gap: something that the script deleted or overwrote, and undo cannot put back."""
    is_requested: bool = False
    patch: str | None = None
    """None until it has been made, or if it cannot be."""
    is_whole: bool = True
    is_unavailable: bool = False


@dataclass
class ScriptRun:
    """What is known of a run. One from a stored thread has no ids, and is here only for its diff."""

    call: ToolCall
    run_id: str = ""
    script_id: str = ""
    started: float | None = None
    """When the script began. Its call began earlier, and may have waited for other calls or for the user."""
    events: list[dict[str, Any]] = field(default_factory=list)
    installing: list[str] = field(default_factory=list)
    diff: ScriptDiff | None = None


def script_seconds(runs: dict[str, ScriptRun], call: ToolCall) -> float | None:
    """How long a call's script ran. That is not known until it ends, nor for one from a stored thread."""
    run = runs.get(call.id)
    if run is None or run.started is None or run.call.ended is None:
        return None
    return max(run.call.ended - run.started, 0)


def runs_since_start(runs: dict[str, ScriptRun]) -> list[ScriptRun]:
    """The scripts that have run since the app opened, oldest first."""
    return [run for run in runs.values() if run.run_id]


def note_script_event(runs: dict[str, ScriptRun], conversation: Conversation, name: str, value: dict[str, Any]) -> None:
    """Apply one of the engine's custom events to `runs`, which are kept by call id."""
    from uv_agent.engine.reporter import INSTALL_EVENT, RUN_EVENT, SCRIPT_EVENT
    from uv_agent.threads.views import CHANGES_EVENT

    call = conversation.calls.get(value.get("toolCallId", ""))
    if call is None:
        return
    if name == RUN_EVENT:
        runs[call.id] = ScriptRun(call, value["runId"], value["scriptId"], conversation.now)
    elif name == SCRIPT_EVENT:
        events = runs[call.id].events
        events.append(value["event"])
        del events[:-_EVENTS_KEPT]
    elif name == INSTALL_EVENT:
        runs[call.id].installing = value["dependencies"]
    elif name == CHANGES_EVENT:
        runs.setdefault(call.id, ScriptRun(call)).diff = ScriptDiff(value["files"], value.get("lost", []))
    # The call's card draws these facts too.
    conversation.touch(call)
