"""Keeping credentials out of what is shown and stored."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

__all__ = ["redact_url"]

REDACTED = "[redacted]"

_SECRET_NAME = re.compile(
    r"auth(?!or(?!iz))|token(?!s)|secret|passw|credential|cookie|signature|bearer|jwt|key$|^sig$|^code$", re.IGNORECASE
)
# Replacing a shorter value wherever it occurs would mangle ordinary text.
_SHORTEST_SECRET = 6


def is_secret(name: object) -> bool:
    return bool(_SECRET_NAME.search(str(name)))


def redact(value: Any) -> Any:
    """A copy of JSON-like data without the values whose keys name a secret."""
    if isinstance(value, Mapping):
        return {key: REDACTED if is_secret(key) and item else redact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [redact(item) for item in value]
    return value


def redact_url(url: str) -> str:
    """The URL without its user, its password, or query values whose names suggest a secret."""
    url = re.sub(r"(?<=://)[^/?#]*@", f"{REDACTED}@", url, count=1)
    return re.sub(
        r"(?<=[?&])([^=&]+)=[^&]*", lambda pair: f"{pair[1]}={REDACTED}" if is_secret(pair[1]) else pair[0], url
    )


def secrets_in(url: str = "", token: str | None = None, headers: Mapping[str, str] | None = None) -> list[str]:
    """The credentials that a connection carries, for `scrub`."""
    found = [(token or "").strip()]
    for name, value in (headers or {}).items():
        if is_secret(name):
            found += [value.strip(), value.strip().rpartition(" ")[2]]
    try:
        parts = urlsplit(url)
    except ValueError:
        return found
    found += [parts.password or "", unquote(parts.password or "")]
    return found + [value for name, value in parse_qsl(parts.query) if is_secret(name)]


def scrub(text: str, secrets: Iterable[str]) -> str:
    """Remove known credentials from text that may echo them."""
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, REDACTED)
    return text
