"""From the text of one frame to a typed event."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Literal, get_args, get_origin

from ag_ui.core import BaseEvent, Event
from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_snake

from gentui_core.errors import ProtocolError
from gentui_core.protocol.rules import Warn
from gentui_core.protocol.wire import MAX_DEPTH, too_deep
from gentui_core.text import one_line

EVENT_CLASSES: dict[str, type[BaseEvent]] = {
    member.model_fields["type"].default.value: member for member in get_args(get_args(Event)[0])
}
RETIRED_EVENTS = {
    "THINKING_START": "REASONING_START",
    "THINKING_END": "REASONING_END",
    "THINKING_TEXT_MESSAGE_START": "REASONING_MESSAGE_START",
    "THINKING_TEXT_MESSAGE_CONTENT": "REASONING_MESSAGE_CONTENT",
    "THINKING_TEXT_MESSAGE_END": "REASONING_MESSAGE_END",
}
# Fields that hold the backend's own JSON: null is a value there, and no key is unknown. RFC 6902 allows extra keys too.
_OPEN_FIELDS = {"raw_event", "metadata", "snapshot", "value", "event", "result", "state", "forwarded_props", "payload"}
_OPEN_FIELDS |= {"delta", "patch", "input"}
# Sets of words that a later version may add to.
_OPEN_SETS = {"TEXT_MESSAGE_START": "role", "TEXT_MESSAGE_CHUNK": "role", "REASONING_ENCRYPTED_VALUE": "subtype"}


class Decoder:
    """Reads the frames of one response."""

    def __init__(self, run_id: str, warn: Warn) -> None:
        self._run_id = run_id
        self._warn = warn
        self._json = json.JSONDecoder(parse_constant=self._number, parse_float=self._number)
        self._thoughts = {"span": 0, "message": 0}

    def decode(self, text: str, number: int) -> BaseEvent | None:
        """The event in frame `number`, or None if it is of an unknown kind."""
        try:
            data = self._json.decode(text)
        except RecursionError:
            raise _too_deep(number) from None
        except ValueError as error:
            raise ProtocolError(
                f"Frame {number} is not JSON",
                f"{error}\n{one_line(text, 300)}",
                "Send one JSON object in each SSE event.",
            ) from None
        if too_deep(data, text):
            raise _too_deep(number)
        kind = data.pop("type", None) if isinstance(data, dict) else None
        if not isinstance(kind, str):
            raise ProtocolError(
                f'Frame {number} has no "type"', one_line(text, 300), "Check that this endpoint speaks AG-UI."
            )
        if kind in RETIRED_EVENTS:
            kind = self._upgrade(kind, data)
        if kind not in EVENT_CLASSES:
            self._warn("unknown-event", f"Dropped an event of the unknown type {one_line(kind, 60)}")
            return None
        if None in data.values():
            self._drop_nulls(kind, data)
        if kind in _OPEN_SETS and not self._drop_unknown_word(kind, data):
            return None
        event = self._validate(kind, data, number)
        self._drop_extras(kind, event)
        return event

    def _number(self, text: str) -> float | None:
        if math.isfinite(number := float(text)):
            return number
        self._warn("not-a-number", f"Read {one_line(text, 60)} as null")
        return None

    def _upgrade(self, kind: str, data: dict[str, Any]) -> str:
        """The retired events have no ids. These ones are the same whenever the run is read again."""
        self._warn("retired-event", f"Read {kind} as {RETIRED_EVENTS[kind]}")
        level = "message" if "MESSAGE" in kind else "span"
        self._thoughts[level] += kind.endswith("START")
        data.pop("title", None)
        data["messageId"] = f"{self._run_id}-thinking-{level}-{self._thoughts[level]}"
        return RETIRED_EVENTS[kind]

    def _drop_nulls(self, kind: str, data: dict[str, Any]) -> None:
        required = {field.alias for field in EVENT_CLASSES[kind].model_fields.values() if field.is_required()}
        for key in [key for key, value in data.items() if value is None and key not in required]:
            self._warn("null-field", f"{kind}.{one_line(key, 60)} is null; read as absent")
            del data[key]

    def _drop_unknown_word(self, kind: str, data: dict[str, Any]) -> bool:
        """Returns whether the event is left. Without a required field, it is not."""
        name = _OPEN_SETS[kind]
        word = data.get(name)
        if not isinstance(word, str) or word in _known_words(kind):
            return True
        field = EVENT_CLASSES[kind].model_fields[name]
        dropped = kind if field.is_required() else f"{kind}.{name}"
        self._warn("unknown-variant", f"Dropped {dropped}, of the unknown kind {one_line(word, 60)}")
        del data[name]
        return not field.is_required()

    def _validate(self, kind: str, data: dict[str, Any], number: int) -> BaseEvent:
        while True:
            try:
                return EVENT_CLASSES[kind].model_validate(data, strict=True, by_alias=True, by_name=False)
            except ValidationError as error:
                problems = error.errors(include_url=False)
            unknown = [problem for problem in problems if _is_unknown_variant(problem)]
            if not unknown:
                raise _wrong_value(kind, data, number, max(problems, key=lambda problem: len(problem["loc"])))
            # From the back, so that a removal does not move the next one's index.
            for problem in reversed(unknown):
                path = _path(data, problem["loc"])
                tag = one_line(str(problem["ctx"]["tag"]), 60)
                self._warn("unknown-variant", f"Dropped {_dotted(kind, path)}, of the unknown kind {tag}")
                _remove(data, path[:-1] if path[-1] == "source" else path)

    def _drop_extras(self, where: str, model: BaseModel) -> None:
        if extras := model.__pydantic_extra__:
            for key in extras:
                self._warn("unknown-field", f"Dropped the unknown field {where}.{one_line(key, 60)}")
            extras.clear()
        given = model.__pydantic_fields_set__
        for name, value in model.__dict__.items():
            if value is None and name in given and not type(model).model_fields[name].is_required():
                self._warn("null-field", f"{where}.{type(model).model_fields[name].alias} is null; read as absent")
            if value is None or name in _OPEN_FIELDS or isinstance(value, str):
                continue
            for inner in value if isinstance(value, list) else [value]:
                if isinstance(inner, BaseModel):
                    self._drop_extras(f"{where}.{type(model).model_fields[name].alias}", inner)


def literals(annotation: Any) -> Iterator[str]:
    """The fixed values that a type allows."""
    for argument in get_args(annotation):
        if get_origin(annotation) is Literal:
            yield str(getattr(argument, "value", argument))
        else:
            yield from literals(argument)


@cache
def _known_words(kind: str) -> frozenset[str]:
    return frozenset(literals(EVENT_CLASSES[kind].model_fields[_OPEN_SETS[kind]].annotation))


def _too_deep(number: int) -> ProtocolError:
    return ProtocolError(
        f"Frame {number} is nested too deeply", f"The limit is {MAX_DEPTH} levels.", "Send flatter data."
    )


def _is_unknown_variant(problem: Any) -> bool:
    if problem["type"] != "union_tag_invalid":
        return False
    return isinstance(problem["input"].get(problem["ctx"]["discriminator"].strip("'")), str)


def _path(data: Any, location: Sequence[str | int]) -> list[str | int]:
    """Pydantic's location without the steps that name a union's branch."""
    path: list[str | int] = []
    for step in location:
        if (isinstance(data, dict) and step in data) or (isinstance(data, list) and isinstance(step, int)):
            data = data[step]  # type: ignore[index]
            path.append(step)
    return path


def _remove(data: Any, path: Sequence[str | int]) -> None:
    for step in path[:-1]:
        data = data[step]
    del data[path[-1]]


def _dotted(kind: str, path: Sequence[str | int]) -> str:
    return kind + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)


def _wrong_value(kind: str, data: dict[str, Any], number: int, problem: Any) -> ProtocolError:
    fix = "Correct the backend: AG-UI does not let a client guess at a wrong value."
    if problem["type"] != "missing":
        field = _dotted(kind, _path(data, problem["loc"]))
        got = one_line(json.dumps(problem["input"], ensure_ascii=False), 120)
        return ProtocolError(f"Frame {number} has a wrong value in {field}", f"{problem['msg']}; got {got}.", fix)
    name = str(problem["loc"][-1])
    if to_snake(name) in problem["input"]:
        fix = f"Field names are camelCase: send {name}, not {to_snake(name)} (with pydantic, by_alias=True)."
    return ProtocolError(f"Frame {number} lacks {_dotted(kind, [*_path(data, problem['loc'][:-1]), name])}", "", fix)
