"""Reads the items of the Responses API, which the SDK uses for every model."""

from __future__ import annotations

from typing import Any

from gentui_host.json_text import to_json

Item = dict[str, Any]
"""An input or output item."""

_RESULT_FIELDS = ("error", "output", "outputs", "results", "result", "tools")
_BOOKKEEPING_FIELDS = ("id", "call_id", "type", "name", "status", "provider_data")


def as_item(item: Any) -> Item:
    """Return an item as a dict. The SDK holds some as models."""
    if isinstance(item, dict):
        return item
    fields: Item = item.model_dump(mode="json", exclude_none=True, warnings=False)
    return fields


def text_of(message: Item) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in message["content"])


def reasoning_of(item: Item) -> str:
    parts = item.get("summary") or item.get("content") or ()
    return "\n\n".join(part["text"] for part in parts)


def name_of(call: Item) -> str:
    return str(call.get("name") or call["type"].removesuffix("_call"))


def arguments_of(call: Item) -> str:
    """Return a call's arguments as JSON. Those of a shell, a patch or a hosted tool are fields of the call itself."""
    if isinstance(call.get("arguments"), str):
        return str(call["arguments"] or "{}")
    left_out = (*_BOOKKEEPING_FIELDS, *_RESULT_FIELDS)
    arguments = {name: value for name, value in call.items() if name not in left_out and value is not None}
    return to_json(arguments)


def result_of(item: Item) -> str:
    if item["type"] in ("image_generation_call", "computer_call_output") and not has_failed(item):
        return "[image]"
    for name in _RESULT_FIELDS:
        if item.get(name) is not None:
            return output_text(item[name])
    return str(item.get("status", "completed"))


def has_failed(item: Item) -> bool:
    return bool(item.get("error")) or item.get("status") in ("failed", "incomplete")


def output_text(output: Any) -> str:
    """Return a tool's output as text. An image or a file is named, as in `[image]`."""
    if isinstance(output, str):
        return output
    if is_input_parts(output):
        return "\n".join(_part_text(part) for part in output)
    return to_json(output)


def is_input_parts(output: Any) -> bool:
    return isinstance(output, list) and bool(output) and all(_is_input_part(part) for part in output)


def _is_input_part(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in ("input_text", "input_image", "input_file")


def _part_text(part: dict[str, str]) -> str:
    kind = part["type"].removeprefix("input_")
    return part.get("text", f"[{kind}]")
