"""The full-screen panels: a picker, a page of text, and a confirmation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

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

_SCROLLING = """
VerticalScroll {
    height: 1fr; scrollbar-size-vertical: 1; scrollbar-gutter: stable;
    scrollbar-background: $background; scrollbar-color: $foreground 18%;
}
"""


class FullPicker(Picker):
    DEFAULT_CSS = "FullPicker .frame { width: 100%; max-width: 100%; height: 100%; }"

    def on_key(self, event: events.Key) -> None:
        """The key that sends a message chooses here too."""
        if event.key in ("ctrl+j", "ctrl+enter"):
            event.stop()
            self.on_input_changed()
            if self.list.current and self.is_active:
                self.dismiss(self.list.current.value)


class Page(Dialog):
    """Text to scroll, search and select. With `more`, Tab dismisses it with True."""

    DEFAULT_CSS = f"""
    Page .frame {{ width: 100%; max-width: 100%; height: 100%; padding: 0 0 0 1; }}
    Page SearchInput, Page SearchInput:focus {{
        height: 2; padding: 0; margin-right: 1; border: none; border-bottom: solid $foreground 20%;
        background: transparent; background-tint: transparent;
    }}
    Page {_SCROLLING.strip()}
    """

    def __init__(self, title: str, draw: Draw, more: str = "") -> None:
        super().__init__()
        self._title, self._draw, self._more = title, draw, more
        self._drawn: tuple[tuple[int, Ink] | None, Sequence[Line]] = (None, ())
        self._matches: list[int] = []
        self._match = 0
        self._input = SearchInput(select_on_focus=False)
        self._view = LinesView(self._marked)
        self._scroll = VerticalScroll(self._view, can_focus=False)

    def compose(self) -> ComposeResult:
        self._input.placeholder = app_of(self).say("Type to search")
        self._input.intercept = self._key
        with self.frame(self._title, self._keys()):
            yield self._input
            yield self._scroll

    def on_input_changed(self) -> None:
        wanted = self._input.value.casefold()
        self._matches = [y for y, line in enumerate(self._drawn[1]) if wanted in line.text.casefold()] if wanted else []
        self._go_to(0)

    def _go_to(self, match: int) -> None:
        self._match = match % len(self._matches) if self._matches else 0
        self._view.redraw()
        self.query_one(".frame").border_subtitle = Content(self._keys())
        if self._matches:
            self._scroll.scroll_to(y=self._matches[self._match] - self._scroll.size.height // 3, animate=False)

    def _keys(self) -> str:
        say, hints = app_of(self).say, []
        if self._input.value:
            found = f"{self._match + 1}/{len(self._matches)} · enter {say('next')}"
            hints.append(found if self._matches else say("no match"))
        return " · ".join([*hints, *[f"tab {self._more}"] * bool(self._more), say("↑↓ scroll · esc close")])

    def _key(self, event: events.Key) -> bool:
        if event.key == "enter":
            self._go_to(self._match + 1)
        elif event.key == "tab" and self._more and self.is_active:
            self.dismiss(True)
        else:
            return _scroll_by_key(self._scroll, event.key)
        return True

    def _marked(self, width: int, ink: Ink) -> Sequence[Line]:
        if self._drawn[0] != (width, ink):
            self._drawn = ((width, ink), self._draw(width, ink))
            if self._input.value:
                self.call_later(self.on_input_changed)
        lines = list(self._drawn[1])
        for y in self._matches[self._match :][:1]:
            if y < len(lines):
                segments = list(Segment.apply_style(lines[y].segments, post_style=ink.cursor))
                lines[y] = lines[y]._replace(segments=segments, fill=ink.cursor)
        return lines


class Confirm(Dialog):
    """Is dismissed with the key that was pressed, if it is one of `keys`, or with None."""

    DEFAULT_CSS = f"""
    Confirm .frame {{ height: auto; max-height: 100%; max-width: 84; padding: 1 1 1 2; border: round $warning; }}
    Confirm {_SCROLLING.strip()}
    Confirm .frame VerticalScroll {{ height: auto; max-height: 60vh; margin-bottom: 1; scrollbar-gutter: auto; }}
    """

    def __init__(self, title: str, draw: Draw, keys: Mapping[str, str]) -> None:
        super().__init__()
        self._title, self._keys = title, keys
        self._scroll = VerticalScroll(LinesView(draw), can_focus=False)

    def compose(self) -> ComposeResult:
        with self.frame(self._title, ""):
            yield self._scroll
            yield LinesView(
                lambda width, ink: table(
                    [*self._keys.items(), ("esc", app_of(self).say("Cancel"))], width, ink, keys=True
                )
            )

    def on_key(self, event: events.Key) -> None:
        if event.key in self._keys and self.is_active:
            event.stop()
            self.dismiss(event.key)
        elif _scroll_by_key(self._scroll, event.key):
            event.stop()


def heading(text: str, *, first: bool = False) -> list[Line]:
    return [*[BLANK] * (not first), Line([span(text, BOLD)])]


def table(
    rows: Iterable[tuple[str, object]], width: int, ink: Ink, *, keys: bool = False, at_least: int = 0
) -> list[Line]:
    """Names and their values, in two columns."""
    rows, lines = list(rows), []
    column = min(max([at_least, *(cell_len(name) + 2 for name, _ in rows)]), width // 2)
    for name, value in rows:
        label = span(name + " " * max(column - cell_len(name), 1), ink.primary if keys else ink.muted)
        lines += indent(plain(str(value), width - cell_len(label.text)), label, copied=True)
    return lines


def _scroll_by_key(scroll: VerticalScroll, key: str) -> bool:
    page = max(scroll.size.height - 1, 1)
    rows = {"up": -1, "down": 1, "pageup": -page, "pagedown": page, "home": -(10**9), "end": 10**9}.get(key)
    if rows:
        scroll.scroll_relative(y=rows, animate=False, immediate=True)
    return rows is not None
