"""The agents inside an agent, graph or swarm, and the conversation that they hold between them."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, TypeAlias

from strands import Agent
from strands.multiagent import MultiAgentBase, Swarm
from strands.multiagent.graph import Graph
from strands.types.content import ContentBlock

from gentui_strands.history import NOT_FINISHED, missing_results

Root: TypeAlias = Agent | MultiAgentBase
Team: TypeAlias = Graph | Swarm
"""Strands' own classes. Of any other MultiAgentBase, only the abstract method is sure to exist."""
Saved: TypeAlias = dict[str, Any]
"""By path: an agent's snapshot, or the state of a graph or swarm."""

# Given no node to run next, a graph or swarm starts afresh.
_IDLE_TEAM = {"_internal_state": {"interrupt_state": {"interrupts": {}, "context": {}, "activated": False}}}


def members(root: Any, path: str = "", above: tuple[Any, ...] = ()) -> Iterator[tuple[str, Root]]:
    """`root` and everything under it, parents first, each with a path that stays the same across a reload."""
    if not isinstance(root, Root) or any(root is parent for parent in above):
        return
    yield path, root
    if isinstance(root, Agent):
        children = {name: getattr(tool, "agent", None) for name, tool in root.tool_registry.registry.items()}
    elif isinstance(root, Team):
        children = {name: node.executor for name, node in root.nodes.items()}
    else:
        # A user's own class may keep its agents under any name.
        children = dict(vars(root))
    for name, child in children.items():
        yield from members(child, f"{path}/{name}", (*above, root))


def agents(root: Root) -> dict[str, Agent]:
    return {path: member for path, member in members(root) if isinstance(member, Agent)}


def save(root: Root) -> Saved:
    saved: Saved = {}
    for path, member in members(root):
        if isinstance(member, Agent):
            saved[path] = member.take_snapshot(preset="session")
        elif isinstance(member, Team):
            saved[path] = deepcopy(member.serialize_state()) if is_paused(member) else _IDLE_TEAM
    return saved


def restore(root: Root, saved: Saved) -> None:
    for path, member in members(root):
        if path not in saved or _is_busy_elsewhere(member):
            continue
        if isinstance(member, Agent):
            member.load_snapshot(saved[path])
        elif isinstance(member, Team):
            member.deserialize_state(saved[path])


def carry_over(root: Root, saved: Saved, initial: Saved) -> None:
    """Give a reloaded agent the old one's messages, and the state that changed since `initial`.

    The rest of the state comes from the new code, so that an edit to it shows.
    """
    for path, agent in agents(root).items():
        if (data := getattr(saved.get(path), "data", None)) is None:
            continue
        agent.messages = data["messages"]
        before = initial[path].data["state"] if path in initial else {}
        for key, value in data["state"].items():
            if key not in before or before[key] != value:
                agent.state.set(key, value)


def repair(root: Root, reply: str) -> None:
    """End a turn that was cut short, so that a model's API accepts the history. `reply` stands for the answer."""
    for _, member in members(root):
        if _is_busy_elsewhere(member) or not isinstance(member, Agent | Team):
            continue
        pause = _pause(member)
        finished = pause.pending_tool_execution.completed_tool_results if pause.pending_tool_execution else []
        pause.deactivate()
        if not isinstance(member, Agent) or not member.messages:
            continue
        known = {result["toolUseId"]: result for result in finished}
        results: list[ContentBlock] = missing_results(member.messages[-1], known, NOT_FINISHED)
        if results:
            member.messages.append({"role": "user", "content": results})
        if member.messages[-1]["role"] == "user":
            member.messages.append({"role": "assistant", "content": [{"text": reply}]})


def is_paused(member: Root) -> bool:
    return isinstance(member, Agent | Team) and bool(_pause(member).activated)


def _is_busy_elsewhere(member: Root) -> bool:
    """A factory may give the agents of all its threads the same sub-agent."""
    return isinstance(member, Agent) and member.is_invoking


def _pause(member: Agent | Team) -> Any:
    """Strands has no public way to leave a pause, or to read the results that wait behind one."""
    return member._interrupt_state
