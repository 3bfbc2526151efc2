"""`agent.state` as AG-UI's shared state."""

from __future__ import annotations

from typing import Any

from strands import Agent


def shared_state(agent: Agent) -> dict[str, Any]:
    """The Strands harness keeps its plan under `todos`, and the plan widget reads `plan`."""
    state: dict[str, Any] = agent.state.get()
    return {"plan": state["todos"], **state} if isinstance(state.get("todos"), list) else state


def adopt_state(agent: Agent, shared: Any) -> None:
    """For a thread that began elsewhere."""
    for key, value in shared.items() if isinstance(shared, dict) else ():
        if key.strip() and not (key == "plan" and value == shared.get("todos")):
            agent.state.set(key, value)
