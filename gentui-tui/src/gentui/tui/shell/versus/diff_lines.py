"""Draws sections as diffs: each differing line with its side's letter and colour, and the differing words marked."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rich.segment import Segment

from gentui.comparison.diff import Block, blocks
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, TAB_SIZE, Line, clip, indent, plain, split_rows, width_of, wrap
from gentui.tui.shell.versus.colors import text_style, tint
from gentui.tui.shell.versus.sections import Section
from gentui_core.text import count, visible

_WORD = re.compile(r"\w+ ?|[^\w\n] ?|\n")
_GUTTER_CELLS = 2
_CONTEXT_LINES = 2
_LINE_TINT = 0.10
_WORD_TINT = 0.32
# Where less than this share of two texts is the same, marking the words would mark nearly all of them.
_LEAST_SHARED = 0.3


def diff_lines(sections: Sequence[Section], width: int, ink: Ink, *, whole: bool) -> list[Line]:
    """Draw the sections. Unless `whole`, a long stretch that both sides have is folded. Any thread may call this."""
    lines: list[Line] = []
    for section in sections:
        if lines:
            lines.append(BLANK)
        lines.append(_heading(section, width, ink))
        for block in blocks(_lines_of(section.a), _lines_of(section.b)):
            if block.is_equal:
                lines += _equal_rows(block.a, width, ink, whole=whole)
            else:
                lines += _differing_rows(block, width, ink)
    return lines


def _heading(section: Section, width: int, ink: Ink) -> Line:
    if section.a is None or section.b is None:
        note = Segment(f" not reported by {'A' if section.a is None else 'B'} ", ink.muted)
    elif section.a == section.b:
        note = Segment(" the same " if section.a else " none on either side ", ink.success)
    elif section.a and section.b:
        note = Segment(" different ", ink.warning)
    else:
        note = Segment(f" only in {'A' if section.a else 'B'} ", ink.warning)
    heading = [Segment(f"{section.title}:", BOLD), note]
    return Line(clip([*heading, Segment("─" * (width - width_of(heading)), ink.faint)], width))


def _lines_of(text: str | None) -> list[str]:
    return visible(text).expandtabs(TAB_SIZE).split("\n") if text else []


def _equal_rows(lines: Sequence[str], width: int, ink: Ink, *, whole: bool) -> list[Line]:
    def rows(some: Sequence[str]) -> list[Line]:
        return indent(plain("\n".join(some), width - _GUTTER_CELLS, ink.muted), Segment(" " * _GUTTER_CELLS))

    folded = len(lines) - 2 * _CONTEXT_LINES
    if whole or folded < 2:
        return rows(lines)
    note = Line([Segment(f"… {count(folded, 'matching line')} · enter shows them", ink.muted)])
    return [*rows(lines[:_CONTEXT_LINES]), note, *rows(lines[-_CONTEXT_LINES:])]


def _differing_rows(block: Block, width: int, ink: Ink) -> list[Line]:
    words_a = _WORD.findall("\n".join(block.a))
    words_b = _WORD.findall("\n".join(block.b))
    stretches = blocks(words_a, words_b)
    shared = sum(len(stretch.a) for stretch in stretches if stretch.is_equal)
    marks_words = shared > _LEAST_SHARED * min(len(words_a), len(words_b))
    rows: list[Line] = []
    for index, letter in enumerate("AB"):
        if not block[index]:
            continue
        shade = tint(letter, ink, _LINE_TINT)
        marked = tint(letter, ink, _WORD_TINT) + BOLD if marks_words else shade
        segments = [
            Segment("".join(stretch.b if index else stretch.a), shade if stretch.is_equal else marked)
            for stretch in stretches
        ]
        gutter = text_style(letter, ink) + BOLD + shade
        for row in split_rows(segments):
            wrapped = indent(wrap(row, width - _GUTTER_CELLS), Segment(f"{letter} ", gutter), Segment("  ", gutter))
            rows += [line._replace(fill=shade) for line in wrapped]
    return rows
