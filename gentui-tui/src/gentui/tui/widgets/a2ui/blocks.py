"""Rectangles of text that are put together without being copied. A row is made only when it is on the screen."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple, overload

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region

from gentui.a2ui.nodes import Node
from gentui.tui.kit.draw.lines import Line, clip, width_of

BOX_CELLS = 4
"""What a box takes of the width: a border and a space on each side."""


class Spot(NamedTuple):
    """Where a widget goes."""

    node: Node
    region: Region


class Block:
    """A rectangle. Its rows may be shorter than its width, and are never longer."""

    def __init__(self, width: int, height: int, *, has_spots: bool) -> None:
        self.width = width
        self.height = height
        self.has_spots = has_spots

    def row(self, y: int) -> list[Segment]:
        raise NotImplementedError

    def spots(self, x: int, y: int) -> Iterable[Spot]:
        """Return its spots in reading order, given where its own corner is."""
        raise NotImplementedError


class Placed(NamedTuple):
    block: Block
    x: int = 0
    y: int = 0


class Leaf(Block):
    """Rows of text. With `control`, that node's widget goes over all of them."""

    def __init__(self, lines: Sequence[Line], width: int, control: Node | None = None) -> None:
        super().__init__(width, len(lines), has_spots=control is not None)
        self._lines = lines
        self._control = control

    def row(self, y: int) -> list[Segment]:
        line = self._lines[y]
        segments = clip(line.segments, self.width)
        if line.fill is not None:
            segments.append(Segment(" " * (self.width - width_of(segments)), line.fill))
        return segments

    def spots(self, x: int, y: int) -> Iterable[Spot]:
        return [] if self._control is None else [Spot(self._control, Region(x, y, self.width, self.height))]


class Group(Block):
    """Blocks side by side, from left to right."""

    def __init__(self, parts: list[Placed], width: int) -> None:
        height = max((part.y + part.block.height for part in parts), default=0)
        super().__init__(width, height, has_spots=any(part.block.has_spots for part in parts))
        self._parts = parts
        self._spots: list[Spot] = []
        self._spots_corner: tuple[int, int] | None = None

    def row(self, y: int) -> list[Segment]:
        segments: list[Segment] = []
        for block, left, top in self._parts_at(y):
            if top <= y < top + block.height:
                segments.append(Segment(" " * (left - width_of(segments))))
                segments += block.row(y - top)
        return segments

    def spots(self, x: int, y: int) -> Iterable[Spot]:
        if self.has_spots and self._spots_corner != (x, y):
            self._spots_corner = (x, y)
            self._spots = [spot for block, left, top in self._parts for spot in block.spots(x + left, y + top)]
        return self._spots

    def _parts_at(self, y: int) -> list[Placed]:
        return self._parts


class Stack(Group):
    """Blocks from the top down."""

    def _parts_at(self, y: int) -> list[Placed]:
        after = bisect_right(self._parts, y, key=lambda part: part.y)
        return self._parts[after - 1 : after]


class Box(Block):
    """A block in a border, with a title in the top of that."""

    def __init__(self, inside: Block, width: int, border: Style, title: Sequence[Segment] = ()) -> None:
        super().__init__(width, inside.height + 2, has_spots=inside.has_spots)
        self._inside = inside
        self._border = border
        self._title = title

    def row(self, y: int) -> list[Segment]:
        if y == 0:
            return self._edge("╭", self._title, "╮")
        if y == self.height - 1:
            return self._edge("╰", (), "╯")
        inner_width = self.width - BOX_CELLS
        inside = clip(self._inside.row(y - 1), inner_width)
        rest = Segment(" " * (inner_width - width_of(inside)))
        return clip([Segment("│ ", self._border), *inside, rest, Segment(" │", self._border)], self.width)

    def spots(self, x: int, y: int) -> Iterable[Spot]:
        return self._inside.spots(x + BOX_CELLS // 2, y + 1)

    def _edge(self, left: str, title: Sequence[Segment], right: str) -> list[Segment]:
        start = [Segment(f"{left}─", self._border)]
        if title:
            start += [Segment(" "), *clip(title, self.width - 6), Segment(" ")]
        end = Segment("─" * (self.width - width_of(start) - 1) + right, self._border)
        return clip([*start, end], self.width)


def stacked(blocks: Sequence[Block], width: int, gap: int = 0) -> Stack:
    parts = []
    y = 0
    for block in blocks:
        if block.height:
            parts.append(Placed(block, 0, y))
            y += block.height + gap
    return Stack(parts, width)


class Rows(Sequence[Line]):
    """A block's rows, as a LinesView takes them."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._made: dict[int, Line] = {}
        """The rows that have been asked for."""

    def __len__(self) -> int:
        return self._block.height

    @overload
    def __getitem__(self, index: int) -> Line: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Line]: ...

    def __getitem__(self, index: int | slice) -> Line | Sequence[Line]:
        rows = range(len(self))
        if isinstance(index, slice):
            return [self[y] for y in rows[index]]
        y = rows[index]
        if y not in self._made:
            self._made[y] = Line(self._block.row(y))
        return self._made[y]
