"""Wraps the methods of Agno that do what a span stands for. Where no one listens, they work as before."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakSet

from gentui_host.runners.agno.tracing.activity import Activity, current_activity
from gentui_host.runners.agno.tracing.agent_run import AgentRun
from gentui_host.runners.agno.tracing.model_call import ModelCall
from gentui_host.runners.agno.tracing.tool_run import ToolRun
from gentui_host.spans import current_sink
from gentui_host.wrapping import Wrapper, if_traced, wrap_method

_RUN = ("run", "arun", "continue_run", "acontinue_run")
_STEP = ("execute", "aexecute", "execute_stream", "aexecute_stream")
_ATTEMPT = ("invoke", "ainvoke", "invoke_stream", "ainvoke_stream")
_RETRY = tuple(f"_{name}_with_retry" for name in _ATTEMPT)

_hooked: WeakSet[Any] = WeakSet()


def install_hooks() -> None:
    """Hook what has been imported of Agno and has no hook yet. Call it for each run, since more may have been."""
    if current_sink() is None:
        return
    for module_name, class_name, methods, hook in (
        ("agno.agent.agent", "Agent", _RUN, functools.partial(_trace_run, "agent")),
        ("agno.team.team", "Team", _RUN, functools.partial(_trace_run, "team")),
        ("agno.workflow.workflow", "Workflow", _RUN, functools.partial(_trace_run, "workflow")),
        ("agno.workflow.step", "Step", _STEP, _trace_step),
        ("agno.tools.function", "FunctionCall", ("execute", "aexecute"), _trace_tool),
        ("agno.models.base", "Model", _RETRY, _hook_model),
    ):
        owner = getattr(sys.modules.get(module_name), class_name, None)
        if owner is not None:
            _hook_class(owner, methods, hook)
    _hook_tool_errors()


def _hook_class(owner: type, methods: Iterable[str], hook: Wrapper) -> None:
    if owner in _hooked:
        return
    _hooked.add(owner)
    for name in methods:
        wrap_method(owner, name, if_traced(hook))


def _trace_run(kind: str, agent: Any, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    return AgentRun(kind, agent).follow(functools.partial(method, *arguments, **options))


def _trace_step(step: Any, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    return Activity("step", step.name or "step").follow(functools.partial(method, *arguments, **options))


def _trace_tool(function_call: Any, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    return ToolRun(function_call).follow(functools.partial(method, *arguments, **options))


def _hook_model(model: Any, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Hook a model's classes before its first attempt. All are hooked, since one may change the input for its base."""
    base = sys.modules["agno.models.base"].Model
    for owner in type(model).__mro__:
        if owner is not base:
            _hook_class(owner, _ATTEMPT, _trace_attempt)
    return method(*arguments, **options)


def _trace_attempt(model: Any, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    return ModelCall(model, arguments, options).follow(functools.partial(method, *arguments, **options))


def _hook_tool_errors() -> None:
    """Keep the exception of a tool. Agno returns only its text, and logs it to a logger that the user may replace."""
    module = sys.modules.get("agno.tools.function")
    original = getattr(module, "log_exception", None)
    if original is None or module in _hooked:
        return
    _hooked.add(module)

    def log_exception(error: Any, *arguments: Any, **options: Any) -> None:
        activity = current_activity.get()
        if isinstance(activity, ToolRun) and isinstance(error, Exception):
            activity.caught.append(error)
        original(error, *arguments, **options)

    vars(module)["log_exception"] = log_exception
