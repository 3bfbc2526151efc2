"""A searchable list over the app."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import span, spread
from gentui.tui.kit.draw.rows import RowList
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.keys import KeysInOrder
from gentui.tui.kit.textual_internals import Guarded
from gentui_core.text import one_line


@dataclass(frozen=True)
class Choice:
    label: str
    value: Any
    detail: str = ""
    keywords: str = ""
    """Searched, but not shown."""


class SearchInput(KeysInOrder, Input):
    def on_mount(self) -> None:
        self.cursor_blink = False


class Dialog(Guarded, ModalScreen[Any]):
    """A framed box that Esc closes. Subclasses yield one container with the class `frame`."""

    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 55%; }
    Dialog .frame {
        width: 92%; max-width: 110; height: 84%; padding: 0 1; background: $background;
        border: round $primary; border-title-style: bold; border-subtitle-color: $foreground 62%;
    }
    Dialog ToastRack { dock: top; align: right top; margin: 0; }
    Dialog Toast { padding: 0 1; max-width: 80%; }
    """
    AUTO_FOCUS = "*"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close")]

    def frame(self, title: str, keys: str) -> Vertical:
        box = Vertical(classes="frame")
        box.border_title, box.border_subtitle = Content(one_line(title)), Content(keys)
        return box

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss(None)


class Picker(Dialog):
    """Is dismissed with the chosen value, or None. `choices` may be a function that does its own searching."""

    DEFAULT_CSS = """
    Picker SearchInput, Picker SearchInput:focus {
        height: 2; padding: 0; border: none; border-bottom: solid $foreground 20%;
        background: transparent; background-tint: transparent;
    }
    """

    def __init__(
        self,
        title: str,
        choices: Sequence[Choice] | Callable[[str], Sequence[Choice]],
        *,
        query: str = "",
        start: int = 0,
        preview: Callable[[Any], None] | None = None,
        delete: Callable[[Any], bool] | None = None,
    ) -> None:
        super().__init__()
        keys = app_of(self).say("↑↓ move · enter choose · esc close")
        self._heading = (title, f"{keys} · ctrl+x delete" if delete else keys)
        self._choices = choices
        self._start = start
        self._preview = preview
        self._delete = delete
        self._doomed: Choice | None = None
        self._searched = query
        self.input = SearchInput(query, select_on_focus=False)
        self.list = RowList[Choice](self._row, " " + app_of(self).say("No matches."))
        self.list.can_focus = False

    def compose(self) -> ComposeResult:
        self.input.placeholder = app_of(self).say("Type to search")
        with self.frame(*self._heading):
            yield self.input
            yield self.list

    def on_mount(self) -> None:
        self.list.set_entries(self._matching(self.input.value), self._start)
        self.input.intercept = self._key

    def on_input_changed(self) -> None:
        if self.input.value != self._searched:
            self._searched = self.input.value
            self.list.set_entries(self._matching(self._searched))
            self.on_row_list_moved()

    def on_row_list_moved(self) -> None:
        if self._preview and self.list.current:
            self._preview(self.list.current.value)

    def on_row_list_chosen(self, chosen: RowList.Chosen) -> None:
        if self.is_active:
            self.dismiss(chosen.row.value)

    def _key(self, event: events.Key) -> bool:
        """Keys reach the input in order, so Enter acts on all that was typed before it."""
        actions: dict[str, Callable[[], None]] = {
            "up": lambda: self.list.action_move(-1),
            "down": lambda: self.list.action_move(1),
            "pageup": lambda: self.list.action_page(-1),
            "pagedown": lambda: self.list.action_page(1),
            "enter": self.list.action_choose,
        }
        if self._delete:
            actions["ctrl+x"] = self._delete_current
        if event.key != "ctrl+x" and self._doomed:
            self._doomed = None
            self.list.redraw()
        if event.key in actions:
            self.on_input_changed()
            actions[event.key]()
        return event.key in actions

    def _delete_current(self) -> None:
        choice = self.list.current
        if choice is not None and choice is self._doomed and self._delete and self._delete(choice.value):
            assert not callable(self._choices)
            self._choices = [other for other in self._choices if other is not choice]
        self._doomed = None if choice is self._doomed else choice
        self.list.set_entries(self._matching(self._searched), self.list.cursor)

    def _matching(self, query: str) -> Sequence[Choice]:
        if callable(self._choices):
            return self._choices(query)
        words = query.casefold().split()
        found = [
            c for c in self._choices if all(word in f"{c.label} {c.detail} {c.keywords}".casefold() for word in words)
        ]
        # A name that was typed out must win over one that only mentions it.
        typed = query.strip().casefold()
        return (
            sorted(found, key=lambda c: (c.label.casefold() != typed, typed not in c.label.casefold()))
            if typed
            else found
        )

    def _row(self, choice: Choice, width: int, ink: Ink) -> Sequence[Segment]:
        detail = span(one_line(choice.detail, max(width // 2, width - len(choice.label) - 4)), ink.muted)
        if choice is self._doomed:
            detail = Segment("ctrl+x again to delete", ink.error)
        return spread([span(f" {one_line(choice.label, width)}")], [detail, Segment(" ")], width).segments
