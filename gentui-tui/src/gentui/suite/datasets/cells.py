"""What a cell means where a test uses it: as text, as a flag or a number, as data to compare, or as data to send."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any, Literal

from gentui.suite.datasets.numbers import readings
from gentui.suite.model import Unquoted
from gentui.suite.spelling import KEYWORDS, TRUE_OR_FALSE, YES_OR_NO
from gentui_core.errors import UsageError

Purpose = Literal["check", "answer", "input", "fill"]

_REFUSALS = ("n", "no", "off", "reject", "cancel")


@dataclass(frozen=True)
class Use:
    """One `{{column}}` in a test."""

    column: str
    place: str
    purpose: Purpose
    in_quotes: bool


@dataclass(frozen=True)
class Cell:
    """A value from JSON or YAML, which keeps its type. One that has no quotes in YAML is an Unquoted."""

    value: Any
    origin: str
    """A sentence for errors, which names the file, the row and the column."""
    use: Use

    def text(self) -> str:
        return text_of(self.value)

    def is_blank(self) -> bool:
        return not self.text().strip()

    def flag(self) -> bool | None:
        value = self._spelled()
        return value if isinstance(value, bool) else None

    def number(self) -> float | None:
        value = self._spelled()
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        return value

    def to_compare(self) -> Any:
        return self.value

    def to_send(self) -> Any:
        if isinstance(self.value, Unquoted) and self.value.text.lower() in YES_OR_NO:
            fix = "In the row, write true or false, or put the word in quotes."
            raise self.error(f"{self.value.text} may be a word or a boolean", fix)
        return self._spelled()

    def error(self, problem: str, fix: str) -> UsageError:
        return UsageError(f"{self.use.place}: {problem}", self.origin, fix)

    def _spelled(self) -> Any:
        return self.value.value if isinstance(self.value, Unquoted) else self.value


@dataclass(frozen=True)
class TableCell(Cell):
    """A cell of a CSV or TSV file. It is a text, which may also spell a number or a boolean."""

    value: str
    decimal_mark: str | None

    def flag(self) -> bool | None:
        return KEYWORDS.get(self.value.lower())

    def number(self) -> float | None:
        found = readings(self.value)
        numbers = list(found.values())
        if not numbers:
            return None
        if numbers[0] == numbers[-1]:
            return numbers[0]
        if self.decimal_mark is None:
            fix = f"Write {max(numbers, key=abs)} or {self.value}0."
            raise self.error(f"{self.value} may have a decimal mark or a thousands separator", fix)
        return found[self.decimal_mark]

    def to_compare(self) -> Any:
        word = self.value.lower()
        if word in KEYWORDS:
            return Unquoted(self.value, KEYWORDS[word])
        number = self.number()
        return self.value if number is None else Unquoted(self.value, number)

    def to_send(self) -> Any:
        """Return the text if `{{column}}` is in quotes, and otherwise the number or boolean that it may spell."""
        if self.use.in_quotes:
            return self._text_to_send()
        word = self.value.lower()
        if word in TRUE_OR_FALSE:
            return TRUE_OR_FALSE[word]
        number = self.number()
        if number is not None:
            return number
        fix = f'Write true or false in the cell. To send text, put quotes around it: "{{{{{self.use.column}}}}}".'
        if word in YES_OR_NO:
            raise self.error(f"{self.value} may be a word or a boolean", fix)
        if self.use.purpose == "answer":
            # A backend may take any text for a yes, so a mistyped "false" must not be sent.
            raise self.error("this answer is not true, false or a number", fix)
        return self.value

    def _text_to_send(self) -> str:
        word = self.value.lower()
        is_refusal = self.use.purpose == "answer" and word in _REFUSALS
        if word in TRUE_OR_FALSE or is_refusal:
            fix = (
                f"To send a boolean, write {{{{{self.use.column}}}}} with no quotes, and true or false in the cell. "
                "To send this very text, keep the rows in JSONL or YAML."
            )
            raise self.error(f"{self.value} would be sent as text, and a backend may take any text for a yes", fix)
        return self.value


def text_of(value: Any) -> str:
    """Return a cell's value as it reads in a text. A null is blank, and a list or an object is written as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, Unquoted):
        return "" if value.value is None else value.text
    if value is None:
        return ""
    return json.dumps(as_json_data(value), ensure_ascii=False)


def as_json_data(value: Any) -> Any:
    """Return a cell's value with no Unquoted in it. A word such as `no` and a number such as 1.10 stay as typed."""
    if isinstance(value, list):
        return [as_json_data(item) for item in value]
    if isinstance(value, dict):
        return {key: as_json_data(item) for key, item in value.items()}
    if not isinstance(value, Unquoted):
        return value
    if json.dumps(value.value) == value.text.lower():
        return value.value
    return value.text
