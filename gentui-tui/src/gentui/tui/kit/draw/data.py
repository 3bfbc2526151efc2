"""Arguments, results and other data as rows."""

from __future__ import annotations

import json
from typing import Any

from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, indent, plain, width_of
from gentui_core.protocol.wire import parse_json
from gentui_core.text import count, visible


def status_mark(status: str, ink: Ink) -> Segment:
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
    return json.dumps(value, indent=2, ensure_ascii=False, default=str)


def data_lines(value: Any, width: int, ink: Ink, *, strict: bool = False) -> list[Line]:
    """All of `value`: an object as a field to a row, text as it is, anything else as JSON."""
    if not isinstance(value, dict) or not value:
        return plain(value if isinstance(value, str) else pretty(value), width, strict=strict)
    lines: list[Line] = []
    for key, item in value.items():
        label = Segment(visible(str(key), strict=True).replace("\n", "␊") + ": ", ink.muted)
        text = (
            item
            if isinstance(item, str) and _reads_as_text(item)
            else json.dumps(item, ensure_ascii=False, default=str)
        )
        room = width - width_of([label])
        if isinstance(item, dict | list) and len(text) > room:
            text = pretty(item)
        if "\n" not in text and room > width // 2:
            lines += indent(plain(text, room, strict=strict), label, copied=True)
        else:
            # The bar keeps a value's own lines from passing for fields.
            bar = Segment("│ ", ink.faint)
            lines += [*plain(label.text, width, ink.muted), *indent(plain(text, width - 2, strict=strict), bar, bar)]
    return lines


def _reads_as_text(text: str) -> bool:
    """Without quotes, "true" would pass for true, and "a " for "a". Several lines are shown in a block of their own."""
    return "\n" in text.strip() or (text == text.strip() != "" and parse_json(text, text) is text)


def excerpt(
    text: str, rows: int, width: int, ink: Ink, style: Style | None = None, *, tail: bool = False
) -> list[Line]:
    """A few rows of a text of any size, and a row that says how much is left out."""
    text = text.strip("\n")
    room = (rows + 1) * (width + 1)
    lines = plain(text[-room:] if tail else text[:room], width, style)
    if len(lines) <= rows + 1 and len(text) <= room:
        return lines
    total = text.count("\n") + 1
    size = count(total, "line") if total > rows else count(len(text), "character")
    note = Line([Segment(f"… {'the end' if tail else 'the start'} of {size} · click or enter to expand", ink.muted)])
    return [note, *lines[-rows:]] if tail else [*lines[:rows], note]
