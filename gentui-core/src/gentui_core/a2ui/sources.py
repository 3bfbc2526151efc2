"""Reads A2UI's messages from the three places in which AG-UI carries them: a result, a call and an activity."""

from __future__ import annotations

from typing import Any

from gentui_core.contract import as_text, unwrap
from gentui_core.protocol.wire import parse_partial_object
from gentui_core.python_text import python_literal

RENDER_TOOL = "render_a2ui"
GENERATE_TOOL = "generate_a2ui"
ACTIVITY_TYPE = "a2ui-surface"
RENDERED = '{"status":"rendered"}'
BASIC_CATALOG = "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json"

OPERATIONS = "a2ui_operations"
_GAVE_UP = "a2ui_recovery_exhausted"


def envelope_in(result: str) -> dict[str, Any]:
    """Return the object in a tool's result, if that may be about A2UI. ADK puts it under the key `result`."""
    if "a2ui_" not in result:
        return {}
    value = unwrap(result)
    if isinstance(value, str) and value.startswith("{'"):
        # Agno and the OpenAI Agents SDK send a dict so.
        value = python_literal(value)
    if isinstance(value, dict) and list(value) == ["result"]:
        value = unwrap(value["result"])
    return value if isinstance(value, dict) else {}


def messages_in(envelope: dict[str, Any]) -> list[Any]:
    """Return the messages in a result's envelope or an activity's content."""
    messages = unwrap(envelope.get(OPERATIONS))
    if messages is None:
        return []
    return messages if isinstance(messages, list) else [messages]


def failure_in(envelope: dict[str, Any]) -> str:
    """Return why the backend gave up making a surface, if a result's envelope or an activity's content says so."""
    if envelope.get("code") == _GAVE_UP or envelope.get("status") == "failed":
        return as_text(envelope.get("error")) or "no reason was given"
    return ""


def messages_of_call(args: dict[str, Any], default_id: str) -> list[Any]:
    """Return the messages that the arguments of `render_a2ui` stand for."""
    surface = {"surfaceId": as_text(args.get("surfaceId")) or default_id}
    components = unwrap(args.get("components"))
    messages: list[Any] = [
        {"version": "v0.9", "createSurface": {**surface, "catalogId": BASIC_CATALOG}},
        {"version": "v0.9", "updateComponents": {**surface, "components": components}},
    ]
    if data := unwrap(args.get("data")):
        messages.append(data_message(surface["surfaceId"], "/", data))
    return messages


def data_message(surface_id: str, path: str, value: Any, version: Any = "v0.9") -> dict[str, Any]:
    return {"version": version, "updateDataModel": {"surfaceId": surface_id, "path": path, "value": value}}


def arguments_so_far(text: str) -> dict[str, Any] | None:
    """Read the unfinished arguments of `render_a2ui`. Returns None until they hold a whole component."""
    args = parse_partial_object(text, unfinished_strings=False)
    if not isinstance(args.get("components"), list):
        return None
    if list(args)[-1] == "components":
        # The last one may lack properties that are still to come.
        del args["components"][-1:]
    return args if args["components"] else None


def surface_id_of(message: Any) -> str | None:
    """Return the id of the surface that a message is about, whichever operation it holds."""
    if not isinstance(message, dict):
        return None
    for body in message.values():
        if isinstance(body, dict) and isinstance(body.get("surfaceId"), str):
            id: str = body["surfaceId"]
            return id
    return None
