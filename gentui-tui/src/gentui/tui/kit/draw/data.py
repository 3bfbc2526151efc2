"""Arguments, results and other data as rows."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from rich.segment import Segment

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, indent, plain, width_of
from gentui_core.protocol.wire import parse_json
from gentui_core.text import visible, visible_name

_NOT_JSON = object()


def status_mark(status: str, ink: Ink) -> Segment:
    """Return the coloured character that stands for the status of a call."""
    marks = {
        "done": ("✓", ink.success),
        "failed": ("✗", ink.error),
        "rejected": ("✗", ink.warning),
        "waiting": ("?", ink.warning),
        "running": ("•", ink.primary),
        "streaming": ("•", ink.primary),
    }
    return Segment(*marks.get(status, ("–", ink.muted)))


def pretty(value: Any) -> str:
    """Return `value` as indented JSON."""
    return json.dumps(value, indent=2, ensure_ascii=False, default=str)


def is_all_visible(text: str) -> bool:
    return visible(text, strict=True) == text


def visible_json(value: Any) -> str:
    """Write a value as JSON, with every hidden character as an escape."""
    text = pretty(value)
    if text.isascii() and "\x7f" not in text:
        return text
    return "".join(_escape_if_hidden(character) for character in text)


def _escape_if_hidden(character: str) -> str:
    if is_all_visible(character):
        return character
    return json.dumps(character).strip('"')


def data_lines(value: Any, width: int, ink: Ink, *, strict: bool = False) -> list[Line]:
    """Draw all of `value`: an object as a field to a row, text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return plain(value, width, strict=strict)
    if not isinstance(value, dict) or not value:
        return plain(pretty(value), width, strict=strict)
    lines: list[Line] = []
    for key, item in value.items():
        lines += field_lines(str(key), partial(_field_text, item), width, ink, strict=strict)
    return lines


def field_lines(name: str, text_for: Callable[[int], str], width: int, ink: Ink, *, strict: bool = False) -> list[Line]:
    """Draw one field of an object, with the value beside its name if there is room, and else under it.

    `text_for` writes the value, given the room that is left on the name's row.
    """
    label = Segment(visible_name(name) + ": ", ink.muted)
    room = width - width_of([label])
    text = text_for(room)
    if "\n" not in text and room > width // 2:
        return indent(plain(text, room, strict=strict), label, copied=True)
    # The bar keeps a value's own lines from passing for fields.
    bar = Segment("│ ", ink.faint)
    block = indent(plain(text, width - 2, strict=strict), bar, bar)
    return [*plain(label.text, width, ink.muted), *block]


def _field_text(value: Any, room: int) -> str:
    """Return a field's value as bare text where that is clear, and else as JSON, on one line if it fits."""
    if isinstance(value, str) and _is_clear_without_quotes(value):
        return value
    compact = json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, dict | list) and len(compact) > room:
        return pretty(value)
    return compact


def _is_clear_without_quotes(text: str) -> bool:
    """Whether a string can be shown bare. Without quotes, "true" would pass for true, and "a " for "a"."""
    stripped = text.strip()
    if "\n" in stripped:
        # Several lines are shown in a block of their own.
        return True
    if not text or text != stripped:
        return False
    return parse_json(text, _NOT_JSON) is _NOT_JSON
