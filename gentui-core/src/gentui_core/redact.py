"""Keeping credentials out of what is shown and stored."""

from __future__ import annotations

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, unquote_plus, urlsplit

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
    # The second form is a password with a character that a URL cannot hold there. It stands where a port would.
    url = re.sub(r"(?<=://)(?:[^/?#]*@|[^/?#:\[]*:(?!\d*[/?#]).*@)", f"{REDACTED}@", url, count=1)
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
    if parts.username or parts.password:
        user, password = parts.username or "", parts.password or ""
        basic = b64encode(unquote(f"{user}:{password}").encode(errors="replace")).decode()
        # A user without a password is a token.
        found += [password or user, unquote(password or user), basic]
    for name, _, value in (pair.partition("=") for pair in parts.query.split("&")):
        if is_secret(name):
            found += [value, unquote_plus(value)]
    return found


def scrub(text: str, secrets: Iterable[str]) -> str:
    """Remove known credentials from text that may echo them, as they are or inside a JSON string."""
    for form in _forms(tuple(secrets)):
        text = text.replace(form, REDACTED)
    return text


@lru_cache(maxsize=16)
def _forms(secrets: tuple[str, ...]) -> list[str]:
    """Longest first, since one secret may hold another."""
    long = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
    return sorted({*long, *(json.dumps(secret)[1:-1] for secret in long)}, key=len, reverse=True)
