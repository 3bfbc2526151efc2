"""Works out what to write to the terminal when a part of the screen has changed.

Textual draws every widget near a change, the covered ones too, and then cuts all of their rows at every widget's
edges. Here each cell is asked of the one widget that shows in it, and a row that was painted before is used as it is.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class Uncovered(NamedTuple):
    """The parts of the screen in which a widget shows."""

    widget: Widget
    region: Region
    """Where the whole widget is, which may reach past the screen."""
    areas: list[Region]


class PlacedStrip(NamedTuple):
    """A part of a row, and the cell of the screen at which it starts."""

    x: int
    y: int
    strip: Strip


def find_uncovered(widgets: Mapping[Widget, tuple[Region, Region]], screen: Region) -> list[Uncovered]:
    """Share the screen out among `widgets`, which come from front to back, each with its region and its clip."""
    uncovered = []
    free_areas = [screen]
    for widget, (region, clip) in widgets.items():
        wanted = region.intersection(clip)
        if not wanted:
            continue
        taken = [area.intersection(wanted) for area in free_areas if area.overlaps(wanted)]
        if taken:
            uncovered.append(Uncovered(widget, region, taken))
            free_areas = [rest for area in free_areas for rest in _without(area, wanted)]
    return uncovered


def strips_to_write(uncovered: list[Uncovered], changes: Collection[Region]) -> list[PlacedStrip]:
    """Paint the rows of each area that a change touches.

    An area's row is painted from edge to edge, since a change may begin in the middle of a wide character.
    """
    # A scroll changes many regions, which have few different widths.
    rows_by_columns: dict[tuple[int, int], set[int]] = defaultdict(set)
    for change in changes:
        rows_by_columns[change.column_span].update(change.line_range)

    placed: list[PlacedStrip] = []
    for widget, region, areas in uncovered:
        rows_by_area = {area: rows for area in areas if (rows := _changed_rows(area, rows_by_columns))}
        if rows_by_area:
            placed += _paint(widget, region, rows_by_area)
    return placed


def _without(area: Region, hole: Region) -> list[Region]:
    """Return what is left of an area: above the hole, below it, and on either side."""
    if not area.overlaps(hole):
        return [area]
    hole = area.intersection(hole)
    parts = [
        Region(area.x, area.y, area.width, hole.y - area.y),
        Region(area.x, hole.bottom, area.width, area.bottom - hole.bottom),
        Region(area.x, hole.y, hole.x - area.x, hole.height),
        Region(hole.right, hole.y, area.right - hole.right, hole.height),
    ]
    return [part for part in parts if part]


def _changed_rows(area: Region, rows_by_columns: dict[tuple[int, int], set[int]]) -> set[int]:
    area_start, area_end = area.column_span
    changed: set[int] = set()
    for (start, end), rows in rows_by_columns.items():
        if start < area_end and area_start < end:
            changed |= rows.intersection(area.line_range)
    return changed


def _paint(widget: Widget, region: Region, rows_by_area: dict[Region, set[int]]) -> Iterator[PlacedStrip]:
    """Ask a widget for its rows in one call, since each call has a fixed cost that is larger than a row's."""
    top = min(min(rows) for rows in rows_by_area.values())
    bottom = max(max(rows) for rows in rows_by_area.values()) + 1
    strips = widget.render_lines(Region(0, top - region.y, region.width, bottom - top))
    strip_by_row = dict(enumerate(strips, start=top))
    for area, rows in rows_by_area.items():
        start = area.x - region.x
        for y in rows & strip_by_row.keys():
            yield PlacedStrip(area.x, y, strip_by_row[y].crop(start, start + area.width))
