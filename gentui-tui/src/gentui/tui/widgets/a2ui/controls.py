"""The widgets that go over a surface's buttons, boxes, pickers, sliders and tabs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from textual import events
from textual.binding import Binding, BindingType

from gentui.a2ui import inputs
from gentui.a2ui.nodes import Node
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.focus import LeftAtOnce
from gentui.tui.kit.keys import KeysInOrder
from gentui.tui.widgets.a2ui import faces
from gentui.tui.widgets.a2ui.painter import Painter

# Textual takes a widget's CSS from its first base that is a widget, so `Control` must not be one.
if TYPE_CHECKING:
    from textual.widget import Widget
else:
    Widget = object

_FINE_STEPS_IN_A_LONG_ONE = 10


class Host(Protocol):
    """The surface, as its controls see it."""

    @property
    def painter(self) -> Painter: ...

    def redraw(self) -> None: ...

    def press(self, key: str, name: str = "action") -> None: ...

    def reveal_row(self, control: Control, row: int) -> None: ...

    def take_focus_from(self, control: Control) -> None: ...

    def plugin_failed(self, node: Node, error: BaseException) -> None: ...


class Control(Widget):
    """A widget for one node. When the agent updates the surface, `show_node` gives it the node with the same key."""

    KEY_HINTS: ClassVar[tuple[tuple[str, str], ...]] = ()

    node: Node
    host: Host

    def show_node(self, node: Node) -> None:
        self.node = node

    def click_at(self, x: int, meta: Mapping[str, Any]) -> None:
        """Take a click in this column. `meta` is that of the style under it."""

    def commit(self) -> None:
        """Write to the data whatever has been typed and not yet reported."""

    def enter(self, value: Any, name: str = "value") -> None:
        self.host.painter.tree.enter(self.node, value, name)
        self.host.redraw()

    def mark_visited(self) -> None:
        if self.node.failures:
            self.host.painter.tree.visit(self.node)
            self.host.redraw()


class DrawnControl(Control, KeysInOrder, LeftAtOnce, LinesView, can_focus=True):
    """A control that draws itself as the Painter does, with the focus shown."""

    ALLOW_SELECT = False

    def __init__(self, node: Node, host: Host) -> None:
        super().__init__()
        self.node = node
        self.host = host
        self._drawn_from: object = None

    def show_node(self, node: Node) -> None:
        self.node = node
        if node.drawn is not self._drawn_from:
            self._drawn_from = node.drawn
            self.redraw()

    def on_key(self, event: events.Key) -> None:
        if event.key in ("enter", "space"):
            # Textual would give it to whatever has the focus by then, which in a burst may be a button.
            event.stop()

    def on_click(self, event: events.Click) -> None:
        event.stop()
        self.click_at(event.x, event.style.meta)


class ButtonControl(DrawnControl):
    KEY_HINTS = (("enter", "press"),)
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "press")]

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        words = self.host.painter.button_words(self.node)
        return faces.button_lines(self.node, words, width, ink, focused=self.has_focus)

    def action_press(self) -> None:
        self.host.press(self.node.key)

    def click_at(self, x: int, meta: Mapping[str, Any]) -> None:
        self.action_press()

    def on_click(self, event: events.Click) -> None:
        if event.chain > 1 and not self.node.opens_modal:
            # A double click is one press.
            event.prevent_default().stop()


class CheckBoxControl(DrawnControl):
    KEY_HINTS = (("space", "tick"),)
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "tick")]

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        return faces.check_box_lines(self.node, width, ink, focused=self.has_focus)

    def action_tick(self) -> None:
        self.host.painter.tree.visit(self.node)
        self.enter(not inputs.is_ticked(self.node))

    def click_at(self, x: int, meta: Mapping[str, Any]) -> None:
        self.action_tick()


class PickerControl(DrawnControl):
    KEY_HINTS = (("←→", "choose"), ("space", "pick"))
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,up", "move(-1)"),
        Binding("right,down", "move(1)"),
        Binding("enter,space", "pick"),
        Binding("backspace", "unfilter"),
    ]

    def __init__(self, node: Node, host: Host) -> None:
        super().__init__(node, host)
        chosen = inputs.chosen_in(node)
        self._cursor = next((index for index, choice in enumerate(self._choices) if choice.value in chosen), 0)

    @property
    def _sought(self) -> str:
        return self.host.painter.tree.entered.filters.get(self.node.key, "")

    @property
    def _choices(self) -> list[inputs.Choice]:
        return faces.listed_choices(self.node, self._sought)

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        return faces.picker_lines(self.node, self._sought, width, ink, self._cursor if self.has_focus else None)

    def action_move(self, step: int) -> None:
        self._cursor = (self._cursor + step) % max(len(self._choices), 1)
        self.redraw()
        for y, line in enumerate(self.rows()):
            if any(style and style.meta.get("part") == self._cursor for _, style, _ in line.segments):
                self.host.reveal_row(self, y)
                return

    def action_pick(self) -> None:
        choices = self._choices
        if self._cursor >= len(choices):
            return
        picked = choices[self._cursor].value
        chosen = inputs.chosen_in(self.node)
        self.host.painter.tree.visit(self.node)
        if not inputs.takes_several(self.node):
            self.enter([picked])
        elif picked in chosen:
            self.enter([value for value in chosen if value != picked])
        else:
            self.enter([*chosen, picked])

    def action_unfilter(self) -> None:
        self._filter(self._sought[:-1])

    def check_consume_key(self, key: str, character: str | None) -> bool:
        is_letter = character is not None and character.isprintable() and key != "space"
        return is_letter and self.node.props.get("filterable") is True

    def on_key(self, event: events.Key) -> None:
        if self.check_consume_key(event.key, event.character):
            event.stop()
            self._filter(f"{self._sought}{event.character}")

    def click_at(self, x: int, meta: Mapping[str, Any]) -> None:
        if "part" in meta:
            self._cursor = meta["part"]
            self.action_pick()

    def _filter(self, sought: str) -> None:
        self._cursor = 0
        self.host.painter.tree.filter_choices(self.node, sought)
        self.host.redraw()


class SliderControl(DrawnControl):
    KEY_HINTS = (("←→", "move"), ("shift ←→", "further"))
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move(-1)"),
        Binding("right", "move(1)"),
        Binding("shift+left", "move_further(-1)"),
        Binding("shift+right", "move_further(1)"),
        Binding("home", "move_to(0)"),
        Binding("end", "move_to(1)"),
    ]

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        return faces.slider_lines(self.node, width, ink, focused=self.has_focus)

    def action_move(self, steps: float) -> None:
        values = inputs.range_of(self.node)
        self.enter(values.nearest(self.node.number("value", values.low) + steps * values.step))

    def action_move_further(self, direction: int) -> None:
        """Move by a tenth of the range."""
        low, high, step = inputs.range_of(self.node)
        self.action_move(direction * max((high - low) / step / _FINE_STEPS_IN_A_LONG_ONE, 1))

    def action_move_to(self, share: float) -> None:
        values = inputs.range_of(self.node)
        self.enter(values.nearest(values.low + share * (values.high - values.low)))

    def click_at(self, x: int, meta: Mapping[str, Any]) -> None:
        if self.size.width:
            self.action_move_to(x / (faces.track_width(self.node, self.size.width) - 1))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button == 1 and self.has_focus:
            self.click_at(event.x, {})


class TabsControl(DrawnControl):
    KEY_HINTS = (("←→", "tabs"),)
    BINDINGS: ClassVar[list[BindingType]] = [Binding("left", "move(-1)"), Binding("right", "move(1)")]

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        open_tab = self.host.painter.tree.open_tab(self.node)
        return faces.tab_lines(self.node, open_tab, width, ink, focused=self.has_focus)

    def action_move(self, step: int) -> None:
        self._open((self.host.painter.tree.open_tab(self.node) + step) % max(len(self.node.children), 1))

    def click_at(self, x: int, meta: Mapping[str, Any]) -> None:
        if "part" in meta:
            self._open(meta["part"])

    def _open(self, index: int) -> None:
        self.host.painter.tree.choose_tab(self.node, index)
        self.host.redraw()
        self.host.reveal_row(self, 0)
