"""Turns what LangChain tells of a model call into the fields of a span."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from gentui_host import parts
from gentui_host.runners.langgraph.span_messages import convert_message

_PROVIDERS = {
    "amazon_bedrock": "aws",
    "anthropic-bedrock": "aws",
    "google_genai": "google",
    "google_vertexai": "google",
}
_NOT_SETTINGS = ("_type", "model", "model_name", "model_id", "stream", "streaming", "tools", "functions", "toolConfig")
# Any header may hold a credential, whatever its name.
_HEADERS = ("headers", "extra_headers", "default_headers")
# Some models leave these out of their invocation parameters.
_CONSTRUCTOR_SETTINGS = ("top_p", "top_k", "stop_sequences", "additional_model_request_fields")
_FINISH_REASONS = ("finish_reason", "stop_reason", "stopReason", "done_reason")


def request_fields(serialized: Any, messages: list[Any], details: dict[str, Any]) -> dict[str, Any]:
    """Describe a request, from the arguments of `on_chat_model_start`."""
    metadata = details.get("metadata") or {}
    parameters = details.get("invocation_params") or {}
    model = metadata.get("ls_model_name") or parameters.get("model") or parameters.get("model_name")
    provider = metadata.get("ls_provider")
    converted = [convert_message(message) for message in messages]
    opening = list(itertools.takewhile(lambda message: message["role"] == "system", converted))
    system = [part["content"] for message in opening for part in message["parts"] if part["type"] == "text"]
    tools, provider_tools = _sort_tools(parameters)
    settings = _settings(serialized or {}, details)
    if provider_tools:
        settings["provider_tools"] = provider_tools
    return {
        "name": model or details.get("name") or (serialized or {}).get("name") or "model",
        "model": model,
        "provider": _PROVIDERS.get(provider or "", provider),
        "system": "\n\n".join(system),
        "messages": converted[len(opening) :],
        "tools": tools,
        "settings": _without_headers(settings),
    }


def response_fields(generations: list[Any]) -> dict[str, Any]:
    """Describe a reply. Each of several candidates repeats the counts of the whole call."""
    if not generations or not hasattr(generations[0], "message"):
        return {"output": [parts.message("assistant", [parts.text(each.text)]) for each in generations]}
    message = generations[0].message
    metadata = message.response_metadata
    fields: dict[str, Any] = {"output": [convert_message(each.message) for each in generations]}
    fields["finish_reason"] = next((metadata[name] for name in _FINISH_REASONS if metadata.get(name)), None)
    # An Azure deployment's name says nothing of its model. Bedrock's price needs the id that was asked for.
    if metadata.get("model_provider") == "openai" and metadata.get("model_name"):
        fields["model"] = metadata["model_name"]
    if getattr(message, "usage_metadata", None):
        fields["usage"] = _usage(message.usage_metadata)
    return fields


def is_from_cache(message: Any) -> bool:
    """Return whether LangChain's cache gave this reply. It marks one by setting its cost to zero."""
    usage = getattr(message, "usage_metadata", None) or {}
    return bool(usage.get("total_cost") == 0)


def _usage(usage: dict[str, Any]) -> dict[str, int]:
    inputs = usage.get("input_token_details") or {}
    outputs = usage.get("output_token_details") or {}
    # Anthropic and Bedrock count the writes for each lifetime apart, in place of their sum.
    by_lifetime = _count(inputs, "ephemeral_5m_input_tokens") + _count(inputs, "ephemeral_1h_input_tokens")
    counts = {
        "cached_tokens": _count(inputs, "cache_read"),
        "cache_write_tokens": _count(inputs, "cache_creation") or by_lifetime,
        "reasoning_tokens": _count(outputs, "reasoning"),
    }
    return parts.usage(usage["input_tokens"], usage["output_tokens"], counts)


def _count(details: dict[str, Any], name: str) -> int:
    """Return one of a usage's details. OpenAI's have the service tier before their names, as in `flex_reasoning`."""
    return sum(count or 0 for key, count in details.items() if key.endswith(name))


def _settings(serialized: dict[str, Any], details: dict[str, Any]) -> dict[str, Any]:
    metadata = details.get("metadata") or {}
    parameters = details.get("invocation_params") or {}
    constructed = serialized.get("kwargs") or {}
    settings = {name: constructed.get(name) for name in _CONSTRUCTOR_SETTINGS}
    settings["temperature"] = metadata.get("ls_temperature")
    if not any(name.startswith("max_") and name.endswith("_tokens") for name in parameters):
        settings["max_tokens"] = metadata.get("ls_max_tokens")
    settings.update({name: value for name, value in parameters.items() if name not in _NOT_SETTINGS})
    if parameters.get("toolConfig"):
        settings["tool_choice"] = parameters["toolConfig"].get("toolChoice")
    structured = (details.get("options") or {}).get("ls_structured_output_format")
    if structured:
        settings["output_schema"] = structured["schema"]
    return {name: value for name, value in settings.items() if value not in (None, {}, [])}


def _without_headers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_headers(item) for key, item in value.items() if key not in _HEADERS}
    if isinstance(value, list):
        return [_without_headers(item) for item in value]
    return value


def _sort_tools(parameters: dict[str, Any]) -> tuple[list[dict[str, Any]], list[Any]]:
    """Return the functions that the model is offered, and the provider's own tools, such as a web search."""
    bound = [
        *(parameters.get("tools") or ()),
        *(parameters.get("functions") or ()),
        *(parameters.get("toolConfig") or {}).get("tools", ()),
    ]
    functions = []
    others = []
    for tool in (each for entry in bound for each in _declarations(entry)):
        definition = _function(tool) if isinstance(tool, dict) else None
        if definition is None:
            others.append(tool)
        else:
            functions.append(definition)
    return functions, others


def _declarations(tool: Any) -> Iterator[Any]:
    """Yield the tools in one entry. Google's may hold many, and a user's own model may bind tools as they are."""
    if hasattr(tool, "tool_call_schema"):
        from langchain_core.utils.function_calling import convert_to_openai_tool

        tool = convert_to_openai_tool(tool)
    elif hasattr(tool, "model_dump") and not isinstance(tool, type):
        tool = tool.model_dump(mode="json", exclude_none=True)
    if not isinstance(tool, dict) or "function_declarations" not in tool:
        yield tool
        return
    yield from map(_without_nulls, tool["function_declarations"] or ())
    rest = {key: value for key, value in tool.items() if key != "function_declarations" and value is not None}
    if rest:
        yield rest


def _without_nulls(value: Any) -> Any:
    """Drop the fields of Google's schemas that are not set, and so are not sent."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    return value


def _function(tool: dict[str, Any]) -> dict[str, Any] | None:
    """Read a function in the form of OpenAI, Anthropic, Bedrock or Google."""
    function = tool.get("function") or tool.get("toolSpec") or tool
    if "name" not in function or function.get("type", "function") not in ("function", "custom"):
        return None
    schema = function.get("parameters") or function.get("input_schema") or function.get("parameters_json_schema")
    schema = schema or function.get("inputSchema", {}).get("json")
    return parts.tool_definition(function["name"], function.get("description"), schema)
