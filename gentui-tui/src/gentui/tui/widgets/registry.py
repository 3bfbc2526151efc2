"""Which widget draws which tool."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TypeVar

from gentui.tui.widgets.base import ToolWidget

__all__ = ["register_widget", "set_default_widget"]

WidgetClass = TypeVar("WidgetClass", bound=type[ToolWidget])

# The module and the class of each built-in widget. A module is imported when a call first needs it.
_BUILT_IN = {
    "propose_command": ("command", "ProposalCard"),
    "run_command": ("command", "OutputCard"),
    "search_memory": ("memory", "MemoryCard"),
    "todo_write": ("plan", "PlanCard"),
    "show_table": ("table", "TableCard"),
    "show_chart": ("chart", "ChartCard"),
}
# The key under which the default widget is registered. No tool can have it as a name.
_DEFAULT = None
_registered: dict[str | None, type[ToolWidget]] = {}


def register_widget(*names: str) -> Callable[[WidgetClass], WidgetClass]:
    """Return a class decorator that makes a widget draw the calls of these tools, in place of any other."""
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError('register_widget needs the names of tools, as in @register_widget("weather")')

    def register(widget: WidgetClass) -> WidgetClass:
        _require_tool_widget(widget)
        for name in names:
            _registered[name] = widget
        return widget

    return register


def set_default_widget(widget: WidgetClass) -> WidgetClass:
    """Draw with this widget the tools that have none of their own."""
    _require_tool_widget(widget)
    _registered[_DEFAULT] = widget
    return widget


def widget_for(name: str) -> type[ToolWidget]:
    """Return the widget for a tool: a registered one, a built-in one, the registered default, or the generic card."""
    if name in _registered:
        return _registered[name]
    if name in _BUILT_IN:
        module, class_name = _BUILT_IN[name]
        return _import_widget(module, class_name)
    if _DEFAULT in _registered:
        return _registered[_DEFAULT]
    return _import_widget("generic", "GenericCard")


def _import_widget(module: str, class_name: str) -> type[ToolWidget]:
    widget: type[ToolWidget] = getattr(import_module(f"gentui.tui.widgets.{module}"), class_name)
    return widget


def _require_tool_widget(widget: object) -> None:
    if not (isinstance(widget, type) and issubclass(widget, ToolWidget)):
        raise TypeError(f"{widget!r} is not a subclass of ToolWidget")
