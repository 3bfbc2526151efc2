"""Makes the model that `GENTUI_MODEL` names."""

from __future__ import annotations

import os
from http import HTTPStatus

import httpx
import ollama
from strands import models
from strands.models import Model

from example_shell_agent.settings import Settings
from gentui_core import UsageError
from gentui_core.redact import redact_url

_PROVIDERS = ("ollama", "openai", "anthropic", "bedrock")
_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
_ANTHROPIC_MAX_TOKENS = 4096
_OLLAMA_CHECK_SECONDS = 5


def make_model(settings: Settings) -> Model:
    """Return the configured model. Raises UsageError if its key or its package is missing."""
    provider, name = _provider_and_name(settings.model)
    key_variable = _KEY_VARIABLES.get(provider)
    if key_variable and not os.environ.get(key_variable):
        raise UsageError(f"{settings.model} needs an API key", fix=f"Set {key_variable} in .env or the environment.")
    model: Model
    try:
        if provider == "ollama":
            model = models.OllamaModel(settings.ollama_host, model_id=name)
        elif provider == "openai":
            model = models.OpenAIModel(model_id=name)
        elif provider == "anthropic":
            model = models.AnthropicModel(model_id=name, max_tokens=_ANTHROPIC_MAX_TOKENS)
        else:
            model = models.BedrockModel(model_id=name)
    except ModuleNotFoundError as error:
        fix = f"Start it with `uv run --package example-shell-agent --extra {provider} server`."
        raise UsageError(f"{settings.model} needs the {error.name} package", fix=fix) from None
    except Exception as error:
        raise UsageError(f"Cannot set up {settings.model}", str(error), "Check the provider's settings.") from None
    return model


def ollama_problem(settings: Settings) -> str | None:
    """Ask Ollama for the model. Return why the first message would fail, with the fix, or None."""
    provider, name = _provider_and_name(settings.model)
    if provider != "ollama":
        return None
    host = redact_url(settings.ollama_host)
    try:
        ollama.Client(settings.ollama_host, timeout=_OLLAMA_CHECK_SECONDS).show(name)
    except ollama.ResponseError as error:
        if error.status_code == HTTPStatus.NOT_FOUND:
            return f"Ollama does not have {name}. Run `ollama pull {name}`."
        return f"Ollama at {host} answered with status {error.status_code}. Check OLLAMA_HOST."
    except (ConnectionError, httpx.HTTPError, ValueError):
        return f"Ollama does not answer at {host}. Run `ollama serve`, or try this server with --scripted."
    return None


def _provider_and_name(model: str) -> tuple[str, str]:
    provider, _, name = model.strip().partition("/")
    if provider.lower() not in _PROVIDERS or not name:
        fix = "Write provider/model, such as ollama/qwen3:8b. The provider is ollama, openai, anthropic or bedrock."
        raise UsageError(f"GENTUI_MODEL={model} names no known provider and model", fix=fix)
    return provider.lower(), name
