"""Takes secrets out of events and records, and leaves their structure whole.

A header's value may be a word such as `assistant`. Where the protocol itself uses that word, it is no secret.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import fields
from functools import cache, cached_property
from typing import Any, get_args, get_type_hints

import ag_ui.core as ag
from pydantic import BaseModel

from gentui_core import contract
from gentui_core.a2ui.action import Action
from gentui_core.approvals import words
from gentui_core.approvals.answer import Answer
from gentui_core.approvals.conventions import CONVENTIONS
from gentui_core.conversation.records import Record
from gentui_core.protocol.decode import RETIRED_EVENTS, literals
from gentui_core.protocol.secret_input import InputWithSecrets
from gentui_core.protocol.wire import NOTICE_EVENT, TOOL_OUTPUT_EVENT, parse_json, to_json
from gentui_core.redact import scrub, scrub_keyed, secret_values

_SCHEMA_WORDS = ("properties", "required", "object", "string", "boolean", "number", "integer", "default", "definitions")
_OUR_WORDS = (
    NOTICE_EVENT,
    TOOL_OUTPUT_EVENT,
    "notice",
    "warning",
    "traceback",
    "command",
    "columns",
    "series",
    "values",
)
# A word starts at the start of the text, a quote or a slash. It ends at the end, a quote, a slash or a backslash.
_WORD_START = r'(?<![^"/])'
_WORD_END = r'(?![^"/\\])'


class Scrubber:
    """Removes a connection's secrets from what is stored or shown."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = tuple(secrets)

    def frame(self, text: str) -> str:
        """Scrub a frame. One that was JSON stays JSON, even if a secret is all digits and a number holds them."""
        scrubbed = scrub(text, self._secrets)
        if scrubbed == text:
            return text
        event = parse_json(scrub_keyed(text, self._secrets))
        return to_json(self.data(event)) if isinstance(event, dict) else scrubbed

    def data(self, value: Any) -> Any:
        """Return a copy of JSON-like data with every string scrubbed."""
        if isinstance(value, dict):
            return {self.data(key): self.data(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.data(item) for item in value]
        return self._text(value) if isinstance(value, str) else value

    def _text(self, text: str) -> str:
        scrubbed = scrub(text, self._secrets)
        if scrubbed == text or self._structural_words is None:
            return scrubbed
        # The pattern has one group, so `split` leaves the structural words at the odd indexes.
        parts = self._structural_words.split(text)
        for index in range(0, len(parts), 2):
            parts[index] = scrub(parts[index], self._secrets)
        return "".join(parts)

    @cached_property
    def _structural_words(self) -> re.Pattern[str] | None:
        """Finds a structural word that holds a secret: as a whole string, quoted inside one, or as a step of a path."""
        words_with_secret = sorted(word for word in _vocabulary() if scrub(word, self._secrets) != word)
        if not words_with_secret:
            return None
        any_word = "|".join(re.escape(word) for word in words_with_secret)
        return re.compile(f"{_WORD_START}({any_word}){_WORD_END}")


def secrets_sent(input: ag.RunAgentInput) -> list[str]:
    """Return the credentials in a request's props, context and actions, which a backend may well repeat."""
    context = {entry.description: entry.value for entry in input.context or ()}
    entered = input.secrets if isinstance(input, InputWithSecrets) else []
    return [*secret_values(input.forwarded_props), *secret_values(context), *entered]


@cache
def _vocabulary() -> frozenset[str]:
    """Return every key and fixed value that the fold gives a meaning to."""
    found = {*_SCHEMA_WORDS, *_OUR_WORDS, *RETIRED_EVENTS, *contract.ARGUMENT_READERS, *contract.RESULT_READERS}
    found.update(words.YES_WORDS, words.NO_WORDS, words.APPROVAL_FIELDS, words.ANSWER_FIELDS)
    for convention in CONVENTIONS:
        found.update(convention.words)
        if convention.helper_tool:
            found.add(convention.helper_tool)
    for model in vars(ag).values():
        if isinstance(model, type) and issubclass(model, BaseModel):
            for name, field in model.model_fields.items():
                found.add(field.alias or name)
                found.update(literals(field.annotation))
    for record in (Answer, Action, *get_args(Record)):
        found.update(field.name for field in fields(record))
        for annotation in get_type_hints(record).values():
            found.update(literals(annotation))
    return frozenset(found)
