"""Finds the agents that an agent passes work to, by a handoff or as a tool."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from agents import Handoff

from gentui_host.runners.openai_agents.private_api import agent_of_handoff, agent_of_tool


def members_of(agent: Any) -> list[Any]:
    as_tools = [agent_of_tool(tool) for tool in agent.tools]
    return _handoff_targets(agent) + [member for member in as_tools if member is not None]


def whole_team(agent: Any) -> list[Any]:
    """Return `agent`, its members and theirs, the nearest first."""
    return _reachable(agent, members_of)


def find_handoff_target(agent: Any, name: str) -> Any:
    """Return the nearest agent of that name that handoffs lead to, or None. It may be `agent` itself."""
    for target in _reachable(agent, _handoff_targets):
        if target.name == name:
            return target
    return None


def handoff_tool_names(agent: Any) -> list[str]:
    """Return the names by which an agent's model asks for a handoff. An entry is a Handoff, or just an agent."""
    return [getattr(entry, "tool_name", None) or Handoff.default_tool_name(entry) for entry in agent.handoffs]


def _handoff_targets(agent: Any) -> list[Any]:
    targets = [agent_of_handoff(handoff) for handoff in agent.handoffs]
    return [target for target in targets if target is not None]


def _reachable(agent: Any, neighbours_of: Callable[[Any], list[Any]]) -> list[Any]:
    """Return `agent` and all that it leads to, the nearest first."""
    found = {id(agent): agent}
    to_visit = deque([agent])
    while to_visit:
        for neighbour in neighbours_of(to_visit.popleft()):
            if id(neighbour) not in found:
                found[id(neighbour)] = neighbour
                to_visit.append(neighbour)
    return list(found.values())
