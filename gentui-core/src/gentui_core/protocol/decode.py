"""From the text of one frame to a typed event."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin

from ag_ui.core import BaseEvent, Event, Message, MessagesSnapshotEvent, RunStartedEvent
from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic.alias_generators import to_snake

from gentui_core.errors import ProtocolError
from gentui_core.protocol.repeated_list import LONG_TEXT, RepeatedList, Unusual
from gentui_core.protocol.rules import Warn
from gentui_core.protocol.wire import MAX_DEPTH, too_deep
from gentui_core.text import NAME_LIMIT, one_line

SomeEvent = TypeVar("SomeEvent", bound=BaseEvent)

MESSAGE: TypeAdapter[Message] = TypeAdapter(Message)
# `Event` is a union of the event classes, wrapped in `Annotated`.
_EVENT_UNION = get_args(Event)[0]
EVENT_CLASSES: dict[str, type[BaseEvent]] = {
    member.model_fields["type"].default.value: member for member in get_args(_EVENT_UNION)
}
RETIRED_EVENTS = {
    "THINKING_START": "REASONING_START",
    "THINKING_END": "REASONING_END",
    "THINKING_TEXT_MESSAGE_START": "REASONING_MESSAGE_START",
    "THINKING_TEXT_MESSAGE_CONTENT": "REASONING_MESSAGE_CONTENT",
    "THINKING_TEXT_MESSAGE_END": "REASONING_MESSAGE_END",
}
# Fields that hold the backend's own JSON: null is a value there, and no key is unknown. RFC 6902 allows extra keys too.
_OPEN_FIELDS = {
    "delta",
    "event",
    "forwarded_props",
    "input",
    "metadata",
    "patch",
    "payload",
    "raw_event",
    "result",
    "snapshot",
    "state",
    "value",
}
# For each event that has one, the field whose set of words a later version may add to.
_OPEN_SETS = {"TEXT_MESSAGE_START": "role", "TEXT_MESSAGE_CHUNK": "role", "REASONING_ENCRYPTED_VALUE": "subtype"}
_HISTORY_TYPE = re.compile(r'"type" ?: ?"(RUN_STARTED|MESSAGES_SNAPSHOT)"')
# How many characters of a bad frame, and of a bad value, an error quotes.
_FRAME_LIMIT = 300
_VALUE_LIMIT = 120


class _SnapshotMessage(NamedTuple):
    message: Message
    warnings: tuple[tuple[str, str], ...]
    """Each snapshot that holds the message gets these."""


class EarlierMessages:
    """The history as a thread's backend last repeated it, in each of the two events that can hold it."""

    def __init__(self) -> None:
        self.in_snapshot = RepeatedList(_read_snapshot_message)
        self.in_input = RepeatedList(_read_message)


class Decoder:
    """Reads the frames of one response."""

    def __init__(self, run_id: str, warn: Warn, earlier: EarlierMessages) -> None:
        self._run_id = run_id
        self._earlier = earlier
        self._warn = warn
        self._json = json.JSONDecoder(parse_constant=self._read_number, parse_float=self._read_number)
        self._thinking_starts = {"span": 0, "message": 0}

    def decode(self, text: str, number: int) -> BaseEvent | None:
        """Return the event in frame `number`, or None if it is of an unknown kind. Raises ProtocolError."""
        if len(text) > LONG_TEXT:
            with suppress(Unusual):
                return self._decode_history(text)
        try:
            data = self._json.decode(text)
        except RecursionError:
            raise _too_deep(number) from None
        except ValueError as error:
            raise _not_json(number, text, error) from None
        if too_deep(data, text):
            raise _too_deep(number)
        kind = data.pop("type", None) if isinstance(data, dict) else None
        if not isinstance(kind, str):
            raise _no_type(number, text)
        if kind in RETIRED_EVENTS:
            kind = self._upgrade(kind, data)
        if kind not in EVENT_CLASSES:
            self._warn("unknown-event", f"Dropped an event of the unknown type {one_line(kind, NAME_LIMIT)}")
            return None
        if None in data.values():
            self._drop_nulls(kind, data)
        if kind in _OPEN_SETS and not self._drop_unknown_word(kind, data):
            return None
        event = self._validate(kind, data, number)
        _drop_extras(kind, event, self._warn)
        return event

    def _decode_history(self, text: str) -> BaseEvent:
        """Read a frame that holds the whole history, and in it only the messages that are new. Raises Unusual."""
        named = _HISTORY_TYPE.search(text)
        if named is None:
            raise Unusual
        if named[1] == "RUN_STARTED":
            data, messages = self._earlier.in_input.read_inside(text, "input", "messages")
            started = self._decode_rest(RunStartedEvent, data)
            assert started.input is not None
            started.input.messages = messages
            return started
        data, members = self._earlier.in_snapshot.read_inside(text, "messages")
        snapshot = self._decode_rest(MessagesSnapshotEvent, data)
        snapshot.messages = [member.message for member in members]
        for member in members:
            for rule, warning in member.warnings:
                self._warn(rule, warning)
        return snapshot

    def _decode_rest(self, event_class: type[SomeEvent], data: dict[str, Any]) -> SomeEvent:
        """Make an event that lacks its messages. If this raises Unusual, it has given no warning."""
        kind = data.pop("type", None)
        if not isinstance(kind, str) or EVENT_CLASSES.get(kind) is not event_class:
            raise Unusual
        present = {key: value for key, value in data.items() if value is not None}
        try:
            event = event_class.model_validate(present, strict=True, by_alias=True, by_name=False)
        except ValidationError:
            raise Unusual from None
        self._drop_nulls(kind, data)
        _drop_extras(kind, event, self._warn)
        return event

    def _read_number(self, text: str) -> float | None:
        """Read a float. NaN and infinity, which JSON does not have, become null."""
        number = float(text)
        if math.isfinite(number):
            return number
        self._warn("not-a-number", f"Read {one_line(text, NAME_LIMIT)} as null")
        return None

    def _upgrade(self, kind: str, data: dict[str, Any]) -> str:
        """Change the data of a retired event into that of its successor, and return the successor's type.

        The retired events have no ids. The ones made here are the same whenever the run is read again.
        """
        self._warn("retired-event", f"Read {kind} as {RETIRED_EVENTS[kind]}")
        level = "message" if "MESSAGE" in kind else "span"
        if kind.endswith("START"):
            self._thinking_starts[level] += 1
        data.pop("title", None)
        data["messageId"] = f"{self._run_id}-thinking-{level}-{self._thinking_starts[level]}"
        return RETIRED_EVENTS[kind]

    def _drop_nulls(self, kind: str, data: dict[str, Any]) -> None:
        """Remove the optional fields that are null."""
        required = {field.alias for field in EVENT_CLASSES[kind].model_fields.values() if field.is_required()}
        nulls = [key for key, value in data.items() if value is None and key not in required]
        for key in nulls:
            self._warn("null-field", f"{kind}.{one_line(key, NAME_LIMIT)} is null; read as absent")
            del data[key]

    def _drop_unknown_word(self, kind: str, data: dict[str, Any]) -> bool:
        """Remove a role or subtype that we do not know. Returns False if the event cannot do without it."""
        name = _OPEN_SETS[kind]
        word = data.get(name)
        if not isinstance(word, str) or word in _known_words(kind):
            return True
        is_required = EVENT_CLASSES[kind].model_fields[name].is_required()
        dropped = kind if is_required else f"{kind}.{name}"
        self._warn("unknown-variant", f"Dropped {dropped}, of the unknown kind {one_line(word, NAME_LIMIT)}")
        del data[name]
        return not is_required

    def _validate(self, kind: str, data: dict[str, Any], number: int) -> BaseEvent:
        """Make the typed event. Parts of an unknown kind are dropped, and then it is tried again."""
        while True:
            try:
                return EVENT_CLASSES[kind].model_validate(data, strict=True, by_alias=True, by_name=False)
            except ValidationError as error:
                problems = error.errors(include_url=False)
            unknown = [problem for problem in problems if _is_unknown_variant(problem)]
            if not unknown:
                deepest = max(problems, key=lambda problem: len(problem["loc"]))
                raise _invalid_field(kind, data, number, deepest)
            # From the back, so that a removal does not move the next one's index.
            for problem in reversed(unknown):
                self._drop_variant(kind, data, problem)

    def _drop_variant(self, kind: str, data: dict[str, Any], problem: Any) -> None:
        path = _path(data, problem["loc"])
        tag = one_line(str(problem["ctx"]["tag"]), NAME_LIMIT)
        self._warn("unknown-variant", f"Dropped {_dotted(kind, path)}, of the unknown kind {tag}")
        if path[-1] == "source":
            # A media part cannot do without its source, so the whole part goes.
            path.pop()
        _remove(data, path)


def _drop_extras(where: str, model: BaseModel, warn: Warn) -> None:
    """Remove the unknown fields of a model and of those inside it, and warn of them and of nulls."""
    if extras := model.__pydantic_extra__:
        for key in extras:
            warn("unknown-field", f"Dropped the unknown field {where}.{one_line(key, NAME_LIMIT)}")
        extras.clear()
    given = model.__pydantic_fields_set__
    for name, value in model.__dict__.items():
        if value is None:
            if name in given:
                _report_null(where, model, name, warn)
        elif name not in _OPEN_FIELDS and not isinstance(value, str):
            members = value if isinstance(value, list) else [value]
            for member in members:
                if isinstance(member, BaseModel):
                    _drop_extras(f"{where}.{type(model).model_fields[name].alias}", member, warn)


def _report_null(where: str, model: BaseModel, name: str, warn: Warn) -> None:
    field = type(model).model_fields[name]
    if not field.is_required():
        warn("null-field", f"{where}.{field.alias} is null; read as absent")


def _read_message(data: Any) -> Message:
    try:
        return MESSAGE.validate_python(data, strict=True, by_alias=True, by_name=False)
    except ValidationError:
        raise Unusual from None


def _read_snapshot_message(data: Any) -> _SnapshotMessage:
    warnings: list[tuple[str, str]] = []
    message = _read_message(data)
    _drop_extras("MESSAGES_SNAPSHOT.messages", message, lambda rule, text: warnings.append((rule, text)))
    return _SnapshotMessage(message, tuple(warnings))


def literals(annotation: Any) -> Iterator[str]:
    """Yield the fixed values that a type allows."""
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


def _not_json(number: int, text: str, error: ValueError) -> ProtocolError:
    detail = f"{error}\n{one_line(text, _FRAME_LIMIT)}"
    return ProtocolError(f"Frame {number} is not JSON", detail, "Send one JSON object in each SSE event.")


def _no_type(number: int, text: str) -> ProtocolError:
    detail = one_line(text, _FRAME_LIMIT)
    return ProtocolError(f'Frame {number} has no "type"', detail, "Check that this endpoint speaks AG-UI.")


def _is_unknown_variant(problem: Any) -> bool:
    """Whether pydantic's `problem` is an object whose tag is a word that names no branch of its union."""
    if problem["type"] != "union_tag_invalid":
        return False
    tag_field = problem["ctx"]["discriminator"].strip("'")
    return isinstance(problem["input"].get(tag_field), str)


def _path(data: Any, location: Sequence[str | int]) -> list[str | int]:
    """Return pydantic's location without the steps that name a union's branch."""
    path: list[str | int] = []
    for step in location:
        is_key = isinstance(data, dict) and step in data
        is_index = isinstance(data, list) and isinstance(step, int)
        if is_key or is_index:
            data = data[step]
            path.append(step)
    return path


def _remove(data: Any, path: Sequence[str | int]) -> None:
    for step in path[:-1]:
        data = data[step]
    del data[path[-1]]


def _dotted(kind: str, path: Sequence[str | int]) -> str:
    """Write a path as in `MESSAGES_SNAPSHOT.messages[0].role`."""
    return kind + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)


def _invalid_field(kind: str, data: dict[str, Any], number: int, problem: Any) -> ProtocolError:
    """Return the error for a field that is missing or has a wrong value."""
    fix = "Correct the backend: AG-UI does not let a client guess at a wrong value."
    if problem["type"] != "missing":
        field = _dotted(kind, _path(data, problem["loc"]))
        got = one_line(json.dumps(problem["input"], ensure_ascii=False), _VALUE_LIMIT)
        return ProtocolError(f"Frame {number} has a wrong value in {field}", f"{problem['msg']}; got {got}.", fix)
    name = str(problem["loc"][-1])
    if to_snake(name) in problem["input"]:
        fix = f"Field names are camelCase: send {name}, not {to_snake(name)} (with pydantic, by_alias=True)."
    holder = _path(data, problem["loc"][:-1])
    field = _dotted(kind, [*holder, name])
    return ProtocolError(f"Frame {number} lacks {field}", "", fix)
