"""Reports a span for each tool that runs in this process, and for each handoff."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from gentui_host.runners.openai_agents import private_api
from gentui_host.runners.openai_agents.cards import Card
from gentui_host.runners.openai_agents.current import current_run
from gentui_host.runners.openai_agents.scopes import ToolScope, current_scope

Execute = Callable[[], Awaitable[Any]]


def trace_tools() -> None:
    private_api.wrap_function_calls(_run_function)
    private_api.wrap_actions(_run_action)
    private_api.wrap_handoffs(_run_handoff)
    private_api.watch_action_failures(note_tool_failure)


def note_tool_failure(failure: BaseException | str) -> None:
    """Keep the failure of the tool that is running, which the SDK is about to make a result of."""
    scope = current_scope.get()
    if isinstance(scope, ToolScope):
        scope.failure = failure


async def _run_function(execute: Execute, tool: Any, context: Any) -> Any:
    card = _card_of(getattr(context, "tool_call", None))
    # The client has run a tool of its own, and the function only hands over that result.
    if card is None or card.has_result:
        return await execute()
    scope = ToolScope(card.id)
    scope.begin_call(card.name)
    with scope.as_current():
        invocation = await execute()
    output = getattr(invocation, "output", None)
    if scope.failure is None and private_api.is_failure_message(output, tool, context):
        scope.failure = output
    scope.end(scope.failure)
    return invocation


async def _run_action(execute: Execute, call: Any) -> Any:
    """Run a shell, patch, computer or custom tool. `on_tool_start` begins its span, once it has been approved."""
    card = _card_of(call)
    if card is None:
        return await execute()
    scope = ToolScope(card.id)
    with scope.as_current():
        result = await execute()
    scope.end(scope.failure)
    return result


async def _run_handoff(execute: Execute, call: Any) -> Any:
    card = _card_of(call)
    if card is None:
        return await execute()
    scope = ToolScope(card.id)
    scope.begin_call(card.name)
    with scope.as_current():
        step = await execute()
    # If it took place, `on_handoff` has ended the span.
    scope.end("The handoff did not take place.")
    return step


def _card_of(call: Any) -> Card | None:
    """Return the card of a call, which is a dict or a model. Outside a turn of ours, there is none."""
    run = current_run.get()
    if run is None:
        return None
    if isinstance(call, dict):
        return run.transcript.cards.get(call.get("call_id", ""))
    return run.transcript.cards.get(getattr(call, "call_id", ""))
