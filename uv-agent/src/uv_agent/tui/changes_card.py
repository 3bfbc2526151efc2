"""The card for the files that a turn changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from rich.cells import cell_len
from rich.segment import Segment

from gentui.tui.chat.transcript.views import Collapsible
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span, spread, width_of
from gentui.tui.kit.draw.view import app_of
from gentui_core.conversation.items import Message
from gentui_core.text import visible_name
from uv_agent.tui.language import Say

_FILES_SHOWN = 8
# A long name is cut to leave this much room for its line counts, but never to less than the shortest.
_COUNTS_CELLS = 14
_SHORTEST_NAME_CELLS = 10


class ChangesCard(Collapsible[Message]):
    """Shows an activity whose body is a turn's Tally, as a dict."""

    def mark(self, ink: Ink) -> Segment:
        return Segment("± ", ink.accent + BOLD)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        app = app_of(self)
        tally = self.item.body
        assert isinstance(tally, dict)
        files = tally["files"]
        # One more file takes no more room than the row that would stand for it.
        if not self.expanded and tally["count"] > _FILES_SHOWN + 1:
            files = files[:_FILES_SHOWN]
        title = [*tally_title(tally, ink, app), Segment("  /diff · /undo", ink.muted)]
        lines = [Line(clip(title, width)), *file_rows(files, width, ink, app.say)]
        hidden = tally["count"] - len(files)
        if hidden:
            lines.append(Line([Segment(f"… {app.say('and {} more', hidden)}", ink.muted)]))
        return lines


def tally_title(tally: Mapping[str, Any], ink: Ink, app: SafeApp) -> list[Segment]:
    """Draw how many files and lines were changed."""
    files = app.count(tally["count"], "{} file changed", "{} files changed")
    return [Segment(files, BOLD), *_line_counts(tally, ink)]


def file_rows(files: Sequence[Mapping[str, Any]], width: int, ink: Ink, say: Say) -> list[Line]:
    """Draw a row for each file, in three columns: what became of it, its name, and its line counts."""
    statuses = {
        "created": Segment(say("created"), ink.success),
        "deleted": Segment(say("deleted"), ink.error),
        "edited": Segment(say("edited"), ink.warning),
        "renamed": Segment(say("renamed"), ink.secondary),
    }
    status_cells = max(status.cell_length for status in statuses.values()) + 1
    longest_name = max((cell_len(_name_of(file)) for file in files), default=0)
    room_for_name = max(width - status_cells - _COUNTS_CELLS, _SHORTEST_NAME_CELLS)
    name_cells = min(longest_name, room_for_name) + 1
    lines = []
    for file in files:
        status = statuses[file["status"]]
        padding = " " * (status_cells - status.cell_length)
        left = [Segment(status.text + padding, status.style), span(_name_of(file))]
        if file.get("private"):
            counts = [span(f" {say('not shown')}", ink.muted)]
        elif file.get("added") is None:
            counts = [span(f" {say('binary')}", ink.muted)]
        else:
            counts = _line_counts(file, ink)
        row = spread(left, counts, status_cells + name_cells + width_of(counts))
        lines.append(Line(clip(row.segments, width)))
    return lines


def _name_of(file: Mapping[str, Any]) -> str:
    if file.get("source"):
        return visible_name(f"{file['source']} → {file['path']}")
    return visible_name(file["path"])


def _line_counts(counts: Mapping[str, Any], ink: Ink) -> list[Segment]:
    segments = []
    if counts.get("added"):
        segments.append(Segment(f" +{counts['added']:,}", ink.success))
    if counts.get("removed"):
        segments.append(Segment(f" −{counts['removed']:,}", ink.error))
    return segments
