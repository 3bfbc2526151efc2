"""Reports a span for each agent, workflow node, model call and tool.

Their methods are wrapped. A plugin would see a request before the agent's callbacks have changed it, would miss each
model that a fallback tries, and is passed over once another plugin has answered.
"""

from __future__ import annotations

import asyncio
import sys
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

from ag_ui_adk.client_proxy_tool import ClientProxyTool
from google.adk.agents.base_agent import BaseAgent
from google.adk.models.base_llm import BaseLlm
from google.adk.tools.base_tool import BaseTool

from gentui_host.context import setting
from gentui_host.framework import is_instance
from gentui_host.runners.adk import private_api
from gentui_host.runners.adk.model_call import describe_request, name_of_model
from gentui_host.runners.adk.reply import Reply
from gentui_host.spans import Describe, Kind, OpenSpan, Tracer
from gentui_host.wrapping import if_traced, wrap_method, wrap_overrides

Stream = AsyncGenerator[Any, None]
Method = Callable[..., Any]

_WORKFLOW = "google.adk.workflow.Workflow"
# An agent or a tool has a span of its own, and a join does no work.
_NODES_LEFT_OUT = (
    "google.adk.agents.base_agent.BaseAgent",
    "google.adk.workflow._tool_node._ToolNode",
    "google.adk.workflow.JoinNode",
)

shows_call: ContextVar[Callable[[str | None], bool] | None] = ContextVar("gentui_adk_shows_call", default=None)
"""Tells whether the call with an id has a card."""
_parent: ContextVar[OpenSpan | None] = ContextVar("gentui_adk_parent", default=None)
_running_tool_context: ContextVar[Any] = ContextVar("gentui_adk_running_tool_context", default=None)


@cache
def trace_adk() -> None:
    """Wrap ADK's methods, once. Outside a run that reports spans, they do what they did."""
    wrap_method(BaseAgent, "run_async", if_traced(_run_agent))
    wrap_overrides(BaseLlm, "generate_content_async", if_traced(_call_model))
    wrap_overrides(BaseTool, "run_async", if_traced(_run_tool))
    # ADK 1 has no nodes.
    if node_class := getattr(sys.modules.get("google.adk.workflow"), "BaseNode", None):
        wrap_method(node_class, "run", if_traced(_run_node))


def _run_agent(agent: Any, method: Method, /, *arguments: Any, **options: Any) -> Stream:
    return _traced_events("agent", agent.name, method(*arguments, **options), None)


def _run_node(node: Any, method: Method, /, *arguments: Any, **options: Any) -> Stream:
    stream: Stream = method(*arguments, **options)
    if is_instance(node, _NODES_LEFT_OUT):
        return stream
    kind: Kind = "agent" if is_instance(node, (_WORKFLOW,)) else "step"
    return _traced_events(kind, node.name, stream, options.get("ctx"))


async def _traced_events(kind: Kind, name: str, stream: Stream, node_context: Any) -> Stream:
    span = _start(kind, name)
    with _ending_if_interrupted(span):
        async with aclosing(_under(span, stream)) as events:
            async for event in events:
                yield event
    # A Workflow does not raise what its node has raised.
    span.end(error=getattr(node_context, "error", None))


async def _call_model(model: Any, method: Method, /, *arguments: Any, **options: Any) -> Stream:
    request = arguments[0] if arguments else options.get("llm_request")
    reply = Reply(_start("model", name_of_model(model, request), partial(describe_request, model, request)))
    try:
        async with aclosing(_under(reply.span, method(*arguments, **options))) as responses:
            async for response in responses:
                reply.add(response)
                yield response
    except (Exception, SystemExit) as error:
        reply.fail(error)
        raise
    reply.finish()


async def _run_tool(tool: Any, method: Method, /, *arguments: Any, **options: Any) -> Any:
    context = options.get("tool_context")
    run = partial(method, *arguments, **options)
    # A tool may pass its call on, to its base class or to another tool.
    if context is None or context is _running_tool_context.get():
        return await run()
    with setting(_running_tool_context, context):
        if _only_asks(tool, context):
            return await run()
        return await _traced_tool(tool.name, run, getattr(context, "function_call_id", None), options.get("args"))


def _only_asks(tool: Any, context: Any) -> bool:
    """Return whether a call is for the client to run, or is not approved. In older versions of ADK, the tool asks."""
    if isinstance(tool, ClientProxyTool):
        return True
    is_approved = getattr(getattr(context, "tool_confirmation", None), "confirmed", False)
    return private_api.always_asks(tool) and not is_approved


async def _traced_tool(name: str, run: Method, call_id: str | None, tool_arguments: Any) -> Any:
    is_shown = shows_call.get()
    has_card = is_shown is not None and is_shown(call_id)
    span = _start("tool", name, lambda: {"call_id": call_id, "arguments": None if has_card else tool_arguments})
    with setting(_parent, span), _ending_if_interrupted(span):
        result = await run()
    span.end(lambda: {"result": None if has_card else result})
    return result


def _start(kind: Kind, name: str, describe: Describe | None = None) -> OpenSpan:
    return Tracer().start(kind, name, parent=_parent.get(), describe=describe)


@contextmanager
def _ending_if_interrupted(span: OpenSpan) -> Iterator[None]:
    """End a span if the block raises, unless it was cancelled."""
    try:
        yield
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        span.end(error=error)
        raise
    except BaseException:
        # To pause or to transfer, ADK closes the stream or raises a BaseException of its own.
        span.end()
        raise


async def _under(span: OpenSpan, stream: Stream) -> Stream:
    """Yield a stream's items. `span` is the parent while the stream works, and not while its reader does."""
    async with aclosing(stream):
        while True:
            token = _parent.set(span)
            try:
                item = await anext(stream)
            except StopAsyncIteration:
                return
            finally:
                _parent.reset(token)
            yield item
