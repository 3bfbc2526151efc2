"""Which part of the screen has the keyboard, for the key hints and for whatever filters keys."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from textual import events
from textual.widget import Widget


class FocusArea(Enum):
    """A widget says which of these it is with a class attribute named `FOCUS_AREA`."""

    BUTTONS = auto()
    FORM = auto()
    TEXT_WRITER = auto()
    TRANSCRIPT = auto()
    SURFACE = auto()
    INSPECTOR = auto()
    PLAYER = auto()


def focus_area_of(widget: Widget | None) -> FocusArea | None:
    """The innermost area that holds a widget. The prompt is in none."""
    if widget is None:
        return None
    for node in widget.ancestors_with_self:
        area = getattr(node, "FOCUS_AREA", None)
        if isinstance(area, FocusArea):
            return area
    return None


LEAVING_KEYS = frozenset({"tab", "shift+tab", "escape"})


class LeftAtOnce:
    """A widget with no use of its own for `LEAVING_KEYS`, so that the app can act on one before it reads the next key.

    Otherwise an Enter in the same burst, as over ssh, would reach the widget that the user has just left.
    """


class Letter(NamedTuple):
    """What a letter does on a widget. It may also be the start of a sentence that is meant for the prompt."""

    act: Callable[[], None]
    undo: Callable[[], None] | None = None
    """With this, `act` runs at once and is undone if typing follows. Without, it waits until none has."""


class TakesLetters:
    """A widget with letters of its own, which the typing guard tells from typing."""

    def letter(self, key: str) -> Letter | None:
        """Return what a key does now, if anything."""
        raise NotImplementedError

    def key_hints(self) -> list[tuple[str, str]]:
        """Return its keys that work now, each with its meaning in the app's language."""
        raise NotImplementedError


class KeyFilter:
    """A widget that sees each key or paste before the focused widget inside it does, and before any binding."""

    def filter_key(self, event: events.Key | events.Paste) -> bool:
        """Return True to use the event up. To send it elsewhere, move the focus and return False."""
        raise NotImplementedError
