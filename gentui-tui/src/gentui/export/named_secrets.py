"""Finds the values that their names show to be credentials, in data and in text.

An export is evidence, so this is stricter than `is_credential`: `"auth": "required"` and `token = next(tokens)` stay.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from gentui.credentials import is_credential
from gentui.names import snake_case
from gentui_core.redact import REDACTED

_ABOUT_A_SECRET = re.compile(
    r".*_(url|uri|endpoint|path|file|dir|sock|name|id|at|expiry|error|status|env)|.*(page|next|continuation)_token"
)
_ANY_VALUE = re.compile(r".*(passw(or)?d|passphrase|passcode|secret)|(.*_)?(pin|otp|cvv|cvc)")
_ANY_WORD = re.compile(r".*(keys?|token)")
_HEADER = re.compile(r"(.*_)?(authorization|cookie)")
_PLACEHOLDER = re.compile(r"\$[{(]?\w+[})]?|\{+[^{}]*\}+|<[^<>]*>|[*•.…]+|null|None|true|false|True|False")
# No other credential is this short, and the same text elsewhere is left alone.
_SHORTEST_KEY = 6

_NAME = re.compile(
    r"""(?<![\w-]) (?:
          (?P<name> [\w-]{3,80}+ ) (?P<quote> ["']? ) (?P<sign> [ \t]{0,3} [:=] [ \t]{0,3} )
        | (?P<flag> --[\w-]{3,80}+ ) [ ]
    )""",
    re.VERBOSE,
)
_QUOTED = re.compile(r""""((?:[^"\\\n]|\\.)*+)|'((?:[^'\\\n]|\\.)*+)""")
_HEADER_VALUE = re.compile(r"""(?:(?i:Bearer|Basic|Token) )?(?:[^\s"'`\\\x1b]|(?<=;) )+""")
_WORD = re.compile(r"""[^\s"'`,;&()\[\]{}<>\\\x1b]+""")
# A value with no quotes is judged by this much of it, so that a line of many names is not read again for each.
_LENGTH_JUDGED = 200
_LETTERS_AND_DIGITS = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{8,}")
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) ", re.IGNORECASE)
_LOGIN = re.compile(r"://(?:[^\s/:@]{0,200}:(?P<password>[^\s/@]{1,200})|(?P<token>[\w-]{20,200}))@")


class Found(NamedTuple):
    start: int
    end: int
    stand_in: str = REDACTED


def is_named_secret(name: str, value: Any) -> bool:
    """Say whether a text or a whole number under this name is a credential."""
    if not isinstance(value, str | int) or not _is_suspect(name) or not is_credential(name, value):
        return False
    text = str(value)
    words = snake_case(name)
    if REDACTED in text or _PLACEHOLDER.fullmatch(text):
        return False
    if _ANY_VALUE.fullmatch(words):
        return True
    if len(text) < _SHORTEST_KEY or (words == "code" and text.isdigit()):
        return False
    if _SCHEME.match(text) or (_HEADER.fullmatch(words) and "=" in text):
        return True
    if " " in text:
        return False
    return not text.isalpha() or bool(_ANY_WORD.fullmatch(words))


def named_in_data(data: Any, name: str = "") -> Iterator[str]:
    """Yield the credentials in JSON-like data. An object such as {"name": "API_KEY", "value": …} names its value."""
    if isinstance(data, dict):
        for key, value in data.items():
            own_name = data.get("name") or data.get("key") or data.get("path") or name
            yield from named_in_data(value, str(own_name if key == "value" else key))
    elif isinstance(data, list):
        for item in data:
            yield from named_in_data(item, name)
    elif is_named_secret(name, data):
        yield str(data)


def named_in_text(text: str) -> list[Found]:
    """Return the credentials in JSON that may be cut off, a repr, variables, headers, flags or a URL, in order."""
    found: list[Found] = []
    for match in _NAME.finditer(text):
        name = match["name"] or match["flag"]
        is_inside_the_last = found and match.start() < found[-1].end
        if not is_inside_the_last and _is_suspect(name) and (value := _value_after(match, name)):
            found.append(value)
    return found


def logins_in(text: str) -> list[str]:
    """Return the password of each URL that has one, or else the token that stands for its user."""
    logins = [match["password"] or match["token"] for match in _LOGIN.finditer(text)]
    return [login for login in logins if not _PLACEHOLDER.fullmatch(login)]


@lru_cache(4096)
def _is_suspect(name: str) -> bool:
    """Say whether any value could be a credential under this name."""
    return not _ABOUT_A_SECRET.fullmatch(snake_case(name)) and is_credential(name, "sk-0")


def _value_after(label: re.Match[str], name: str) -> Found | None:
    text = label.string
    if quoted := _QUOTED.match(text, label.end()):
        group = quoted.lastindex or 0
        return Found(*quoted.span(group)) if is_named_secret(name, quoted[group]) else None

    is_header = _HEADER.fullmatch(snake_case(name)) and not label["quote"]
    pattern = _HEADER_VALUE if is_header else _WORD
    bare = pattern.match(text, label.end(), label.end() + _LENGTH_JUDGED)
    is_code = bare is not None and text.startswith(("(", "["), bare.end())
    if bare is None or is_code or not is_named_secret(name, bare[0]):
        return None
    if label["quote"]:
        # It is a number, and what holds it must stay JSON.
        return Found(*bare.span(), f'"{REDACTED}"') if bare[0].isdigit() else None
    # In code, a bare word after a name is a variable or a type.
    follows_a_query_mark = text.endswith(("?", "&"), 0, label.start())
    is_setting = label["sign"] == "=" and (name.isupper() or name.startswith("--") or follows_a_query_mark)
    if is_header or is_setting or _LETTERS_AND_DIGITS.match(bare[0]):
        whole = pattern.match(text, label.end()) or bare
        return Found(*whole.span())
    return None
