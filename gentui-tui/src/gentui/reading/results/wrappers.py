"""Takes a result out of what it is wrapped in: strings, content blocks and Python's repr."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from gentui.reading.results.blocks import Block, blocks_in
from gentui.reading.results.python import parse_repr
from gentui.reading.results.values import Bare, Field, Object, Value, parse_exactly

Wrapper = Literal["string", "twice", "python", "blocks"]

WRAPPER_WORDS: dict[Wrapper, str] = {
    "string": "a JSON string",
    "twice": "JSON encoded twice",
    "python": "Python repr",
    "blocks": "content blocks",
}

_MOST_WRAPPERS = 8
_STARTS_LIKE_DATA = re.compile(r"\s*[\[{]")
_STARTS_LIKE_JSON = re.compile(r'\s*[\[{"]')


@dataclass(frozen=True)
class Result:
    value: Value
    """A string if the result is text."""
    wrappers: tuple[Wrapper, ...] = ()
    """What the value was found in, from the outside in. Plain JSON and plain text are in nothing."""
    beside: tuple[Field, ...] = ()
    """What else came with content blocks, such as `isError`. Whoever shows the value must show these too."""

    @property
    def notes(self) -> list[str]:
        """What the value was found in, in words."""
        return [WRAPPER_WORDS[wrapper] for wrapper in self.wrappers]

    @property
    def field_notes(self) -> list[str]:
        """The same, for what `data_in` has found in a field."""
        return ["Python repr in a string" if self.wrappers else "JSON in a string"]

    @property
    def is_error(self) -> bool:
        """Whether MCP's flag, beside the content, says that the tool failed."""
        return any(key == "isError" and value in (True, Bare("True")) for key, value in self.beside)


def read_result(text: str) -> Result:
    """Return what is inside a result. What cannot be read for certain, or is nested too deeply, is text."""
    return _read(text, _MOST_WRAPPERS)


def data_in(value: Value) -> Result | None:
    """Return the object or the list that a string field holds as JSON or as a repr. None for any other value."""
    if isinstance(value, str) and _STARTS_LIKE_DATA.match(value):
        found = _parse(value)
        if isinstance(found.value, Object | list):
            return found
    return None


def _parse(text: str) -> Result:
    """Read JSON or a repr, and look no further inside."""
    with suppress(ValueError):
        value = parse_exactly(text)
        if not isinstance(value, Object | list) and text != text.strip():
            # Around a single value, spaces may be the very fault that is looked for.
            return Result(text)
        return Result(value, ("string",) if isinstance(value, str) else ())
    if _STARTS_LIKE_DATA.match(text):
        with suppress(ValueError):
            return Result(parse_repr(text), ("python",))
    return Result(text)


def _read(text: str, levels: int) -> Result:
    if levels == 0:
        return Result(text)
    found = _parse(text)
    if found.wrappers == ("string",):
        return _read_string(str(found.value), levels - 1)
    return _open_blocks(found, levels - 1)


def _read_string(text: str, levels: int) -> Result:
    """Look inside a JSON string. One that holds a number stays a string, since "1" is not 1."""
    inner = _read(text, levels) if _STARTS_LIKE_JSON.match(text) else Result(text)
    is_json = inner.value is not text and inner.wrappers[:1] != ("python",)
    if not is_json:
        return replace(inner, wrappers=("string", *inner.wrappers))
    others = tuple(wrapper for wrapper in inner.wrappers if wrapper != "string")
    return replace(inner, wrappers=("twice", *others))


def _open_blocks(outer: Result, levels: int) -> Result:
    """Look inside content blocks. One block gives its own value, and several give a list."""
    found = blocks_in(outer.value)
    if found is None:
        return outer
    first = found.blocks[0]
    if len(found.blocks) > 1:
        inner = Result([_value_among_others(block) for block in found.blocks])
    elif first.is_text:
        inner = _read(str(first.value), levels)
    else:
        inner = Result(first.value)
    return Result(inner.value, (*outer.wrappers, "blocks", *inner.wrappers), (*found.beside, *inner.beside))


def _value_among_others(block: Block) -> Value:
    """Return the value of one of several blocks. Only plain JSON is read here, since no note could say otherwise."""
    found = data_in(block.value) if block.is_text else None
    return block.value if found is None or found.wrappers else found.value
