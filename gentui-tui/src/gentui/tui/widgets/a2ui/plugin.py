"""Holds a plugin's widget on a surface, and keeps its mistakes from spreading."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable
from copy import deepcopy
from typing import Any

from textual.geometry import Size
from textual.widget import Widget

from gentui.a2ui.nodes import Node
from gentui.tui.kit.boundary import Boundary, silence
from gentui.tui.kit.textual_internals import Guarded
from gentui.tui.widgets.a2ui.controls import Control, Host
from gentui.tui.widgets.component import ComponentWidget, widget_for_component


class PluginControl(Control, Guarded, Boundary, Widget):
    """Makes the widget, and tells it of its properties."""

    DEFAULT_CSS = "PluginControl { height: auto; layout: vertical; }"

    def __init__(self, node: Node, host: Host) -> None:
        super().__init__()
        self.node = node
        self.host = host
        self._widget: ComponentWidget | None = None
        self._told: dict[str, Any] | None = None
        self._is_telling = False

    def on_mount(self) -> None:
        widget_class = widget_for_component(self.node.kind)
        assert widget_class is not None
        try:
            widget = widget_class()
            widget.attach_host(self)
            self._widget = widget
            self.mount(widget)
        except (Exception, SystemExit) as error:
            self.host.plugin_failed(self.node, error)
        self.show_node(self.node)

    def show_node(self, node: Node) -> None:
        self.node = node
        if self._widget is not None and node.props != self._told:
            self._told = node.props
            self._widget.call_later(self._tell, self._widget, deepcopy(node.props))

    def height_for(self, width: int) -> int:
        return max(self.get_content_height(Size(width, 0), self.app.size, width), 1)

    def write(self, name: str, value: Any) -> None:
        self.enter(value, name)

    def act(self, name: str) -> None:
        # A hook runs again each time that the widget is made anew, and must not send an action each time.
        if not self._is_telling:
            self.host.press(self.node.key, name)

    def contain(self, culprit: Widget, error: BaseException) -> bool:
        if culprit is not self:
            silence(culprit)
        self.host.plugin_failed(self.node, error)
        return True

    async def _tell(self, widget: ComponentWidget, props: dict[str, Any]) -> None:
        widget.props = props
        self._is_telling = True
        try:
            result: Awaitable[Any] | None = widget.on_props(props)
            if inspect.isawaitable(result):
                await result
        except (Exception, SystemExit) as error:
            self.host.plugin_failed(self.node, error)
        finally:
            self._is_telling = False
