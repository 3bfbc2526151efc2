"""git's patch as rows, with line numbers and tinted changes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, indent, plain, span, wrap
from gentui_core.text import visible

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_GUTTER = 7


def diff_lines(patch: str, width: int, ink: Ink, say: Callable[[str], str]) -> list[Line]:
    lines: list[Line] = []
    for section in re.split(r"^diff --git ", patch, flags=re.MULTILINE)[1:]:
        rows = section.removesuffix("\n").split("\n")
        start = next((index for index, row in enumerate(rows) if _HUNK.match(row)), len(rows))
        lines += [BLANK, *_heading(rows[:start], width, ink, say), *_hunks(rows[start:], width, ink, say)]
    return lines


def _heading(rows: list[str], width: int, ink: Ink, say: Callable[[str], str]) -> list[Line]:
    def after(start: str) -> str | None:
        return next((row.removeprefix(start) for row in rows[1:] if row.startswith(start)), None)

    source = after("rename from ")
    name = f"{source} → {after('rename to ')}" if source else rows[0][: len(rows[0]) // 2]
    notes = [
        after("new file") and say("created"),
        after("deleted file") and say("deleted"),
        after("Binary files") and say("binary"),
        after("old mode ") and f"{after('old mode 100')} → {after('new mode 100')}",
    ]
    title = [span(f" {name}", BOLD), span(f"  {' · '.join(filter(None, notes))}", ink.muted)]
    return [line._replace(fill=ink.block) for line in wrap(list(Segment.apply_style(title, ink.block)), width)]


def _hunks(rows: list[str], width: int, ink: Ink, say: Callable[[str], str]) -> Iterator[Line]:
    success, error = (Style(bgcolor=ink.background.blend(color, 0.16).rich_color) for color in ink.colors[4:6])
    looks = {"+": (ink.success, success), "-": (ink.error, error)}
    old = new = 0
    for index, row in enumerate(rows):
        if hunk := _HUNK.match(row):
            old, new = int(hunk[1]), int(hunk[2])
            yield from [Line([Segment("⋮".rjust(_GUTTER - 2), ink.muted)])] * bool(index)
        elif row.startswith("\\"):
            yield Line([Segment(" " * (_GUTTER + 1) + say("no line break at the end"), ink.muted)])
        else:
            sign = row[:1] or " "
            color, fill = looks.get(sign, (ink.muted, None))
            gutter = Segment(f"{old if sign == '-' else new:>{_GUTTER - 2}} {sign} ", color + fill)
            text = visible(row[1:]).expandtabs(4)
            body = plain(text, width - len(gutter.text), fill, strict=text.isascii())
            yield from (
                line._replace(fill=fill) for line in indent(body, gutter, Segment(" " * len(gutter.text), fill))
            )
            old, new = old + (sign != "+"), new + (sign != "-")
