"""Recognises content blocks, as MCP, Strands and Bedrock wrap a result in them."""

from __future__ import annotations

from typing import NamedTuple

from gentui.reading.results.values import Field, Key, Object, Value

# With any other key, an object that has a text is more likely the tool's own data.
_TEXT_BLOCK_KEYS = frozenset({"type", "text", "annotations", "_meta", "meta", "id", "cache_control", "citations"})
_FILE_TYPES = ("image", "audio", "resource", "resource_link", "file", "document")


class Block(NamedTuple):
    value: Value
    is_text: bool


class Blocks(NamedTuple):
    blocks: list[Block]
    beside: list[Field]
    """All else that came with them, each under its path."""


def blocks_in(value: Value) -> Blocks | None:
    """Return the blocks of a list of them, or of an object with one as its `content`. None for any other value."""
    if isinstance(value, list):
        return _read_list(value, "")
    if not isinstance(value, Object):
        return None
    contents = [part for key, part in value.fields if key == "content"]
    if len(contents) != 1 or not isinstance(contents[0], list):
        return None
    found = _read_list(contents[0], "content")
    if found is None:
        return None
    others = [field for field in value.fields if field[0] != "content"]
    return Blocks(found.blocks, [*others, *found.beside])


def _read_list(items: list[Value], path: str) -> Blocks | None:
    found = Blocks([], [])
    for index, item in enumerate(items):
        if not isinstance(item, Object):
            return None
        fields = dict(item.fields)
        if len(fields) != len(item.fields):
            return None
        if list(fields) == ["json"]:
            found.blocks.append(Block(fields["json"], is_text=False))
        elif _is_text_block(fields):
            found.blocks.append(Block(fields["text"], is_text=True))
            extras = [(key, part) for key, part in item.fields if key not in ("type", "text")]
            found.beside.extend((f"{path}[{index}].{key}", part) for key, part in extras)
        elif fields.get("type") in _FILE_TYPES:
            found.beside.append((f"{path}[{index}]", item))
        else:
            return None
    return found if found.blocks else None


def _is_text_block(fields: dict[Key, Value]) -> bool:
    if not isinstance(fields.get("text"), str):
        return False
    return len(fields) == 1 or (fields.get("type") == "text" and fields.keys() <= _TEXT_BLOCK_KEYS)
