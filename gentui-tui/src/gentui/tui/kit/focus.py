"""Which part of the screen has the keyboard, for the key hints and for whatever filters keys."""

from __future__ import annotations

from enum import Enum, auto

from textual import events
from textual.widget import Widget


class FocusArea(Enum):
    """A widget says which of these it is with a class attribute named `FOCUS_AREA`."""

    BUTTONS = auto()
    FORM = auto()
    TEXT_WRITER = auto()
    TRANSCRIPT = auto()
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


class KeyFilter:
    """A widget that sees each key or paste before the focused widget inside it does, and before any binding."""

    def filter_key(self, event: events.Key | events.Paste) -> bool:
        """Return True to use the event up. To send it elsewhere, move the focus and return False."""
        raise NotImplementedError
