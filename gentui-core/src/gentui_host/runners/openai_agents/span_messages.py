"""Turns the items of the Responses API into a span's messages."""

from __future__ import annotations

from typing import Any

from gentui_host import parts
from gentui_host.parts import Part
from gentui_host.runners.openai_agents.items import Item, arguments_of, as_item, name_of, reasoning_of, result_of


def span_messages(items: str | list[Any]) -> list[dict[str, Any]]:
    """Convert a model's input or output. The items of one reply make one message, so it is the same in both."""
    if isinstance(items, str):
        return [parts.message("user", [parts.text(items)])]
    messages: list[dict[str, Any]] = []
    for item in items:
        role, new_parts = _read(as_item(item))
        if role == "assistant" and messages and messages[-1]["role"] == "assistant":
            messages[-1]["parts"].extend(new_parts)
        else:
            messages.append(parts.message(role, new_parts))
    return messages


def content_part(content: Any) -> Part:
    """Convert a part of a message or of a tool's output. Some are in the form of Chat Completions."""
    part = as_item(content)
    kind = part.get("type")
    if "text" in part:
        return parts.text(part["text"])
    if kind == "refusal":
        return parts.text(part["refusal"])
    if kind == "input_audio":
        audio = part["input_audio"]
        return parts.blob(f"audio/{audio.get('format')}", parts.base64_size(audio["data"]))
    return _file_part(part.get("file") or part) or part


def _read(item: Item) -> tuple[str, list[Part]]:
    """Return whose an item is, and its parts."""
    kind = item.get("type") or "message"
    if kind == "message" and "role" in item:
        role = "system" if item["role"] == "developer" else item["role"]
        return role, _content_parts(item.get("content") or [])
    if kind == "reasoning":
        return "assistant", [parts.reasoning(reasoning_of(item))]
    if kind.endswith("_output"):
        return "tool", [parts.tool_result(item.get("call_id"), _response_in(item))]
    if kind.endswith("_call") or kind == "mcp_approval_request":
        return "assistant", _call_parts(item)
    role = "user" if kind == "mcp_approval_response" else "assistant"
    left_out = ("encrypted_content", "provider_data")
    return role, [{name: value for name, value in item.items() if name not in left_out and value is not None}]


def _content_parts(content: str | list[Any]) -> list[Part]:
    if isinstance(content, str):
        return [parts.text(content)]
    return [content_part(part) for part in content]


def _file_part(part: Item) -> Part | None:
    address = part.get("image_url") or part.get("file_url")
    if isinstance(address, dict):
        address = address["url"]
    if address:
        return parts.uri(address)
    if data := part.get("file_data"):
        return parts.uri(data) if data.startswith("data:") else parts.blob(None, parts.base64_size(data))
    return None


def _call_parts(call: Item) -> list[Part]:
    """Return a call, and also its result if the provider ran it, since both are then in one item."""
    call_id = call.get("call_id") or call.get("id")
    arguments = call["input"] if call["type"] == "custom_tool_call" else arguments_of(call)
    call_part = parts.tool_call(call_id, name_of(call), arguments)
    if "call_id" in call or call["type"] == "mcp_approval_request":
        return [call_part]
    if call["type"] == "image_generation_call" and call.get("result"):
        return [call_part, parts.blob(f"image/{call.get('output_format') or 'png'}", parts.base64_size(call["result"]))]
    return [call_part, parts.tool_result(call_id, result_of(call))]


def _response_in(item: Item) -> Any:
    output = item.get("output")
    if output is None:
        return result_of(item)
    if item["type"] == "computer_call_output":
        return content_part(output)
    if isinstance(output, list):
        return _content_parts(output)
    return output
