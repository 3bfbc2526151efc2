"""Turning dots into the paths that plotext draws, with few vertices, since each one costs time."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby, pairwise

from gentui.tui.widgets.charts.figure import Dot, Vertex

_MAX_VERTICES_PER_COLUMN = 4


def line_path(dots: Sequence[Dot | None]) -> list[Vertex]:
    """Return at most four vertices for each column of dots, which draw the same line as all of them would."""
    vertices = []  # Plain tuples, which are quicker to make for every value.
    for before, dot in pairwise([None, *dots]):
        if dot is not None:
            vertices.append((*dot, before is not None))
    path = []
    for x, group in groupby(vertices, key=lambda vertex: vertex[0]):
        column = list(group)
        if len(column) <= _MAX_VERTICES_PER_COLUMN:
            path += [Vertex(*vertex) for vertex in column]
            continue
        # The line enters the column, covers it from its lowest dot to its highest, and leaves from its last.
        heights = [y for _, y, _ in column]
        any_joined = any(joined for _, _, joined in column[1:])
        path.append(Vertex(*column[0]))
        path.append(Vertex(x, min(heights), joined=False))
        path.append(Vertex(x, max(heights), joined=any_joined))
        path.append(Vertex(x, heights[-1], joined=False))
    return path


def lone_dots(dots: Sequence[Dot | None]) -> list[Dot]:
    """Return the dots that have a gap, or the end of the line, on both sides."""
    padded = [None, *dots, None]
    lone = []
    for index, dot in enumerate(padded):
        if dot is not None and padded[index - 1] is None and padded[index + 1] is None:
            lone.append(dot)
    return lone


def fill_path(path: Sequence[Vertex], zero: int) -> list[Vertex]:
    """Return a path that fills the space between a line and the height `zero`, with one vertical stroke at each x.

    plotext's own fill draws a stem from every dot of the line, which takes seconds when the line is jagged.
    """
    dots = [(vertex.x, vertex.y) for vertex in path]
    for before, vertex in pairwise(path):
        if vertex.joined:
            for x in range(before.x + 1, vertex.x):
                share = (x - before.x) / (vertex.x - before.x)
                dots.append((x, round(before.y + (vertex.y - before.y) * share)))
    spans: dict[int, tuple[int, int]] = {}
    for x, y in dots:
        low, high = spans.get(x, (zero, zero))
        spans[x] = (min(low, y), max(high, y))
    strokes = []
    for x, (low, high) in spans.items():
        strokes.append(Vertex(x, low, joined=False))
        strokes.append(Vertex(x, high, joined=True))
    return strokes


def cloud_path(dots: set[Dot]) -> list[Vertex]:
    """Return a path that sets these dots. A vertical run is given by its ends."""
    path = []
    for x, y in sorted(dots):
        has_below = (x, y - 1) in dots
        has_above = (x, y + 1) in dots
        if not (has_below and has_above):
            path.append(Vertex(x, y, joined=has_below))
    return path
