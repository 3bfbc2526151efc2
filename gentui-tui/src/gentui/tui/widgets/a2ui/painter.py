"""Lays a surface's nodes out as blocks. What it works out is kept on each node, until that changes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rich.segment import Segment

from gentui.a2ui import catalog, limits
from gentui.a2ui.nodes import INPUTS, MEDIA, Node
from gentui.tui.kit.draw.data import data_lines
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, plain, span, width_of, wrap
from gentui.tui.widgets.a2ui import faces, flex, measure
from gentui.tui.widgets.a2ui.blocks import BOX_CELLS, Block, Box, Group, Leaf, Placed, Stack, stacked
from gentui.tui.widgets.a2ui.flex import Widths
from gentui.tui.widgets.a2ui.text import icon_of, media_lines, text_lines
from gentui.tui.widgets.component import widget_for_component
from gentui_core.text import NAME_LIMIT, one_line

if TYPE_CHECKING:
    from gentui.a2ui.tree import Tree

_BUTTON_CELLS = 4
_FIELD = Widths(18, 30, fills=True)
_DATE_FIELD = Widths(20, 22)
_PLUGIN = Widths(24, 40, fills=True)
_WIDEST_WHOLE_MEDIA = 40
_SHORTENED_MEDIA = 24


@dataclass
class PluginSizes:
    """What is known of the plugins' widgets on one surface, by their nodes' keys."""

    heights: dict[str, int] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


class Painter:
    """Draws one Tree in the theme of `ink`. It touches no widget, so it may run in a thread."""

    def __init__(self, tree: Tree, ink: Ink, plugins: PluginSizes) -> None:
        self.tree = tree
        self.ink = ink
        self._plugins = plugins
        self._grids = measure.Grids()
        self._first_width: int | None = None
        drawn_by_plugins = [node.key for node in tree.nodes.values() if widget_for_component(node.kind)]
        self.plugin_keys = set(drawn_by_plugins[: limits.MAX_PLUGIN_WIDGETS])

    def widths(self, node: Node) -> Widths:
        if "widths" not in node.drawn:
            node.drawn["widths"] = self._measure(node)
        widths: Widths = node.drawn["widths"]
        return widths

    def first_width(self, root: Node) -> int:
        """Return the width that the surface asked for when it arrived. Its frame must not move as the user types."""
        if self._first_width is None:
            self._first_width = self.widths(root).natural
        return self._first_width

    def block(self, node: Node, width: int, *, centered: bool = False) -> Block:
        width = max(width, 1)
        if node.drawn.get("for") != (width, self.ink):
            node.drawn["block"] = self._draw(node, width, centered)
            node.drawn["for"] = (width, self.ink)
        block: Block = node.drawn["block"]
        return block

    def is_plugin(self, node: Node) -> bool:
        return node.key in self.plugin_keys and node.key not in self._plugins.failures

    def button_words(self, node: Node) -> str:
        if node.opens_modal:
            assert node.parent is not None
            is_open = node.parent.key in self.tree.entered.open_modals
            return f"{faces.button_words(node, self.ink)} {'▾' if is_open else '▸'}"
        if node.kind != "Button":
            return action_name(node)
        return faces.button_words(node, self.ink)

    # Measuring

    def _measure(self, node: Node) -> Widths:
        kind = node.kind
        if self.is_plugin(node):
            return _PLUGIN
        if kind == "Button" or node.opens_modal:
            reasons = measure.of_lines(self._reasons(node, _FIELD.natural))
            return measure.of_column([self._button_widths(node), reasons])
        if _is_row(node):
            cells = measure.cells_of(node.children, self.widths)
            self._grids.add(cells)
            return measure.of_row(node, cells)
        if kind in ("Column", "List", "Card", "Tabs", "Modal") or _is_unknown(node):
            return self._container_widths(node)
        if kind == "Divider":
            return Widths(1, 1, fills=node.text("axis") != "vertical")
        if kind in MEDIA:
            natural = measure.of_lines(media_lines(node, measure.PROSE_WIDTH, self.ink)).natural
            width = natural if natural <= _WIDEST_WHOLE_MEDIA else _SHORTENED_MEDIA
            return Widths(width, width)
        if kind in INPUTS:
            label = measure.of_lines(plain(node.text("label"), measure.PROSE_WIDTH))
            return measure.of_column([label, self._input_widths(node)])
        return measure.of_lines(self._lines(node, measure.PROSE_WIDTH))

    def _button_widths(self, node: Node) -> Widths:
        cells = 0 if node.text("variant") == "borderless" else _BUTTON_CELLS
        return measure.of_lines(plain(self.button_words(node), measure.PROSE_WIDTH), least=40).plus(cells)

    def _container_widths(self, node: Node) -> Widths:
        """Measure hidden children too, so that nothing moves when a tab is opened."""
        inside = measure.of_column([self.widths(child) for child in node.children])
        if node.kind in ("Column", "List"):
            return inside
        if node.kind == "Card":
            return inside.plus(BOX_CELLS)
        if node.kind == "Modal":
            is_open = node.key in self.tree.entered.open_modals
            return inside.plus(BOX_CELLS)._replace(fills=True) if is_open else self.widths(node.children[0])
        if node.kind == "Tabs":
            titles = faces.tab_lines(node, 0, measure.PROSE_WIDTH, self.ink)[:-1]
            return measure.of_column([inside, measure.of_lines(titles)])._replace(fills=True)
        own = [Line(self._unknown_title(node)), *self._unknown_lines(node, measure.PROSE_WIDTH)]
        return measure.of_column([inside, measure.of_lines(own).plus(2)]).plus(BOX_CELLS)

    def _input_widths(self, node: Node) -> Widths:
        if node.kind == "CheckBox":
            return measure.of_lines(faces.check_box_lines(node, measure.PROSE_WIDTH, self.ink))
        if node.kind == "ChoicePicker":
            return measure.of_lines(faces.picker_lines(node, "", measure.PROSE_WIDTH, self.ink), least=24)
        return _DATE_FIELD if node.kind == "DateTimeInput" else _FIELD

    # Drawing

    def _draw(self, node: Node, width: int, centered: bool) -> Block:
        kind = node.kind
        if self.is_plugin(node):
            own = Leaf([BLANK] * self._plugins.heights.get(node.key, 1), width, node)
            return stacked([own, self._column(node, node.children, width)], width)
        if kind == "Button" or node.opens_modal:
            return self._button(node, width)
        if _is_row(node):
            return self._row(node, width)
        if kind in ("Column", "List"):
            return self._column(node, node.children, width)
        if kind == "Card":
            return Box(self._column(node, node.children, width - BOX_CELLS), width, self.ink.faint)
        if kind == "Tabs":
            titles = Leaf(faces.tab_lines(node, self.tree.open_tab(node), width, self.ink), width, node)
            return stacked([titles, self._column(node, self.tree.shown_children(node), width)], width)
        if kind == "Modal":
            return self._modal(node, width)
        if kind in INPUTS:
            return self._input(node, width)
        if _is_unknown(node):
            return self._unknown(node, width)
        lines = self._lines(node, width)
        return Leaf(_centered(lines, width) if centered else lines, width)

    def _lines(self, node: Node, width: int) -> list[Line]:
        if node.kind == "Text":
            return text_lines(node, width, self.ink)
        if node.kind == "Icon":
            return [Line([icon_of(node, self.ink)])]
        if node.kind in MEDIA:
            return media_lines(node, width, self.ink)
        if node.kind == "Divider":
            return [Line([Segment("│" if node.text("axis") == "vertical" else "─" * width, self.ink.faint)])]
        return plain(f"⋯ {node.text('text')}", width, self.ink.muted)

    def _column(self, node: Node, children: Sequence[Node], width: int) -> Block:
        align = node.text("align")
        is_template = isinstance(node.sent.get("children"), dict)
        parts = []
        y = 0
        above = None
        for child in children:
            block = self._in_column(child, width, align)
            if not block.height:
                continue
            if above is not None and _needs_a_gap(above, (child, block), is_template):
                y += 1
            above = (child, block)
            spare = width - block.width
            parts.append(Placed(block, {"center": spare // 2, "end": spare}.get(align, 0), y))
            y += block.height
        return Stack(parts, width)

    def _in_column(self, child: Node, width: int, align: str) -> Block:
        if align not in ("center", "end"):
            return self.block(child, width)
        widths = self.widths(child)
        if child.kind in MEDIA:
            widths = measure.of_lines(media_lines(child, width, self.ink))
        own_width = width if widths.fills else min(widths.natural, width)
        return self.block(child, own_width, centered=align == "center" and child.kind == "Text")

    def _row(self, node: Node, width: int) -> Block:
        cells = self._grids.aligned(measure.cells_of(node.children, self.widths))
        lines = []
        for indexes in flex.wrapped(cells, width):
            children = node.children[indexes.start : indexes.stop]
            lines.append(self._row_line(node, children, cells[indexes.start : indexes.stop], width))
        is_spaced = any(line.height > 1 for line in lines)
        has_cards = all(child.kind == "Card" for child in node.children)
        return stacked(lines, width, gap=int(is_spaced and not has_cards))

    def _row_line(self, row: Node, children: list[Node], cells: list[flex.Cell], width: int) -> Block:
        justify = row.text("justify")
        given = flex.shares(cells, width, stretch=justify in ("", "start", "stretch"))
        blocks = [self.block(child, share) for child, share in zip(children, given, strict=True)]
        height = max(block.height for block in blocks)
        has_a_field = any(child.kind in INPUTS and child.kind != "CheckBox" for child in children)
        parts = []
        for child, block, x in zip(children, blocks, flex.lefts(cells, given, width, justify), strict=True):
            if child.kind == "Divider" and child.text("axis") == "vertical":
                block = Leaf(self._lines(child, 1) * height, block.width)
            parts.append(Placed(block, x, _top_of(child, height - block.height, row.text("align"), has_a_field)))
        return Group(parts, width)

    def _button(self, node: Node, width: int) -> Block:
        own_width = min(self._button_widths(node).natural, width)
        button = Leaf(faces.button_lines(node, self.button_words(node), own_width, self.ink), own_width, node)
        return stacked([button, Leaf(self._reasons(node, width), width)], width)

    def _reasons(self, button: Node, width: int) -> list[Line]:
        """Draw why a button is disabled, once the user has tried it."""
        return self._failure_lines(button, width) if button.key in self.tree.entered.visited else []

    def _modal(self, node: Node, width: int) -> Block:
        """Draw the trigger, and the content under it. A dialog would cover the chat, and could pass for one of ours."""
        trigger, *content = self.tree.shown_children(node)
        blocks = [self.block(trigger, width)]
        if content:
            blocks.append(Box(self._column(node, content, width - BOX_CELLS), width, self.ink.faint))
        return stacked(blocks, width)

    def _input(self, node: Node, width: int) -> Block:
        ink = self.ink
        has_text = node.kind in ("TextField", "DateTimeInput") and bool(node.text("value"))
        shows_failure = bool(node.failures) and (has_text or node.key in self.tree.entered.visited)
        if node.kind == "CheckBox":
            own_width = min(self.widths(node).natural, width)
            box = Leaf(faces.check_box_lines(node, own_width, ink), own_width, node)
            return stacked([box, Leaf(self._failure_lines(node, width) if shows_failure else [], width)], width)
        # A failure stands beside the label, so that it seldom moves what the user is about to click.
        heading = [span(node.text("label"), ink.muted)] if node.text("label") else []
        if shows_failure:
            heading.append(span(f"  {node.failures[0]}" if heading else node.failures[0], ink.error))
        return stacked([Leaf(wrap(heading, width) if heading else [], width), self._input_face(node, width)], width)

    def _input_face(self, node: Node, width: int) -> Block:
        if node.kind == "ChoicePicker":
            sought = self.tree.entered.filters.get(node.key, "")
            return Leaf(faces.picker_lines(node, sought, width, self.ink), width, node)
        if node.kind == "Slider":
            return Leaf(faces.slider_lines(node, width, self.ink), width, node)
        if node.kind == "DateTimeInput":
            width = min(width, _FIELD.natural)
        return Leaf(faces.field_lines(node, width, self.ink), width, node)

    def _failure_lines(self, node: Node, width: int) -> list[Line]:
        return [line for failure in node.failures for line in plain(failure, width, self.ink.error)]

    def _unknown(self, node: Node, width: int) -> Block:
        inner = max(width - BOX_CELLS, 1)
        blocks = [Leaf(self._unknown_lines(node, inner), inner), self._column(node, node.children, inner)]
        if action_name(node):
            blocks.append(self._button(node, inner))
        return Box(stacked(blocks, inner), width, self.ink.faint, self._unknown_title(node))

    def _unknown_title(self, node: Node) -> list[Segment]:
        note = " · unknown component"
        if node.key in self._plugins.failures:
            note = " · its widget failed"
        elif node.kind in catalog.custom:
            note = f" · over the limit of {limits.MAX_PLUGIN_WIDGETS} plugin widgets"
        return [span(one_line(node.kind, NAME_LIMIT), BOLD), Segment(note, self.ink.muted)]

    def _unknown_lines(self, node: Node, width: int) -> list[Line]:
        values = node.content
        lines = data_lines(values, width, self.ink) if values else []
        if failure := self._plugins.failures.get(node.key):
            lines += plain(failure, width, self.ink.warning)
        return lines


def action_name(node: Node) -> str:
    """Return the name of the event in a component's `action`, if it has one."""
    action = node.sent.get("action")
    event = action.get("event") if isinstance(action, dict) else None
    name = event.get("name") if isinstance(event, dict) else None
    return one_line(name, NAME_LIMIT) if isinstance(name, str) else ""


def _is_row(node: Node) -> bool:
    return node.kind == "Row" or (node.kind == "List" and node.text("direction") == "horizontal")


def _is_unknown(node: Node) -> bool:
    return bool(node.kind) and node.kind not in catalog.BASIC


def _centered(lines: list[Line], width: int) -> list[Line]:
    return [Line([Segment(" " * ((width - width_of(line.segments)) // 2)), *line.segments]) for line in lines]


def _top_of(child: Node, spare: int, align: str, is_beside_a_field: bool) -> int:
    """Return how far down a child of a Row stands. Beside a field, it lines up with that and not with its label."""
    if is_beside_a_field and spare == 1 and (align != "start" or child.kind == "Button"):
        return 1
    return {"center": spare // 2, "end": spare}.get(align, 0)


def _needs_a_gap(above: tuple[Node, Block], below: tuple[Node, Block], is_template: bool) -> bool:
    """Whether an empty row goes between two children of a Column. Rows are scarce, so only groups are set apart."""
    kinds = (above[0].kind, below[0].kind)
    blocks = (above[1], below[1])
    if "Divider" in kinds or any(isinstance(block, Box) for block in blocks) or kinds == ("CheckBox", "CheckBox"):
        return False
    if is_template:
        return any(block.height > 1 for block in blocks)
    if kinds == ("Text", "Text"):
        return any(block.height > 1 for block in blocks) and above[0].text("variant") in ("", "body")
    return any(block.height > 1 or block.has_spots for block in blocks)
