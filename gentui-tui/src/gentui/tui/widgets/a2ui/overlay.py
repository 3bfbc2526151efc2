"""Puts real widgets over the controls that a surface has drawn, and moves the keyboard among them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable

from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

from gentui.a2ui.nodes import Node
from gentui.tui.widgets.a2ui import controls, fields
from gentui.tui.widgets.a2ui.blocks import Spot
from gentui.tui.widgets.a2ui.controls import Control, Host
from gentui.tui.widgets.a2ui.faces import is_long_text
from gentui.tui.widgets.a2ui.plugin import PluginControl

# Past these, a control gets its widget when it is clicked or reached by a key. Each widget slows every layout.
_ALWAYS_MOUNTED = 24
_DRAIN_SECONDS = 1

_BY_KIND: dict[str, Callable[[Node, Host], Control]] = {
    "TextField": fields.LineControl,
    "DateTimeInput": fields.LineControl,
    "CheckBox": controls.CheckBoxControl,
    "ChoicePicker": controls.PickerControl,
    "Slider": controls.SliderControl,
    "Tabs": controls.TabsControl,
}


class Overlay(Layout):
    """The layout of `parent`: `canvas` fills it, and each control lies over its spot.

    `lay_out` is called with the width before they are placed, and must call `set_spots` if those have changed.
    """

    name = "overlay"

    def __init__(self, parent: Widget, host: Host, canvas: Widget, lay_out: Callable[[int], int]) -> None:
        self.spots: dict[str, Spot] = {}
        """By their nodes' keys, in reading order."""
        self.mounted: dict[str, Control] = {}
        self._parent = parent
        self._host = host
        self._canvas = canvas
        self._lay_out = lay_out

    def arrange(self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True) -> ArrangeResult:
        height = self._lay_out(size.width)
        placements = [WidgetPlacement(Region(0, 0, size.width, height), NULL_OFFSET, NULL_SPACING, self._canvas)]
        for key, control in self.mounted.items():
            if key in self.spots:
                placements.append(WidgetPlacement(self.spots[key].region, NULL_OFFSET, NULL_SPACING, control, 1))
        return placements

    def set_spots(self, spots: Iterable[Spot]) -> bool:
        """Take the spots of a new drawing, and return whether a widget has to move."""
        before = self.spots
        self.spots = {spot.node.key: spot for spot in spots}
        return any(_region_of(key, before) != _region_of(key, self.spots) for key in self.mounted)

    def update_controls(self) -> None:
        """Give each widget its node, remove those that are not needed, and add those that are."""
        keys = list(self.spots)
        needed = dict.fromkeys([*keys[:_ALWAYS_MOUNTED], *keys[-1:]])
        needed |= dict.fromkeys(key for key in self._host.painter.plugin_keys if key in self.spots)
        for key, control in list(self.mounted.items()):
            spot = self.spots.get(key)
            if spot is None or not self._suits(control, spot.node):
                self._remove(key)
            elif key in needed or self._is_in_use(control):
                control.show_node(spot.node)
            else:
                self._remove(key)
        self._mount([key for key in needed if key not in self.mounted])

    def control_for(self, key: str) -> Control:
        if key not in self.mounted:
            self._mount([key])
        return self.mounted[key]

    def key_at(self, x: int, y: int) -> str | None:
        return next((key for key, spot in self.spots.items() if spot.region.contains(x, y)), None)

    def focused_key(self) -> str | None:
        focused = self._parent.screen.focused
        holders = focused.ancestors_with_self if focused is not None else []
        return next((key for key, control in self.mounted.items() if control in holders), None)

    def stop_after(self, key: str | None, step: int) -> Widget | None:
        """Return the widget that Tab or Shift+Tab reaches from a control, or None past the end. No key is the start."""
        keys = list(self.spots)[::step]
        focused = self._parent.screen.focused
        for each in keys if key is None else keys[keys.index(key) :]:
            stops = _stops_in(self.control_for(each))[::step]
            if each == key:
                stops = stops[stops.index(focused) + 1 :] if focused in stops else []
            if stops:
                return stops[0]
        return None

    async def drain(self) -> None:
        """Wait until each control has dealt with the keys that it was sent, which may have come in one burst."""
        events = []
        for control in self.mounted.values():
            event = asyncio.Event()
            if control.call_later(_commit, control, event):
                events.append(asyncio.create_task(event.wait()))
        if events:
            _, late = await asyncio.wait(events, timeout=_DRAIN_SECONDS)
            for task in late:
                task.cancel()

    def _class_for(self, node: Node) -> Callable[[Node, Host], Control]:
        if self._host.painter.is_plugin(node):
            return PluginControl
        if node.opens_modal:
            return controls.ButtonControl
        return fields.LongTextControl if is_long_text(node) else _BY_KIND.get(node.kind, controls.ButtonControl)

    def _suits(self, control: Control, node: Node) -> bool:
        return type(control) is self._class_for(node) and control.node.kind == node.kind

    def _is_in_use(self, control: Control) -> bool:
        return control is self.mounted.get(self.focused_key() or "") or control.message_queue_size > 0

    def _mount(self, keys: list[str]) -> None:
        for key in keys:
            node = self.spots[key].node
            self.mounted[key] = self._class_for(node)(node, self._host)
        if keys:
            self._parent.mount_all(self.mounted[key] for key in keys)
        for key in keys:
            self.mounted[key].show_node(self.spots[key].node)

    def _remove(self, key: str) -> None:
        if key == self.focused_key():
            # Textual would hand the keyboard to a neighbour, and the user's next Enter would press that.
            self._host.take_focus_from(self.mounted[key])
        self.mounted.pop(key).remove()


def _region_of(key: str, spots: dict[str, Spot]) -> Region | None:
    return spots[key].region if key in spots else None


def _stops_in(control: Control) -> list[Widget]:
    if isinstance(control, PluginControl):
        return [widget for widget in control.walk_children(Widget) if widget.focusable]
    return [control]


def _commit(control: Control, done: asyncio.Event) -> None:
    control.commit()
    done.set()
