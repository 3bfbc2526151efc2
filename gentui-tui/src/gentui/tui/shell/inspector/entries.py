"""How the inspector shows one entry of its log: as a row, as a title and in full."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rich.segment import Segment

from gentui.reading.terminal.sequences import has_controls
from gentui.tui.chat.trace.rows import has_words
from gentui.tui.kit.draw.data import pretty
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import span
from gentui.tui.kit.draw.terminal import terminal_row
from gentui.tui.shell.inspector.log import Entry, Source
from gentui_core.conversation.records import Request
from gentui_core.journal.scrub import secrets_sent
from gentui_core.protocol.wire import parse_json, to_json, to_wire
from gentui_core.redact import redact, scrub
from gentui_core.text import one_line

# A longer frame is not parsed for its row. Its type is looked for in this many characters.
_LONGEST_PARSED = 4000
_TYPE_FIELD = re.compile(r'"type"\s*:\s*"([A-Z_]{3,60})"')
_UNKNOWN_TYPE = "?"


def entry_row(entry: Entry, width: int, ink: Ink, secrets: Sequence[str]) -> list[Segment]:
    """Draw an entry as one row of the Events page."""
    if entry.source is Source.RUN:
        return [Segment(f"run {entry.number} ", ink.secondary + BOLD), span(one_line(entry.text, width), BOLD)]
    elapsed = Segment(f"{entry.elapsed:7.3f}", ink.muted)
    warning_mark = Segment("!" if entry.warnings else " ", ink.warning + BOLD)
    if entry.source is Source.FRAME:
        return [elapsed, warning_mark, *_frame_segments(entry, width, ink)]
    source = span(f"{one_line(entry.source_name, 16)} ", ink.secondary)
    # More than a row is scrubbed, so that a secret that the row's end cuts in half is still found.
    text = scrub(entry.text[: width * 16], secrets)
    if has_controls(text):
        return [elapsed, warning_mark, source, *terminal_row(text, width, ink, ink.muted)]
    return [elapsed, warning_mark, source, span(one_line(text, width), ink.muted)]


def entry_title(entry: Entry) -> str:
    """Name an entry, with its time of day to the millisecond."""
    name = "request of run" if entry.source is Source.RUN else entry.source_name
    if entry.number:
        name = f"{name} {entry.number}"
    clock = time.strftime("%H:%M:%S", time.localtime(entry.t))
    fraction = f"{entry.t % 1:.3f}"[1:]
    return f"{name.strip()} · {clock}{fraction}"


def entry_text(entry: Entry, secrets: Sequence[str]) -> str:
    """Return all of an entry, to open or to copy. A frame is as the log has it, and the rest has no secrets."""
    if entry.source is Source.FRAME:
        return entry.text
    if entry.request is None:
        return scrub(entry.text, secrets)
    if isinstance(entry.request, Request):
        return scrub(pretty(asdict(entry.request)), secrets)
    body = to_wire(entry.request)
    redacted = {**body, "forwardedProps": redact(body.get("forwardedProps"))}
    return scrub(pretty(redacted), [*secrets, *secrets_sent(entry.request)])


def entry_matches(entry: Entry, words: Sequence[str]) -> bool:
    """Whether an entry has each of the casefolded words of a filter, and none of those written as `-word`."""
    warnings = " ".join(f"warning {warning.message}" for warning in entry.warnings)
    text = f"{entry.source_name} {entry.readable.text} {warnings}".casefold()
    return has_words(text, words)


def _frame_segments(entry: Entry, width: int, ink: Ink) -> list[Segment]:
    """Draw a frame's number, its event's type, its files, and as many of the other fields as fit."""
    text, labels = entry.readable
    event = parse_json(text) if len(text) < _LONGEST_PARSED else None
    if isinstance(event, dict):
        event_type = str(event.get("type"))
        fields = _format_fields(event)
    else:
        match = _TYPE_FIELD.search(text, 0, _LONGEST_PARSED)
        event_type = match[1] if match else _UNKNOWN_TYPE
        fields = text

    if entry.warnings:
        color = ink.warning
    elif "ERROR" in event_type or event_type == _UNKNOWN_TYPE:
        color = ink.error
    else:
        color = ink.primary
    return [
        Segment(f"{entry.number:>3} ", ink.muted),
        span(f"{one_line(event_type, 40)} ", color),
        span(one_line(labels + fields, width), ink.muted),
    ]


def _format_fields(event: dict[str, Any]) -> str:
    """Write every field of an event but its type as `key=value`."""
    keys = sorted(event.keys() - {"type"}, key=_field_order)
    return " ".join(f"{key}={to_json(event[key])}" for key in keys)


def _field_order(key: str) -> tuple[int, str]:
    """Sort fields by name, but put the raw event and then the ids last. They would fill the row, and say the least."""
    if key.endswith(("Id", "stamp")):
        return 2, key
    if key == "rawEvent":
        return 1, key
    return 0, key
