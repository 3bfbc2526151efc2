"""Keeps a span open for as long as a call works, whether it returns a value, a coroutine or a generator."""

from __future__ import annotations

import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from typing import Any

from gentui_host.spans import Describe, Kind, OpenSpan, Tracer

_END = object()
current_activity: ContextVar[Activity | None] = ContextVar("gentui_agno_activity", default=None)


class Activity:
    """One call with a span. It is the parent of the spans that begin while its code runs. Making it starts the span."""

    has_late_children = True
    """Whether a span may begin inside it after its first item."""

    def __init__(self, kind: Kind, name: str, describe: Describe | None = None) -> None:
        parent = current_activity.get()
        self.span: OpenSpan = Tracer().start(kind, name, parent=parent.span if parent else None, describe=describe)

    def take(self, item: Any) -> None:
        """Note an item that the call has yielded."""

    def finish(self, result: Any) -> None:
        """End the span. The result of a generator is None."""
        self.span.end()

    def fail(self, error: BaseException) -> None:
        self.span.end(error=error)

    def follow(self, call: Callable[[], Any]) -> Any:
        """Make the call, and return its result or a stand-in that does the same."""
        with self._as_parent():
            result = call()
        if inspect.iscoroutine(result):
            return self._follow_coroutine(result)
        return self._follow_result(result)

    def _follow_result(self, result: Any) -> Any:
        if isinstance(result, AsyncIterator):
            return self._follow_async_items(result)
        if isinstance(result, Iterator):
            return self._follow_items(result)
        self.finish(result)
        return result

    async def _follow_coroutine(self, coroutine: Awaitable[Any]) -> Any:
        with self._as_parent():
            result = await coroutine
        return self._follow_result(result)

    def _follow_items(self, items: Iterator[Any]) -> Generator[Any, None, None]:
        try:
            while True:
                with self._as_parent():
                    item = next(items, _END)
                if item is _END:
                    break
                self.take(item)
                yield item
            self.finish(None)
        finally:
            if inspect.isgenerator(items):
                items.close()

    async def _follow_async_items(self, items: AsyncIterator[Any]) -> AsyncGenerator[Any, None]:
        """Every token passes through this loop, so it makes no coroutine for a step."""
        token: Token[Activity | None] | None = current_activity.set(self)
        try:
            async for item in items:
                if token is not None:
                    current_activity.reset(token)
                    token = None
                self.take(item)
                yield item
                if self.has_late_children:
                    token = current_activity.set(self)
            self.finish(None)
        except BaseException as error:
            self.fail(error)
            raise
        finally:
            if token is not None:
                current_activity.reset(token)
            if inspect.isasyncgen(items):
                await items.aclose()

    @contextmanager
    def _as_parent(self) -> Iterator[None]:
        """Run some of the call's code. A generator shares its reader's context, so each step must restore that."""
        token = current_activity.set(self)
        try:
            yield
        except BaseException as error:
            self.fail(error)
            raise
        finally:
            current_activity.reset(token)
