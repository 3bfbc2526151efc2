"""The view of an activity: its type and its data, which deltas may change many times a second."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from rich.segment import Segment

from gentui.tui.chat.transcript.surfaces import surface_note
from gentui.tui.chat.transcript.views import HEAD_ROWS, TAIL_ROWS, Collapsible
from gentui.tui.kit.draw.data import data_lines
from gentui.tui.kit.draw.deferred import Deferred, drawing_note
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lazy import joined
from gentui.tui.kit.draw.lines import Line, plain, span
from gentui.tui.kit.draw.view import app_of
from gentui_core.conversation.items import Message
from gentui_core.text import one_line

# How much of the data is drawn at each end, in values. Text counts as one for so many characters.
_VALUES_AT_AN_END = 300
_CHARACTERS_PER_VALUE = 50


class ActivityView(Collapsible[Message]):
    """Of large data, only the two ends are drawn until it is expanded, so a delta costs the same at any size."""

    def mark(self, ink: Ink) -> Segment:
        return Segment("◇ ", ink.secondary)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        activity_type = self.item.fields.get("activityType", "")
        title = Line([span(one_line(activity_type, width), BOLD)])
        note = surface_note(self.item, self)
        if note is not None and not self.expanded:
            self.can_focus = True
            return [title, *plain(note, width, ink.muted)] if note else [title]
        start = _Excerpt(self.item.body, from_end=False)
        if start.is_whole:
            return self.shortened([title, *data_lines(self.item.body, width, ink)], ink)
        self.can_focus = True
        if self.expanded:
            return joined([title], self._all_lines(width, ink))
        end = _Excerpt(self.item.body, from_end=True)
        # A field takes a row at least.
        first_fields = dict(list(start.value.items())[:HEAD_ROWS])
        last_fields = dict(list(end.value.items())[-TAIL_ROWS:])
        head = [title, *data_lines(first_fields, width, ink)][:HEAD_ROWS]
        gap = Line([Segment(f"… {app_of(self).say('click or enter to expand')}", ink.muted)])
        return [*head, gap, *data_lines(last_fields, width, ink)[-TAIL_ROWS:]]

    @cached_property
    def _drawing(self) -> Deferred[list[Line]]:
        return Deferred(self)

    def _all_lines(self, width: int, ink: Ink) -> list[Line]:
        data = self.item.body_to_keep()
        lines = self._drawing.get((self.item.revision, width, ink), lambda: data_lines(data, width, ink))
        return [drawing_note(self, ink)] if lines is None else lines


class _Excerpt:
    """The start or the end of JSON data, in the same shape."""

    def __init__(self, data: Any, *, from_end: bool) -> None:
        self.is_whole = True
        self._from_end = from_end
        self._room = _VALUES_AT_AN_END
        self.value = self._take(data)

    def _take(self, value: Any) -> Any:
        self._room -= 1
        if isinstance(value, str):
            return self._take_text(value)
        if not isinstance(value, dict | list):
            return value
        keys: Any = value.keys() if isinstance(value, dict) else range(len(value))
        taken = []
        for key in reversed(keys) if self._from_end else keys:
            if self._room <= 0:
                self.is_whole = False
                break
            taken.append((key, self._take(value[key])))
        if self._from_end:
            taken.reverse()
        return dict(taken) if isinstance(value, dict) else [member for _, member in taken]

    def _take_text(self, text: str) -> str:
        longest = _VALUES_AT_AN_END * _CHARACTERS_PER_VALUE
        self._room -= len(text) // _CHARACTERS_PER_VALUE
        if len(text) <= longest:
            return text
        self.is_whole = False
        return text[-longest:] if self._from_end else text[:longest]
