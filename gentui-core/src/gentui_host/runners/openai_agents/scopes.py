"""Keeps track of the span that is running, which is the parent of any that begins."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from gentui_host.spans import Describe, Kind, OpenSpan, Tracer


class Scope:
    """An agent's run, a tool's call or a model's call. It has no span until it begins."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self.outer = current_scope.get()
        self.span: OpenSpan | None = None
        self._tracer = Tracer()

    def begin(self, name: str, describe: Describe | None = None) -> OpenSpan:
        self.span = self._tracer.start(self.kind, name, parent=self._parent(), describe=describe)
        return self.span

    def end(self, error: BaseException | str | None = None) -> None:
        if self.span is not None:
            self.span.end(error=error)

    @contextmanager
    def as_current(self) -> Iterator[None]:
        """Make this the parent of what begins in the block. If the block raises, the span ends with that error."""
        token = current_scope.set(self)
        try:
            yield
        except BaseException as error:
            self.end(error)
            raise
        finally:
            current_scope.reset(token)

    def _parent(self) -> OpenSpan | None:
        scope = self.outer
        while scope is not None and scope.span is None:
            scope = scope.outer
        return None if scope is None else scope.span


class ToolScope(Scope):
    """A call that may still be held for approval, and then never begins."""

    def __init__(self, card_id: str | None) -> None:
        super().__init__("tool")
        self.failure: BaseException | str | None = None
        """What went wrong, if the SDK has made a result of it."""
        self._card_id = card_id

    def begin_call(self, name: str) -> None:
        if self.span is None:
            self.begin(name, lambda: {"call_id": self._card_id})


current_scope: ContextVar[Scope | None] = ContextVar("gentui_openai_agents_scope", default=None)


class SpanHooks:
    """The run hooks that tell a scope what only the SDK knows."""

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        scope = current_scope.get()
        if isinstance(scope, ToolScope):
            scope.begin_call(tool.name)

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        """End the call and the agent that made it. The next agent takes its place, and so is not under it."""
        scope = current_scope.get()
        if isinstance(scope, ToolScope):
            scope.end()
            scope = scope.outer
        if scope is not None:
            scope.end()
            scope.begin(to_agent.name)
