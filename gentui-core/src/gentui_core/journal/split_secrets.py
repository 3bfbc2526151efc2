"""Takes out a secret that comes in several deltas, as it does when a model repeats one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from gentui_core.protocol.wire import TOOL_OUTPUT_EVENT, parse_json, to_json
from gentui_core.redact import REDACTED, KeyedSecret, written_forms

Line = dict[str, Any]

_SUSPECT_LENGTH = 4
"""Frames wait once a text ends in this much of a secret. With less, ordinary text would often have to wait."""


@dataclass
class _Stream:
    """The end of one message, or of one call's arguments or output."""

    written: str = ""
    """The last few characters that can no longer be changed."""
    held: str = ""
    lines: list[Line] = field(default_factory=list)
    """The frames that `held` came in."""


class SplitSecrets:
    """Sees each frame's line before it is written. While it `is_holding`, it may still change those that it has seen.

    The frames of a secret become one. The others are emptied, and are not to be written.
    """

    def __init__(self) -> None:
        self._forms: tuple[str, ...] = ()
        self._streams: dict[str, _Stream] = {}
        self._holding: set[str] = set()
        """The ids of the streams that hold frames. A run may have thousands that never end."""
        self._last_id = ""

    @property
    def is_holding(self) -> bool:
        return bool(self._holding)

    def look_for(self, secrets: Iterable[str]) -> None:
        whole = tuple(secret for secret in secrets if not isinstance(secret, KeyedSecret))
        self._forms = tuple(written_forms(whole))

    def end_run(self) -> None:
        self._streams.clear()
        self._holding.clear()

    def add(self, line: Line) -> None:
        event = parse_json(line["data"]) if self._forms else None
        if not isinstance(event, dict):
            return
        fields = _fields_with_delta(event)
        # A chunk with no id goes on with the one before it.
        id = str(fields.get("toolCallId") or fields.get("messageId") or self._last_id)
        delta = fields.get("delta")
        if isinstance(delta, str):
            self._last_id = id
            self._extend(id, line, delta)
        elif str(event.get("type")).endswith(("_END", "_RESULT")):
            self._streams.pop(id, None)
            self._holding.discard(id)

    def _extend(self, id: str, line: Line, delta: str) -> None:
        stream = self._streams.setdefault(id, _Stream())
        stream.lines.append(line)
        stream.held += delta
        for form in self._forms:
            start = (stream.written + stream.held).find(form)
            # One that is whole in a frame has been judged already.
            if start >= 0 and form not in delta:
                _redact(stream, start - len(stream.written), len(form))
        text = stream.written + stream.held
        if any(_ends_in_start_of(text, form) for form in self._forms):
            self._holding.add(id)
        else:
            self._holding.discard(id)
            stream.written = text[1 - _SUSPECT_LENGTH :]
            stream.held = ""
            stream.lines = []


def without_delta(frame: str) -> str:
    """Return what is left of a frame whose line has been emptied, for a reader that keeps every frame."""
    event = parse_json(frame)
    _fields_with_delta(event)["delta"] = ""
    return to_json(event)


def _fields_with_delta(event: dict[str, Any]) -> dict[str, Any]:
    value = event.get("value")
    return value if event.get("name") == TOOL_OUTPUT_EVENT and isinstance(value, dict) else event


def _ends_in_start_of(text: str, secret: str) -> bool:
    head = secret[:_SUSPECT_LENGTH]
    start = text.find(head, max(len(text) - len(secret) + 1, 0))
    while start >= 0 and not secret.startswith(text[start:]):
        start = text.find(head, start + 1)
    return start >= 0


def _redact(stream: _Stream, start: int, length: int) -> None:
    """Replace a part of what is held. `start` is negative if the first characters have been written."""
    stream.held = stream.held[: max(start, 0)] + REDACTED + stream.held[start + length :]
    first, *others = stream.lines
    event = parse_json(first["data"])
    _fields_with_delta(event)["delta"] = stream.held
    first["data"] = to_json(event)
    for line in others:
        line.clear()
    stream.lines = [first]
