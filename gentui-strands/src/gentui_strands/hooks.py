"""The hooks that we add to each agent, for what its stream does not tell and cannot enforce.

Strands cannot remove a hook, so these do nothing unless the agent is working for one of our runs.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextvars import ContextVar
from copy import deepcopy
from typing import TYPE_CHECKING, Any
from uuid import uuid4
from weakref import WeakSet

from strands import Agent
from strands.handlers import PrintingCallbackHandler, null_callback_handler
from strands.hooks import AfterModelCallEvent, AfterToolCallEvent, BeforeToolCallEvent, HookCallback
from strands.types.exceptions import ModelNetworkException, ModelThrottledException

from gentui_strands.approval import rejection
from gentui_strands.worker import on_agent_loop

if TYPE_CHECKING:
    from gentui_strands.translate import Translator

current: ContextVar[Translator | None] = ContextVar("gentui_strands_run", default=None)

_attached: WeakSet[Agent] = WeakSet()


def attach(agent: Agent) -> None:
    if agent in _attached:
        return
    _attached.add(agent)
    if type(agent.callback_handler) is PrintingCallbackHandler:
        agent.callback_handler = null_callback_handler
    agent.add_hook(_in_run(_report_retry), AfterModelCallEvent, order=-math.inf)
    agent.add_hook(_in_run(_separate_ids), AfterModelCallEvent, order=math.inf)
    agent.add_hook(_in_run(_apply_edit), BeforeToolCallEvent, order=-math.inf)
    agent.add_hook(_in_run(_enforce), BeforeToolCallEvent, order=math.inf)
    agent.add_hook(_in_run(_report_result), AfterToolCallEvent, order=math.inf)


def _in_run(hook: Callable[[Translator, Any], None]) -> HookCallback[Any]:
    def call(event: Any) -> None:
        # An agent that a tool calls like a function runs on a loop of its own, and streams nothing to us.
        if (run := current.get()) is not None and on_agent_loop():
            hook(run, event)

    return call


def _report_retry(run: Translator, event: AfterModelCallEvent) -> None:
    """Strands waits for minutes, and says so only afterwards."""
    if isinstance(event.exception, ModelThrottledException | ModelNetworkException):
        problem = "was throttled" if isinstance(event.exception, ModelThrottledException) else "did not get through"
        run.warn(f"Model call {event.attempt_count} {problem}. Strands tries again after a wait, up to its limit.")


def _separate_ids(run: Translator, event: AfterModelCallEvent) -> None:
    """Strands files answers under the call's id, so two calls with one id would share an approval."""
    for block in event.stop_response.message["content"] if event.stop_response else ():
        if "toolUse" in block:
            if block["toolUse"]["toolUseId"] in run.tool_use_ids:
                # Nine letters and digits is the one form that every provider takes.
                block["toolUse"]["toolUseId"] = uuid4().hex[:9]
            run.tool_use_ids.add(block["toolUse"]["toolUseId"])


def _apply_edit(run: Translator, event: BeforeToolCallEvent) -> None:
    """Before every other hook, so that the agent's own checks see the edit."""
    id = event.tool_use["toolUseId"]
    verdict = run.turn.verdicts.get(id)
    if verdict is None or not verdict.edited or verdict.rejected:
        return
    event.tool_use["input"] = deepcopy(verdict.input)
    for block in event.agent.messages[-1]["content"]:
        if "toolUse" in block and block["toolUse"]["toolUseId"] == id:
            block["toolUse"]["input"] = deepcopy(verdict.input)


def _enforce(run: Translator, event: BeforeToolCallEvent) -> None:
    """After every other hook: the card shows what will run, and what runs is what was approved."""
    id, name = event.tool_use["toolUseId"], event.tool_use["name"]
    # An intervention's question is named after it, and wants True where a hook's gets {"approved": true}.
    run.turn.watched[id] = {handler.name for handler in event.agent._intervention_registry.handlers}
    verdict = run.turn.verdicts.get(id)
    if verdict is not None and verdict.rejected:
        # A hook that tests its answer for truth would take {"approved": false} for a yes.
        event.cancel_tool = event.cancel_tool or rejection(name)
        return
    if verdict is not None and verdict.name:
        if name != verdict.name:
            event.cancel_tool = event.cancel_tool or f"The user approved {verdict.name}, not {name}."
        event.tool_use = {**event.tool_use, "input": deepcopy(verdict.input)}
    run.show_call(deepcopy(event.tool_use))


def _report_result(run: Translator, event: AfterToolCallEvent) -> None:
    """The stream holds every result back until the whole batch is done."""
    if not event.retry:
        run.show_result(event.result, event.exception)
