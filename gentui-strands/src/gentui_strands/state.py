"""Converts between `agent.state` and AG-UI's shared state."""

from __future__ import annotations

from typing import Any

from strands import Agent

from gentui_host.inputs import StateEdits

CONTEXT_KEY = "agui_context"
"""Where tools find the request's context. The official adapter, ag-ui-strands, uses the same key."""


def shared_state(agent: Agent) -> dict[str, Any]:
    """Return the agent's state, with `todos` repeated as `plan` unless it has a plan.

    The Strands harness keeps its plan under `todos`, and the plan widget reads `plan`.
    """
    state: dict[str, Any] = agent.state.get()
    state.pop(CONTEXT_KEY, None)
    if isinstance(state.get("todos"), list):
        return {"plan": state["todos"], **state}
    return state


def apply_edits(agent: Agent, edits: StateEdits) -> dict[str, Any]:
    """Change the agent's state as the user has changed the shared one. Return what it cannot hold."""
    changed = dict(edits.changed)
    if "plan" in changed and agent.state.get("plan") is None:
        has_todos = isinstance(agent.state.get("todos"), list)
        is_copy_of_todos = changed["plan"] == changed.get("todos")
        if is_copy_of_todos or (has_todos and "todos" not in changed):
            changed["todos"] = changed.pop("plan")
    refused = {key: value for key, value in changed.items() if not key.strip() or key == CONTEXT_KEY}
    for key, value in changed.items():
        if key not in refused:
            agent.state.set(key, value)
    for key in edits.removed:
        if key.strip():
            agent.state.delete(key)
    return refused
