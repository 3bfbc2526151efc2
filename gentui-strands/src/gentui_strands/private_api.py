"""Every use of Strands' private names, for what it has no public way to do.

`tests/strands/test_private_api.py` checks that each name still exists, and that no other module uses one.
"""

from __future__ import annotations

import sys
from typing import Any

from strands import Agent
from strands.multiagent import Swarm
from strands.multiagent.graph import Graph
from strands.types.tools import ToolResult

_BEFORE_TOOL_CALL_PREFIX = "v1:before_tool_call:"


def is_interrupted(member: Agent | Graph | Swarm) -> bool:
    """Return whether the agent, graph or swarm waits for the answer to an interrupt."""
    return member._interrupt_state.activated


def drop_interrupts(member: Agent | Graph | Swarm) -> list[ToolResult]:
    """End a pause without an answer, and return the results of the calls that finished beside the paused one."""
    state = member._interrupt_state
    pending = state.pending_tool_execution
    state.deactivate()
    if pending is None:
        return []
    return pending.completed_tool_results


def idle_team_state() -> dict[str, Any]:
    """Return a state for `deserialize_state` that resets a graph or swarm.

    It has no interrupt, and names no node to run next, so the next task starts afresh.
    """
    no_interrupts = {"interrupts": {}, "context": {}, "activated": False}
    return {"_internal_state": {"interrupt_state": no_interrupts}}


def intervention_names(agent: Agent) -> set[str]:
    return {handler.name for handler in agent._intervention_registry.handlers}


def has_session_manager(agent: Agent) -> bool:
    return agent._session_manager is not None


def provider_of(model: Any) -> str | None:
    """Return Strands' name for the provider that a model calls, or None if it cannot tell."""
    model_key = getattr(sys.modules.get("strands.models._provider_name"), "_model_key", None)
    if model_key is None:
        return None
    provider: str | None = model_key(model)[0]
    return provider


def is_from_before_tool_call(interrupt_id: str) -> bool:
    """Return whether a BeforeToolCallEvent hook raised the interrupt.

    The form of the id is the only signal, though Strands calls it opaque.
    """
    return interrupt_id.startswith(_BEFORE_TOOL_CALL_PREFIX)
