"""The rows of a result's outline, as far as it is open."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rich.segment import Segment

from gentui.reading.results import Bare, Object, summary_of
from gentui.reading.results.outline import Node, Path, Span
from gentui.reading.results.shapes import size_text
from gentui.reading.results.values import size_of
from gentui.reading.results.writing import readable
from gentui.reading.terminal.sequences import has_controls
from gentui.tui.kit.draw.lines import Line, clip, indent, plain, span, width_of, wrap
from gentui.tui.kit.draw.terminal import terminal_lines
from gentui.tui.widgets.results.pen import Pen, with_ends_marked

# A part starts open if it fits in its share of this many rows.
_OPEN_ROWS = 300
_DEEPEST_OPEN_LEVEL = 8
# A longer list is easier to read with each item folded onto one row.
_MOST_OPEN_ITEMS = 20
_MOST_ROWS_BESIDE_A_KEY = 4
_SPAN_WORDS = {
    "items": "items {}–{}",
    "keys": "keys {}–{}",
    "lines": "lines {}–{}",
    "characters": "characters {}–{}",
}


class Row(NamedTuple):
    line: Line
    path: Path
    is_open: bool | None = None
    """None if its node does not fold."""


class _Place(NamedTuple):
    """A node that is still to be drawn."""

    node: Node
    depth: int
    share: int
    """How many rows it may take if the user has not opened it."""


class TreeBuilder:
    """Draws nodes, and gathers their rows. With `raw`, a text has its control characters marked and not read."""

    def __init__(self, folds: Mapping[Path, bool], width: int, pen: Pen, *, raw: bool = False) -> None:
        self.rows: list[Row] = []
        self._folds = folds
        self._width = width
        self._pen = pen
        self._raw = raw

    def add_contents(self, node: Node) -> None:
        """Add what a node holds, with no row for the node itself."""
        if node.has_children:
            self._walk(self._places_under(_Place(node, -1, _OPEN_ROWS)))
        else:
            self._add(node, self._text_lines(node, self._width))

    def add_titled(self, node: Node, title: str) -> None:
        """Add a node under a title of ours, which cannot pass for a key."""
        is_open = self._folds.get(node.path, True)
        head = clip([self._mark(is_open), Segment(title, self._pen.note_style)], self._width)
        self._add(node, [Line(head)], is_open)
        if is_open:
            self._walk(self._places_under(_Place(node, 0, _OPEN_ROWS)))

    def _walk(self, places: list[_Place]) -> None:
        """Add nodes and all that is open under them. It does not recurse, since strings can hold more levels."""
        pending = places[::-1]
        while pending:
            place = pending.pop()
            if self._add_node(place):
                pending += reversed(self._places_under(place))

    def _places_under(self, place: _Place) -> list[_Place]:
        children = place.node.children
        rows = place.share if place.node.height <= place.share else _OPEN_ROWS
        tall_children = sum(1 for child in children if child.height)
        share = (rows - len(children)) // max(tall_children, 1)
        if isinstance(place.node.value, list) and len(children) > _MOST_OPEN_ITEMS:
            share = 0
        places = [_Place(child, place.depth + 1, share) for child in children]
        if isinstance(children[0].label, Span):
            # Of groups, the first is open. Of a text's parts the last is too, since a log has its point there.
            places = [one._replace(share=-1) for one in places]
            for index in (0, -1) if isinstance(place.node.value, str) else (0,):
                places[index] = places[index]._replace(share=max(children[index].height, _OPEN_ROWS))
        return places

    def _add_node(self, place: _Place) -> bool:
        """Add a node's own rows. Returns whether its children are to follow."""
        node = place.node
        margin = self._margin(place.depth)
        width = self._width - width_of([margin]) - 2
        label = self._label(node)
        lines = self._leaf_lines(node, label, width)
        if lines is not None:
            self._add(node, indent(lines, Segment(margin.text + "  ", margin.style)))
            return False

        starts_open = node.height <= place.share and place.depth < _DEEPEST_OPEN_LEVEL
        is_open = self._folds.get(node.path, starts_open)
        lines = self._head_lines(node, label, width, is_open=is_open)
        if is_open and not node.has_children:
            bar = Segment("│ ", self._pen.ink.faint)
            lines += indent(self._text_lines(node, width - 2), bar, bar)
        self._add(node, indent(indent(lines, self._mark(is_open)), margin), is_open)
        return is_open and node.has_children

    def _add(self, node: Node, lines: Sequence[Line], is_open: bool | None = None) -> None:
        self.rows += [Row(line, node.path, is_open) for line in lines]

    def _margin(self, depth: int) -> Segment:
        """Indent by depth. Past a third of the width, the depth is written as a number."""
        widest = self._width // 6 * 2
        if 2 * depth <= widest:
            return Segment("  " * depth)
        return Segment(f"{depth + 1} ".rjust(widest), self._pen.ink.faint)

    def _mark(self, is_open: bool) -> Segment:
        return Segment("▾ " if is_open else "▸ ", self._pen.ink.muted)

    def _label(self, node: Node) -> list[Segment]:
        pen = self._pen
        label = node.label
        if isinstance(label, Span):
            words = pen.say(_SPAN_WORDS[label.unit], f"{label.first:,}", f"{label.last:,}")
            return [Segment(f"{words}  ", pen.ink.muted)]
        if isinstance(label, int):
            return [Segment(f"{label}: ", pen.ink.muted)]
        return [] if label is None else pen.label(label)

    def _leaf_lines(self, node: Node, label: list[Segment], width: int) -> list[Line] | None:
        """Draw a node that is too small to fold: a short value, or a short list of them. None for any other."""
        value = node.value
        room = width - width_of(label)
        if isinstance(node.label, Span) or (isinstance(value, Object) and value.fields):
            return None
        if isinstance(value, list) and value:
            return self._short_list_lines(node, label, room)
        if isinstance(value, str | Bare):
            text = value if isinstance(value, str) else value.text
            if "\n" in text or len(text) > _MOST_ROWS_BESIDE_A_KEY * max(room, width // 2):
                return None
        segments = [*self._pen.inline(value), *self._pen.notes(node.notes)]
        if room <= width // 2:
            return wrap([*label, *segments], width, keep_spaces=True)
        first, *others = wrap(segments, room)
        return [Line([*label, *first.segments], first.glue), *indent(others, Segment(" " * width_of(label)))]

    def _short_list_lines(self, node: Node, label: list[Segment], room: int) -> list[Line] | None:
        if size_of(node.value) > room or any(size_of(child.value) or child.notes for child in node.children):
            return None
        segments = [*self._pen.inline(node.value, room), *self._pen.notes(node.notes)]
        has_escapes = "\\" in segments[0].text
        return None if has_escapes or width_of(segments) > room else [Line([*label, *segments])]

    def _head_lines(self, node: Node, label: list[Segment], width: int, *, is_open: bool) -> list[Line]:
        """Draw a node's label and its size and, if it is folded, how it starts."""
        pen = self._pen
        value = node.value.text if isinstance(node.value, Bare) else node.value
        head = list(label)
        if not isinstance(node.label, Span):
            size = summary_of(value, pen.count) if isinstance(value, str) else size_text(value, pen.count)
            head += [span(size, pen.ink.muted), *pen.notes(node.notes), Segment("  ")]
        room = width - width_of(head)
        if room < 0:
            return wrap(head[:-1] if len(head) > 1 else head, width)
        if not is_open:
            start = [span(value[:room], pen.ink.muted)] if self._raw and isinstance(value, str) else []
            head += clip(start or pen.inline(node.value, room), room)
        return [Line(head)]

    def _text_lines(self, node: Node, width: int) -> list[Line]:
        pen = self._pen
        if isinstance(node.value, Bare):
            return plain(node.value.text, width, pen.ink.warning)
        text = str(node.value)
        if self._raw:
            return plain(with_ends_marked(text), width, strict=True)
        return terminal_lines(_as_output(readable(text)), width, pen.ink, pen.text_style)


def _as_output(text: str) -> str:
    """Mark the spaces at a text's ends, unless it is a program's output, in which a last line break is the rule."""
    is_several_lines = "\n" in text.strip()
    if has_controls(text.rstrip()) or (is_several_lines and text == text.rstrip() + "\n"):
        # A mark would be written where the cursor is, which may be on top of other text.
        return text
    return with_ends_marked(text)
