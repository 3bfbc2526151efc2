"""Draws git's patch as rows, with line numbers and tinted changes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.color import Color

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, indent, plain, span, wrap
from gentui_core.text import visible
from uv_agent.tui.language import Say

_FILE_START = re.compile(r"^diff --git ", re.MULTILINE)
_HUNK_START = re.compile(r"@@ -(?P<old>\d+)(?:,\d+)? \+(?P<new>\d+)(?:,\d+)? @@")
_NUMBER_CELLS = 5
# A line number, and a sign with a space on each side.
_GUTTER_CELLS = _NUMBER_CELLS + 3
_TINT = 0.16


class _RowStyle(NamedTuple):
    gutter: Style
    fill: Style | None


def diff_lines(patch: str, width: int, ink: Ink, say: Say) -> list[Line]:
    """Draw a patch that git made with --no-prefix: for each file, a heading and then its hunks."""
    lines: list[Line] = []
    for section in _FILE_START.split(patch)[1:]:
        rows = section.removesuffix("\n").split("\n")
        first_hunk = _index_of_first_hunk(rows)
        lines.append(BLANK)
        lines += _heading(rows[0], rows[1:first_hunk], width, ink, say)
        lines += _hunks(rows[first_hunk:], width, ink, say)
    return lines


def _index_of_first_hunk(rows: list[str]) -> int:
    for index, row in enumerate(rows):
        if _HUNK_START.match(row):
            return index
    return len(rows)


def _heading(paths: str, headers: list[str], width: int, ink: Ink, say: Say) -> list[Line]:
    """Draw a file's name and what became of it. git tells that only in the words of its header lines."""

    def header(start: str) -> str | None:
        return next((row.removeprefix(start) for row in headers if row.startswith(start)), None)

    # Unless the file was renamed, `paths` is the same path twice, with a space between.
    name = paths[: len(paths) // 2]
    if header("rename from "):
        name = f"{header('rename from ')} → {header('rename to ')}"
    notes = []
    if header("new file"):
        notes.append(say("created"))
    if header("deleted file"):
        notes.append(say("deleted"))
    if header("Binary files"):
        notes.append(say("binary"))
    if header("old mode "):
        notes.append(f"{header('old mode 100')} → {header('new mode 100')}")
    title = [span(f" {name}", BOLD), span(f"  {' · '.join(notes)}", ink.muted)]
    on_block = list(Segment.apply_style(title, ink.block))
    return _filled(wrap(on_block, width), ink.block)


def _hunks(rows: list[str], width: int, ink: Ink, say: Say) -> Iterator[Line]:
    """Draw a file's hunks. A removed line has its old number, and any other its new one."""
    success = ink.colors.success
    error = ink.colors.error
    added = _tinted(ink.success, success, ink)
    removed = _tinted(ink.error, error, ink)
    unchanged = _RowStyle(ink.muted, None)
    old_number = 0
    new_number = 0
    for index, row in enumerate(rows):
        hunk = _HUNK_START.match(row)
        if hunk:
            old_number = int(hunk["old"])
            new_number = int(hunk["new"])
            if index > 0:
                yield Line([Segment("⋮".rjust(_NUMBER_CELLS), ink.muted)])
        elif row.startswith("\\"):
            yield Line([Segment(" " * _GUTTER_CELLS + say("no line break at the end"), ink.muted)])
        elif row.startswith("+"):
            yield from _numbered(row, new_number, added, width)
            new_number += 1
        elif row.startswith("-"):
            yield from _numbered(row, old_number, removed, width)
            old_number += 1
        else:
            yield from _numbered(row, new_number, unchanged, width)
            old_number += 1
            new_number += 1


def _numbered(row: str, number: int, style: _RowStyle, width: int) -> list[Line]:
    """Draw one line of a hunk behind its number and its sign."""
    sign = row[:1] or " "
    gutter = f"{number:>{_NUMBER_CELLS}} {sign} "
    text = visible(row[1:]).expandtabs(4)
    body = plain(text, width - len(gutter), style.fill, strict=text.isascii())
    lines = indent(body, Segment(gutter, style.gutter), Segment(" " * len(gutter), style.fill))
    return _filled(lines, style.fill)


def _tinted(sign_style: Style, color: Color, ink: Ink) -> _RowStyle:
    fill = Style(bgcolor=ink.background.blend(color, _TINT).rich_color)
    return _RowStyle(sign_style + fill, fill)


def _filled(lines: list[Line], fill: Style | None) -> list[Line]:
    return [line._replace(fill=fill) for line in lines]
