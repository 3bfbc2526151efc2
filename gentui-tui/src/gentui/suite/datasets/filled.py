"""Nodes that a row has filled. They remember their cells, so that a reader never takes one for the suite's own text."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gentui.suite.datasets.cells import Cell


class FilledText(ScalarNode):
    """A text made of what was typed and of cells. It counts as quoted, and has the place of the `typed` node."""

    def __init__(self, parts: list[str | Cell], typed: Node) -> None:
        text = "".join(part if isinstance(part, str) else part.text() for part in parts)
        style = typed.style if isinstance(typed, ScalarNode) else None
        super().__init__(typed.tag, text, typed.start_mark, typed.end_mark, style or "'")
        self.parts = parts

    @property
    def typed_start(self) -> str:
        """What was typed before the first cell."""
        first = self.parts[0]
        return first if isinstance(first, str) else ""

    def as_pattern(self) -> str:
        """Return the text as a regular expression. A cell is a group, so that a `?` after it covers all of it."""
        pattern = ""
        for part in self.parts:
            if isinstance(part, str):
                pattern += part
            else:
                pattern += f"(?:{re.escape(part.text())})"
        return pattern.rstrip("\n") if self.style in ("|", ">") else pattern


class FilledList(SequenceNode):
    def __init__(self, cell: Cell, typed: Node) -> None:
        items = [node_for(replace(cell, value=item), typed) for item in cell.value]
        super().__init__(typed.tag, items, typed.start_mark, typed.end_mark)
        self.cell = cell


class FilledObject(MappingNode):
    def __init__(self, cell: Cell, typed: Node) -> None:
        pairs = []
        for key, item in cell.value.items():
            pairs.append((node_for(replace(cell, value=key), typed), node_for(replace(cell, value=item), typed)))
        super().__init__(typed.tag, pairs, typed.start_mark, typed.end_mark)
        self.cell = cell


def node_for(cell: Cell, typed: Node) -> Node:
    """Return the node for a cell that is a whole value."""
    value: Any = cell.value
    if isinstance(value, list):
        return FilledList(cell, typed)
    if isinstance(value, dict):
        return FilledObject(cell, typed)
    return FilledText([cell], typed)


def cells_in(node: Node) -> list[Cell]:
    """Return the cells that this very node was made from. A list or a mapping that was typed has none."""
    if isinstance(node, FilledText):
        return [part for part in node.parts if isinstance(part, Cell)]
    if isinstance(node, FilledList | FilledObject):
        return [node.cell]
    return []


def whole_cell(node: Node) -> Cell | None:
    """Return the cell if the node is a single value that is one cell and nothing else."""
    if not isinstance(node, FilledText) or len(node.parts) != 1:
        return None
    return cells_in(node)[0]
