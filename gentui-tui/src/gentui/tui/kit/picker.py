"""A searchable list over the app."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from gentui.background import in_background, quick_hand_over
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import span, spread
from gentui.tui.kit.draw.rows import RowList
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.keys import KeysInOrder
from gentui.tui.kit.textual_internals import Guarded
from gentui_core.text import one_line

_CHOICES_READ_AT_ONCE = 200


@dataclass(frozen=True)
class Choice:
    """One row of a Picker."""

    label: str
    value: Any
    detail: str = ""
    keywords: str = ""
    """Searched, but not shown."""
    prefix: str = ""
    """Shown before the label, but not searched."""

    @cached_property
    def searched_text(self) -> str:
        return f"{self.label} {self.detail} {self.keywords}".casefold()


class SearchInput(KeysInOrder, Input):
    """A one-line field whose cursor does not blink, so that it never wakes an idle app."""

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
    Dialog VerticalScroll {
        scrollbar-size-vertical: 1; scrollbar-background: $background; scrollbar-color: $foreground 18%;
    }
    Dialog ToastRack { dock: top; align: right top; margin: 0; }
    Dialog Toast { padding: 0 1; max-width: 80%; }
    """
    AUTO_FOCUS = "*"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close")]

    def frame(self, title: str, keys: str) -> Vertical:
        """Make the box, with a title in its top border and a hint about the keys in its bottom one."""
        box = Vertical(classes="frame")
        box.border_title = Content(one_line(title))
        box.border_subtitle = Content(keys)
        return box

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss(None)


class Picker(Dialog):
    """Lets the user search for one choice, and is dismissed with its value, or with None.

    `choices` may be a function that does its own searching. `preview` is called with the value under the cursor as
    it moves. `delete` is called when Ctrl+X is pressed twice on a row, and returns whether that value was deleted.
    `read_keywords` gives more text to search for a value. It may be slow: it runs in a thread once the list is shown.
    """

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
        read_keywords: Callable[[Any], str] | None = None,
    ) -> None:
        super().__init__()
        self._frame_title = title
        self._key_hints = app_of(self).say("↑↓ move · enter choose · esc close")
        if delete:
            self._key_hints += " · ctrl+x delete"
        self._choices = choices
        self._start = start
        self._preview = preview
        self._delete = delete
        self._pending_delete: Choice | None = None
        """The choice on which Ctrl+X has been pressed once."""
        self._read_keywords = read_keywords
        self._keywords: dict[int, str] = {}
        """What has been read so far, case-folded, by the `id` of its choice."""
        self._chooses_first_match = False
        """Enter was pressed before anything had been found."""
        self._searched = query
        self.input = SearchInput(query, select_on_focus=False)
        self.list = RowList[Choice](self.draw_row, " " + app_of(self).say("No matches."))
        self.list.can_focus = False

    def compose(self) -> ComposeResult:
        self.input.placeholder = app_of(self).say("Type to search")
        with self.frame(self._frame_title, self._key_hints):
            yield self.input
            yield self.list

    def on_mount(self) -> None:
        self.list.set_entries(self._matching(self.input.value), self._start)
        self.input.intercept = self._intercept_key
        if self._read_keywords is not None:
            self.list.empty = " " + app_of(self).say("Searching…")
            self.call_after_refresh(self.run_worker, partial(self._read_all_keywords, self._read_keywords))

    def on_input_changed(self) -> None:
        self._update_matches()

    def on_row_list_moved(self) -> None:
        self._preview_current()

    def on_row_list_chosen(self, chosen: RowList.Chosen) -> None:
        if self.is_active:
            self.dismiss(chosen.row.value)

    def _update_matches(self) -> None:
        """Search again, if the query has changed."""
        if self.input.value != self._searched:
            self._searched = self.input.value
            self._chooses_first_match = False
            self.list.set_entries(self._matching(self._searched))
            self._preview_current()

    async def _read_all_keywords(self, read: Callable[[Any], str]) -> None:
        """Read the choices' keywords from the top down, and add what they match to the list as it is found."""

        def read_batch(batch: Sequence[Choice]) -> dict[int, str]:
            with quick_hand_over:
                return {id(choice): read(choice.value).casefold() for choice in batch}

        choices = self._choices
        assert not callable(choices)
        for start in range(0, len(choices), _CHOICES_READ_AT_ONCE):
            self._keywords |= await in_background(partial(read_batch, choices[start : start + _CHOICES_READ_AT_ONCE]))
            if self._searched.strip():
                self._add_new_matches()
        self.list.empty = " " + app_of(self).say("No matches.")
        self.list.redraw()

    def _add_new_matches(self) -> None:
        """Search again, and keep the cursor on its choice."""
        current = self.list.current
        matches = self._matching(self._searched)
        self.list.set_entries(matches, next((row for row, choice in enumerate(matches) if choice is current), 0))
        if self._chooses_first_match:
            self.list.action_choose()

    def _preview_current(self) -> None:
        if self._preview and self.list.current:
            self._preview(self.list.current.value)

    def _intercept_key(self, event: events.Key) -> bool:
        """Act on a key that is meant for the list, and return whether this was one.

        Keys reach the input in order, so Enter acts on all that was typed before it.
        """
        if self._pending_delete is not None and event.key != "ctrl+x":
            self._pending_delete = None
            self.list.redraw()

        actions: dict[str, Callable[[], None]] = {
            "up": lambda: self.list.action_move(-1),
            "down": lambda: self.list.action_move(1),
            "pageup": lambda: self.list.action_page(-1),
            "pagedown": lambda: self.list.action_page(1),
            "enter": self._choose,
        }
        if self._delete:
            actions["ctrl+x"] = self._delete_current
        if event.key not in actions:
            return False
        self._update_matches()
        actions[event.key]()
        return True

    def _choose(self) -> None:
        self._chooses_first_match = self.list.current is None
        self.list.action_choose()

    def _delete_current(self) -> None:
        """Mark the current choice at the first Ctrl+X, and delete it at the second."""
        choice = self.list.current
        if choice is not None and choice is self._pending_delete:
            if self._delete and self._delete(choice.value):
                assert not callable(self._choices)
                self._choices = [other for other in self._choices if other is not choice]
            self._pending_delete = None
        else:
            self._pending_delete = choice
        self.list.set_entries(self._matching(self._searched), self.list.cursor)

    def _matching(self, query: str) -> Sequence[Choice]:
        if callable(self._choices):
            return self._choices(query)
        return _search(self._choices, query, self._keywords)

    def draw_row(self, choice: Choice, width: int, ink: Ink) -> Sequence[Segment]:
        """Draw a choice with its label at the left, and its detail at the right."""
        label = [span(f" {choice.prefix}", ink.muted), span(one_line(choice.label, width))]
        if choice is self._pending_delete:
            detail = Segment("ctrl+x again to delete", ink.error)
        else:
            room_beside_label = width - len(choice.prefix + choice.label) - 4
            detail = span(one_line(choice.detail, max(width // 2, room_beside_label)), ink.muted)
        return spread(label, [detail, Segment(" ")], width).segments


def _search(choices: Sequence[Choice], query: str, more_keywords: Mapping[int, str]) -> list[Choice]:
    """Return the choices that have every word of the query, with the best matches first.

    A name that was typed out must win over one that only mentions it.
    """
    typed = query.strip().casefold()
    if not typed:
        return list(choices)
    words = typed.split()
    exact = []
    in_label = []
    elsewhere = []
    for choice in choices:
        more = more_keywords.get(id(choice), "")
        if not all(word in choice.searched_text or word in more for word in words):
            continue
        label = choice.label.casefold()
        if typed == label:
            exact.append(choice)
        elif typed in label:
            in_label.append(choice)
        else:
            elsewhere.append(choice)
    return [*exact, *in_label, *elsewhere]
