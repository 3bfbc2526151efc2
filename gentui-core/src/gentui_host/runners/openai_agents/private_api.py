"""Every use of a name that the SDK does not promise to keep, and every function of the SDK that we wrap.

Names are looked up when they are used. This module is imported while the target is being chosen, which is too early
to tell the user that their SDK is too old.
"""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import agents.mcp
import agents.models._openai_shared
import agents.run
import agents.tool
from agents import Agent

ListTools = Callable[[], Awaitable[list[Any]]]
OnFailure = Callable[[Any, BaseException | None], None]
"""Takes the context of a call, and what its tool raised, if it raised."""
Around = Callable[..., Awaitable[Any]]
"""Takes a function that does what the SDK would have done, and then what that is about."""

_ACTIONS = ("ApplyPatchAction", "ComputerAction", "CustomToolAction", "LocalShellAction", "ShellAction")


def agent_of_handoff(handoff: Any) -> Any:
    """Return the agent behind an entry in `handoffs`, or None. A Handoff that `handoff` did not make does not tell."""
    reference = getattr(handoff, "_agent_ref", None)
    target = reference() if reference else handoff
    return target if isinstance(target, Agent) else None


def agent_of_tool(tool: Any) -> Any:
    """Return the agent whose `as_tool` made a tool, or None."""
    return getattr(tool, "_agent_instance", None)


def first_agent(starting_agent: Any, input: Any) -> Any:
    """Return the agent with which a run begins. A paused run goes on with the one that it was handed to."""
    return getattr(input, "_current_agent", None) or starting_agent


def uses_responses_api(agent: Any) -> bool:
    """Return whether an agent's model is on the Responses API. A name with another prefix is another provider's."""
    if agent.model is not None and not isinstance(agent.model, str):
        return isinstance(agent.model, agents.OpenAIResponsesModel)
    is_openai = "/" not in (agent.model or "").removeprefix("openai/")
    return is_openai and bool(agents.models._openai_shared.get_use_responses_by_default())


def base_url_of(model: Any) -> Any:
    """Return the URL of a model's OpenAI client, or None if it has none."""
    url = getattr(getattr(model, "_client", None), "base_url", None)
    return url if hasattr(url, "host") else None


def is_failure_message(result: Any, tool: Any, context: Any) -> bool:
    """Return whether a result is the one that the SDK gives when a tool has timed out, or has cancelled itself."""
    if not isinstance(result, str):
        return False
    if result == agents.tool.default_tool_error_function(context, Exception()):
        return True
    if tool.timeout_seconds is None:
        return False
    timed_out = agents.tool.default_tool_timeout_error_message(
        tool_name=tool.name, timeout_seconds=tool.timeout_seconds
    )
    return bool(result == timed_out)


def wrap_runner(wrapper_class: type) -> None:
    """Put a `wrapper_class(runner)` in front of the runner through which every run goes, unless one is there."""
    runner = agents.run.get_default_agent_runner()
    if not isinstance(runner, wrapper_class):
        agents.run.set_default_agent_runner(wrapper_class(runner))


def wrap_tool_listing(list_tools: Callable[[Any, ListTools], Awaitable[list[Any]]]) -> None:
    """Let `list_tools` say what tools an agent has. It gets the agent, and the SDK's own way to list them."""
    original = Agent.get_all_tools

    async def get_all_tools(agent: Any, run_context: Any) -> list[Any]:
        return await list_tools(agent, partial(original, agent, run_context))

    Agent.get_all_tools = get_all_tools


def watch_tool_failures(on_failure: OnFailure) -> None:
    """Report what a tool has raised, before the SDK turns it into a result like any other."""
    original = agents.tool.maybe_invoke_function_tool_failure_error_function

    async def handle_failure(**call: Any) -> Any:
        on_failure(call["context"], call["error"])
        return await original(**call)

    agents.tool.maybe_invoke_function_tool_failure_error_function = handle_failure


def watch_mcp_failures(on_failure: OnFailure) -> None:
    """Report an MCP result's error flag, which the SDK drops. An SDK that lacks the function is left as it is."""
    original = getattr(agents.mcp.MCPUtil, "_extract_custom_data", None)
    if original is None:
        return

    async def extract_custom_data(**call: Any) -> Any:
        result = call["result"]
        # Version 2 of the MCP package has renamed the flag.
        if getattr(result, "is_error", None) or getattr(result, "isError", None):
            on_failure(call["context"], None)
        return await original(**call)

    agents.mcp.MCPUtil._extract_custom_data = staticmethod(extract_custom_data)


def wrap_function_calls(around: Around) -> None:
    """Wrap each run of a function tool, which is after its approval and guardrails. `around` gets tool and context."""

    def wrapper(original: Any, *arguments: Any, **call: Any) -> Any:
        return around(partial(original, *arguments, **call), call.get("function_tool"), call.get("context"))

    _wrap_if_present(_internal_module("tool_execution"), "_invoke_function_tool_with_metadata", wrapper)


def wrap_actions(around: Around) -> None:
    """Wrap the approval and the run of each other tool that runs here. `around` gets the model's call."""

    def wrapper(original: Any, *arguments: Any, **options: Any) -> Any:
        run = options.get("call") or options.get("action")
        return around(partial(original, *arguments, **options), getattr(run, "tool_call", None))

    for name in _ACTIONS:
        _wrap_if_present(getattr(_internal_module("tool_actions"), name, None), "execute", wrapper)


def wrap_handoffs(around: Around) -> None:
    """Wrap each handoff. `around` gets the model's call, which is the first if it made several."""

    def wrapper(original: Any, *arguments: Any, **options: Any) -> Any:
        first, *_ = options.get("run_handoffs") or [None]
        return around(partial(original, *arguments, **options), getattr(first, "tool_call", None))

    _wrap_if_present(_internal_module("turn_resolution"), "execute_handoffs", wrapper)


def watch_action_failures(on_failure: Callable[[BaseException], None]) -> None:
    """Report what a shell, patch, computer or custom tool has raised, as the SDK puts it into words."""

    def wrapper(original: Any, error: BaseException, *arguments: Any, **options: Any) -> Any:
        on_failure(error)
        return original(error, *arguments, **options)

    _wrap_if_present(_internal_module("tool_actions"), "format_shell_error", wrapper)


def _internal_module(name: str) -> Any:
    return sys.modules.get(f"agents.run_internal.{name}")


def _wrap_if_present(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Call `wrapper` in place of a function, with that function first. An SDK that lacks it is left as it is."""
    original = getattr(owner, name, None)
    if original is None:
        return
    wrapped = partial(wrapper, original)
    setattr(owner, name, staticmethod(wrapped) if isinstance(owner, type) else wrapped)
