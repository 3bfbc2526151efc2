"""Turns what a chat client or a tool is passed, and what it returns, into the fields of a span."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from agent_framework import Content, FunctionInvocationContext, FunctionTool

from gentui_host import parts
from gentui_host.parts import Part

_SYSTEM_ROLES = ("system", "developer")
_NOT_SETTINGS = ("model", "instructions", "tools", "extra_headers", "extra_query", "headers", "api_key")
# By the first word of the name that a client gives to OpenTelemetry. The others are the same in genai-prices.
_PROVIDERS = {"gcp": "google", "mistral_ai": "mistral", "unknown": ""}
_USAGE_NAMES = {
    "input_token_count": "input_tokens",
    "output_token_count": "output_tokens",
    "cache_read_input_token_count": "cached_tokens",
    "cache_creation_input_token_count": "cache_write_tokens",
    "reasoning_output_token_count": "reasoning_tokens",
}
_OTHER_FIELDS = (
    *("call_id", "name", "tool_name", "server_name", "arguments", "text", "message", "approved", "commands"),
    *("file_id", "vector_store_id", "stdout", "stderr", "exit_code", "inputs", "output", "outputs", "result"),
    "function_call",
)


def model_of(client: Any, options: Any) -> str:
    chosen = options.get("model") if isinstance(options, Mapping) else None
    model = chosen or getattr(client, "model", None)
    return model if isinstance(model, str) else ""


def request(client: Any, given: dict[str, Any]) -> dict[str, Any]:
    """Describe the arguments of `_inner_get_response`."""
    options = given["options"]
    messages = list(given["messages"])
    instructions = options.get("instructions") or []
    system = [instructions] if isinstance(instructions, str) else list(instructions)
    while messages and messages[0].role in _SYSTEM_ROLES:
        system.append(messages.pop(0).text)
    tools = options.get("tools") or []
    fields = {
        "system": "\n".join(map(str, system)),
        "messages": [_message(message) for message in messages],
        "tools": [_tool_definition(tool) for tool in (tools if isinstance(tools, list | tuple) else [tools])],
        "settings": _settings(options),
    }
    if model := model_of(client, options):
        fields["model"] = model
    if provider := _provider_of(client):
        fields["provider"] = provider
    return fields


def reply(client: Any, response: Any) -> dict[str, Any]:
    fields: dict[str, Any] = {"output": [_message(message) for message in response.messages]}
    # On Azure, the request names only a deployment.
    if response.model:
        fields["model"] = response.model
    if response.finish_reason:
        fields["finish_reason"] = response.finish_reason
    if response.usage_details:
        fields["usage"] = _usage(client, response.usage_details)
    return fields


def tool_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if not isinstance(value, FunctionInvocationContext)}


def _provider_of(client: Any) -> str:
    name = str(getattr(client, "OTEL_PROVIDER_NAME", "")).partition(".")[0]
    return _PROVIDERS.get(name, name)


def _usage(client: Any, details: Mapping[str, Any]) -> dict[str, int]:
    usage = {name: details[key] for key, name in _USAGE_NAMES.items() if details.get(key) is not None}
    # Gemini's client counts reasoning apart from the output, and so do some servers that speak OpenAI's protocol.
    reasoning = usage.get("reasoning_tokens", 0)
    output = usage.get("output_tokens", 0)
    is_counted_apart = details.get("total_token_count") == usage.get("input_tokens", 0) + output + reasoning
    if reasoning and (is_counted_apart or _provider_of(client) == "google"):
        usage["output_tokens"] = output + reasoning
    return usage


def _settings(options: Mapping[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in options.items() if name not in _NOT_SETTINGS and value is not None}
    if hasattr(settings.get("response_format"), "model_json_schema"):
        settings["response_format"] = parts.output_schema(settings["response_format"])
    return settings


def _tool_definition(tool: Any) -> dict[str, Any]:
    if isinstance(tool, FunctionTool):
        return parts.tool_definition(tool.name, tool.description, tool.parameters())
    if not isinstance(tool, Mapping):
        name = getattr(tool, "name", None) or getattr(tool, "__name__", type(tool).__name__)
        return parts.tool_definition(name, getattr(tool, "description", None), None)
    return parts.provider_tool_definition(tool)


def _message(message: Any) -> dict[str, Any]:
    found = []
    for content in message.contents:
        found.append(_part(content))
        if content.type == "function_result":
            found += [_part(item) for item in content.items or () if item.type != "text"]
    return parts.message("system" if message.role in _SYSTEM_ROLES else message.role, found)


def _part(content: Any) -> Part:
    match content.type:
        case "text":
            return parts.text(content.text)
        case "text_reasoning":
            return parts.reasoning(content.text or "")
        case "function_call":
            return parts.tool_call(content.call_id, content.name, content.arguments)
        case "function_result":
            return parts.tool_result(content.call_id, content.result)
        case "data" | "uri":
            return parts.uri(content.uri, content.media_type)
    fields = {name: getattr(content, name, None) for name in _OTHER_FIELDS}
    return {"type": content.type, **{name: without_data(value) for name, value in fields.items() if value is not None}}


def without_data(value: Any) -> Any:
    """Return a value with each Content in it as a part, so that an image is only its size."""
    if isinstance(value, Content):
        return _part(value)
    if isinstance(value, list):
        return [without_data(item) for item in value]
    return value
