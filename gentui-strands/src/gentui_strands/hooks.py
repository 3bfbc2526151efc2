"""The hooks that we add to each agent, for what its stream does not tell and cannot enforce.

Strands cannot remove a hook, so these do nothing unless the agent is working for one of our runs.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextvars import ContextVar
from copy import deepcopy
from typing import Any
from weakref import WeakSet

from strands import Agent
from strands.handlers import PrintingCallbackHandler, null_callback_handler
from strands.hooks import (
    AfterModelCallEvent,
    AfterToolCallEvent,
    BeforeInvocationEvent,
    BeforeToolCallEvent,
    HookCallback,
)
from strands.middleware import InvokeModelContext, InvokeModelStage
from strands.types.exceptions import ModelNetworkException, ModelThrottledException

from gentui_strands.approval import rejection_text
from gentui_strands.inputs import current_inputs
from gentui_strands.private_api import intervention_names
from gentui_strands.translate import Translator
from gentui_strands.worker import on_agent_loop

current_translator: ContextVar[Translator | None] = ContextVar("gentui_strands_translator", default=None)
"""The Translator of the run that the calling task works for."""

_FIRST = -math.inf
_LAST = math.inf

_hooked_agents: WeakSet[Agent] = WeakSet()


def attach_hooks(agent: Agent) -> None:
    """Add our hooks to the agent, once, and stop Strands' default handler from printing over the screen."""
    if agent in _hooked_agents:
        return
    _hooked_agents.add(agent)
    if type(agent.callback_handler) is PrintingCallbackHandler:
        agent.callback_handler = null_callback_handler
    agent.add_hook(_store_context, BeforeInvocationEvent, order=_FIRST)
    agent.add_middleware(InvokeModelStage.Input, _show_context_to_model)
    agent.add_hook(_only_in_our_runs(_report_retry), AfterModelCallEvent, order=_FIRST)
    agent.add_hook(_only_in_our_runs(_make_ids_unique), AfterModelCallEvent, order=_LAST)
    agent.add_hook(_only_in_our_runs(_apply_edit), BeforeToolCallEvent, order=_FIRST)
    agent.add_hook(_only_in_our_runs(_enforce_decision), BeforeToolCallEvent, order=_LAST)
    agent.add_hook(_only_in_our_runs(_report_result), AfterToolCallEvent, order=_LAST)


def _only_in_our_runs(hook: Callable[[Translator, Any], None]) -> HookCallback[Any]:
    """Wrap `hook` so that it gets the current run's Translator, and is skipped if there is none."""

    def call(event: Any) -> None:
        translator = current_translator.get()
        # An agent that a tool calls like a function runs on a loop of its own, and streams nothing to us.
        if translator is not None and on_agent_loop():
            hook(translator, event)

    return call


def _store_context(event: BeforeInvocationEvent) -> None:
    """Put the context in the agent's state. Any sooner, a swarm would reset it."""
    if inputs := current_inputs.get():
        inputs.store_context(event.agent)


def _show_context_to_model(call: InvokeModelContext) -> InvokeModelContext:
    """Add the context to one model call. It stays out of the history, so that it can change or go away."""
    inputs = current_inputs.get()
    if inputs is None:
        return call
    return call.replace(messages=inputs.with_context(call.agent, call.messages))


def _report_retry(translator: Translator, event: AfterModelCallEvent) -> None:
    """Warn that a model call will be tried again. Strands waits for minutes, and says so only afterwards."""
    if isinstance(event.exception, ModelThrottledException):
        problem = "was throttled"
    elif isinstance(event.exception, ModelNetworkException):
        problem = "did not get through"
    else:
        return
    translator.warn(f"Model call {event.attempt_count} {problem}. Strands tries again after a wait, up to its limit.")


def _make_ids_unique(translator: Translator, event: AfterModelCallEvent) -> None:
    """Replace each call id that the thread has already used.

    Strands files answers under the call's id, so two calls with one id would share an approval.
    """
    if event.stop_response is None:
        return
    for block in event.stop_response.message["content"]:
        if "toolUse" in block:
            use = block["toolUse"]
            use["toolUseId"] = translator.call_ids.claim_tool_use_id(use["toolUseId"])


def _apply_edit(translator: Translator, event: BeforeToolCallEvent) -> None:
    """Put the user's edited arguments in the call and in the history.

    It runs before every other hook, so that the agent's own checks see the edit.
    """
    tool_use_id = event.tool_use["toolUseId"]
    decision = translator.turn.decision_for(tool_use_id)
    if decision is None or not decision.edited or decision.rejected:
        return
    event.tool_use["input"] = deepcopy(decision.input)
    for block in event.agent.messages[-1]["content"]:
        if "toolUse" in block and block["toolUse"]["toolUseId"] == tool_use_id:
            block["toolUse"]["input"] = deepcopy(decision.input)


def _enforce_decision(translator: Translator, event: BeforeToolCallEvent) -> None:
    """Make sure that what runs is what was approved, and that the card shows it. It runs after every other hook."""
    tool_use_id = event.tool_use["toolUseId"]
    name = event.tool_use["name"]
    translator.turn.record_hooked_call(tool_use_id, intervention_names(event.agent))
    decision = translator.turn.decision_for(tool_use_id)
    if decision is not None and decision.rejected:
        # A hook that tests its answer for truth would take {"approved": false} for a yes.
        _cancel_call(event, rejection_text(name))
        return
    if decision is not None and decision.name:
        if name != decision.name:
            _cancel_call(event, f"The user approved {decision.name}, not {name}.")
        event.tool_use = {**event.tool_use, "input": deepcopy(decision.input)}
    translator.show_call(deepcopy(event.tool_use))


def _cancel_call(event: BeforeToolCallEvent, reason: str) -> None:
    """Keep the tool from running. If another hook has already cancelled it, that hook's reason stays."""
    if not event.cancel_tool:
        event.cancel_tool = reason


def _report_result(translator: Translator, event: AfterToolCallEvent) -> None:
    """Show a tool's result at once. The stream holds every result back until the whole batch is done."""
    if not event.retry:
        translator.show_result(event.result, event.exception)
