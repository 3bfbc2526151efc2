"""A model's messages, tools and usage as a span holds them, in the form of OpenTelemetry's GenAI conventions.

A part of another `type` is allowed too, and is shown as its JSON.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping
from typing import Any

Part = dict[str, Any]

_PROVIDER_OF_PREFIX = {
    "bedrock": "aws",
    "gemini": "google",
    "vertex_ai": "google",
    "vertexai": "google",
    "ollama_chat": "ollama",
}


def model_and_provider(name: str) -> dict[str, Any]:
    """Return a span's fields for a model that is named `provider/model`, as LiteLLM names them."""
    prefix, _, model = name.partition("/")
    return {"model": model, "provider": _PROVIDER_OF_PREFIX.get(prefix, prefix)}


def message(role: str, parts: list[Part]) -> dict[str, Any]:
    """Make a message. `role` is user, assistant, tool, or system for one that comes later than the system prompt."""
    return {"role": role, "parts": parts}


def text(content: str) -> Part:
    return {"type": "text", "content": content}


def reasoning(content: str) -> Part:
    return {"type": "reasoning", "content": content}


def tool_call(id: str | None, name: str, arguments: Any) -> Part:
    """Make a call. Arguments that are a JSON object in text are read, and any other text is kept as it is."""
    return {"type": "tool_call", "id": id, "name": name, "arguments": _object_or_unchanged(arguments)}


def tool_result(id: str | None, response: Any) -> Part:
    """Make a call's result. `response` is the text that the model gets, or else data."""
    return {"type": "tool_call_response", "id": id, "response": response}


def blob(mime_type: str | None, size: int | None) -> Part:
    """Stand for an image, a document or a sound of `size` bytes, without its data."""
    return {"type": "blob", "mime_type": mime_type, "size": size}


def uri(address: str, mime_type: str | None = None) -> Part:
    """Stand for a file that the model is sent the address of. A data URL holds the file itself, so it is a blob."""
    if not address.startswith("data:"):
        return {"type": "uri", "uri": address, "mime_type": mime_type}
    header, _, data = address.removeprefix("data:").partition(",")
    return blob(header.partition(";")[0] or mime_type, base64_size(data))


def base64_size(data: str) -> int:
    """Return how many bytes a base64 text stands for."""
    return len(data.rstrip("=")) * 3 // 4


def tool_definition(name: str, description: str | None, parameters: Any) -> dict[str, Any]:
    """Describe a tool that a model is offered. `parameters` is its JSON Schema."""
    return {"name": name, "description": description or "", "parameters": parameters}


def provider_tool_definition(tool: Mapping[str, Any]) -> dict[str, Any]:
    """Describe a tool that is in a provider's own form. The rest of that form may hold a credential."""
    function = tool.get("function") or tool
    name = function.get("name") or tool.get("type") or next(iter(tool), "")
    return tool_definition(name, function.get("description"), function.get("parameters"))


@functools.lru_cache(maxsize=32)
def output_schema(output_class: Any) -> Any:
    """Return the JSON Schema of a Pydantic model. It is kept, since making it is slow and every call needs it."""
    return output_class.model_json_schema()


def usage(input_tokens: int, output_tokens: int, shares: dict[str, Any]) -> dict[str, int]:
    """Make a call's usage. A share of zero is left out, since that may mean that the provider did not say."""
    known = {name: count for name, count in shares.items() if count}
    return {"input_tokens": input_tokens, "output_tokens": output_tokens, **known}


def _object_or_unchanged(arguments: Any) -> Any:
    if not isinstance(arguments, str):
        return arguments
    try:
        value = json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments
    return value if isinstance(value, dict) else arguments
