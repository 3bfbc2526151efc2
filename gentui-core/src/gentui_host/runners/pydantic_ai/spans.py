"""Reports the spans of agents and tools, and knows which span the running code is under."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

from pydantic_ai import ApprovalRequired, CallDeferred
from pydantic_ai.toolsets import AbstractToolset

from gentui_host.context import setting
from gentui_host.framework import is_instance
from gentui_host.runners.pydantic_ai.subclasses import wrap_in_subclasses
from gentui_host.spans import Describe, Kind, OpenSpan, Tracer

_FORWARDING_TOOLSETS = (
    "pydantic_ai.toolsets.combined.CombinedToolset",
    "pydantic_ai.toolsets._dynamic.DynamicToolset",
    "pydantic_ai.toolsets.prefixed.PrefixedToolset",
    "pydantic_ai.toolsets.renamed.RenamedToolset",
)

current_span: ContextVar[OpenSpan | None] = ContextVar("gentui_pydantic_ai_span", default=None)
_call_to_run: ContextVar[Any] = ContextVar("gentui_pydantic_ai_call", default=None)


@contextmanager
def in_span(kind: Kind, name: str, describe: Describe | None = None) -> Iterator[OpenSpan]:
    """Report the block as a span, which is the parent of those that start inside it."""
    span = Tracer().start(kind, name, parent=current_span.get(), describe=describe)
    token = current_span.set(span)
    try:
        yield span
    except (ApprovalRequired, CallDeferred):
        span.end()
        raise
    except BaseException as error:
        span.end(error=error)
        raise
    else:
        span.end()
    finally:
        current_span.reset(token)


def running_call(call: Any) -> AbstractContextManager[None]:
    """Say which call the block may run. The toolset that runs it can know it by another name than the model does."""
    return setting(_call_to_run, call)


def trace_every_toolset() -> None:
    """Report a tool from the toolset that owns it. A hook or a wrapper may still ask, or answer in its place."""
    wrap_in_subclasses(AbstractToolset, {"call_tool": _traced_call_tool})


def _traced_call_tool(original: Any) -> Any:
    async def call_tool(toolset: Any, *arguments: Any, **options: Any) -> Any:
        call = _call_to_run.get()
        tool = options.get("tool", arguments[-1] if arguments else None)
        if call is None or not _owns(toolset, tool):
            return await original(toolset, *arguments, **options)
        parent = current_span.get()
        with in_span("tool", call.tool_name, lambda: {"call_id": call.tool_call_id}) as span, running_call(None):
            # A call that another tool makes, as in code mode, has no card.
            has_card = parent is None or parent.kind != "tool"
            if not has_card:
                span.update(lambda: {"arguments": call.args_as_dict()})
            result = await original(toolset, *arguments, **options)
            if not has_card:
                span.update(lambda: {"result": result})
            return result

    return call_tool


def _owns(toolset: Any, tool: Any) -> bool:
    if is_instance(toolset, _FORWARDING_TOOLSETS):
        return False
    if is_instance(toolset, ("pydantic_ai.toolsets.wrapper.WrapperToolset",)):
        return getattr(tool, "toolset", None) is toolset
    return True
