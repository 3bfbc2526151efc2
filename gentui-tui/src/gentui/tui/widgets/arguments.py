"""A call's arguments on its card. Numbers and keys stay as they were sent, and control characters are marked."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial

from rich.segment import Segment

from gentui.reading.arguments import parse_arguments
from gentui.reading.results import Value, indented_text, text_of
from gentui.reading.results.values import Field
from gentui.reading.results.writing import json_text, unescaped
from gentui.tui.kit.draw.data import field_lines
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.translations import Translate
from gentui_core.conversation.items import ToolCall
from gentui_core.text import count, one_line

_STREAMING_ROWS = 3
# An emoji is sent as two escapes of six characters, and takes two cells.
_CHARACTERS_PER_CELL = 6
_UNFINISHED_ESCAPE = re.compile(r"(?<!\\)(\\ud[89ab]\w\w)?(\\(u\w{0,3})?)?\Z", re.IGNORECASE)
_LONGEST_ESCAPE = 12


def arguments_summary(call: ToolCall, width: int) -> str:
    """Return the arguments on one line, as `key=value`. Unfinished or very long ones are shown as they came."""
    text = call.arguments
    most = width * 20
    args = parse_arguments(text) if call.status != "streaming" and len(text) < most else None
    if args is None:
        return one_line(unescaped(arguments_text(call)[:most]), width)
    pairs = [f"{key}={json_text(value)}" for key, value in args.fields]
    return one_line(", ".join(pairs), width)


def streaming_lines(call: ToolCall, width: int, ink: Ink, translate: Translate) -> list[Line]:
    """Draw the end of arguments that are still arriving."""
    text = arguments_text(call)
    most = (_STREAMING_ROWS + 2) * (width + 1) * _CHARACTERS_PER_CELL
    lines = plain(unescaped(text[-most:]).strip("\n"), width, ink.muted)
    if len(lines) <= _STREAMING_ROWS + 1 and len(text) <= most:
        return lines
    note = f"… the end of {count(len(call.arguments), 'character')} · click or enter to expand"
    return [Line([Segment(translate(note), ink.muted)]), *lines[-_STREAMING_ROWS:]]


def argument_lines(text: str, width: int, ink: Ink) -> list[Line]:
    """Draw all the arguments: a field to a row, or as they came if they are not a JSON object."""
    args = parse_arguments(text)
    if args is None:
        return plain(unescaped(text), width)
    return exact_field_lines(args.fields, width, ink)


def exact_field_lines(fields: Iterable[Field], width: int, ink: Ink, *, strict: bool = False) -> list[Line]:
    lines: list[Line] = []
    for key, value in fields:
        lines += field_lines(text_of(key), partial(_field_text, value), width, ink, strict=strict)
    return lines


def _field_text(value: Value, room: int) -> str:
    if isinstance(value, str):
        has_several_lines = "\n" in value.strip()
        return value if has_several_lines or text_of(value) == value else json_text(value)
    compact = json_text(value)
    return compact if len(compact) <= room else indented_text(value)


def arguments_text(call: ToolCall) -> str:
    """Return the text of the arguments, without an escape at its end whose rest is still to come."""
    text = call.arguments
    if call.status != "streaming":
        return text
    unfinished = _UNFINISHED_ESCAPE.search(text, max(len(text) - _LONGEST_ESCAPE, 0))
    return text[: unfinished.start()] if unfinished else text
