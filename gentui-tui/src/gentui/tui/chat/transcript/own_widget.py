"""Tells the tools that have a widget of their own from those that get the plain card."""

from __future__ import annotations

from gentui.tui.widgets.registry import widget_for
from gentui_core.conversation.items import ToolCall


def has_own_widget(call: ToolCall) -> bool:
    # The plain card brings in Pygments, which the prompt does not wait for.
    from gentui.tui.widgets.generic import GenericCard

    try:
        return widget_for(call.name) is not GenericCard
    except (ImportError, OSError):
        # Its ToolCard says why the widget cannot be had.
        return True
