"""What the dialects have in common: loosely typed values, messages, tools and counts."""

from __future__ import annotations

from typing import Any

from gentui_core.contract import as_text
from gentui_core.protocol.wire import parse_json
from gentui_host import parts

Fields = dict[str, Any]
Message = dict[str, Any]

_ROLES = {"model": "assistant", "ai": "assistant", "human": "user", "developer": "system"}
_SCHEMA_KEYS = ("parameters", "parameters_json_schema", "input_schema", "inputSchema")
_LONGEST_COUNT = 16
# The conventions' names that genai-prices spells in another way, by what comes before the first dot.
_PROVIDERS = {"gcp": "google", "gemini": "google", "vertex_ai": "google", "az": "azure", "bedrock": "aws"}
_PROVIDERS |= {"mistral_ai": "mistral", "mistralai": "mistral", "x_ai": "x-ai", "xai": "x-ai"}
_FRAMEWORKS = ("strands-agents", "gcp.vertex.agent", "langchain")


def data(value: Any) -> Any:
    """Return the object or list that a JSON text holds, and any other value as it is."""
    if not isinstance(value, str):
        return value
    parsed = parse_json(value)
    return parsed if isinstance(parsed, dict | list) else value


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    """Return a list as it is, nothing for None, and any other value as the only item."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def first(values: dict[str, Any], *keys: str) -> Any:
    """Return the value of the first of these keys that has one."""
    for key in keys:
        if values.get(key) is not None:
            return values[key]
    return None


def first_text(values: dict[str, Any], *keys: str) -> str | None:
    return as_text(first(values, *keys)) or None


def other_part(value: Any) -> parts.Part:
    """Keep a part of no known shape."""
    if isinstance(value, str):
        return parts.text(value)
    if isinstance(mapping(value).get("type"), str):
        return dict(value)
    return {"type": "data", "content": value}


def message(role: Any, content: list[parts.Part]) -> Message:
    """Make a message. One with only tool results is the tool's, although most frameworks call it the user's."""
    if content and all(part["type"] == "tool_call_response" for part in content):
        return parts.message("tool", content)
    name = as_text(role) or "unknown"
    return parts.message(_ROLES.get(name, name), content)


def prompt_text(content: list[parts.Part]) -> str:
    texts = [as_text(part.get("content") if part["type"] == "text" else part) for part in content]
    return "\n\n".join(texts)


def request_fields(messages: list[Message] | None, instructions: list[parts.Part] | None) -> Fields:
    """Return `system` and `messages`. System messages at the start are the system prompt, as are `instructions`."""
    system: list[parts.Part] = []
    leading = 0
    for each in messages or []:
        if each["role"] != "system":
            break
        system += each["parts"]
        leading += 1
    # Some backends report the system prompt in both places.
    if instructions and instructions != system:
        system += instructions
    return {
        "system": prompt_text(system) if system else None,
        "messages": None if messages is None else messages[leading:],
    }


def tool_definition(value: Any) -> dict[str, Any]:
    """Read a tool in the form of the conventions, of OpenAI, Anthropic, Bedrock or Gemini."""
    tool = mapping(data(value))
    tool = mapping(first(tool, "function", "toolSpec")) or tool
    name = first_text(tool, "name")
    if name is None:
        # A provider's own tool, such as a web search.
        return parts.tool_definition(first_text(tool, "type") or next(iter(tool), "unnamed"), None, data(value))
    schema = first(tool, *_SCHEMA_KEYS)
    if mapping(schema).keys() == {"json"}:
        schema = schema["json"]
    return parts.tool_definition(name, first_text(tool, "description"), schema)


def provider(value: Any) -> str | None:
    name = as_text(value).lower()
    if not name or name in _FRAMEWORKS:
        return None
    company = name.partition(".")[0]
    return _PROVIDERS.get(company, company)


def usage(**given: Any) -> dict[str, int] | None:
    """Return the `usage` of a report, from values under its names."""
    counts = {name: count for name, value in given.items() if (count := _count(value)) is not None}
    of_cache = counts.get("cached_tokens", 0) + counts.get("cache_write_tokens", 0)
    if of_cache > counts.get("input_tokens", of_cache):
        # It must have been counted apart, as Anthropic does.
        counts["input_tokens"] += of_cache
    return counts or None


def _count(value: Any) -> int | None:
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < _LONGEST_COUNT else None
