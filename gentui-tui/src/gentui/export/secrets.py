"""Takes the credentials out of an export, before any of its texts is escaped, split, styled or encoded.

A value that is shown to be a credential in one place is taken out of every other place too.
"""

from __future__ import annotations

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from gentui.credentials import Credentials
from gentui.export.named_secrets import is_named_secret, logins_in, named_in_data, named_in_text
from gentui.reading.terminal import without_styles
from gentui_core.conversation.records import Received, Request, StateEdit
from gentui_core.errors import UsageError
from gentui_core.files.file import File
from gentui_core.protocol.wire import parse_json
from gentui_core.redact import REDACTED, SHORTEST_SECRET, KeyedSecret, scrub, secrets_among

Value = TypeVar("Value")

# These fields of an entry hold words of ours. A header's value may be a word such as `assistant`.
_OUR_FIELDS = ("role", "status", "level", "kind", "dropped", "verdict")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_STARTS_LIKE_DATA = re.compile(r"\s*[\[{]")
_COOKIE = re.compile(r"[\w.-]+=(?P<value>[^;=]{12,})")
_DEEPEST_ENCODING = 8
_MANY_SECRETS = 200


def without_secrets(value: Value, known: Iterable[str], inputs: Iterable[Any]) -> Value:
    """Return a copy of entries, texts and data. `inputs` are records and settings, which may name more credentials."""
    search = _Search()
    search.look_in(value)
    for each in inputs:
        search.look_in(_data_in(each))
    scrubbed: Value = _Scrubber([*known, *_of_this_process(), *search.found]).copy(value)
    return scrubbed


def _of_this_process() -> list[str]:
    """Return the credentials in the environment. A path, such as that of SSH_AUTH_SOCK, is none."""
    return [value for value in secrets_among(os.environ) if not (os.path.isabs(value) and os.path.exists(value))]


def _data_in(input: Any) -> Any:
    """Return the part of an input that may name a credential. Of a record, that is a state or what was sent along."""
    match input:
        case StateEdit():
            return input.state
        case Request():
            return [input.props, input.context]
        case Received() if '"STATE_' in input.data:
            return parse_json(input.data)
        case dict():
            return input
    return None


def _decoded(literal: str) -> str | None:
    """Return the text of a JSON string that has escapes in it, even if its end is cut off."""
    if "\\" not in literal:
        return None
    text: str | None = parse_json(literal) or parse_json(f'{literal}"')
    return text


def _data_of(file: File) -> bytes:
    try:
        return file.read()
    except UsageError:
        return b""


def _text_of(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


class _Search:
    """Collects the values that a name shows to be credentials."""

    def __init__(self) -> None:
        self.found: set[str] = set()
        self._seen: set[str] = set()

    def look_in(self, value: Any) -> None:
        if isinstance(value, File):
            self.look_in([value.location, _text_of(_data_of(value))])
        elif is_dataclass(value):
            for field in fields(value):
                self.look_in(getattr(value, field.name))
        elif isinstance(value, list | tuple):
            for item in value:
                self.look_in(item)
        elif isinstance(value, dict):
            self.found.update(named_in_data(value))
            self._look_in_texts(value)
        elif isinstance(value, str):
            self._look_in_text(value, 0)

    def _look_in_texts(self, data: Any) -> None:
        if isinstance(data, dict):
            data = list(data.values())
        if isinstance(data, list):
            for item in data:
                self._look_in_texts(item)
        elif isinstance(data, str):
            self._look_in_text(data, 0)

    def _look_in_text(self, text: str, depth: int) -> None:
        if text in self._seen or depth > _DEEPEST_ENCODING:
            return
        self._seen.add(text)
        self.found.update(text[found.start : found.end] for found in named_in_text(text))
        self.found.update(logins_in(text))
        if _STARTS_LIKE_DATA.match(text):
            self.found.update(named_in_data(parse_json(text)))
        if "\x1b" in text:
            self._look_in_text(without_styles(text), depth + 1)
        if "\\" in text:
            for literal in _JSON_STRING.findall(text):
                self._look_in_text(_decoded(literal) or "", depth + 1)


class _Scrubber:
    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {form for secret in secrets for form in _written_forms(secret) if len(form) >= SHORTEST_SECRET}
        self._secrets = tuple(sorted(forms))
        self._by_start: dict[str, list[str]] = {}
        for secret in self._secrets:
            self._by_start.setdefault(secret[:SHORTEST_SECRET], []).append(secret)
        self._keyed = {(secret.key, secret.value) for secret in forms if isinstance(secret, KeyedSecret)}
        self._by_form = Credentials(())
        self._done: dict[str, str] = {}

    def copy(self, value: Any, name: str = "") -> Any:
        if isinstance(value, File):
            return self._file(value)
        if is_dataclass(value) and not isinstance(value, type):
            names = [field.name for field in fields(value) if field.name not in _OUR_FIELDS]
            return replace(value, **{name: self.copy(getattr(value, name)) for name in names})
        if isinstance(value, dict):
            return {self.copy(key): self.copy(item, str(key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self.copy(item, name) for item in value)
        if is_named_secret(name, value) or (isinstance(value, str) and (name, value) in self._keyed):
            return REDACTED
        return self._text(value) if isinstance(value, str) else value

    def _text(self, text: str, depth: int = 0) -> str:
        if text not in self._done:
            self._done[text] = self._scrub(text, depth)
        return self._done[text]

    def _scrub(self, text: str, depth: int) -> str:
        if "\\" in text and depth < _DEEPEST_ENCODING:
            text = _JSON_STRING.sub(lambda literal: self._json_string(literal[0], depth), text)
        text = self._scrub_as_written(text)
        if "\x1b" in text or "\b" in text:
            # Colours may split a credential, as those of grep do. The text then does without them.
            shown = without_styles(text)
            scrubbed = self._scrub_as_written(shown)
            if scrubbed != shown:
                return scrubbed
        return text

    def _json_string(self, literal: str, depth: int) -> str:
        """Scrub what a JSON string says. It is written anew only if that holds a credential."""
        text = _decoded(literal)
        if text is None or self._text(text, depth + 1) == text:
            return literal
        written = json.dumps(self._text(text, depth + 1), ensure_ascii=False)
        was_cut_off = parse_json(literal) is None
        return written[:-1] if was_cut_off else written

    def _scrub_as_written(self, text: str) -> str:
        pieces = []
        position = 0
        for found in named_in_text(text):
            pieces += [text[position : found.start], found.stand_in]
            position = found.end
        text = "".join([*pieces, text[position:]])
        return self._by_form.scrub(scrub(text, self._candidates(text)))

    def _candidates(self, text: str) -> Iterable[str]:
        """Return the secrets that a text may hold. To search every text for each of many would take too long."""
        if len(self._secrets) < _MANY_SECRETS:
            return self._secrets
        starts = (text[index : index + SHORTEST_SECRET] for index in range(len(text)))
        return [secret for start in self._by_start.keys() & starts for secret in self._by_start[start]]

    def _file(self, file: File) -> File:
        """Scrub a file of text. Any other loses its data if a credential is among its bytes."""
        file = replace(file, name=self._text(file.name), location=self._text(file.location))
        data = _data_of(file)
        text = _text_of(data)
        if text is None:
            holds_one = any(secret.encode(errors="replace") in data for secret in self._secrets)
            return replace(file, encoded=None, location="left out, since it holds a credential") if holds_one else file
        scrubbed = self._text(text)
        if scrubbed == text:
            return file
        return replace(file, encoded=b64encode(scrubbed.encode(errors="replace")).decode(), is_base64=True)


def _written_forms(secret: str) -> list[str]:
    """Return a secret as it is, as a URL holds it and, for "Bearer abc" or "session=abc", its own part."""
    if isinstance(secret, KeyedSecret):
        return [secret]
    forms = [secret, unquote(secret), quote(secret, safe="", errors="replace")]
    scheme, _, token = secret.partition(" ")
    if scheme.lower() in ("bearer", "basic", "token"):
        forms.append(token)
    if cookie := _COOKIE.match(secret):
        forms.append(cookie["value"])
    return forms
