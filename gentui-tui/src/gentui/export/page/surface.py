"""A surface as it stands, for surface.js. Of the agent's values, only texts, numbers and known words pass."""

from __future__ import annotations

from typing import Any

from gentui.a2ui import catalog, inputs
from gentui.a2ui.nodes import INPUTS, MEDIA, Node
from gentui.a2ui.shown import icon_in, media_of, other_properties, value_in
from gentui.export.entries import SurfaceCopy
from gentui.export.page.parts import describe_parts
from gentui.export.page.prose import describe_prose
from gentui.export.surface import read_surface
from gentui_core.contract import as_text
from gentui_core.text import visible_name

_KNOWN_WORDS = {
    "variant": (
        *("h1", "h2", "h3", "h4", "h5", "caption", "primary", "borderless", "longText"),
        *("icon", "avatar", "smallFeature", "largeFeature", "header"),
    ),
    "justify": ("center", "end", "stretch", "spaceBetween", "spaceAround", "spaceEvenly"),
    "align": ("start", "center", "end"),
    "axis": ("vertical",),
    "displayStyle": ("chips",),
}
_HEAVIEST = 100


def describe_surface(surface: SurfaceCopy) -> dict[str, Any]:
    reading = read_surface(surface)
    described = {
        "type": "surface",
        "name": visible_name(surface.name),
        "parts": describe_parts(reading.parts),
        "problems": reading.problems,
    }
    if reading.root is not None:
        return {**described, "root": _node(reading.root)}
    return described


def _node(node: Node) -> dict[str, Any]:
    described = _own_fields(node)
    words = {name: node.text(name) for name, known in _KNOWN_WORDS.items() if node.text(name) in known}
    if words:
        described["words"] = words
    if node.number("weight") > 0:
        described["weight"] = min(node.number("weight"), _HEAVIEST)
    if node.children:
        described["children"] = [_node(child) for child in node.children]
    return described


def _own_fields(node: Node) -> dict[str, Any]:
    if node.kind in INPUTS:
        # A field that is empty has not been filled in wrongly.
        failures = node.failures if node.props.get("value") else []
        return {**_input(node), "label": node.label, "failures": failures}
    if node.kind in MEDIA:
        media = media_of(node)
        return {"type": "media", "name": media.name, "text": media.description, "address": media.address}
    match node.kind:
        case "":
            return {"type": "missing", "text": node.text("text")}
        case "Text":
            return {"type": "text", "blocks": describe_prose(node.text("text"))}
        case "Icon":
            return {"type": "icon", "text": icon_in(node), "name": node.text("name")}
        case "List":
            return {"type": "row" if node.text("direction") == "horizontal" else "column"}
        case "Tabs":
            return {"type": "tabs", "titles": [as_text(tab.get("title")) for tab in node.objects("tabs")]}
        case "Button":
            return {"type": "button", "disabled": bool(node.failures)}
    if node.kind in catalog.BASIC:
        return {"type": node.kind.lower()}
    fields = [{"label": name, "text": text} for name, text in other_properties(node).items()]
    return {"type": "unknown", "name": node.kind, "fields": fields}


def _input(node: Node) -> dict[str, Any]:
    match node.kind:
        case "CheckBox":
            return {"type": "checkbox", "chosen": inputs.is_ticked(node)}
        case "ChoicePicker":
            chosen = inputs.chosen_in(node)
            options = [{"label": choice.label, "chosen": choice.value in chosen} for choice in inputs.choices_of(node)]
            return {"type": "picker", "several": inputs.takes_several(node), "options": options}
        case "Slider":
            values = inputs.range_of(node)
            share = values.share(node.number("value", values.low))
            return {"type": "slider", "text": node.text("value"), "share": share}
    hint = inputs.date_format(node) if node.kind == "DateTimeInput" else node.text("placeholder")
    return {"type": "field", "text": value_in(node), "hint": hint}
