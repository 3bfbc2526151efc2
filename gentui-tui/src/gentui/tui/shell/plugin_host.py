"""Calls plugins' code so that neither its errors nor its waiting reach the app."""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from gentui.plugins import registry
from gentui.tui.kit.safety import SafeApp
from gentui_core.conversation.run import Observer
from gentui_core.errors import UsageError

if TYPE_CHECKING:
    from ag_ui.core import BaseEvent

MAX_BACKLOG = 100_000


def call_safely(app: SafeApp, what: str, function: Callable[..., Any], *arguments: Any) -> None:
    """Call it now. If it is async, let it finish in the background."""

    async def finish(result: Any) -> None:
        try:
            await result
        except (Exception, SystemExit) as error:
            _report(app, what, error)

    try:
        result = function(*arguments)
    except (Exception, SystemExit) as error:
        _report(app, what, error)
        return
    if inspect.isawaitable(result):
        app.run_worker(finish(result))


def _report(app: SafeApp, what: str, error: BaseException) -> None:
    if isinstance(error, UsageError):
        app.refuse(error)
    else:
        app.report(f"{what} failed", error)


class EventHooks(Observer):
    """An async hook gets its events in order, one at a time, and falls behind without holding up the stream."""

    def __init__(self, app: SafeApp) -> None:
        self._app = app
        self._backlogs: dict[Callable[..., Any], deque[BaseEvent]] = {}
        self.enabled = True

    def event(self, event: BaseEvent) -> None:
        for types, hook in registry.hooks if self.enabled else ():
            if types and event.type.value not in types:
                continue
            # A copy, so that a hook cannot change the conversation through it.
            copy = event.model_copy(deep=True)
            if not inspect.iscoroutinefunction(hook):
                call_safely(self._app, _name(hook), hook, self._app, copy)
            elif hook not in self._backlogs:
                self._backlogs[hook] = deque([copy])
                self._app.run_worker(self._drain(hook))
            elif len(self._backlogs[hook]) < MAX_BACKLOG:
                self._backlogs[hook].append(copy)
            else:
                self._app.report(f"{_name(hook)} is missing events", OverflowError(f"it is {MAX_BACKLOG:,} behind"))

    async def _drain(self, hook: Callable[..., Any]) -> None:
        backlog = self._backlogs[hook]
        while backlog:
            try:
                await hook(self._app, backlog.popleft())
            except (Exception, SystemExit) as error:
                _report(self._app, _name(hook), error)
        del self._backlogs[hook]


def _name(hook: Callable[..., Any]) -> str:
    return f"The hook {getattr(hook, '__name__', hook)}"
