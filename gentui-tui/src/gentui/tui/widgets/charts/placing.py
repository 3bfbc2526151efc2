"""Puts the values of a line, area or scatter chart in the order of x, for the screen and for an export."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter

from gentui.tui.widgets.charts.sheet import Sheet
from gentui.tui.widgets.charts.xaxis import XAxis, note_unlabelled
from gentui_core.contract import Misfit, Series, as_text
from gentui_core.text import count


def order_along(sheet: Sheet, x: XAxis, *, share_names: bool) -> list[tuple[float, int]]:
    """Return each place on the x axis with the index of its value, from left to right.

    With `share_names`, values whose names are equal share a place.
    """
    places = x.places
    if x.kind == "names":
        note_unlabelled(sheet, x)
        if share_names:
            places = _shared_places(x)
    order = [(place, index) for index, place in enumerate(places) if place is not None]
    # A sort holds up every thread, and numbers are compared several times as fast as pairs.
    order.sort(key=itemgetter(0))
    return order


def note_unplaced(sheet: Sheet, series: Sequence[Series], placed: int) -> None:
    """Note how many numbers have no place on the x axis, given how many have one. Raises Misfit if none has."""
    if not placed:
        raise Misfit('no number in "series" has a place in "x"')
    given = sum(len(one.values) - one.values.count(None) for one in series)
    if given > placed:
        sheet.note(f"Left out: {count(given - placed, 'value')} with no x.")


def _shared_places(x: XAxis) -> list[int]:
    """Number the distinct names in order, and return the number of each value's name."""
    place_by_name: dict[str | int, int] = {}
    places = []
    for index in range(len(x.places)):
        # A value with no name is known by its index, and so shares with no other.
        name = as_text(x.given[index]) if index < len(x.given) else index
        places.append(place_by_name.setdefault(name, len(place_by_name)))
    return places
