"""Keeps credentials out of what is shown and stored."""

from __future__ import annotations

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import SplitResult, unquote, unquote_plus, urlsplit

__all__ = ["is_secret", "redact", "redact_url", "scrub", "secrets_in"]

REDACTED = "[redacted]"
MODEL_SCHEMES = ("openai", "ollama")
"""The schemes that are followed by a model's name, and not by a host."""

_SECRET_NAME = re.compile(
    r"auth(?!or(?!iz))|token(?!s)|secret|passw|credential|cookie|signature|bearer|jwt|key$|^sig$|^code$", re.IGNORECASE
)
# The second form is a password with a character that a URL cannot hold there. It stands where a port would.
_USER_AND_PASSWORD = re.compile(r"(?<=://)(?:[^/?#]*@|[^/?#:\[]*:(?!\d*[/?#]).*@)")
# A model's name may hold an @, as @cf/meta/llama and claude@20250929 do. It is a login only after a password or a key.
_MODEL_WITHOUT_LOGIN = re.compile(rf"(?:{'|'.join(MODEL_SCHEMES)})://(?!sk-)[^:@]*@[^@]*", re.IGNORECASE)
_QUERY_PAIR = re.compile(r"(?<=[?&])(?P<name>[^=&]+)=[^&]*")
_ABOUT_A_SECRET = re.compile(r"_(?:mode|type|method|provider|scheme|enabled|disabled|limit|user)$", re.IGNORECASE)
SHORTEST_SECRET = 6


class KeyedSecret(str):
    """A secret that is too short to be recognised alone, such as a PIN. It is found where JSON has it under its key."""

    key: str
    value: str

    @classmethod
    def of(cls, key: str, value: str) -> KeyedSecret:
        secret = cls(f"{json.dumps(key)}:{json.dumps(value)}")
        secret.key = key
        secret.value = value
        return secret


def is_secret(name: object) -> bool:
    """Return whether the name of a header, variable or key suggests that its value is a credential."""
    return bool(_SECRET_NAME.search(str(name)))


def redact(value: Any) -> Any:
    """Return a copy of JSON-like data, with `[redacted]` for each value whose key names a secret."""
    if isinstance(value, Mapping):
        return {key: _redact_entry(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [redact(item) for item in value]
    return value


def redact_url(url: str) -> str:
    """Return the URL without its user, its password, or query values whose names suggest a secret."""
    if not _MODEL_WITHOUT_LOGIN.fullmatch(url):
        url = _USER_AND_PASSWORD.sub(f"{REDACTED}@", url, count=1)
    return _QUERY_PAIR.sub(_redact_query_pair, url)


def secrets_in(url: str = "", token: str | None = None, headers: Mapping[str, str] | None = None) -> list[str]:
    """Return the credentials that a connection carries, to pass to `scrub`."""
    found = [(token or "").strip()]
    for name, value in (headers or {}).items():
        if is_secret(name):
            whole = value.strip()
            without_scheme = whole.rpartition(" ")[2]
            found += [whole, without_scheme]
    try:
        parts = urlsplit(url)
    except ValueError:
        return found
    if not _MODEL_WITHOUT_LOGIN.fullmatch(url):
        found += _login_secrets(parts)
    return found + _query_secrets(parts.query)


def secrets_among(variables: Mapping[str, str]) -> list[str]:
    """Return the credentials among environment variables.

    One such as AUTH_MODE only says something about a credential. Its value is an ordinary word, and must stay readable.
    """
    return [value for name, value in variables.items() if is_secret(name) and not _ABOUT_A_SECRET.search(name)]


def secret_values(data: Any) -> list[str]:
    """Return the texts, in a dict and the dicts inside it, whose keys name a secret."""
    if not isinstance(data, dict):
        return []
    found = secrets_among({str(key): value for key, value in data.items() if isinstance(value, str)})
    for value in data.values():
        found += secret_values(value)
    return found


def scrub(text: str, secrets: Iterable[str]) -> str:
    """Replace known credentials in text that may echo them, as they are or inside a JSON string.

    A secret of fewer than six characters is left, since it would match ordinary text.
    """
    for form, stand_in in written_forms(tuple(secrets)).items():
        text = text.replace(form, stand_in)
    return text


def scrub_keyed(text: str, secrets: Iterable[str]) -> str:
    """Replace the secrets that are known by their keys, which parsing would part from them. JSON stays JSON."""
    return scrub(text, [secret for secret in secrets if isinstance(secret, KeyedSecret)])


def _redact_entry(key: object, value: Any) -> Any:
    if is_secret(key) and value:
        return REDACTED
    return redact(value)


def _redact_query_pair(pair: re.Match[str]) -> str:
    if is_secret(pair["name"]):
        return f"{pair['name']}={REDACTED}"
    return pair[0]


def _login_secrets(url: SplitResult) -> list[str]:
    """Return the URL's password as written, decoded, and as it travels in a Basic header."""
    user = url.username or ""
    password = url.password or ""
    if not user and not password:
        return []
    # A user without a password is a token.
    secret = password or user
    login = unquote(f"{user}:{password}")
    basic = b64encode(login.encode(errors="replace")).decode()
    return [secret, unquote(secret), basic]


def _query_secrets(query: str) -> list[str]:
    found = []
    for pair in query.split("&"):
        name, _, value = pair.partition("=")
        if is_secret(name):
            found += [value, unquote_plus(value)]
    return found


@lru_cache(maxsize=16)
def written_forms(secrets: tuple[str, ...]) -> dict[str, str]:
    """Return each way in which a secret may be written, with what is to stand in its place.

    The longest come first, since one may hold another.
    """
    forms: dict[str, str] = {}
    for secret in secrets:
        if isinstance(secret, KeyedSecret):
            for colon in (":", ": "):
                start = json.dumps(secret.key, ensure_ascii=False) + colon
                entry = start + json.dumps(secret.value, ensure_ascii=False)
                forms.update(zip(_escaped_forms(entry), _escaped_forms(f'{start}"{REDACTED}"'), strict=True))
        elif len(secret) >= SHORTEST_SECRET:
            forms.update(dict.fromkeys(_escaped_forms(secret), REDACTED))
    return {form: forms[form] for form in sorted(forms, key=len, reverse=True)}


def _escaped_forms(text: str) -> list[str]:
    """Return a text as it is, in a JSON string, and in JSON inside such a string, as a call's arguments are."""
    once = _in_json(text)
    return [text, *once, *(twice for form in once for twice in _in_json(form))]


def _in_json(text: str) -> list[str]:
    return [json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
