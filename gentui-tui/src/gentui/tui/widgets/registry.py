"""Which widget draws which tool."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TypeVar

from gentui.tui.widgets.base import ToolWidget

__all__ = ["register_widget", "set_default_widget"]

WidgetClass = TypeVar("WidgetClass", bound=type[ToolWidget])

_BUILT_IN = {
    "propose_command": ("command", "ProposalCard"),
    "run_command": ("command", "OutputCard"),
    "search_memory": ("memory", "MemoryCard"),
    "todo_write": ("plan", "PlanCard"),
    "show_table": ("table", "TableCard"),
    "show_chart": ("chart", "ChartCard"),
}
_registered: dict[str | None, type[ToolWidget]] = {}


def register_widget(*names: str) -> Callable[[WidgetClass], WidgetClass]:
    """A class decorator: draw calls of these tools with this widget, in place of any other."""
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError('register_widget needs the names of tools, as in @register_widget("weather")')

    def register(widget: WidgetClass) -> WidgetClass:
        _registered.update(dict.fromkeys(names, _checked(widget)))
        return widget

    return register


def set_default_widget(widget: WidgetClass) -> WidgetClass:
    """Draw with this widget the tools that have none of their own."""
    _registered[None] = _checked(widget)
    return widget


def widget_for(name: str) -> type[ToolWidget]:
    if name in _registered:
        return _registered[name]
    if name not in _BUILT_IN and None in _registered:
        return _registered[None]
    module, attribute = _BUILT_IN.get(name, ("generic", "GenericCard"))
    widget: type[ToolWidget] = getattr(import_module(f"gentui.tui.widgets.{module}"), attribute)
    return widget


def _checked(widget: type[ToolWidget]) -> type[ToolWidget]:
    if not (isinstance(widget, type) and issubclass(widget, ToolWidget)):
        raise TypeError(f"{widget!r} is not a subclass of ToolWidget")
    return widget
