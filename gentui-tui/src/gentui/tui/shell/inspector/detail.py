"""One entry, opened as a tree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain, span
from gentui.tui.kit.draw.rows import RowList
from gentui.tui.kit.draw.terminal import terminal_lines
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.picker import Dialog
from gentui_core.files.blocks import with_files_named
from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.text import count, one_line

Path = tuple[str | int, ...]
"""The keys and indexes that lead from the top of a JSON value to one part of it."""

# A part that is past one of these limits starts folded.
_MOST_OPEN_ITEMS = 30
_DEEPEST_OPEN_LEVEL = 4
_LONG_FOLDED_TEXT = 2000

_FOLDED_TEXT_SHOWN = 1000
_NOTE_ROWS = 8
_FILES_NOTE = "Files are shown by name, type and size. Press c to copy the whole event."


@dataclass(slots=True)
class Node:
    """One row of the tree."""

    path: Path
    segments: list[Segment]
    foldable: bool = False


class Detail(Dialog):
    """Shows JSON as a tree that folds, and any other text as a terminal would, under any notes.

    `raw` is what `c` copies, and what `r` shows with every control marked. In a long one, files are shown by
    their labels.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "copy"),
        Binding("r", "raw"),
        Binding("right", "fold(True)"),
        Binding("left", "fold(False)"),
    ]

    def __init__(self, title: str, raw: str, notes: Sequence[str] = ()) -> None:
        super().__init__()
        self._frame_title = title
        self._raw = raw
        self._shown = raw if len(raw) < _LONG_FOLDED_TEXT else with_files_named(raw)
        if self._shown is not raw:
            notes = [*notes, _FILES_NOTE]
        self._notes = "\n".join(notes)
        self._value = parse_json(self._shown)
        self._has_tree = isinstance(self._value, dict | list)
        self._showing_raw = False
        self._is_open: dict[Path, bool] = {}
        self._list = RowList[Node](lambda node, width, ink: node.segments)

    def compose(self) -> ComposeResult:
        with self.frame(self._frame_title, "enter fold · r raw · c copy · esc close"):
            if self._notes:
                yield LinesView(lambda width, ink: plain(self._notes, width, ink.warning)[:_NOTE_ROWS])
            yield self._list

    def on_resize(self) -> None:
        self.call_after_refresh(self._fill)

    def on_row_list_chosen(self, chosen: RowList.Chosen) -> None:
        chosen.stop()
        self.action_fold(not self._is_open.get(chosen.row.path, True))

    def action_fold(self, opened: bool) -> None:
        """Open or fold the part under the cursor."""
        node = self._list.current
        if node is not None and node.foldable:
            self._is_open[node.path] = opened
            self._fill()

    def action_raw(self) -> None:
        """Switch to the raw text, or back."""
        self._showing_raw = not self._showing_raw
        self._fill()

    def action_copy(self) -> None:
        app_of(self).copy_and_tell(self._raw)

    def _fill(self) -> None:
        """Build the rows again, and leave the cursor where it is."""
        width = self._list.size.width
        ink = app_of(self).ink
        if self._showing_raw:
            nodes = _nodes_of(plain(self._shown, width))
        elif self._has_tree:
            nodes = _TreeBuilder(self._is_open, width, ink).build(self._value)
        else:
            nodes = _nodes_of(terminal_lines(self._shown, width, ink))
        self._list.set_entries(nodes, self._list.cursor)


def _nodes_of(lines: Sequence[Line]) -> list[Node]:
    return [Node((), list(line.segments)) for line in lines]


class _TreeBuilder:
    """Turns a JSON value into rows. A part that `is_open` does not know yet is entered there, open if it is small."""

    def __init__(self, is_open: dict[Path, bool], width: int, ink: Ink) -> None:
        self._is_open = is_open
        self._width = width
        self._ink = ink
        self._nodes: list[Node] = []

    def build(self, value: dict[str, Any] | list[Any]) -> list[Node]:
        self._add_children(value, ())
        return self._nodes

    def _add_children(self, parent: dict[str, Any] | list[Any], parent_path: Path) -> None:
        ink = self._ink
        margin = "  " * len(parent_path)
        children = parent.items() if isinstance(parent, dict) else enumerate(parent)
        for key, value in children:
            path = (*parent_path, key)
            label = span(f"{key}: ", ink.primary if isinstance(key, str) else ink.muted)
            if isinstance(value, dict | list) and value:
                self._add_container(value, path, margin, label)
            elif isinstance(value, str) and not self._fits_on_row(value, margin, label):
                self._add_long_text(value, path, margin, label)
            else:
                text = span(to_json(value), ink.success if isinstance(value, str) else ink.warning)
                self._nodes.append(Node(path, [Segment(margin + "  ", ink.muted), label, text]))

    def _fits_on_row(self, text: str, margin: str, label: Segment) -> bool:
        # The fold mark takes two cells, and so do the quotes.
        room = self._width - len(margin) - len(label.text) - 4
        return len(text) <= room and "\n" not in text

    def _add_container(self, value: dict[str, Any] | list[Any], path: Path, margin: str, label: Segment) -> None:
        """Add a row with the size of an object or a list, and its children if it is open."""
        starts_open = len(value) <= _MOST_OPEN_ITEMS and len(path) <= _DEEPEST_OPEN_LEVEL
        opened = self._is_open.setdefault(path, starts_open)
        noun = "key" if isinstance(value, dict) else "item"
        size = Segment(count(len(value), noun), self._ink.muted)
        self._nodes.append(Node(path, [self._fold_mark(margin, opened), label, size], foldable=True))
        if opened:
            self._add_children(value, path)

    def _add_long_text(self, text: str, path: Path, margin: str, label: Segment) -> None:
        """Add a string that does not fit on its row: wrapped under its label if it is open, and else cut short."""
        style = self._ink.success
        opened = self._is_open.setdefault(path, len(text) < _LONG_FOLDED_TEXT)
        start = "" if opened else one_line(to_json(text[:_FOLDED_TEXT_SHOWN]), self._width)
        self._nodes.append(Node(path, [self._fold_mark(margin, opened), label, span(start, style)], foldable=True))
        if opened:
            text_margin = margin + "    "
            for line in plain(text, self._width - len(text_margin), style):
                self._nodes.append(Node(path, [Segment(text_margin), *line.segments], foldable=True))

    def _fold_mark(self, margin: str, opened: bool) -> Segment:
        arrow = "▾ " if opened else "▸ "
        return Segment(margin + arrow, self._ink.muted)
