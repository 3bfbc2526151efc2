"""Keeps the widgets that belong to no item in their places, while the entries above them come and go."""

from __future__ import annotations

from typing import NamedTuple

from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Item, Step


class ExtraPlace(NamedTuple):
    position: int = 0
    """How many entries lie above it."""
    above: Item | None = None
    """The last of those."""


def place_after(item: Item | None, conversation: Conversation) -> ExtraPlace:
    """Return the place under an item, or else at the end."""
    index = None if item is None else _index_of(item, conversation)
    return _place_at(len(conversation.entries) if index is None else index + 1, conversation)


def updated(place: ExtraPlace, conversation: Conversation) -> ExtraPlace:
    """Return where a place is now: under the same entry or, if that has gone, under the one before."""
    entries = conversation.entries
    position, above = place
    if above is None or entries[position - 1 : position] == [above]:
        return place
    is_folded = isinstance(above, Step) and conversation.layout.entries_of(above) != [above]
    index = None if is_folded else _index_of(above, conversation)
    return _place_at(min(position - 1, len(entries)) if index is None else index + 1, conversation)


def _index_of(item: Item, conversation: Conversation) -> int | None:
    return conversation.layout.index_of(conversation.layout.entries_of(item)[0])


def _place_at(position: int, conversation: Conversation) -> ExtraPlace:
    return ExtraPlace(position, conversation.entries[position - 1] if position else None)
