"""Draws git's patch as rows, with line numbers and tinted changes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.color import Color

from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, clip, indent, plain, span, wrap
from gentui_core.text import visible
from uv_agent.tui.language import Say
from uv_agent.undo.diff import WITHHELD

_FILE_START = re.compile(r"^diff --git ", re.MULTILINE)
_HUNK_START = re.compile(r"@@ -(?P<old>\d+)(?:,\d+)? \+(?P<new>\d+)(?:,\d+)? @@")
_NUMBER_CELLS = 5
# A line number, and a sign with a space on each side.
_GUTTER_CELLS = _NUMBER_CELLS + 3
_TINT = 0.16
# How much a collapsed card shows. The rows are shared among the files.
_SHORT_FILES = 3
_SHORT_ROWS = 6


class _RowStyle(NamedTuple):
    gutter: Style
    fill: Style | None


class _File(NamedTuple):
    """One file's part of a patch."""

    paths: str
    headers: list[str]
    hunk_rows: list[str]

    def count(self, sign: str) -> int:
        return sum(row.startswith(sign) for row in self.hunk_rows)


def diff_lines(patch: str, width: int, ink: Ink, say: Say) -> list[Line]:
    """Draw a patch that git made with --no-prefix: for each file, a heading and then its hunks."""
    lines: list[Line] = []
    for file in _files_of(patch):
        title = [Segment(" "), *_title(file, ink, say)]
        lines.append(BLANK)
        lines += _on_block(title, width, ink)
        lines += _hunks(file.hunk_rows, width, ink, say)
    return lines


def card_diff_lines(patch: str, width: int, ink: Ink, say: Say) -> list[Line]:
    """Draw a whole patch for a card: with each file's line counts, and no gaps."""
    lines: list[Line] = []
    for file in _files_of(patch):
        lines += _card_heading(file, width, ink, say)
        lines += _hunks(file.hunk_rows, width, ink, say)
    return lines


def short_diff_lines(patch: str, width: int, ink: Ink, app: SafeApp, *, is_whole: bool) -> list[Line]:
    """Draw the first changed lines of a patch's first files, each on one row, and say how much more there is."""
    files = _files_of(patch)
    shown = files[:_SHORT_FILES]
    rows_each = _SHORT_ROWS // max(sum(bool(file.hunk_rows) for file in shown), 1)
    lines: list[Line] = []
    hidden_lines = 0
    for file in shown:
        changed = list(islice(_changed_rows(file.hunk_rows, width, ink), rows_each))
        lines += [*_card_heading(file, width, ink, app.say), *changed]
        hidden_lines += file.count("+") + file.count("-") - len(changed)
    if not is_whole:
        more = app.say("much more")
    elif len(files) > len(shown):
        more = app.count(len(files) - len(shown), "{} more file", "{} more files")
    elif hidden_lines:
        more = app.count(hidden_lines, "{} more line", "{} more lines")
    else:
        return lines
    return [*lines, *plain(f"… {more} · {app.say('click or enter to expand')}", width, ink.muted)]


def _files_of(patch: str) -> list[_File]:
    files = []
    for section in _FILE_START.split(patch)[1:]:
        rows = section.removesuffix("\n").split("\n")
        first_hunk = _index_of_first_hunk(rows)
        files.append(_File(rows[0], rows[1:first_hunk], rows[first_hunk:]))
    return files


def _index_of_first_hunk(rows: list[str]) -> int:
    for index, row in enumerate(rows):
        if _HUNK_START.match(row):
            return index
    return len(rows)


def _title(file: _File, ink: Ink, say: Say) -> list[Segment]:
    """Draw a file's name and what became of it. git tells that only in the words of its header lines."""

    def header(start: str) -> str | None:
        return next((row.removeprefix(start) for row in file.headers if row.startswith(start)), None)

    # Unless the file was renamed, `paths` is the same path twice, with a space between.
    name = file.paths[: len(file.paths) // 2]
    if header("rename from "):
        name = f"{header('rename from ')} → {header('rename to ')}"
    notes = []
    if header("new file"):
        notes.append(say("created"))
    if header("deleted file"):
        notes.append(say("deleted"))
    if header("Binary files"):
        notes.append(say("binary"))
    if WITHHELD in file.headers:
        notes.append(say("not shown, since it may hold secrets"))
    if header("old mode "):
        notes.append(f"{header('old mode 100')} → {header('new mode 100')}")
    return [span(name, BOLD), span(f"  {' · '.join(notes)}".rstrip(), ink.muted)]


def _card_heading(file: _File, width: int, ink: Ink, say: Say) -> list[Line]:
    title = [Segment("± ", ink.accent), *_title(file, ink, say)]
    if added := file.count("+"):
        title.append(Segment(f" +{added:,}", ink.success))
    if removed := file.count("-"):
        title.append(Segment(f" −{removed:,}", ink.error))
    return _on_block(title, width, ink)


def _on_block(title: list[Segment], width: int, ink: Ink) -> list[Line]:
    on_block = list(Segment.apply_style(title, ink.block))
    return _filled(wrap(on_block, width), ink.block)


def _hunks(rows: list[str], width: int, ink: Ink, say: Say) -> Iterator[Line]:
    styles = _styles_by_sign(ink)
    for index, (row, number) in enumerate(_with_numbers(rows)):
        if number is not None:
            yield from _numbered(row, number, styles.get(row[:1], styles[" "]), width)
        elif row.startswith("\\"):
            yield Line([Segment(" " * _GUTTER_CELLS + say("no line break at the end"), ink.muted)])
        elif index > 0:
            yield Line([Segment("⋮".rjust(_NUMBER_CELLS), ink.muted)])


def _changed_rows(rows: list[str], width: int, ink: Ink) -> Iterator[Line]:
    """Draw only the lines that were added or removed, each cut to one row."""
    styles = _styles_by_sign(ink)
    for row, number in _with_numbers(rows):
        if number is not None and row.startswith(("+", "-")):
            style = styles[row[0]]
            text = visible(row[1 : 4 * width]).expandtabs(4)
            segments = [Segment(_gutter(row, number), style.gutter), Segment(text, style.fill)]
            yield Line(clip(segments, width), margin=_GUTTER_CELLS, fill=style.fill)


def _with_numbers(rows: list[str]) -> Iterator[tuple[str, int | None]]:
    """Number the rows of a file's hunks. A removed line has its old number, and a row of git's own has none."""
    old_number = 0
    new_number = 0
    for row in rows:
        hunk = _HUNK_START.match(row)
        if hunk:
            old_number = int(hunk["old"])
            new_number = int(hunk["new"])
            yield row, None
        elif row.startswith("\\"):
            yield row, None
        elif row.startswith("+"):
            yield row, new_number
            new_number += 1
        elif row.startswith("-"):
            yield row, old_number
            old_number += 1
        else:
            yield row, new_number
            old_number += 1
            new_number += 1


def _numbered(row: str, number: int, style: _RowStyle, width: int) -> list[Line]:
    """Draw one line of a hunk behind its number and its sign."""
    gutter = _gutter(row, number)
    text = visible(row[1:]).expandtabs(4)
    body = plain(text, width - len(gutter), style.fill, strict=text.isascii())
    lines = indent(body, Segment(gutter, style.gutter), Segment(" " * len(gutter), style.fill))
    return _filled(lines, style.fill)


def _gutter(row: str, number: int) -> str:
    sign = row[:1] or " "
    return f"{number:>{_NUMBER_CELLS}} {sign} "


def _styles_by_sign(ink: Ink) -> dict[str, _RowStyle]:
    return {
        "+": _tinted(ink.success, ink.colors.success, ink),
        "-": _tinted(ink.error, ink.colors.error, ink),
        " ": _RowStyle(ink.muted, None),
    }


def _tinted(sign_style: Style, color: Color, ink: Ink) -> _RowStyle:
    fill = Style(bgcolor=ink.background.blend(color, _TINT).rich_color)
    return _RowStyle(sign_style + fill, fill)


def _filled(lines: list[Line], fill: Style | None) -> list[Line]:
    return [line._replace(fill=fill) for line in lines]
