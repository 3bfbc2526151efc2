"""Describes a model's call for its span: who was asked, with what settings and tools, and what it used."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from pydantic import BaseModel, TypeAdapter

from gentui_host import parts
from gentui_host.framework import is_instance
from gentui_host.runners.adk.span_messages import span_message, system_text

_LITE_LLM = "google.adk.models.lite_llm.LiteLlm"
# A subclass comes before its base. Claude is Anthropic's model on Vertex AI.
_PROVIDER_OF_CLASS = {
    "google.adk.models.google_llm.Gemini": "google",
    "google.adk.models.anthropic_llm.Claude": "google",
    "google.adk.models.anthropic_llm.AnthropicLlm": "anthropic",
    "google.adk.integrations.openai._openai_responses_llm.AzureOpenAIResponsesLlm": "azure",
}
# The first two have fields of their own, and the third may hold credentials.
_SETTINGS_LEFT_OUT = ("system_instruction", "tools", "http_options")


def name_of_model(model: Any, request: Any) -> str:
    """Return the model's name. ADK's models take it from the request, where a callback may have changed it."""
    return str(getattr(request, "model", None) or getattr(model, "model", None) or type(model).__name__)


def describe_request(model: Any, request: Any) -> dict[str, Any]:
    config = request.config
    tools = getattr(config, "tools", None) or ()
    return {
        **_identity(model, name_of_model(model, request)),
        "settings": _settings(request),
        "system": system_text(getattr(config, "system_instruction", None)),
        "messages": [span_message(content) for content in request.contents],
        "tools": [definition for tool in tools for definition in _tool_definitions(tool)],
    }


def describe_outcome(response: Any) -> dict[str, Any]:
    """Return what a response says of the call's tokens and of why it ended, if anything."""
    fields: dict[str, Any] = {}
    if reason := response.finish_reason:
        fields["finish_reason"] = getattr(reason, "value", reason)
    usage = response.usage_metadata
    if usage is None:
        return fields
    input_tokens, output_tokens = token_totals(usage)
    counts = {
        "cached_tokens": usage.cached_content_token_count,
        "cache_write_tokens": getattr(response, "cache_creation_token_count", None),
        "reasoning_tokens": usage.thoughts_token_count,
    }
    if input_tokens or output_tokens:
        fields["usage"] = parts.usage(input_tokens, output_tokens, counts)
    return fields


def token_totals(usage: Any) -> tuple[int, int]:
    """Return all the input tokens of a call, and all its output tokens."""
    input_tokens = (usage.prompt_token_count or 0) + (usage.tool_use_prompt_token_count or 0)
    # Some models count their thoughts among the candidates' tokens and some do not, so the total decides.
    if usage.total_token_count:
        return input_tokens, max(usage.total_token_count - input_tokens, 0)
    return input_tokens, (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)


def _identity(model: Any, name: str) -> dict[str, Any]:
    if is_instance(model, (_LITE_LLM,)) and "/" in name:
        return parts.model_and_provider(name)
    for class_name, provider in _PROVIDER_OF_CLASS.items():
        if is_instance(model, (class_name,)):
            # The name may be the path of a resource, which ends in `models/NAME`.
            return {"model": name.rpartition("/")[2], "provider": provider}
    return {"model": name}


def _settings(request: Any) -> dict[str, Any]:
    settings = {}
    for name, value in getattr(request.config, "__dict__", {}).items():
        if value is None or name in _SETTINGS_LEFT_OUT:
            continue
        settings[name] = _output_schema(value) if name == "response_schema" else _as_data(value)
    if previous := getattr(request, "previous_interaction_id", None):
        settings["previous_interaction_id"] = previous
    return settings


def _output_schema(schema: Any) -> Any:
    if isinstance(schema, dict | BaseModel):
        return _as_data(schema)
    return _schema_of_type(schema)


@lru_cache(maxsize=64)
def _schema_of_type(annotation: Any) -> Any:
    return TypeAdapter(annotation).json_schema()


def _tool_definitions(tool: Any) -> list[dict[str, Any]]:
    """Describe a Tool's functions, and name its built-in tools. Their configuration may hold credentials."""
    definitions = []
    for function in tool.function_declarations or ():
        schema = function.parameters_json_schema or _as_data(function.parameters)
        definitions.append(parts.tool_definition(function.name, function.description, schema))
    for name, value in vars(tool).items():
        if value is not None and name != "function_declarations":
            definitions.append(parts.tool_definition(name, None, None))
    return definitions


def _as_data(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
    if isinstance(value, list):
        return [_as_data(each) for each in value]
    return value
