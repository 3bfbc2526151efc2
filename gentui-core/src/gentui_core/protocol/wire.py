"""Protocol objects as the JSON that travels."""

from __future__ import annotations

import json
from functools import cache
from operator import indexOf, is_
from typing import TYPE_CHECKING, Any
from uuid import uuid4

if TYPE_CHECKING:
    from ag_ui.core import RunAgentInput
    from pydantic import BaseModel

    from gentui_core.client import Frame

NOTICE_EVENT = "gentui.notice"
TOOL_OUTPUT_EVENT = "gentui.tool_output"
# Well below the depths at which pydantic, `json` and `deepcopy` give up, so that what is let in can be sent back.
MAX_DEPTH = 100


def new_id() -> str:
    return str(uuid4())


def to_wire(model: BaseModel) -> dict[str, Any]:
    """Return a protocol model as JSON-like data, with camelCase keys."""
    # The models omit their own absent fields. `exclude_none` would also drop a patch's `"value": null`.
    return model.model_dump(by_alias=True, warnings=False)


def to_json(value: Any) -> str:
    """Write compact JSON for data that may hold models, dates or anything else that a tool returns."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_as_json_data)


def to_bytes(json_text: str) -> bytes:
    """Encode JSON text as UTF-8, even if it holds half of a surrogate pair."""
    # Inside a JSON string, the backslash form of a lone surrogate is its proper escape.
    return json_text.encode("utf-8", "backslashreplace")


def frame_text(frame: Frame) -> str:
    return frame if isinstance(frame, str) else to_json(frame)


def parse_json(text: str, default: Any = None) -> Any:
    """Return the value in `text`, or `default` if it is not JSON or is nested too deeply."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return default
    return default if too_deep(value, text) else value


def parse_partial_object(text: str, *, unfinished_strings: bool) -> dict[str, Any]:
    """Return as much of a JSON object as has arrived, with or without a string that is cut short at its end."""
    # It takes 30 ms to import, and the prompt waits for this module.
    from pydantic_core import from_json

    try:
        value = from_json(text, allow_partial="trailing-strings" if unfinished_strings else True)
    except (ValueError, TypeError):
        return {}
    return value if isinstance(value, dict) else {}


def too_deep(value: Any, text: str) -> bool:
    """Whether `value`, which was read from `text`, is past `MAX_DEPTH`. Most texts have too few brackets for that."""
    return text.count("[") + text.count("{") > MAX_DEPTH and depth(value) > MAX_DEPTH


def depth(value: Any) -> int:
    """Return how many lists and objects lie inside each other. It goes level by level, since it may not recurse."""
    levels = 0
    level = [value]
    while True:
        # This keeps the loop in C for the last level, which is usually the largest by far.
        if {dict, list}.isdisjoint(map(type, level)):
            return levels
        containers = [item for item in level if type(item) in (dict, list)]
        levels += 1
        level = []
        for container in containers:
            level.extend(container.values() if type(container) is dict else container)


def _as_json_data(value: Any) -> Any:
    """Convert a value that `json` cannot write: a model to its wire form, and anything else to text."""
    if hasattr(value, "model_dump"):
        return to_wire(value)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return str(value)


def _present_fields(value: Any) -> Any:
    """Return the fields of a message's model that are not None, by their wire names.

    In a message, None always means absent. Knowing that is five times as fast as the models' own serialiser.
    """
    if not hasattr(value, "model_dump"):
        return _as_json_data(value)
    aliases = _aliases(value.__class__)
    present = {aliases[name]: item for name, item in vars(value).items() if item is not None}
    if value.model_extra:
        present.update(value.model_extra)
    return present


@cache
def _aliases(model: type[BaseModel]) -> dict[str, str]:
    return {name: field.alias or name for name, field in model.model_fields.items()}


_MESSAGE_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_present_fields)


class MessagesEncoder:
    """Writes a JSON object that has `messages`. Those that the last one began with are not encoded again."""

    def __init__(self) -> None:
        self._messages: list[Any] = []
        self._encoded: list[bytes] = []

    def encode(self, other_fields: dict[str, Any], messages: list[Any]) -> bytes:
        """There must be some `other_fields`. A message counts as unchanged if it is the same object."""
        same = same_objects_at_start(self._messages, messages)
        self._encoded[same:] = [to_bytes(_MESSAGE_JSON.encode(message)) for message in messages[same:]]
        self._messages = list(messages)
        # The messages are written into the object as its last field.
        open_object = to_bytes(to_json(other_fields)).removesuffix(b"}")
        return b'%s,"messages":[%s]}' % (open_object, b",".join(self._encoded))


class RequestEncoder:
    """Turns a run's input into a request body.

    A Session passes the same object for a message that has not changed, so each is encoded once, not once a turn.
    """

    def __init__(self) -> None:
        self._encoder = MessagesEncoder()

    def encode(self, input: RunAgentInput) -> bytes:
        rest = to_wire(input.model_copy(update={"messages": []}))
        del rest["messages"]
        return self._encoder.encode(rest, input.messages)


def same_objects_at_start(old: list[Any], new: list[Any]) -> int:
    """Return how many items at the start of two lists are the very same objects."""
    # `indexOf` and `map` keep the loop in C. It runs over the whole history for each request.
    try:
        return indexOf(map(is_, old, new), False)
    except ValueError:
        return min(len(old), len(new))
