"""The span of one attempt to call a model."""

from __future__ import annotations

from typing import Any

from gentui_host import parts
from gentui_host.runners.agno.tracing import messages
from gentui_host.runners.agno.tracing.activity import Activity

_PARAMETERS = ("messages", "assistant_message", "response_format", "tools", "tool_choice")
# A model also holds its credentials and its clients, so only these fields are read.
_SETTINGS = (
    *("temperature", "top_p", "top_k", "seed", "stop", "stop_sequences", "frequency_penalty", "presence_penalty"),
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "parallel_tool_calls", "service_tier", "verbosity"),
    *("reasoning", "reasoning_effort", "thinking", "thinking_budget", "thinking_level", "output_config"),
    *("cache_system_prompt", "cache_tools", "options", "extra_body"),
)
_CONNECTION_PARAMETERS = ("extra_headers", "extra_query", "headers", "api_key")
# The others differ only in letter case.
_PROVIDERS = {
    "AwsBedrock": "aws",
    "AzureFoundry": "azure",
    "CerebrasOpenAI": "cerebras",
    "Moonshot": "moonshotai",
    "VertexAI": "google",
    "xAI": "x-ai",
}
# Agno passes on each provider's counts as they are.
_INPUT_LACKS_CACHE = ("Anthropic", "AwsBedrock", "AzureFoundry", "VertexAI")
_OUTPUT_LACKS_REASONING = ("Google",)


class ModelCall(Activity):
    has_late_children = False

    def __init__(self, model: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        given = {**dict(zip(_PARAMETERS, arguments, strict=False)), **options}
        super().__init__("model", str(model.id), lambda: _request(model, given))
        self._model = model
        self._pieces: list[Any] = []

    def take(self, item: Any) -> None:
        self.span.note_first_token()
        self._pieces.append(item)

    def finish(self, result: Any) -> None:
        self.span.end(lambda: self._reply(result))

    def fail(self, error: BaseException) -> None:
        self.span.end(self._reply if self._pieces else None, error=error)

    def _reply(self, whole: Any = None) -> dict[str, Any]:
        pieces = self._pieces if whole is None else [whole]
        calls = [call for piece in pieces for call in piece.tool_calls or ()]
        if calls and whole is None:
            calls = self._model.parse_tool_calls(calls)
        fields: dict[str, Any] = {"output": [messages.reply(pieces, calls)]}
        counts = [piece.response_usage for piece in pieces if piece.response_usage is not None]
        if counts:
            fields["usage"] = _usage(counts, self._model.provider)
        return fields


def _request(model: Any, given: dict[str, Any]) -> dict[str, Any]:
    fields = messages.prompt(given["messages"], is_compressed=bool(given.get("compress_tool_results")))
    fields["tools"] = [parts.provider_tool_definition(tool) for tool in given.get("tools") or ()]
    fields["settings"] = _settings(model, given)
    fields["model"] = model.id
    # Agno makes up this provider for a model that names none.
    if model.provider and model.provider != f"{model.name} ({model.id})":
        fields["provider"] = _PROVIDERS.get(model.provider, model.provider.lower())
    return fields


def _settings(model: Any, given: dict[str, Any]) -> dict[str, Any]:
    settings = {name: vars(model).get(name) for name in _SETTINGS}
    for name, value in (getattr(model, "request_params", None) or {}).items():
        if name not in _CONNECTION_PARAMETERS:
            settings[name] = value
    if given.get("tool_choice") is not None:
        settings["tool_choice"] = given["tool_choice"]
    response_format = given.get("response_format")
    if hasattr(response_format, "model_json_schema"):
        settings["response_format"] = parts.output_schema(response_format)
    elif response_format is not None:
        settings["response_format"] = response_format
    return {name: value for name, value in settings.items() if value is not None}


def _usage(counts: list[Any], provider: str | None) -> dict[str, int]:
    def total(name: str) -> int:
        return sum(getattr(count, name, None) or 0 for count in counts)

    usage = {
        "input_tokens": total("input_tokens"),
        "output_tokens": total("output_tokens"),
        "cached_tokens": total("cache_read_tokens"),
        "cache_write_tokens": total("cache_write_tokens"),
        "reasoning_tokens": total("reasoning_tokens"),
    }
    if provider in _INPUT_LACKS_CACHE:
        usage["input_tokens"] += usage["cached_tokens"] + usage["cache_write_tokens"]
    # Some servers that speak OpenAI's protocol count reasoning apart too, which shows in their total.
    remainder = total("total_tokens") - total("input_tokens") - total("output_tokens")
    if provider in _OUTPUT_LACKS_REASONING or remainder == usage["reasoning_tokens"]:
        usage["output_tokens"] += usage["reasoning_tokens"]
    # Agno has 0 for a count that the provider did not give.
    return {name: count for name, count in usage.items() if count}
