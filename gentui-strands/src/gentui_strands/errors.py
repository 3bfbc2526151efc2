"""A failed run in words, with the fix where we know one."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterator
from typing import Any

from strands.types.exceptions import (
    ConcurrencyException,
    ContextWindowOverflowException,
    EventLoopException,
    MaxTokensReachedException,
    ModelThrottledException,
)

from gentui_core import GentuiError
from gentui_core.redact import is_secret, redact_url, scrub

_AWS_FIX = (
    "Strands uses Amazon Bedrock unless the agent has another model. Run `aws configure` or `aws sso login`, "
    "or set AWS_PROFILE, or pass Agent(model=...)."
)
# By name, since each provider's library is optional and has its own copy of these classes.
_NO_AWS_LOGIN = {
    "NoCredentialsError",
    "PartialCredentialsError",
    "CredentialRetrievalError",
    "ProfileNotFound",
    "TokenRetrievalError",
    "UnauthorizedSSOTokenError",
    "SSOTokenLoadError",
}
_BAD_AWS_LOGIN = {"ExpiredToken", "ExpiredTokenException", "UnrecognizedClientException", "InvalidSignatureException"}
_UNREACHABLE = {"ConnectError", "ConnectTimeout", "APIConnectionError", "EndpointConnectionError", "ConnectionError"}
_FIXES: dict[type[BaseException], str] = {
    ModelThrottledException: "The provider is limiting requests. Wait, then try again.",
    ContextWindowOverflowException: "The conversation no longer fits the model. Start a new thread.",
    MaxTokensReachedException: "Raise the model's max_tokens, or ask it to go on.",
    ConcurrencyException: "Other code is using this agent. Give Gentui an agent of its own.",
}


def explain(error: BaseException, models: list[Any]) -> tuple[str, str]:
    """The message and code of a RUN_ERROR."""
    while isinstance(error, EventLoopException):
        error = error.original_exception
    if isinstance(error, GentuiError):
        return without_secrets(str(error)), "AGENT_ERROR"
    what = f"It called sys.exit({error.code!r})." if isinstance(error, SystemExit) else str(error)
    text = "\n".join(part for part in (what or type(error).__name__, _fix(error, models)) if part)
    return without_secrets(text), type(error).__name__


def format_traceback(error: BaseException) -> str:
    return without_secrets("".join(traceback.format_exception(error)))


def without_secrets(text: str) -> str:
    """Providers and tools echo the keys that they were given."""
    return scrub(text, secrets())


def secrets() -> list[str]:
    return [value for name, value in os.environ.items() if is_secret(name)]


def _fix(error: BaseException, models: list[Any]) -> str:
    names = {kind.__name__ for cause in _causes(error) for kind in type(cause).__mro__}
    response = getattr(error, "response", None)
    code = response.get("Error", {}).get("Code") if isinstance(response, dict) else None
    status = getattr(error, "status_code", None)
    if names & _NO_AWS_LOGIN or code in _BAD_AWS_LOGIN:
        return _AWS_FIX
    if code == "AccessDeniedException":
        return "Allow bedrock:InvokeModelWithResponseStream on this model, in this region, for your AWS identity."
    ollama = next((model for model in models if type(model).__name__ == "OllamaModel"), None)
    if ollama is not None and _raised_through(error, "ollama"):
        if names & _UNREACHABLE:
            host = redact_url(ollama.host or os.environ.get("OLLAMA_HOST") or "localhost:11434")
            return f"Ollama does not answer at {host}. Start it with `ollama serve`."
        if status == 404:
            return f"Download the model with `ollama pull {ollama.config['model_id']}`."
        if status == 401:
            return "Sign in with `ollama signin`."
    if names & _UNREACHABLE:
        return "Check your network, and the address that the agent's model was given."
    if status in (401, 403):
        return "Check the API key that the agent's model was given."
    return next((fix for kind, fix in _FIXES.items() if isinstance(error, kind)), "")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__


def _raised_through(error: BaseException, package: str) -> bool:
    return any(
        frame.f_globals.get("__name__", "").partition(".")[0] == package
        for frame, _ in traceback.walk_tb(error.__traceback__)
    )
