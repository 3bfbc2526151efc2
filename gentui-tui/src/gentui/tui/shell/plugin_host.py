"""Connects what plugins have registered to a running app."""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from gentui.a2ui.tool import render_tool
from gentui.plugins import registry
from gentui.tui.kit.app import SafeApp
from gentui_core.a2ui.sources import RENDER_TOOL
from gentui_core.conversation.run import Observer

if TYPE_CHECKING:
    from ag_ui.core import BaseEvent

    from gentui.plugin_loader import LoadedPlugins
    from gentui_core import Session

MAX_BACKLOG = 100_000

Hook = Callable[..., Any]


def install_plugins(app: SafeApp, sessions: list[Session], plugins: LoadedPlugins) -> None:
    """Add the plugins' themes and frontend tools, and report those that failed to load."""
    for theme in registry.themes.values():
        app.register_theme(theme)
    for session in sessions:
        if RENDER_TOOL in session.tools:
            # It lists the plugins' components.
            session.tools[RENDER_TOOL] = render_tool()
    for tool, handler in registry.tools.values():
        for session in sessions:
            session.tools[tool.name] = replace(tool, handler=partial(handler, app))
    for what, error in plugins.failures:
        app.report(what, error)


def call_setups(app: SafeApp, plugins: LoadedPlugins) -> None:
    for setup, name in plugins.setups.items():
        app.call_safely(name, setup, app)


class EventHooks(Observer):
    """Calls the `on_event` hooks.

    An async hook gets its events in order, one at a time, and falls behind without holding up the stream.
    """

    def __init__(self, app: SafeApp) -> None:
        self._app = app
        self._backlogs: dict[Hook, deque[BaseEvent]] = {}

    def event(self, event: BaseEvent) -> None:
        for types, hook in registry.hooks:
            if types and event.type.value not in types:
                continue
            # A copy, so that a hook cannot change the conversation through it.
            copy = event.model_copy(deep=True)
            if inspect.iscoroutinefunction(hook):
                self._enqueue(hook, copy)
            else:
                self._app.call_safely(_name(hook), hook, self._app, copy)

    def _enqueue(self, hook: Hook, event: BaseEvent) -> None:
        backlog = self._backlogs.get(hook)
        if backlog is None:
            self._backlogs[hook] = deque([event])
            self._app.run_worker(self._drain(hook))
        elif len(backlog) < MAX_BACKLOG:
            backlog.append(event)
        else:
            self._app.report(
                f"{_name(hook)} is missing events", OverflowError(f"it has fallen {MAX_BACKLOG:,} events behind")
            )

    async def _drain(self, hook: Hook) -> None:
        backlog = self._backlogs[hook]
        while backlog:
            try:
                await hook(self._app, backlog.popleft())
            except (Exception, SystemExit) as error:
                self._app.report_failure(_name(hook), error)
        del self._backlogs[hook]


def _name(hook: Hook) -> str:
    return f"The hook {getattr(hook, '__name__', hook)}"
