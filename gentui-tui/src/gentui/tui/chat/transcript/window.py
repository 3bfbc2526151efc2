"""Chooses the range of entries that have widgets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gentui_core.conversation.items import Item, Message
from gentui_core.files.contents import contents_of

MARGIN_SCREENS = 1.2
"""How far past each edge of the viewport widgets are kept. A page key must land inside that."""
FLOODED_MARGIN_SCREENS = 0.1
"""The margin while whole screens arrive between two paints. It is just enough for a key to scroll away from the end."""

_CHARACTERS_PER_ROW = 400


class Anchor(NamedTuple):
    """Where the viewport begins: `offset` rows below the top of an entry."""

    item_index: int
    offset: int


def window_at(
    anchor: Anchor, entries: Sequence[Item], height_of: Callable[[Item], int], *, height: int, margin: float
) -> range:
    """Return the entries that fill a viewport of `height` rows, and `margin` screens above and below it."""
    start = anchor.item_index
    rows = anchor.offset
    while start > 0 and rows < height * margin:
        start -= 1
        rows += height_of(entries[start])

    stop = anchor.item_index
    rows = -anchor.offset
    while stop < len(entries) and rows < height * (1 + margin):
        rows += height_of(entries[stop])
        stop += 1
    return range(start, stop)


def estimated_rows(entry: Item) -> int:
    """Guess the height of what has not been laid out. If that were too high, the window would not fill the screen."""
    if isinstance(entry, Message) and entry.role == "assistant":
        return 1 + len(contents_of(entry).text) // _CHARACTERS_PER_ROW
    return 1
