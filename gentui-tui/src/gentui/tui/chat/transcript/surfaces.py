"""What the card of a call or an activity says of the surfaces that it has brought."""

from __future__ import annotations

from textual.widget import Widget

from gentui.tui.chat.transcript.transcript import Transcript
from gentui.tui.kit.draw.view import app_of
from gentui_core.conversation.items import Item
from gentui_core.text import NAME_LIMIT, one_line


def surface_note(item: Item, view: Widget) -> str | None:
    """Return the words that stand for the JSON of an item: none if its surface is under it, and None if it has none."""
    if not isinstance(view.parent, Transcript):
        return None
    surfaces = view.parent.conversation.surfaces.changed_by(item)
    if not surfaces:
        return None
    earlier = [one_line(surface.id, NAME_LIMIT) for surface in surfaces if surface.turn != item.turn]
    return app_of(view).say("↑ changed the surface {}, above", ", ".join(earlier)) if earlier else ""
