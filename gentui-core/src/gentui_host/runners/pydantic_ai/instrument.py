"""Takes part in the runs of every agent. Outside a run of ours, nothing changes."""

from __future__ import annotations

import copy
import functools
from typing import Any

from pydantic_ai import Agent

from gentui_host import events
from gentui_host.runners.pydantic_ai.agent_run import AgentRun, current_caller
from gentui_host.runners.pydantic_ai.model_calls import trace_every_model
from gentui_host.runners.pydantic_ai.spans import trace_every_toolset


@functools.cache
def hook_into_every_agent() -> None:
    """Wrap `Agent.iter`, through which every run goes. Pydantic AI has no hook for the agents that a tool runs."""
    original = Agent.iter

    @functools.wraps(original)
    def iter(agent: Any, *arguments: Any, **options: Any) -> Any:
        caller = current_caller.get()
        if caller is None:
            return original(agent, *arguments, **options)
        parent, call_id = caller
        if options.get("capabilities") is parent.capabilities:
            agent = _able_to_ask(agent, options)
        else:
            options["capabilities"] = [*(options.get("capabilities") or ()), *_subagent_hooks(agent, parent, call_id)]
        return original(agent, *arguments, **options)

    Agent.iter = iter
    trace_every_model()
    trace_every_toolset()


def _subagent_hooks(agent: Any, parent: AgentRun, call_id: str | None) -> list[Any]:
    id = events.new_id()
    subagent = AgentRun(parent.run, parent.run.name_of(agent), id)

    async def on_run(context: Any, *, handler: Any) -> Any:
        started = events.subagent_started(id, subagent.name, call_id=call_id, parent=parent.id)
        parent.run.working_subagents.append(subagent)
        try:
            return await subagent.follow(handler, started)
        finally:
            parent.run.working_subagents.remove(subagent)

    return subagent.hooks(run=on_run)


def _able_to_ask(agent: Any, options: dict[str, Any]) -> Any:
    """Return the agent to run, and remove a run's `output_type` if the agent would refuse it.

    That is the public way to let a run end with a question, but an agent with an output validator takes none. A copy
    of it is changed instead. This needs private names.
    """
    if not getattr(agent, "_output_validators", None):
        return agent
    options["output_type"] = None
    twin = copy.copy(agent)
    twin._output_schema = copy.copy(agent._output_schema)  # noqa: SLF001
    twin._output_schema.allows_deferred_tools = True  # noqa: SLF001
    return twin
