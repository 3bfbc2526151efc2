"""The full-screen panels: a picker, a page of text, and a confirmation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, indent, plain, span
from gentui.tui.kit.draw.view import Draw, LinesView, app_of
from gentui.tui.kit.picker import Dialog, Picker, SearchInput

Rows = Sequence[tuple[str, object]]
"""The names and values of a table."""

_SCROLLING = """
VerticalScroll {
    height: 1fr; scrollbar-size-vertical: 1; scrollbar-gutter: stable;
    scrollbar-background: $background; scrollbar-color: $foreground 18%;
}
"""
_FURTHER_THAN_ANY_PAGE = 10**9


class RawOutput(NamedTuple):
    """The output on a Page as it was printed."""

    draw: Draw
    """Draws the page with every control character marked."""
    text: str


class FullPicker(Picker):
    """A Picker that fills the screen."""

    DEFAULT_CSS = "FullPicker .frame { width: 100%; max-width: 100%; height: 100%; }"

    def on_key(self, event: events.Key) -> None:
        """Let the key that sends a message choose, as Enter does."""
        if event.key in ("ctrl+j", "ctrl+enter"):
            event.stop()
            self.on_input_changed()
            if self.list.current and self.is_active:
                self.dismiss(self.list.current.value)


class Page(Dialog):
    """Shows text to scroll, search and select. If `more` names what else there is, Tab dismisses it with True.

    With `raw`, Ctrl+R shows that and Ctrl+Y copies it. Plain letters go to the search.
    """

    DEFAULT_CSS = f"""
    Page .frame {{ width: 100%; max-width: 100%; height: 100%; padding: 0 0 0 1; }}
    Page SearchInput, Page SearchInput:focus {{
        height: 2; padding: 0; margin-right: 1; border: none; border-bottom: solid $foreground 20%;
        background: transparent; background-tint: transparent;
    }}
    Page {_SCROLLING.strip()}
    """

    def __init__(self, title: str, draw: Draw, more: str = "", raw: RawOutput | None = None) -> None:
        super().__init__()
        self._title = title
        self._draw = draw
        self._more = more
        self._raw = raw
        self._showing_raw = False
        self._lines: Sequence[Line] = ()
        self._drawn_for: tuple[int, Ink] | None = None
        self._matching_rows: list[int] = []
        self._current_match = 0
        self._input = SearchInput(select_on_focus=False)
        self._view = LinesView(self._draw_with_match)
        self._scroll = VerticalScroll(self._view, can_focus=False)

    def compose(self) -> ComposeResult:
        self._input.placeholder = app_of(self).say("Type to search")
        self._input.intercept = self._handle_key
        with self.frame(self._title, self._key_hints()):
            yield self._input
            yield self._scroll

    def on_input_changed(self) -> None:
        self._search()

    def _search(self) -> None:
        wanted = self._input.value.casefold()
        self._matching_rows = []
        if wanted:
            self._matching_rows = [y for y, line in enumerate(self._lines) if wanted in line.text.casefold()]
        self._go_to_match(0)

    def _go_to_match(self, index: int) -> None:
        """Highlight a match, and scroll it to a third of the way down. The first follows the last."""
        rows = self._matching_rows
        self._current_match = index % len(rows) if rows else 0
        self._view.redraw()
        self._show_key_hints()
        if rows:
            self._scroll.scroll_to(y=rows[self._current_match] - self._scroll.size.height // 3, animate=False)

    def _show_key_hints(self) -> None:
        self.query_one(".frame").border_subtitle = Content(self._key_hints())

    def _key_hints(self) -> str:
        say = app_of(self).say
        hints = []
        if self._input.value and self._matching_rows:
            hints.append(f"{self._current_match + 1}/{len(self._matching_rows)} · enter {say('next')}")
        elif self._input.value:
            hints.append(say("no match"))
        if self._raw is not None:
            hints.append(f"^r {say('readable' if self._showing_raw else 'raw')} · ^y {say('copy')}")
        if self._more:
            hints.append(f"tab {self._more}")
        hints.append(say("↑↓ scroll · esc close"))
        return " · ".join(hints)

    def _handle_key(self, event: events.Key) -> bool:
        """Act on a key before the search field does. Returns whether it is used up."""
        if event.key == "enter":
            self._go_to_match(self._current_match + 1)
            return True
        if event.key == "tab" and self._more and self.is_active:
            self.dismiss(True)
            return True
        if event.key == "ctrl+r" and self._raw is not None:
            self._showing_raw = not self._showing_raw
            self._drawn_for = None
            self._view.redraw()
            self._show_key_hints()
            return True
        if event.key == "ctrl+y" and self._raw is not None:
            app_of(self).copy_and_tell(self._raw.text)
            return True
        return _scroll_by_key(self._scroll, event.key)

    def _draw_with_match(self, width: int, ink: Ink) -> Sequence[Line]:
        """Draw the text with the current match highlighted. It is laid out again only for a new width or theme."""
        if self._drawn_for != (width, ink):
            draw = self._raw.draw if self._raw is not None and self._showing_raw else self._draw
            self._lines = draw(width, ink)
            self._drawn_for = (width, ink)
            if self._input.value:
                # The matches are now on other rows.
                self.call_later(self._search)
        lines = list(self._lines)
        if self._matching_rows:
            y = self._matching_rows[self._current_match]
            if y < len(lines):
                lines[y] = _highlighted(lines[y], ink)
        return lines


class Confirm(Dialog):
    """Asks the user to press one of `keys`, each given with its meaning. It is dismissed with that key, or None."""

    DEFAULT_CSS = f"""
    Confirm .frame {{ height: auto; max-height: 100%; max-width: 84; padding: 1 1 1 2; border: round $warning; }}
    Confirm {_SCROLLING.strip()}
    Confirm .frame VerticalScroll {{ height: auto; max-height: 60vh; margin-bottom: 1; scrollbar-gutter: auto; }}
    """

    def __init__(self, title: str, draw: Draw, keys: Mapping[str, str]) -> None:
        super().__init__()
        self._title = title
        self._keys = keys
        self._scroll = VerticalScroll(LinesView(draw), can_focus=False)

    def compose(self) -> ComposeResult:
        with self.frame(self._title, ""):
            yield self._scroll
            yield LinesView(self._draw_keys)

    def on_key(self, event: events.Key) -> None:
        if event.key in self._keys and self.is_active:
            event.stop()
            self.dismiss(event.key)
        elif _scroll_by_key(self._scroll, event.key):
            event.stop()

    def _draw_keys(self, width: int, ink: Ink) -> Sequence[Line]:
        rows = [*self._keys.items(), ("esc", app_of(self).say("Cancel"))]
        return table(rows, width, ink, names_are_keys=True)


def heading(text: str, *, first: bool = False) -> list[Line]:
    """Draw the title of a section, with a blank row above it unless it is the first."""
    title = Line([span(text, BOLD)])
    return [title] if first else [BLANK, title]


def table(rows: Rows, width: int, ink: Ink, *, names_are_keys: bool = False, min_name_cells: int = 0) -> list[Line]:
    """Draw names and their values in two columns. The first takes at most half of the width."""
    widest_name = max((cell_len(name) + 2 for name, _ in rows), default=0)
    name_cells = min(max(widest_name, min_name_cells), width // 2)
    name_style = ink.primary if names_are_keys else ink.muted
    lines = []
    for name, value in rows:
        padding = " " * max(name_cells - cell_len(name), 1)
        label = span(name + padding, name_style)
        value_lines = plain(str(value), width - cell_len(label.text))
        lines += indent(value_lines, label, copied=True)
    return lines


def warning_lines(warnings: Iterable[str], width: int, ink: Ink) -> list[Line]:
    lines = []
    for warning in warnings:
        lines += plain(warning, width, ink.warning)
    return lines


def _highlighted(line: Line, ink: Ink) -> Line:
    segments = list(Segment.apply_style(line.segments, post_style=ink.cursor))
    return line._replace(segments=segments, fill=ink.cursor)


def _scroll_by_key(scroll: VerticalScroll, key: str) -> bool:
    """Scroll as a key asks. Returns False if it is not a key that scrolls."""
    page = max(scroll.size.height - 1, 1)
    rows_by_key = {
        "up": -1,
        "down": 1,
        "pageup": -page,
        "pagedown": page,
        "home": -_FURTHER_THAN_ANY_PAGE,
        "end": _FURTHER_THAN_ANY_PAGE,
    }
    if key not in rows_by_key:
        return False
    scroll.scroll_relative(y=rows_by_key[key], animate=False, immediate=True)
    return True
