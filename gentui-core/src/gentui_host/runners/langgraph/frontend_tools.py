"""Offers the client's tools to an agent of `create_agent`. It reaches into LangChain's private parts."""

from __future__ import annotations

import asyncio
import copy
from functools import partial
from types import CellType, FunctionType
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableLambda
from langgraph.types import interrupt

from gentui_host import history
from gentui_host.errors import HostError
from gentui_host.framework import Request
from gentui_host.history import Message
from gentui_host.runners.langgraph.messages import result_for, results_in, this_turn
from gentui_host.runners.langgraph.nodes import is_agent, with_nodes

_WAITS_FOR_CLIENT = "gentui:frontend-tool"


def with_frontend_tools(graph: Any, request: Request) -> Any:
    """Return a copy of the graph. If `create_agent` has made it, its model is also offered the client's tools.

    The adapter only puts them in the state. An agent keeps its tools nowhere but in its model node's closure.
    """
    if not request.get("tools") or not is_agent(graph):
        return copy.copy(graph)
    tool_node = graph.nodes["tools"].bound if "tools" in graph.nodes else None
    own_names = tool_node.tools_by_name if tool_node else {}
    tools = {tool["name"]: tool for tool in request["tools"] if tool["name"] not in own_names}
    schemas = [{"type": "function", "function": tool} for tool in tools.values()]
    model_node = copy.copy(graph.nodes["model"].bound)
    if isinstance(model_node.afunc, partial):
        model_node.afunc = partial(asyncio.to_thread, _with_more_tools(model_node.func, schemas))
    else:
        model_node.afunc = _with_more_tools(model_node.afunc, schemas)
    runnables = {"model": model_node}
    if tool_node:
        runnables["tools"] = _waiting_for_client(tool_node, set(tools), results_in(this_turn(request)))
    return with_nodes(graph, runnables)


def _with_more_tools(function: Any, schemas: list[dict[str, Any]]) -> Any:
    """Return a copy of the function of an agent's model node."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__, strict=True))
    if "default_tools" not in cells:
        raise HostError("Gentui cannot add frontend tools in this version of LangChain.", fix="Switch them off.")
    cells["default_tools"] = CellType([*cells["default_tools"].cell_contents, *schemas])
    return FunctionType(function.__code__, function.__globals__, closure=tuple(cells.values()))


def _waiting_for_client(tool_node: Any, names: set[str], results: dict[str, Message]) -> Any:
    """Return an agent's tool node, which now pauses at a call to one of `names` until a request has its result."""

    def route(node_input: Any) -> Any:
        (call,), _ = tool_node._parse_input(node_input)  # noqa: SLF001
        if call["name"] not in names:
            return tool_node
        if call["id"] not in results:
            interrupt(_WAITS_FOR_CLIENT)
        result = result_for(call["id"], results)
        status = "error" if result.get("error") else "success"
        message = ToolMessage(history.text_of(result), tool_call_id=call["id"], name=call["name"], status=status)
        return {"messages": [message]}

    return RunnableLambda(route, name="calls")


def is_for_client(interrupt: Any) -> bool:
    return isinstance(interrupt.value, str) and interrupt.value == _WAITS_FOR_CLIENT
