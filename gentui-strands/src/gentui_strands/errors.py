"""Puts a failed run into words, with the fix where we know one."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any, NamedTuple

from strands.types.exceptions import (
    ConcurrencyException,
    ContextWindowOverflowException,
    EventLoopException,
    MaxTokensReachedException,
    ModelThrottledException,
)

from gentui_core import GentuiError
from gentui_core.redact import is_secret, redact_url, scrub

# These are full names for `_is_instance`, since each provider's library is optional and slow to import.
_NO_AWS_LOGIN_CLASSES = (
    "botocore.exceptions.NoCredentialsError",
    "botocore.exceptions.PartialCredentialsError",
    "botocore.exceptions.CredentialRetrievalError",
    "botocore.exceptions.ProfileNotFound",
    "botocore.exceptions.TokenRetrievalError",
    "botocore.exceptions.UnauthorizedSSOTokenError",
    "botocore.exceptions.SSOTokenLoadError",
)
_UNREACHABLE_CLASSES = (
    "builtins.ConnectionError",
    "anthropic.APIConnectionError",
    "botocore.exceptions.ConnectionError",
    "httpcore.ConnectError",
    "httpcore.ConnectTimeout",
    "httpcore2.ConnectError",
    "httpcore2.ConnectTimeout",
    "httpx.ConnectError",
    "httpx.ConnectTimeout",
    "httpx2.ConnectError",
    "httpx2.ConnectTimeout",
    "llama_api_client.APIConnectionError",
    "openai.APIConnectionError",
    "requests.ConnectionError",
    "writerai.APIConnectionError",
)
_OLLAMA_MODEL_CLASS = "strands.models.ollama.OllamaModel"
_ANTHROPIC_MODEL_CLASS = "strands.models.anthropic.AnthropicModel"

_BAD_AWS_LOGIN_CODES = {
    "ExpiredToken",
    "ExpiredTokenException",
    "UnrecognizedClientException",
    "InvalidSignatureException",
}
_AWS_LOGIN_FIX = (
    "Strands uses Amazon Bedrock unless the agent has another model. Run `aws configure` or `aws sso login`, "
    "or set AWS_PROFILE, or pass Agent(model=...)."
)
_STRANDS_FIXES: dict[type[BaseException], str] = {
    ModelThrottledException: "The provider is limiting requests. Wait, then try again.",
    ContextWindowOverflowException: "The conversation no longer fits the model. Start a new thread.",
    MaxTokensReachedException: "Raise the model's max_tokens, or ask it to go on.",
    ConcurrencyException: "Other code is using this agent. Give Gentui an agent of its own.",
}


class RunError(NamedTuple):
    """The fields of a RUN_ERROR event."""

    message: str
    code: str


def explain(error: BaseException, models: list[Any]) -> RunError:
    """Say what went wrong and how to fix it. `models` are those of the agents that were running."""
    while isinstance(error, EventLoopException):
        error = error.original_exception
    if isinstance(error, GentuiError):
        return RunError(without_secrets(str(error)), "AGENT_ERROR")
    code = type(error).__name__
    message = str(error) or code
    if isinstance(error, SystemExit):
        message = f"It called sys.exit({error.code!r})."
    if fix := _fix_for(error, models):
        message += f"\n{fix}"
    return RunError(without_secrets(message), code)


def format_traceback(error: BaseException) -> str:
    return without_secrets("".join(traceback.format_exception(error)))


def without_secrets(text: str) -> str:
    """Remove the environment's credentials from `text`. Providers and tools echo the keys that they were given."""
    return scrub(text, environment_secrets())


def environment_secrets() -> list[str]:
    return [value for name, value in os.environ.items() if is_secret(name)]


def _fix_for(error: BaseException, models: list[Any]) -> str | None:
    if fix := _aws_fix(error):
        return fix
    if fix := _ollama_fix(error, models):
        return fix
    if _lacks_anthropic_key(error, models):
        return "Set ANTHROPIC_API_KEY in your shell, or give the model an `api_key` in its `client_args`."
    if _is_caused_by(error, _UNREACHABLE_CLASSES):
        return "Check your network, and the address that the agent's model was given."
    if _http_status(error) in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return "Check the API key that the agent's model was given."
    for exception_class, fix in _STRANDS_FIXES.items():
        if isinstance(error, exception_class):
            return fix
    return None


def _aws_fix(error: BaseException) -> str | None:
    response = getattr(error, "response", None)
    code = response.get("Error", {}).get("Code") if isinstance(response, dict) else None
    if code in _BAD_AWS_LOGIN_CODES or _is_caused_by(error, _NO_AWS_LOGIN_CLASSES):
        return _AWS_LOGIN_FIX
    if code == "AccessDeniedException":
        return "Allow bedrock:InvokeModelWithResponseStream on this model, in this region, for your AWS identity."
    return None


def _ollama_fix(error: BaseException, models: list[Any]) -> str | None:
    ollama_models = [model for model in models if _is_instance(model, _OLLAMA_MODEL_CLASS)]
    if not ollama_models or not _was_raised_through(error, "ollama"):
        return None
    model = ollama_models[0]
    if _is_caused_by(error, _UNREACHABLE_CLASSES):
        host = redact_url(model.host or os.environ.get("OLLAMA_HOST") or "localhost:11434")
        return f"Ollama does not answer at {host}. Start it with `ollama serve`."
    if _http_status(error) == HTTPStatus.NOT_FOUND:
        return f"Download the model with `ollama pull {model.config['model_id']}`."
    if _http_status(error) == HTTPStatus.UNAUTHORIZED:
        return "Sign in with `ollama signin`."
    return None


def _lacks_anthropic_key(error: BaseException, models: list[Any]) -> bool:
    """Return whether Anthropic's client had no key. It raises a plain TypeError then, which names no variable."""
    if not isinstance(error, TypeError) or not _was_raised_through(error, "anthropic"):
        return False
    clients = [model.client for model in models if _is_instance(model, _ANTHROPIC_MODEL_CLASS)]
    return any(not client.api_key and not client.auth_token for client in clients)


def _http_status(error: BaseException) -> object:
    return getattr(error, "status_code", None)


def _is_instance(value: object, class_path: str) -> bool:
    """Do `isinstance` with the class at `module.Name`, and import nothing.

    If its module has not been imported, no instance of it can exist.
    """
    module_name, _, class_name = class_path.rpartition(".")
    loaded_class = getattr(sys.modules.get(module_name), class_name, None)
    return isinstance(loaded_class, type) and isinstance(value, loaded_class)


def _is_caused_by(error: BaseException, class_paths: tuple[str, ...]) -> bool:
    """Return whether the error, or one that it was raised from, is of one of these classes."""
    for cause in _error_and_causes(error):
        for class_path in class_paths:
            if _is_instance(cause, class_path):
                return True
    return False


def _error_and_causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__


def _was_raised_through(error: BaseException, package: str) -> bool:
    """Return whether the error's traceback has a frame in `package`."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        module_name = frame.f_globals.get("__name__", "")
        if module_name.partition(".")[0] == package:
            return True
    return False
