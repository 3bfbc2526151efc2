"""What one component shows as plain text. An outline and both kinds of export use the same words."""

from __future__ import annotations

from typing import NamedTuple

from gentui.a2ui import inputs
from gentui.a2ui.icons import OTHER_ICON, icon_for
from gentui.a2ui.nodes import Node

_HIDDEN_TEXT = "••••••"
_MEDIA_NAMES = {"Image": "image", "Video": "video", "AudioPlayer": "sound"}


class Media(NamedTuple):
    name: str
    description: str
    address: str


def icon_in(node: Node) -> str:
    return icon_for(node.text("name")) or OTHER_ICON


def media_of(node: Node) -> Media:
    """Return what an image, a video or a sound is. The address leaves out the bytes that a data URL holds."""
    url = node.text("url")
    address = f"{url.partition(',')[0]},…" if url.startswith("data:") else url
    return Media(_MEDIA_NAMES[node.kind], node.text("description") or node.accessible_name, address)


def value_in(field: Node) -> str:
    """Return the text in a field, or dots in place of a password."""
    text = inputs.text_in(field)
    return _HIDDEN_TEXT if text and field.is_obscured else text


def other_properties(node: Node) -> dict[str, str]:
    """Return what there is to show of a component that is not in the catalog."""
    return {name: node.text(name) for name in node.content}
