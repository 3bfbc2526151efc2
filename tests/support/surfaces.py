"""Short ways to write A2UI surfaces, in v0.9 and in 1.0."""

import json

import pytest

CATALOGS = {
    "v0.9": "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json",
    "1.0": "https://a2ui.org/specification/v1_0/catalogs/basic/catalog.json",
}
each_version = pytest.mark.parametrize("version", CATALOGS)


def component(id, kind, **properties):
    return {"id": id, "component": kind, **properties}


def label(id, text, **properties):
    return component(id, "Text", text=text, **properties)


def bound(path):
    return {"path": path}


def call(name, **args):
    return {"call": name, "args": args}


def check(condition, message):
    return {"condition": condition, "message": message}


def button(id, text, context=None, **properties):
    """The button and its Text. Its event is named after its id."""
    properties.setdefault("action", {"event": {"name": id, "context": context or {}}})
    return [component(id, "Button", child=f"{id}_text", **properties), label(f"{id}_text", text)]


def column(*components):
    """A root over these. Of a list, such as `button` gives, only the first is its child."""
    groups = [each if isinstance(each, list) else [each] for each in components]
    root = component("root", "Column", children=[group[0]["id"] for group in groups])
    return [root, *(each for group in groups for each in group)]


def in_version(value, version):
    """Components that are written for v0.9, with the bindings and calls of `version`."""
    if isinstance(value, list):
        return [in_version(each, version) for each in value]
    if not isinstance(value, dict) or version == "v0.9" or "componentId" in value:
        return value
    return {f"@{key}" if key in ("path", "call") else key: in_version(each, version) for key, each in value.items()}


def create(id="s", version="v0.9", **fields):
    return {"version": version, "createSurface": {"surfaceId": id, "catalogId": CATALOGS[version], **fields}}


def update(components, id="s", version="v0.9"):
    return {"version": version, "updateComponents": {"surfaceId": id, "components": in_version(components, version)}}


def set_data(value, path="/", id="s", version="v0.9"):
    return {"version": version, "updateDataModel": {"surfaceId": id, "path": path, "value": value}}


def delete(id="s", version="v0.9"):
    return {"version": version, "deleteSurface": {"surfaceId": id}}


def surface(components, data=None, id="s", version="v0.9", **fields):
    messages = [create(id, version, **fields), update(components, id, version)]
    return messages if data is None else [*messages, set_data(data, "/", id, version)]


def envelope(messages):
    """A tool's result."""
    return json.dumps({"a2ui_operations": messages})


def activity(messages, id="activity"):
    """The event that AG-UI's middleware sends."""
    content = {"a2ui_operations": messages}
    return {"type": "ACTIVITY_SNAPSHOT", "messageId": id, "activityType": "a2ui-surface", "content": content}


HAS_NAME = check(call("required", value=bound("/name")), "Give a name.")
SEATS = [{"label": "Inside", "value": "in"}, {"label": "Terrace", "value": "out"}]
BOOKING = column(
    label("title", "Book a table"),
    component("name", "TextField", label="Name", value=bound("/name"), checks=[HAS_NAME]),
    component("seat", "ChoicePicker", label="Seat", options=SEATS, value=bound("/seat")),
    component("news", "CheckBox", label="Send me offers", value=bound("/news")),
    label("greeting", call("formatString", value="A table for ${/name}")),
    button("book", "Book", {key: bound(f"/{key}") for key in ("name", "seat", "news")}, checks=[HAS_NAME]),
)
BOOKING_DATA = {"name": "", "seat": ["in"], "news": False}
