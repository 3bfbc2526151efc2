"""What a provider's error says. Servers share few codes, so some of this has to be read from their wording."""

from __future__ import annotations

import re
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from gentui_core.contract import as_text
from gentui_core.protocol.wire import parse_json

_CODE_KEYS = ("code", "type", "status", "error_type", "provider_code")
_STATUS = re.compile(r"[45]\d\d")
_ANTHROPIC_OVERLOADED = 529
_BUSY_STATUSES = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE, _ANTHROPIC_OVERLOADED)
_LASTING_SERVER_STATUSES = (
    HTTPStatus.NOT_IMPLEMENTED,
    HTTPStatus.HTTP_VERSION_NOT_SUPPORTED,
    HTTPStatus.NETWORK_AUTHENTICATION_REQUIRED,
)


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_OVERFLOW = _any_of(
    r"context[ _](length|window|size|limit)",
    r"(prompt|input)[ _](is[ _])?too[ _]long",
    r"(request|payload)_too_large",
    r"too many (input )?tokens",
    r"exceeds the maximum number of tokens",  # Gemini
    r"maximum (allowed )?(prompt|input) length",  # xAI, and hosts of open models
    r"input tokens exceed",  # OpenAI
    r"reduce the length of the messages",  # Groq, Cerebras
    r"exceeded model token limit",  # Moonshot
    r"prompt token count of \d+ exceeds",  # GitHub Copilot
    r"prompt exceeds max length",  # Z.ai
    r"range of input length",  # Alibaba
    r"`inputs` tokens \+ `max_new_tokens`",  # Text Generation Inference
)
# Groq names the context window when it refuses an output cap, which a shorter request would not cure.
_OUTPUT_CAP = _any_of(r"max_(completion_)?tokens` must be less than")
_RATE_LIMIT = _any_of(r"rate.?limit", r"throttl", r"too many requests", r"per (second|min|hour|day)", r"please wait")
_NO_CREDIT = _any_of(
    r"insufficient_(quota|balance)",
    r"(spend|usage)_limit_(exceeded|reached)",
    r"billing_(error|not_active|hard_limit)",
    r"credit_balance_exhausted",
    r"exceeded_current_quota",
    r"payment_required",
    r"credit balance is too low|reached your .*usage limits",  # Anthropic, with a 400
)
_BLOCKED = _any_of(r"policy_?violation", r"(bio|cyber)_policy", r"content.filter", r"invalid_prompt")
_BAD_KEY = _any_of(r"api.key.(not.valid|invalid|expired)", r"organization has been disabled")
_REFUSED_CODE = _any_of(r"invalid", r"bad_?request", r"authentication", r"permission", r"not_?found", r"refusal")
_PASSING_CODE = _any_of(r"overloaded", r"rate_?limit", r"unavailable", r"timeout", r"resource_exhausted", r"slow_down")
_SERVER_FAULT = _any_of(
    r"server[ _]?(had an )?error",
    r"internal[ _]?(server|error)",
    r"^(api_error|server|internal)$",
    r"overload|\bbusy\b|capacity|unavailable",
    r"time[d ]*out",
    r"disconnect|connection[ _](error|failed|lost|reset|closed)",
)


class ErrorBody:
    """An error, as the body of a response or inside a stream. `status` is the response's, if it had one of its own."""

    def __init__(self, body: Any, status: int | None = None) -> None:
        layers = list(_layers(body))
        self.message = _message(layers)
        """The provider's words, followed by those of the provider behind it, if it is a gateway."""
        self._codes = "\n".join(_codes(layers))
        self.text = f"{self._codes}\n{self.message}"
        """The codes and the message, to search in."""
        self._status = status or _status_among(self._codes)

    @property
    def is_overflow(self) -> bool:
        """Whether the request is too long for the model. A rate limit can be counted in tokens too, and is not that."""
        if self._status == HTTPStatus.TOO_MANY_REQUESTS or _RATE_LIMIT.search(self.text):
            return False
        if self._status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return True
        if self._status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.PAYMENT_REQUIRED, HTTPStatus.FORBIDDEN):
            return False
        return bool(_OVERFLOW.search(self.text)) and not _OUTPUT_CAP.search(self.text)

    @property
    def needs_credit(self) -> bool:
        return self._status == HTTPStatus.PAYMENT_REQUIRED or bool(_NO_CREDIT.search(self.text))

    @property
    def has_bad_credentials(self) -> bool:
        """Whether the key or its account is refused. Gemini and Anthropic can say so with a 400."""
        return self._status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN) or bool(_BAD_KEY.search(self.text))

    @property
    def is_blocked(self) -> bool:
        """Whether the provider's safety policy stopped the request."""
        return bool(_BLOCKED.search(self.text))

    @property
    def may_pass(self) -> bool:
        """Whether this is known to be an error that the same request may not meet again.

        The signs are taken from the surest down, since a gateway reports any failure behind it as a server error.
        """
        if self.needs_credit or self.is_blocked:
            return False
        if self._status is not None and not _is_temporary(self._status):
            return False
        if self._status in _BUSY_STATUSES or _PASSING_CODE.search(self._codes):
            return True
        if _REFUSED_CODE.search(self._codes):
            return False
        if self._status is not None:
            return True
        return any(_SERVER_FAULT.search(line) or _RATE_LIMIT.search(line) for line in self.text.splitlines())


def _layers(body: Any) -> Iterator[Any]:
    """Yield an error, and then each one that it wraps."""
    while body:
        if isinstance(body, list):  # Gemini puts its error in a list.
            body = body[0]
            continue
        yield body
        if not isinstance(body, dict):
            return
        raw = _object_at(body, "metadata").get("raw")  # OpenRouter keeps the provider's own body here.
        if isinstance(raw, str):
            raw = parse_json(raw, raw)
        wrapped = body.get("message") if isinstance(body.get("message"), dict) else None
        body = raw or body.get("error") or wrapped


def _message(layers: list[Any]) -> str:
    lines = []
    for layer in layers:
        words = _words(layer)
        if not words and layer is layers[-1]:
            words = [as_text(layer).strip()]
        lines += words
    return "\n".join(dict.fromkeys(lines))


def _words(layer: Any) -> list[str]:
    """List what one layer of an error says to a person."""
    if not isinstance(layer, dict):
        return []
    texts = [layer.get("message"), _object_at(layer, "misalignment").get("detailed_explanation")]
    return [text.strip() for text in texts if text and isinstance(text, str)]


def _codes(layers: list[Any]) -> Iterator[str]:
    for layer in layers:
        if isinstance(layer, dict):
            for holder in (layer, _object_at(layer, "metadata")):
                yield from (as_text(holder[key]) for key in _CODE_KEYS if holder.get(key))


def _object_at(holder: dict[str, Any], key: str) -> dict[str, Any]:
    value = holder.get(key)
    return value if isinstance(value, dict) else {}


def _status_among(codes: str) -> int | None:
    """Return the first code that is an HTTP status. Many servers give one for an error inside a stream."""
    return next((int(code) for code in codes.splitlines() if _STATUS.fullmatch(code)), None)


def _is_temporary(status: int) -> bool:
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return status not in _LASTING_SERVER_STATUSES
    return status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
