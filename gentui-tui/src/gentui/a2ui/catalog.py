"""The components that an agent may use: A2UI's basic catalog, and those of plugins.

This is written out here, and not read from `a2ui-core`, so that offering it imports nothing. A test compares the two.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from gentui.a2ui.icons import ICONS


class Component(NamedTuple):
    properties: dict[str, Any]
    """A JSON Schema for each."""
    required: tuple[str, ...] = ()
    description: str = ""

    @property
    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = {"properties": self.properties}
        if self.required:
            schema["required"] = list(self.required)
        if self.description:
            schema["description"] = self.description
        return schema


def _one_of(words: str) -> dict[str, Any]:
    return {"enum": words.split()}


def _bound(kind: str) -> dict[str, Any]:
    return {"type": [kind, "object"]}


_TEXT = _bound("string")
_NUMBER = {"type": "number"}
_FLAG = {"type": "boolean"}
_ID = {"type": "string", "description": "a component's id"}
_CHILDREN = {"type": ["array", "object"], "description": "a list of ids, or {componentId, path}"}
_CHECKS = {"type": "array", "description": "[{condition, message}]"}
_ALIGN = _one_of("start center end stretch")
_JUSTIFY = _one_of("start center end stretch spaceBetween spaceAround spaceEvenly")
_STACK = Component({"children": _CHILDREN, "justify": _JUSTIFY, "align": _ALIGN}, ("children",))

BASIC = {
    "Text": Component({"text": _TEXT, "variant": _one_of("body caption h1 h2 h3 h4 h5")}, ("text",)),
    "Image": Component({"url": _TEXT, "description": _TEXT}, ("url",)),
    "Icon": Component({"name": {"enum": list(ICONS)}}, ("name",)),
    "Video": Component({"url": _TEXT}, ("url",)),
    "AudioPlayer": Component({"url": _TEXT, "description": _TEXT}, ("url",)),
    "Divider": Component({"axis": _one_of("horizontal vertical")}),
    "Row": _STACK,
    "Column": _STACK,
    "List": Component(
        {"children": _CHILDREN, "direction": _one_of("vertical horizontal"), "align": _ALIGN}, ("children",)
    ),
    "Card": Component({"child": _ID}, ("child",)),
    "Tabs": Component({"tabs": {"type": "array", "description": "[{title, child}]"}}, ("tabs",)),
    "Modal": Component({"trigger": _ID, "content": _ID}, ("trigger", "content")),
    "Button": Component(
        {
            "child": {"type": "string", "description": "the id of its Text"},
            "action": {"type": "object", "description": "{event: {name, context}}"},
            "variant": _one_of("default primary borderless"),
            "checks": _CHECKS,
        },
        ("child", "action"),
    ),
    "TextField": Component(
        {"label": _TEXT, "value": _TEXT, "variant": _one_of("shortText longText number obscured"), "checks": _CHECKS},
        ("label",),
    ),
    "CheckBox": Component({"label": _TEXT, "value": _bound("boolean"), "checks": _CHECKS}, ("label", "value")),
    "ChoicePicker": Component(
        {
            "options": {"type": "array", "description": "[{label, value}]"},
            "value": {"type": ["array", "object"], "description": "always a list"},
            "label": _TEXT,
            "variant": _one_of("mutuallyExclusive multipleSelection"),
            "displayStyle": _one_of("checkbox chips"),
            "filterable": _FLAG,
            "checks": _CHECKS,
        },
        ("options", "value"),
    ),
    "Slider": Component(
        {"value": _bound("number"), "max": _NUMBER, "min": _NUMBER, "label": _TEXT, "checks": _CHECKS},
        ("value", "max"),
    ),
    "DateTimeInput": Component(
        {"value": _TEXT, "enableDate": _FLAG, "enableTime": _FLAG, "label": _TEXT, "checks": _CHECKS}, ("value",)
    ),
}

custom: dict[str, Component] = {}
"""Those that plugins have registered."""


def hint_for(schema: dict[str, Any]) -> str:
    """Say in a few words what a property takes, if its name does not."""
    if "enum" in schema:
        return "|".join(map(str, schema["enum"]))
    return str(schema.get("description", ""))
