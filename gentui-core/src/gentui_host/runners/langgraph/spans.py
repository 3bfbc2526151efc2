"""Reports LangChain's runs as spans: graphs as agents, their nodes as steps, model calls and tools."""

from __future__ import annotations

import threading
import time
import uuid
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tracers.context import register_configure_hook
from langgraph.errors import GraphBubbleUp

from gentui_host.runners.langgraph.span_fields import is_from_cache, request_fields, response_fields
from gentui_host.spans import Describe, Kind, OpenSpan, Tracer

_UNNAMED_GRAPH = "LangGraph"
_MIDDLEWARE_NODES = (".before_agent", ".before_model", ".after_model", ".after_agent")

# LangChain adds this handler to every run. One in the config is lost wherever the user passes callbacks of their own.
_handler: ContextVar[SpanHandler | None] = ContextVar("gentui_langgraph_spans", default=None)
register_configure_hook(_handler, inheritable=True)


@dataclass
class _Run:
    """One of LangChain's runs. Most are bookkeeping, and never get a span."""

    name: str
    parent: _Run | None
    is_in_events: bool
    """Whether the graph's events tell of it, so that a tool has a card."""
    kind: Kind | None = None
    """What its span is or would be. A chain turns out to be a graph when its first node starts."""
    span: OpenSpan | None = None
    start: float = field(default_factory=time.time)


class SpanHandler(BaseCallbackHandler):
    """Follows one request's run of a graph, which must have `run_id` as its id. Any thread may call it."""

    run_inline = True

    def __init__(self) -> None:
        self.run_id = uuid.uuid4()
        self._tracer = Tracer()
        self._runs: dict[Any, _Run] = {}
        self._lock = threading.RLock()

    def listen(self) -> None:
        """Follow the runs that start in this context from now on, if anyone takes spans."""
        if self._tracer.is_enabled:
            _handler.set(self)

    def note_card(self, run_id: str, call_id: str) -> None:
        """Tie a tool to its card, when it was not told the id of its call."""
        run = self._runs.get(uuid.UUID(run_id))
        if run is not None and run.span is not None:
            run.span.update(lambda: {"call_id": call_id})

    def on_chain_start(self, serialized: Any, inputs: Any, **details: Any) -> None:
        run = self._add(details)
        tags = details.get("tags") or ()
        metadata = details.get("metadata") or {}
        if details["run_id"] == self.run_id:
            run.kind = "agent"
            self._start(run)
        elif run.parent is not None and any(tag.startswith("graph:step:") for tag in tags):
            run.parent.kind = run.parent.kind or "agent"
            self._start(run.parent)
            if "langsmith:hidden" not in tags and not _is_part_of_agent_loop(run.name, metadata):
                run.kind = "step"
            # Most middleware does nothing worth a row. It gets one if it calls something, or fails.
            if run.kind == "step" and not run.name.endswith(_MIDDLEWARE_NODES):
                self._start(run)

    def on_chain_end(self, outputs: Any, *, run_id: Any, **details: Any) -> None:
        self._end(run_id)

    def on_chain_error(self, error: BaseException, *, run_id: Any, **details: Any) -> None:
        self._end(run_id, error=error)

    def on_chat_model_start(self, serialized: Any, messages: Any, **details: Any) -> None:
        run = self._add(details, "model")
        self._start(run, lambda: request_fields(serialized, messages[0], details))

    def on_llm_start(self, serialized: Any, prompts: Any, **details: Any) -> None:
        self.on_chat_model_start(serialized, [[HumanMessage(prompts[0])]], **details)

    def on_llm_new_token(self, token: Any, *, run_id: Any, **details: Any) -> None:
        run = self._runs.get(run_id)
        if run is not None and run.span is not None:
            run.span.note_first_token()

    def on_llm_end(self, response: Any, *, run_id: Any, **details: Any) -> None:
        self._end(run_id, lambda: _reply_fields(response))

    def on_llm_error(self, error: BaseException, *, run_id: Any, **details: Any) -> None:
        self._end(run_id, error=error)

    def on_tool_start(self, serialized: Any, input_str: str, **details: Any) -> None:
        run = self._add(details, "tool")
        run.name = serialized["name"]
        fields = {"call_id": details.get("tool_call_id")}
        if not run.is_in_events:
            fields["arguments"] = details.get("inputs") or input_str
        self._start(run, lambda: fields)

    def on_tool_end(self, output: Any, *, run_id: Any, **details: Any) -> None:
        is_message = isinstance(output, ToolMessage)
        if is_message and output.status == "error":
            self._end(run_id, error=str(output.content))
        elif run_id in self._runs and self._runs[run_id].is_in_events:
            self._end(run_id)
        else:
            self._end(run_id, lambda: {"result": output.content if is_message else output})

    def on_tool_error(self, error: BaseException, *, run_id: Any, **details: Any) -> None:
        self._end(run_id, error=error)

    def on_retriever_start(self, serialized: Any, query: str, **details: Any) -> None:
        self._start(self._add(details, "step"))

    def on_retriever_end(self, documents: Any, *, run_id: Any, **details: Any) -> None:
        self._end(run_id)

    def on_retriever_error(self, error: BaseException, *, run_id: Any, **details: Any) -> None:
        self._end(run_id, error=error)

    def _add(self, details: dict[str, Any], kind: Kind | None = None) -> _Run:
        run_id = details["run_id"]
        parent = self._runs.get(details.get("parent_run_id"))
        is_in_events = run_id == self.run_id or (parent is not None and parent.is_in_events)
        run = _Run(details.get("name") or "", parent or self._enclosing_run(), is_in_events, kind)
        self._runs[run_id] = run
        return run

    def _enclosing_run(self) -> _Run | None:
        """Return the run whose code is going on. It is the parent of one that was given other callbacks."""
        callbacks = (var_child_runnable_config.get() or {}).get("callbacks")
        return self._runs.get(getattr(callbacks, "parent_run_id", None)) or self._runs.get(self.run_id)

    def _start(self, run: _Run, describe: Describe | None = None) -> OpenSpan | None:
        """Return the run's span, or else the nearest above it. It starts those that have yet to be reported."""
        with self._lock:
            if run.span is not None:
                return run.span
            parent = None if run.parent is None else self._start(run.parent)
            if run.kind is None:
                return parent
            run.span = self._tracer.start(
                run.kind, _name_of(run), parent=parent, describe=describe or (lambda: {"start": run.start})
            )
            return run.span

    def _end(self, run_id: Any, describe: Describe | None = None, error: BaseException | str | None = None) -> None:
        run = self._runs.get(run_id)
        if run is None:
            return
        # LangGraph pauses, and hands over to a parent graph, by raising.
        if isinstance(error, GraphBubbleUp):
            error = None
        if isinstance(error, Exception) and run.kind is not None:
            self._start(run)
        if run.span is not None:
            run.span.end(describe, error=error)


def _is_part_of_agent_loop(node: str, metadata: dict[str, Any]) -> bool:
    """Return whether the node is one of the two of `create_agent`, whose calls say all that there is to say."""
    return node in ("model", "tools") and metadata.get("ls_integration") == "langchain_create_agent"


def _name_of(run: _Run) -> str:
    """Return a run's name. A graph that has none takes that of the tool or the node that runs it."""
    if run.name != _UNNAMED_GRAPH:
        return run.name
    caller = run.parent
    while caller is not None and caller.kind is None:
        caller = caller.parent
    return run.name if caller is None else caller.name


def _reply_fields(response: Any) -> dict[str, Any]:
    """Describe a reply. Only now can it be known that a cache gave it, and so that no model was called."""
    generations = response.generations[0]
    if any(is_from_cache(getattr(each, "message", None)) for each in generations):
        return {"kind": "step", "name": "cached reply"}
    return response_fields(generations)
