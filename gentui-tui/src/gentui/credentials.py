"""Tells credentials from ordinary data.

`gentui_core.redact` goes by a name alone, which is right for what is only shown. A test sends its data again, so
`code` and `sort_key` must keep their values, and here the value is looked at too.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from gentui.names import snake_case
from gentui_core.redact import REDACTED, is_secret, scrub

_ALWAYS = re.compile(
    r"(.*_)?(pwd|passphrase|passcode|otp|cvv|cvc"
    r"|(api|access|private|signing|encryption|license|subscription|master|client|app)_?keys?"
    r"|(access|verification|security|sms|mfa|2_fa)_code)"
)
_NEVER = re.compile(
    r"(.*_)?(sort|order|group|partition|primary|foreign|row|cache|object|s_3|issue|project|idempotency)_key"
    r"|.*_(mode|type|method|provider|scheme|enabled|disabled|limit|count|user)"
)
_DEPENDS_ON_VALUE = re.compile(r"(key|signature|^sig|^code|^pin)$")
_ONE_TIME_CODE = re.compile(r"\d{4,8}")
_TICKER = re.compile(r"[A-Z]{2,5}")
_ONE_TOKEN = re.compile(r"[\w+/=.:~-]+")
_LETTERS_AND_DIGITS = re.compile(r"[A-Za-z0-9]+")
_SHORTEST_KEY = 8
_SHORTEST_CODE = 16
_LONGEST_WORD = 24
# These are credentials under any name, and in the middle of a text.
_KNOWN_FORMS = re.compile(
    r"\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|xox[abpr]-|AIza)(?=[\w-]{0,200}\d)[\w-]{16,}"
    r"|\bA[KS]IA[A-Z0-9]{16}\b"
    r"|(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+"
    # In a diff, each line of a key may begin with a minus.
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[^-]|(?<=\n)-(?=[\w+/]|-{5}))*+(?:-----END [A-Z ]*PRIVATE KEY-----)?"
    r"|(?<=Bearer )(?=[\w.~+/-]{0,200}\d)[\w.~+/=-]{16,}"
    r"|(?<=://)[^\s/:@]{1,200}:[^\s/@]{1,200}(?=@)"
)


def is_credential(key: str, value: Any) -> bool:
    """Say whether a value under this key is a credential."""
    if not value or isinstance(value, bool):
        return False
    name = snake_case(key)
    if _NEVER.fullmatch(name):
        return False
    if _ALWAYS.fullmatch(name):
        return True
    other_words = _DEPENDS_ON_VALUE.sub("", name)
    if other_words != name and not is_secret(other_words):
        return _looks_like_a_credential(name, value)
    is_a_coin = name.endswith("token") and _TICKER.fullmatch(str(value))
    return is_secret(key) and not is_a_coin


def credentials_in(data: Any, key: str = "") -> Iterator[str]:
    """Yield the texts that are credentials in JSON-like data."""
    if isinstance(data, dict):
        for name, value in data.items():
            yield from credentials_in(value, name)
    elif isinstance(data, list):
        for item in data:
            yield from credentials_in(item, key)
    elif isinstance(data, str) and data != REDACTED and is_credential(key, data):
        yield data


class Credentials:
    """The credentials of one conversation, to be taken out wherever it repeats them."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = list(known)

    def scrub(self, text: str) -> str:
        return _KNOWN_FORMS.sub(REDACTED, scrub(text, self._known))

    def are_in(self, text: str) -> bool:
        """Say whether a text holds one, or held one before its thread was saved."""
        return REDACTED in self.scrub(text)

    def hidden(self, data: Any, key: str = "") -> Any:
        """Return a copy of JSON-like data with `[redacted]` in the place of each."""
        if is_credential(key, data):
            return REDACTED
        if isinstance(data, dict):
            return {self.scrub(name): self.hidden(value, name) for name, value in data.items()}
        if isinstance(data, list):
            return [self.hidden(item, key) for item in data]
        return self.scrub(data) if isinstance(data, str) else data


def _looks_like_a_credential(name: str, value: Any) -> bool:
    if not isinstance(value, str | int):
        return False
    text = str(value)
    if name in ("code", "pin") and _ONE_TIME_CODE.fullmatch(text):
        return True
    if not _ONE_TOKEN.fullmatch(text):
        return False
    if text.startswith(("sk-", "sk_")):
        return True
    shortest = _SHORTEST_CODE if name == "code" else _SHORTEST_KEY
    return any(_looks_random(part, shortest) for part in _LETTERS_AND_DIGITS.findall(text))


def _looks_random(part: str, shortest: int) -> bool:
    is_mixed = not part.isalpha() and not part.isdigit()
    return len(part) > _LONGEST_WORD or (is_mixed and len(part) >= shortest)
