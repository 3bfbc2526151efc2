"""One entry, opened as a tree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import plain, span
from gentui.tui.kit.draw.rows import RowList
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.picker import Dialog
from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.text import count, one_line

Path = tuple[str | int, ...]

_OPEN_UP_TO = 30


@dataclass(slots=True)
class Node:
    path: Path
    segments: list[Segment]
    branch: bool = False


class Detail(Dialog):
    """`raw` is what `c` copies, and what `r` shows in place of the tree."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "copy"),
        Binding("r", "raw"),
        Binding("right", "fold(True)"),
        Binding("left", "fold(False)"),
    ]

    def __init__(self, title: str, raw: str, notes: Sequence[str] = ()) -> None:
        super().__init__()
        self._heading, self._raw, self._notes = title, raw, "\n".join(notes)
        self._value = parse_json(raw)
        self._as_tree = isinstance(self._value, dict | list)
        self._folds: dict[Path, bool] = {}
        self._list = RowList[Node](lambda node, width, ink: node.segments)

    def compose(self) -> ComposeResult:
        with self.frame(self._heading, "enter fold · r raw · c copy · esc close"):
            if self._notes:
                yield LinesView(lambda width, ink: plain(self._notes, width, ink.warning)[:8])
            yield self._list

    def on_resize(self) -> None:
        self.call_after_refresh(self._fill)

    def on_row_list_chosen(self, chosen: RowList.Chosen) -> None:
        chosen.stop()
        self.action_fold(not self._folds.get(chosen.row.path, True))

    def action_fold(self, opened: bool) -> None:
        node = self._list.current
        if node is not None and node.branch:
            self._folds[node.path] = opened
            self._fill()

    def action_raw(self) -> None:
        self._as_tree = not self._as_tree and isinstance(self._value, dict | list)
        self._fill()

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._raw)
        self.notify(f"Copied {count(len(self._raw), 'character')}.", markup=False)

    def _fill(self) -> None:
        width, ink = self._list.size.width, self.app.ink  # type: ignore[attr-defined]
        nodes: list[Node] = []
        if self._as_tree:
            self._walk(self._value, (), nodes, width, ink)
        else:
            nodes = [Node((), list(line.segments)) for line in plain(self._raw, width)]
        self._list.set_entries(nodes, self._list.cursor)

    def _walk(self, parent: Any, above: Path, nodes: list[Node], width: int, ink: Ink) -> None:
        for key, value in parent.items() if isinstance(parent, dict) else enumerate(parent):
            path, margin = (*above, key), "  " * len(above)
            label = span(f"{key}: ", ink.primary if isinstance(key, str) else ink.muted)
            if isinstance(value, dict | list) and value:
                opened = self._folds.setdefault(path, len(value) <= _OPEN_UP_TO and len(path) < 5)
                size = Segment(count(len(value), "key" if isinstance(value, dict) else "item"), ink.muted)
                nodes.append(Node(path, [Segment(margin + ("▾ " if opened else "▸ "), ink.muted), label, size], True))
                if opened:
                    self._walk(value, path, nodes, width, ink)
                continue
            style, room = (
                ink.success if isinstance(value, str) else ink.warning,
                width - len(margin) - len(label.text) - 2,
            )
            long = isinstance(value, str) and (len(value) + 2 > room or "\n" in value)
            opened = long and self._folds.setdefault(path, len(value) < 2000)
            text = "" if opened else one_line(to_json(value[:1000]), width) if long else to_json(value)
            mark = "▾ " if opened else "▸ " if long else "  "
            nodes.append(Node(path, [Segment(margin + mark, ink.muted), label, span(text, style)], long))
            for line in plain(value, width - len(margin) - 4, style) if opened else ():
                nodes.append(Node(path, [Segment(f"{margin}    "), *line.segments], True))
