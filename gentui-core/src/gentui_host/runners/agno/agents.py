"""Finds the Agent or Team in a target, and copies it."""

from __future__ import annotations

import copy
from typing import Any

from gentui_host.errors import HostError
from gentui_host.framework import is_instance

AGENT = ("agno.agent.agent.Agent",)
TEAM = ("agno.team.team.Team",)
WORKFLOW = ("agno.workflow.workflow.Workflow",)
AGENT_OS = ("agno.os.app.AgentOS",)


def agent_to_run(target: Any) -> Any:
    """Return the Agent or Team that a target stands for."""
    if is_instance(target, AGENT_OS):
        served = target.workflows or target.teams or target.agents or []
        if len(served) != 1 or not is_instance(served[0], AGENT + TEAM + WORKFLOW):
            fix = "Give one agent or team a name at the top level of the file, and add it to the target: FILE:NAME."
            raise HostError("Gentui cannot tell what to run in this AgentOS", fix=fix)
        target = served[0]
    if is_instance(target, WORKFLOW):
        fix = "Name one of its agents, or add `def chat(text): return workflow.run(text).content` and run FILE:chat."
        raise HostError("Gentui cannot run an Agno Workflow by itself", fix=fix)
    return target


def members_of(agent: Any) -> list[Any]:
    # A team may have a function that makes its members at each run.
    members = getattr(agent, "members", None)
    return members if isinstance(members, list) else []


def copy_of(original: Any) -> Any:
    """Return a copy that a run may change. Agno's `deep_copy` would also copy the user's tools and dependencies."""
    agent = copy.copy(original)
    for name, value in vars(original).items():
        if type(value) in (list, dict):
            vars(agent)[name] = value.copy()
    if members := members_of(agent):
        agent.members = [copy_of(member) for member in members]
    if is_instance(agent, TEAM):
        agent.stream_member_events = True
    return agent
