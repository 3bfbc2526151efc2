"""The agents inside an agent, graph or swarm, and the conversation that they hold between them."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, TypeAlias

from strands import Agent
from strands.multiagent import MultiAgentBase, Swarm
from strands.multiagent.graph import Graph
from strands.types.tools import ToolResult

from gentui_strands.history import results_for_calls
from gentui_strands.private_api import drop_interrupts, idle_team_state, is_interrupted

Root: TypeAlias = Agent | MultiAgentBase
"""What can be run: an agent, a graph, a swarm or a user's own multi-agent class."""
Team: TypeAlias = Graph | Swarm
"""Strands' own classes. Of any other MultiAgentBase, only the abstract method is sure to exist."""
Snapshot: TypeAlias = dict[str, Any]
"""For each member's path: an agent's snapshot, or the state of a graph or swarm."""


def walk_members(root: Any, path: str = "", ancestors: tuple[Any, ...] = ()) -> Iterator[tuple[str, Root]]:
    """Yield `root` and everything under it, parents first, each with a path that stays the same across a reload."""
    if not isinstance(root, Root) or any(root is ancestor for ancestor in ancestors):
        return
    yield path, root
    for name, child in _possible_children(root).items():
        yield from walk_members(child, f"{path}/{name}", (*ancestors, root))


def agents_in(root: Root) -> dict[str, Agent]:
    """Return every Agent in `root`, itself included, by path."""
    return {path: member for path, member in walk_members(root) if isinstance(member, Agent)}


def leading_agents(root: Root) -> list[Agent]:
    """Return the agents that get the user's message: `root`, or a team's nodes, and none that is another's tool."""
    agents = agents_in(root)
    return [agent for path, agent in agents.items() if not any(path.startswith(f"{other}/") for other in agents)]


def final_node_id(root: Root) -> str | None:
    """Return the node in which every path of a team ends, if there is one. Its text is the team's reply."""
    if not isinstance(root, Team):
        return None
    ends = set(root.nodes)
    if isinstance(root, Graph):
        ends -= {edge.from_node.node_id for edge in root.edges}
    return ends.pop() if len(ends) == 1 else None


def is_paused(member: Root) -> bool:
    """Return whether it waits for the answer to an interrupt."""
    return isinstance(member, Agent | Team) and is_interrupted(member)


def take_snapshot(root: Root) -> Snapshot:
    """Return the conversation that the members hold, for `restore`."""
    snapshot: Snapshot = {}
    for path, member in walk_members(root):
        if isinstance(member, Agent):
            snapshot[path] = member.take_snapshot(preset="session")
        elif isinstance(member, Team) and is_paused(member):
            snapshot[path] = deepcopy(member.serialize_state())
        elif isinstance(member, Team):
            snapshot[path] = idle_team_state()
    return snapshot


def restore(root: Root, snapshot: Snapshot) -> None:
    for path, member in walk_members(root):
        if path not in snapshot or _is_busy_elsewhere(member):
            continue
        if isinstance(member, Agent):
            member.load_snapshot(snapshot[path])
        elif isinstance(member, Team):
            member.deserialize_state(snapshot[path])


def carry_over(root: Root, snapshot: Snapshot, initial: Snapshot) -> None:
    """Give a reloaded agent the old one's messages, and the state that changed since `initial`.

    The rest of the state comes from the new code, so that an edit to it shows.
    """
    for path, agent in agents_in(root).items():
        # The old code may have had nothing at this path, or a team.
        data = getattr(snapshot.get(path), "data", None)
        if data is None:
            continue
        agent.messages = data["messages"]
        initial_state = initial[path].data["state"] if path in initial else {}
        for key, value in data["state"].items():
            if key not in initial_state or initial_state[key] != value:
                agent.state.set(key, value)
        for key in initial_state.keys() - data["state"].keys():
            agent.state.delete(key)


def end_unfinished_turn(root: Root, reply: str) -> None:
    """End a turn that was cut short, so that a model's API accepts the history. `reply` stands for the answer."""
    for _, member in walk_members(root):
        if _is_busy_elsewhere(member) or not isinstance(member, Agent | Team):
            continue
        finished = drop_interrupts(member)
        if isinstance(member, Agent) and member.messages:
            _complete_history(member, finished, reply)


def _complete_history(agent: Agent, finished: list[ToolResult], reply: str) -> None:
    """Give each open call a result, and end the history with a message of the assistant's."""
    known = {result["toolUseId"]: result for result in finished}
    results = results_for_calls(agent.messages[-1], known)
    if results:
        agent.messages.append({"role": "user", "content": results})
    if agent.messages[-1]["role"] == "user":
        agent.messages.append({"role": "assistant", "content": [{"text": reply}]})


def _possible_children(member: Root) -> dict[str, Any]:
    """Return, by name, the objects in `member` that may be members too."""
    if isinstance(member, Agent):
        return {name: getattr(tool, "agent", None) for name, tool in member.tool_registry.registry.items()}
    if isinstance(member, Team):
        return {name: node.executor for name, node in member.nodes.items()}
    # A user's own class may keep its agents under any name.
    return dict(vars(member))


def _is_busy_elsewhere(member: Root) -> bool:
    """Return whether another thread is running it. A factory may give all its agents the same sub-agent."""
    return isinstance(member, Agent) and member.is_invoking
