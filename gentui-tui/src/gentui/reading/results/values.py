"""Data as it was written. Python's own types would turn `1.10` into `1.1`, and keep one of two equal keys."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from gentui_core.protocol.wire import MAX_DEPTH

NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")


@dataclass(slots=True, unsafe_hash=True)
class Bare:
    """What is written without quotes: a number, or a part of a Python repr such as `None` or `Decimal('1.10')`."""

    text: str

    @property
    def is_number(self) -> bool:
        return NUMBER.fullmatch(self.text) is not None


Value: TypeAlias = "str | bool | Bare | Object | list[Value] | None"
Key: TypeAlias = "str | Bare"
Field: TypeAlias = "tuple[Key, Value]"


@dataclass(slots=True)
class Object:
    fields: list[Field]
    name: str = ""
    """Its class, if it is a Python repr such as `Document(text='a')`."""


class Tuple(list[Value]):
    """A tuple in a Python repr."""


_make_object: Callable[[Any], Object] = Object
_DECODER = json.JSONDecoder(object_pairs_hook=_make_object, parse_float=Bare, parse_int=Bare, parse_constant=Bare)


def parse_exactly(text: str) -> Value:
    """Return the value in JSON text. Raises ValueError if there is none, or if it is nested past `MAX_DEPTH`."""
    try:
        value: Value = _DECODER.decode(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        check_depth(value)
    return value


def check_depth(value: Value) -> None:
    """Raise ValueError for a value that is nested past `MAX_DEPTH`, so that its readers may recurse."""
    level = [value] if isinstance(value, Object | list) else []
    for _ in range(MAX_DEPTH):
        parts: list[Value] = []
        for container in level:
            if isinstance(container, Object):
                parts += [part for _, part in container.fields]
            else:
                parts += container
        level = [part for part in parts if isinstance(part, (Object, list))]
        if not level:
            return
    raise ValueError("nested too deeply")


def size_of(value: Value) -> int:
    """Return how many fields or items a value has. Anything but an object or a list has none."""
    if isinstance(value, Object):
        return len(value.fields)
    return len(value) if isinstance(value, list) else 0
