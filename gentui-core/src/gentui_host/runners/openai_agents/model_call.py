"""Describes a model's call for its span: who was asked, with what settings and tools, and what it used."""

from __future__ import annotations

from typing import Any

from agents import FunctionTool, HostedMCPTool

from gentui_host import parts
from gentui_host.framework import is_instance
from gentui_host.runners.openai_agents import private_api
from gentui_host.runners.openai_agents.items import as_item
from gentui_host.runners.openai_agents.span_messages import content_part, span_messages

_MODELS_WITH_A_PREFIX = (
    "agents.extensions.models.litellm_model.LitellmModel",
    "agents.extensions.models.any_llm_model.AnyLLMModel",
)
_PROVIDER_OF_DOMAIN = {
    "openai.com": "openai",
    "azure.com": "azure",
    "anthropic.com": "anthropic",
    "googleapis.com": "google",
    "amazonaws.com": "aws",
    "openrouter.ai": "openrouter",
    "groq.com": "groq",
    "deepseek.com": "deepseek",
    "mistral.ai": "mistral",
    "together.xyz": "together",
    "x.ai": "x-ai",
}
_OLLAMA_PORT = 11434
# The first two may hold credentials. The others are for the SDK, not the model.
_SETTINGS_LEFT_OUT = ("extra_headers", "extra_query", "retry", "preserve_raw_usage")


def name_of_model(model: Any) -> str:
    name = getattr(model, "model", None)
    return name if isinstance(name, str) else type(model).__name__


def describe_request(model: Any, request: dict[str, Any]) -> dict[str, Any]:
    """`request` holds the arguments of `get_response` or `stream_response`, by name."""
    tools = [_tool_definition(tool) for tool in request.get("tools") or ()]
    for handoff in request.get("handoffs") or ():
        tools.append(parts.tool_definition(handoff.tool_name, handoff.tool_description, handoff.input_json_schema))
    return {
        **_identity(model),
        "settings": _settings(request),
        "system": request.get("system_instructions") or "",
        "messages": span_messages(request["input"]),
        "tools": tools,
    }


def describe_response(model: Any, response: Any, streamed_items: list[Any]) -> dict[str, Any]:
    """Describe the SDK's ModelResponse, or the API's Response. Some providers give the items only in the stream."""
    fields = {
        "output": span_messages(response.output or streamed_items),
        "usage": _usage(response.usage),
        "finish_reason": _finish_reason(response),
    }
    # The provider may name the version, or the model behind a deployment.
    answered_by = getattr(response, "model", None)
    if answered_by and answered_by != name_of_model(model):
        fields["model"] = answered_by
    return fields


def _identity(model: Any) -> dict[str, Any]:
    name = name_of_model(model)
    if is_instance(model, _MODELS_WITH_A_PREFIX) and "/" in name:
        return parts.model_and_provider(name)
    return {"model": name, "provider": _provider_at(private_api.base_url_of(model))}


def _provider_at(url: Any) -> str | None:
    """Tell the provider by its address, since many others serve OpenAI's API."""
    if url is None:
        return None
    if url.port == _OLLAMA_PORT:
        return "ollama"
    domain = ".".join(url.host.split(".")[-2:])
    return _PROVIDER_OF_DOMAIN.get(domain)


def _settings(request: dict[str, Any]) -> dict[str, Any]:
    settings = {}
    for name, value in getattr(request.get("model_settings"), "__dict__", {}).items():
        if value is None or name in _SETTINGS_LEFT_OUT or name.startswith("_"):
            continue
        settings[name] = as_item(value) if hasattr(value, "model_dump") else value
    for name in ("previous_response_id", "conversation_id"):
        if request.get(name):
            settings[name] = request[name]
    if prompt := request.get("prompt"):
        settings["prompt"] = {**prompt, "variables": _prompt_variables(prompt)}
    schema = request.get("output_schema")
    if schema is not None and not schema.is_plain_text():
        settings["output_schema"] = schema.json_schema()
    return settings


def _prompt_variables(prompt: dict[str, Any]) -> dict[str, Any]:
    """Return the variables of a stored prompt. One may be an image or a file."""
    variables = prompt.get("variables") or {}
    return {name: value if isinstance(value, str) else content_part(value) for name, value in variables.items()}


def _tool_definition(tool: Any) -> dict[str, Any]:
    """Describe a tool. The provider has the schema of a built-in one, whose configuration may hold credentials."""
    if isinstance(tool, FunctionTool):
        return parts.tool_definition(tool.name, tool.description, tool.params_json_schema)
    if isinstance(tool, HostedMCPTool):
        config = tool.tool_config
        return parts.tool_definition(f"{tool.name}:{config['server_label']}", config.get("server_description"), None)
    return parts.tool_definition(tool.name, getattr(tool, "description", None), None)


def _finish_reason(response: Any) -> str | None:
    reason = getattr(getattr(response, "incomplete_details", None), "reason", None)
    return reason or getattr(response, "status", None)


def _usage(usage: Any) -> dict[str, Any] | None:
    """Return the tokens, or None if the provider reported none. The SDK then gives zeros."""
    if usage is None or not (usage.input_tokens or usage.output_tokens):
        return None
    input_details = getattr(usage, "input_tokens_details", None)
    output_details = getattr(usage, "output_tokens_details", None)
    shares = {
        "cached_tokens": getattr(input_details, "cached_tokens", None),
        "cache_write_tokens": getattr(input_details, "cache_write_tokens", None),
        "reasoning_tokens": getattr(output_details, "reasoning_tokens", None),
    }
    return parts.usage(usage.input_tokens, usage.output_tokens, shares)
