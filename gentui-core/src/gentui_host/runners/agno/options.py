"""Turns a request's context and props into the options of a run."""

from __future__ import annotations

from typing import Any

from ag_ui.core import Context
from agno.os.interfaces.agui.input import extract_context

from gentui_host import inputs
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.runners.agno.agents import members_of


def run_options(request: Request) -> dict[str, Any]:
    """Return the dependencies and the metadata, which Agno lays over the agent's own.

    In the RunContext, where `run_entity` puts the dependencies, they would replace the agent's own.
    """
    entries = [Context(description=name, value=value) for name, value in inputs.context_by_description(request).items()]
    return {"dependencies": extract_context(entries) or {}, "metadata": inputs.props_of(request)}


def user_id_in(request: Request, agent: Any) -> str | None:
    """Return the user that the props name, as they do for AgentOS, or else the agent's own."""
    user_id = inputs.props_of(request).get("user_id") or agent.user_id
    return None if user_id is None else str(user_id)


def hides_dependencies(agent: Any) -> bool:
    """Return whether an agent or a member has dependencies that its model is not to see, such as a key."""
    if getattr(agent, "dependencies", None) and not agent.add_dependencies_to_context:
        return True
    return any(hides_dependencies(member) for member in members_of(agent))


def option_notices(request: Request, agent: Any, user_id: str | None) -> list[Event]:
    """Say what does not reach an agent that runs for `user_id`."""
    notices = inputs.shape_notices(request)
    context = inputs.context_of(request)
    if context and hides_dependencies(agent) and not agent.add_dependencies_to_context:
        line = (
            "The context is in run_context.dependencies, but the model is not sent it, since Agno would send your own "
            "dependencies too. Write {DESCRIPTION} in the instructions, or set add_dependencies_to_context=True."
        )
        notices += inputs.notice_once(request, line, context)
    wanted = user_id_in(request, agent)
    if wanted != user_id:
        line = f"The agent's user_id is still {user_id}, since a session in Agno cannot change its user."
        notices += inputs.notice_once(request, f"{line} A new thread or a branch takes the new one.", wanted)
    return notices
