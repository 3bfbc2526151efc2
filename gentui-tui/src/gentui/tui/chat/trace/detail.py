"""One span, opened to be read."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from gentui.tui.chat.trace.outline import Outline, OutlineRow, Subject
from gentui.tui.chat.trace.waterfall import name_of
from gentui.tui.kit.draw.rows import RowList
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.picker import Dialog

_CALL_KEYS = "s system · t tools · m messages · n new · r reply · a all · c JSON · esc"
_OTHER_KEYS = "enter open · r raw · c copy as JSON · esc close"
_NARROWEST = 20


class SpanDetail(Dialog):
    """Shows a model call as it was sent, or what a tool was given and returned. `as_json` gives what `c` copies."""

    DEFAULT_CSS = "SpanDetail .frame { width: 100%; max-width: 130; height: 100%; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "copy"),
        Binding("a", "open_all"),
        Binding("r", "reply_or_raw"),
        *(Binding(key, f"section('{key}')") for key in "stmn"),
    ]

    def __init__(self, subject: Subject, as_json: Callable[[], str]) -> None:
        super().__init__()
        self._subject = subject
        self._as_json = as_json
        self._opened: set[int] | None = set()
        self._part_count = 0
        self._raw = False
        self._list = RowList[OutlineRow](lambda row, width, ink: row.draw())

    def compose(self) -> ComposeResult:
        span = self._subject.span
        app = app_of(self)
        kind = "Model call" if span.kind == "model" else span.kind.title()
        title = f"{app.say(kind)} · {name_of(span, app)}"
        with self.frame(title, app.say(_CALL_KEYS if span.kind == "model" else _OTHER_KEYS)):
            yield self._list

    def on_resize(self) -> None:
        self.call_after_refresh(self._fill)

    def on_row_list_chosen(self, chosen: RowList.Chosen) -> None:
        chosen.stop()
        part = chosen.row.part
        if part is None:
            return
        if self._opened is None:
            self._opened = set(range(self._part_count))
        self._opened ^= {part}
        heading = next(index for index, row in enumerate(self._list.entries) if row.part == part)
        self._fill()
        self._list.show_at_top(heading)

    def action_open_all(self) -> None:
        """Show every part whole, or go back to their starts."""
        self._opened = set() if self._opened is None else None
        self._fill()

    def action_section(self, key: str) -> None:
        for index, row in enumerate(self._list.entries):
            if row.section == key:
                self._list.show_at_top(index)
                return

    def action_reply_or_raw(self) -> None:
        """Go to a model call's reply. For any other span, switch to the raw text, or back."""
        if self._subject.span.kind == "model":
            self.action_section("r")
        else:
            self._raw = not self._raw
            self._fill()

    def action_copy(self) -> None:
        app_of(self).copy_and_tell(self._as_json())

    def _fill(self) -> None:
        width = max(self._list.size.width, _NARROWEST)
        outline = Outline(self._subject, self._opened, width, app_of(self), raw=self._raw)
        self._part_count = outline.part_count
        self._list.set_entries(outline.rows, self._list.cursor)
