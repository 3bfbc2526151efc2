"""Puts finished English sentences into another language, by finding the template that each was made from.

This is for display alone. A text that fits no template is shown as it is, and nothing acts on the outcome.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

PLACE = re.compile(r"\{(?P<index>\d?)(?::(?P<kind>ours|maybe|word|number))?\}")
_SENTENCE_END = re.compile(r"\. ")
_NUMBER = re.compile(r"\d[\d,.]*")
_LONGEST_LINE = 2000
# Someone else's text can fit the start of many templates, so the search in one line gives up after this many parts.
_MOST_PARTS = 120


class _Template(NamedTuple):
    literals: Sequence[str]
    """The English around its values."""
    kinds: Sequence[str]
    """What each value must be."""
    translation: str
    """With the number of its value in each place."""
    has_several_sentences: bool

    def could_fit(self, text: str) -> bool:
        if len(self.literals) == 1:
            return text == self.literals[0]
        has_its_ends = text.startswith(self.literals[0]) and text.endswith(self.literals[-1])
        return has_its_ends and all(literal in text for literal in self.literals)

    def filled(self, values: Sequence[str]) -> str:
        return PLACE.sub(lambda place: values[int(place["index"])], self.translation)


class Catalogue:
    """`templates` has the translations by their English. Those in `quoting` are followed by someone else's lines."""

    def __init__(self, templates: Mapping[str, str], quoting: Collection[str]) -> None:
        self._templates = sorted((_read(english, templates[english]) for english in templates), key=_order)
        self._quoting = [_read(english, "") for english in quoting]
        self._translate_line = lru_cache(maxsize=1024)(self._search)

    def translate(self, text: str) -> str:
        lines = text.split("\n")
        for index, line in enumerate(lines):
            lines[index] = self._translate_line(line)
            if lines[index] != line and self._starts_a_quotation(line):
                # Only a fix can follow the quotation, and a fix is a whole sentence.
                if index < len(lines) - 1 and lines[-1].endswith("."):
                    lines[-1] = self._translate_line(lines[-1])
                break
        return "\n".join(lines)

    def _starts_a_quotation(self, line: str) -> bool:
        return any(all(literal in line for literal in template.literals) for template in self._quoting)

    def _search(self, line: str) -> str:
        words = line.strip()
        if len(line) > _LONGEST_LINE or not words:
            return line
        return line.replace(words, _Search(self._templates).lenient(words))


class _Search:
    """The search for the templates in one line."""

    def __init__(self, templates: Sequence[_Template]) -> None:
        self._templates = templates
        self._found: dict[str, str | None] = {}

    def lenient(self, text: str) -> str:
        """Translate all of a text, or else the sentences that it starts with."""
        if whole := self._strict(text):
            return whole
        for first, rest in self._first_sentences(text):
            return f"{first}{self.lenient(rest)}"
        return text

    def _strict(self, text: str) -> str | None:
        """Translate a text, or return None if any of it is not ours."""
        if text not in self._found and len(self._found) < _MOST_PARTS:
            self._found[text] = None
            # A template of one sentence comes last, since a value at its end would swallow the sentences after it.
            self._found[text] = (
                self._as_one_template(text, of_several_sentences=True)
                or self._as_several_templates(text)
                or self._as_one_template(text, of_several_sentences=False)
            )
        return self._found.get(text)

    def _as_several_templates(self, text: str) -> str | None:
        for first, rest in self._first_sentences(text):
            if translated_rest := self._strict(rest):
                return first + translated_rest
        return None

    def _first_sentences(self, text: str) -> Iterator[tuple[str, str]]:
        """Yield the translation of each start of a text that is ours and ends in a full stop, with the rest."""
        for end in _SENTENCE_END.finditer(text):
            rest = text[end.end() :]
            if sentence := self._strict(text[: end.start() + 1]):
                yield sentence + (" " if sentence.endswith(".") else ""), rest
            elif title := self._strict(text[: end.start()]):
                yield f"{title}。", rest

    def _as_one_template(self, text: str, *, of_several_sentences: bool) -> str | None:
        for template in self._templates:
            if template.has_several_sentences == of_several_sentences and template.could_fit(text):
                values = self._values(template, text.removeprefix(template.literals[0]), 0)
                if values is not None:
                    return template.filled(values)
        return None

    def _values(self, template: _Template, rest: str, index: int) -> list[str] | None:
        """Read a template's values, starting with the one at `index`, with which `rest` begins."""
        if index == len(template.kinds):
            return None if rest else []
        literal = template.literals[index + 1]
        is_last = index == len(template.kinds) - 1
        for end in _ends_of_value(rest, literal, is_last=is_last):
            if template.kinds[index] == "word" and " " in rest[:end]:
                break
            value = self._value(rest[:end], template.kinds[index])
            if value is None:
                continue
            later = self._values(template, rest[end + len(literal) :], index + 1)
            if later is not None:
                return [value, *later]
        return None

    def _value(self, text: str, kind: str) -> str | None:
        if kind == "ours":
            return self._strict(text)
        if kind == "maybe":
            return self.lenient(text)
        if kind == "number" and not _NUMBER.fullmatch(text):
            return None
        return text


def _order(template: _Template) -> tuple[bool, int]:
    """First come the templates that add words to another, which would take them for its last value.

    After that, the more of a text that a template spells out, the likelier it is to be the right one.
    """
    spelled = "".join(template.literals)
    adds_words = not template.literals[0] and template.kinds[0] == "ours" and any(map(str.isalpha, spelled))
    return not adds_words, -len(spelled)


def _ends_of_value(text: str, literal: str, *, is_last: bool) -> Iterator[int]:
    """Yield each place at which a value that is followed by `literal` could end."""
    if is_last:
        if text.endswith(literal):
            yield len(text) - len(literal)
        return
    end = text.find(literal)
    while end >= 0:
        yield end
        end = text.find(literal, end + 1)


def _read(english: str, translation: str) -> _Template:
    literals = english.split("{}")
    kinds = ["" for _ in literals[1:]]
    in_order = iter(range(len(kinds)))

    def numbered(place: re.Match[str]) -> str:
        index = int(place["index"]) if place["index"] else next(in_order)
        kinds[index] = place["kind"] or ""
        return f"{{{index}}}"

    return _Template(literals, kinds, PLACE.sub(numbered, translation), ". " in english)
