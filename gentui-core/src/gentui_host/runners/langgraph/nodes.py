"""Replaces nodes in a copy of the user's graph. It reaches into LangGraph's and LangChain's private parts."""

from __future__ import annotations

import asyncio
import copy
import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from langchain_core.runnables import RunnableLambda
from langgraph.errors import GraphInterrupt
from langgraph.pregel import Pregel
from langgraph.types import Command


def is_agent(graph: Any) -> bool:
    """Return whether `create_agent` has made the graph."""
    function = getattr(graph.nodes["model"].bound, "func", None) if "model" in graph.nodes else None
    return getattr(function, "__module__", "") == "langchain.agents.factory"


def with_nodes(graph: Any, runnables: dict[str, Any]) -> Any:
    changed = copy.copy(graph)
    changed.nodes = dict(graph.nodes)
    for name, runnable in runnables.items():
        changed.nodes[name] = graph.nodes[name].copy({"bound": runnable})
    return changed


def ready_to_run(graph: Any) -> Any:
    """Return a copy of the graph and its subgraphs that can be run asynchronously, with a task for each call.

    The calls of one task share one interrupt id, so an answer goes to whichever asks first, and all of them run again.
    `create_agent` gives each call a task by itself.
    """
    tool_node_class = getattr(sys.modules.get("langgraph.prebuilt.tool_node"), "ToolNode", None)
    runnables = {}
    for name, node in graph.nodes.items():
        if isinstance(node.bound, Pregel):
            runnables[name] = ready_to_run(node.bound)
        elif is_agent(graph):
            if name in ("model", "tools") and _has_sync_middleware(node.bound):
                runnables[name] = copy.copy(node.bound)
                runnables[name].afunc = partial(asyncio.to_thread, node.bound.func)
        elif type(node.bound) is tool_node_class and sys.version_info >= (3, 11):
            runnables[name] = RunnableLambda(partial(_run_calls_as_tasks, node.bound), name="calls")
    return with_nodes(graph, runnables)


def _has_sync_middleware(node: Any) -> bool:
    """Return whether a middleware wraps an agent's node with no async twin. The one that it inherits only raises."""
    from langchain.agents.middleware import AgentMiddleware

    inherited = (AgentMiddleware.awrap_model_call, AgentMiddleware.awrap_tool_call)
    wrapper = getattr(node, "_awrap_tool_call", node.afunc)
    return any(method.__func__ in inherited for method in _methods_behind(wrapper, set()))


def _methods_behind(value: Any, seen: set[Any]) -> Iterator[Any]:
    """Yield the methods that a function has in its closure, at any depth."""
    if inspect.ismethod(value):
        yield value
    elif inspect.isfunction(value) and value not in seen:
        seen.add(value)
        for cell in value.__closure__ or ():
            # A cell may be empty.
            with suppress(ValueError):
                yield from _methods_behind(cell.cell_contents, seen)


def is_in_pool_of_calls() -> bool:
    """Return whether this is one of several calls of a ToolNode that is out of our reach, inside a node."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_name in ("_run_one", "_arun_one") and frame.f_locals.get("input_type") in ("dict", "list"):
            calls, _ = frame.f_locals["self"]._parse_input(frame.f_locals["tool_runtime"].state)  # noqa: SLF001
            return len(calls) > 1
    return False


async def _run_calls_as_tasks(tool_node: Any, state: Any, config: Any) -> Any:
    from langgraph.func import task

    calls, kind = tool_node._parse_input(state)  # noqa: SLF001
    if len(calls) < 2 or kind != "dict":
        return await tool_node.ainvoke(state, config)

    @task
    async def tool_call(index: int) -> Any:
        return await tool_node.ainvoke({"__type": "tool_call_with_context", "tool_call": calls[index], "state": state})

    interrupts = []
    updates = []
    for outcome in await asyncio.gather(*map(tool_call, range(len(calls))), return_exceptions=True):
        if isinstance(outcome, GraphInterrupt):
            interrupts += outcome.args[0]
        elif isinstance(outcome, BaseException):
            raise outcome
        else:
            updates += outcome if isinstance(outcome, list) else [outcome]
    if interrupts:
        raise GraphInterrupt(interrupts)
    return [update if isinstance(update, Command) else Command(update=update) for update in updates]
