"""A searchable list of an app's commands and keys. The app supplies the entries, and acts on the one that is chosen."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rich.cells import cell_len
from rich.segment import Segment

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import span, spread
from gentui.tui.kit.picker import Choice, Picker

_CONTROL_KEY = re.compile(r"(?:\^|\b(?:ctrl|control)[-+ ])(?=\w\b)")


@dataclass(frozen=True)
class Entry:
    """A command, whose name starts with a slash, or a key."""

    name: str
    meaning: str
    argument: str = ""
    """What follows a command's name, such as `FILE`. It is in brackets if it can be left out."""
    place: str = ""
    """Where the entry works, if it does not work everywhere."""
    keywords: str = ""
    """Other words that a user may search for."""
    is_typed_out: bool = False
    """The user has typed `argument` in the palette, so it is a real one."""
    value: Any = None
    """For the app's own use."""

    @property
    def usage(self) -> str:
        return f"{self.name} {self.argument}".strip()


class Palette(Picker):
    """Shows the entries that `search` returns for a query, and is dismissed with the chosen one, or with None."""

    NAME_CELLS = 22
    """The width of the column that holds a name and its argument."""

    def __init__(self, title: str, search: Callable[[str], Sequence[Entry]], *, query: str = "") -> None:
        super().__init__(title, lambda typed: [Choice(entry.usage, entry) for entry in search(typed)], query=query)

    def draw_row(self, choice: Choice, width: int, ink: Ink) -> Sequence[Segment]:
        entry: Entry = choice.value
        name = span(f" {entry.name} ", ink.primary + BOLD)
        argument = span(f"{entry.argument} " if entry.argument else "", ink.muted)
        gap = Segment(" " * (self.NAME_CELLS + 2 - cell_len(name.text + argument.text)))
        place = [span(f"{entry.place} ", ink.muted)] if entry.place else []
        return spread([name, argument, gap, span(entry.meaning)], place, width).segments


def matching_entries(entries: Sequence[Entry], query: str) -> list[Entry]:
    """Return the entries that hold every word of the query, with the best matches first.

    A query that starts with a slash and a command's whole name is that command, with the rest as its argument.
    Without the slash it is only words, so that "new line" does not run /new.
    """
    query = query.lstrip()
    name, _, argument = query.partition(" ")
    name = name.lower()
    named = next((entry for entry in entries if entry.name == name), None)
    if named is not None and name.startswith("/") and name != "/":
        if argument.strip():
            return [replace(named, argument=argument.strip(), is_typed_out=True)]
        longer_names = [entry for entry in entries if entry.name.startswith(name) and entry is not named]
        return [named, *longer_names]

    words = _CONTROL_KEY.sub("ctrl+", query.removeprefix("/").casefold()).split()
    if not words:
        return list(entries)
    found = [entry for entry in entries if all(word in _searched_text(entry) for word in words)]
    return sorted(found, key=lambda entry: _rank(entry, words))


def _searched_text(entry: Entry) -> str:
    return f"{entry.usage} {entry.meaning} {entry.place} {entry.keywords}".casefold()


def _rank(entry: Entry, words: list[str]) -> int:
    """Say how well an entry matches. Zero is best."""
    names = entry.name.casefold().removeprefix("/").split()
    typed = " ".join(words)
    if typed in names:
        return 0
    if any(name.startswith(typed) for name in names):
        return 1
    text = _searched_text(entry)
    if re.search(rf"\b{re.escape(typed)}", text):
        return 2
    if all(re.search(rf"\b{re.escape(word)}", text) for word in words):
        return 3
    return 4
