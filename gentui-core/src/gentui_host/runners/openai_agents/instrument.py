"""Takes part in a run where the SDK has no hook. Outside a turn of ours, the SDK does what it did."""

from __future__ import annotations

import asyncio
from functools import cache
from typing import Any

from gentui_host.runners.openai_agents import private_api
from gentui_host.runners.openai_agents.current import current_run
from gentui_host.runners.openai_agents.inner_runs import ObservingRunner
from gentui_host.runners.openai_agents.model_spans import trace_models
from gentui_host.runners.openai_agents.tool_spans import note_tool_failure, trace_tools


def instrument_sdk() -> None:
    """Call this after each load of the user's module, which may have set a runner of its own."""
    _wrap_functions_once()
    private_api.wrap_runner(ObservingRunner)


@cache
def _wrap_functions_once() -> None:
    private_api.wrap_tool_listing(_list_tools)
    private_api.watch_tool_failures(_note_failure)
    private_api.watch_mcp_failures(_note_failure)
    trace_models()
    trace_tools()


async def _list_tools(agent: Any, list_own_tools: private_api.ListTools) -> list[Any]:
    """Connect an agent's MCP servers when it first needs them, and add the client's tools to the main agent's."""
    run = current_run.get()
    if run is None or run.turn.output.loop is not asyncio.get_running_loop():
        return await list_own_tools()
    for server in agent.mcp_servers:
        await run.turn.servers.connect(server)
    try:
        tools = await list_own_tools()
    except Exception:
        # A server may have died. The next turn then starts it again.
        for server in agent.mcp_servers:
            await run.turn.servers.disconnect(server)
        raise
    if run.transcript is not run.turn.main:
        return tools
    return [*tools, *run.turn.frontend.offer(agent, tools)]


def _note_failure(context: Any, error: BaseException | None) -> None:
    run = current_run.get()
    if run is None:
        return
    note_tool_failure("The MCP server reported an error." if error is None else error)
    card = run.transcript.cards.for_context(context)
    if card is not None:
        card.note_failure(error)
