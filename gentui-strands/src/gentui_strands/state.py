"""Converts between `agent.state` and AG-UI's shared state."""

from __future__ import annotations

from typing import Any

from strands import Agent


def shared_state(agent: Agent) -> dict[str, Any]:
    """Return the agent's state, with `todos` repeated as `plan` unless it has a plan.

    The Strands harness keeps its plan under `todos`, and the plan widget reads `plan`.
    """
    state: dict[str, Any] = agent.state.get()
    if isinstance(state.get("todos"), list):
        return {"plan": state["todos"], **state}
    return state


def adopt_state(agent: Agent, shared: Any) -> None:
    """Copy a request's state into the agent, for a thread that began elsewhere."""
    if not isinstance(shared, dict):
        return
    for key, value in shared.items():
        is_copy_of_todos = key == "plan" and value == shared.get("todos")
        if key.strip() and not is_copy_of_todos:
            agent.state.set(key, value)
