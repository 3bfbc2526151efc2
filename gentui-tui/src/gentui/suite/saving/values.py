"""Chooses the parts of a call's arguments, or of a structured answer, that a test can expect again."""

from __future__ import annotations

import re
from typing import Any

from gentui.credentials import Credentials, is_credential
from gentui.names import snake_case
from gentui.suite.saving import names, patterns
from gentui.suite.saving.notes import Notes
from gentui.suite.saving.sources import Origin, Sources, as_decimal, is_about_now, leaves
from gentui_core import ToolCall
from gentui_core.text import one_line

NEW_EACH_RUN = "likely to change in the next run"
_PROSE = "the model's own wording"
_MADE_UP = "made up by the model"
_CHOSEN = "the model's own choice, which may vary"
_WORKED_OUT = "a date or time that the model worked out, perhaps from today's"
_CREDENTIAL = "a credential"

_LONGEST_TEXT = 200
_MOST_IN_A_LIST = 30
_MOST_WORDS_IN_A_NAME = 6
# Such as celsius, EUR, us-east-1 and Europe/Lisbon.
_ENUM_WORD = re.compile(r"(?!.*\d{3})[A-Za-z][\w/-]{0,29}", re.ASCII)
_CONSTANT = re.compile(r"[A-Z]{3,30}|[A-Za-z]{1,20}(_[A-Za-z]{1,20}){1,4}")
_DATE_OR_TIME = re.compile(r"(\d{4}-\d\d-\d\d)?[T ]?(\d\d?:\d\d[\d:.+Z-]*)?")
_LEFT_OUT = object()


class ValuePicker:
    """Keeps numbers, booleans, enum-like words and texts that the model was given. It notes why it leaves the rest."""

    def __init__(self, sources: Sources, credentials: Credentials, notes: Notes, call: ToolCall | None = None) -> None:
        """`call` is the one whose arguments are picked from, if any."""
        self._call = call
        self._sources = sources
        self._credentials = credentials
        self._notes = notes

    def pick(self, data: Any, label: str) -> Any:
        """Return the parts of an object or a list that a test can expect, or None. Notes call the data `label`."""
        picked = self._pick(data, "", label)
        return None if picked is _LEFT_OUT else picked

    def _pick(self, value: Any, key: str, path: str) -> Any:
        if is_credential(key, value):
            return self._leave_out(path, _CREDENTIAL)
        if value is None or value in ("", [], {}):
            return self._leave_out(path, "empty, so the model may leave it out next time")
        if isinstance(value, dict):
            return self._pick_fields(value, path)
        if isinstance(value, list):
            return self._pick_items(value, key, path)
        if isinstance(value, bool):
            return value
        reason = self._why_not_text(value, key) if isinstance(value, str) else self._why_not_number(value, key)
        if reason is None:
            return value
        self._sources.add_made_up(value)
        if reason is _MADE_UP and self._call and names.acts(self._call) and not names.labels_a_call(key):
            self._notes.warn(f"The test accepts any {one_line(path)}, since it cannot tell where this one came from.")
        return self._leave_out(path, reason)

    def _pick_fields(self, fields: dict[str, Any], path: str) -> Any:
        picked = {}
        for key, value in fields.items():
            if not key.strip() or self._credentials.are_in(key) or patterns.looks_random(key):
                self._leave_out(f"a key of {path}", "blank, secret or random")
                continue
            part = self._pick(value, key, f"{path}.{key}")
            if part is not _LEFT_OUT:
                picked[key] = part
        return picked or _LEFT_OUT

    def _pick_items(self, items: list[Any], key: str, path: str) -> Any:
        """A list is compared item by item, so it is kept only if something is kept of each."""
        if len(items) > _MOST_IN_A_LIST or len(leaves(items)) > _MOST_IN_A_LIST:
            return self._leave_out(path, "too long to expect item by item")
        picked = [self._pick(item, key, f"{path}[]") for item in items]
        if all(item is _LEFT_OUT for item in picked):
            return _LEFT_OUT
        if any(item is _LEFT_OUT for item in picked):
            return self._leave_out(path, "a list of which some items may vary")
        return picked

    def _leave_out(self, path: str, reason: str) -> object:
        self._notes.left_out(path, reason)
        return _LEFT_OUT

    def _why_not_number(self, value: int | float, key: str) -> str | None:
        number = as_decimal(value)
        if number is None:
            return "not a finite number"
        origin = self._sources.of_number(number)
        if origin is not None and origin.call is None:
            return None
        if is_about_now(number):
            return NEW_EACH_RUN
        if names.is_setting(key) and origin is None:
            return _CHOSEN
        if names.is_id(key) and origin is None:
            return _MADE_UP
        return _why_not_from(origin) if origin else None

    def _why_not_text(self, text: str, key: str) -> str | None:
        if self._credentials.are_in(text):
            return _CREDENTIAL
        if not text.strip() or len(text) > _LONGEST_TEXT:
            return "blank, or too long"
        if _DATE_OR_TIME.fullmatch(text):
            return self._why_not_moment(text)
        origin = self._sources.of_text(text)
        if origin is None:
            return self._why_not_own_text(text, key)
        if origin.is_new:
            return NEW_EACH_RUN
        if origin.is_exact or _is_one_id(text) or _CONSTANT.fullmatch(text):
            return None
        # The model has copied some of the user's words this time, and may put them otherwise the next.
        if names.is_prose(key) and not _is_proper_name(text):
            return _PROSE
        return _PROSE if len(text.split()) > _MOST_WORDS_IN_A_NAME else None

    def _why_not_own_text(self, text: str, key: str) -> str | None:
        """Judge a text that the model was not given."""
        if self._sources.was_given_in_groups(text):
            return None
        if patterns.NUMBER.fullmatch(text):
            # Money is often sent as text.
            reasons = [self._why_not_number(float(number), key) for number in patterns.readings(text)]
            return None if None in reasons else _MADE_UP
        if names.is_prose(key):
            return None if _CONSTANT.fullmatch(text) else _PROSE
        if patterns.looks_random(text) or self._sources.was_made_up(text):
            return _MADE_UP
        # The model may have it from its instructions, or from a picture.
        if _is_one_id(text) and self._call and names.names_what_exists(self._call, key):
            return None
        if names.is_name(key):
            return _MADE_UP
        is_word = _ENUM_WORD.fullmatch(text)
        if _is_one_id(text) and (names.is_id(key) or not is_word):
            return _MADE_UP
        if names.is_id(key) and not snake_case(key).endswith("key"):
            return _MADE_UP
        return None if is_word else _PROSE

    def _why_not_moment(self, text: str) -> str | None:
        origins = [self._sources.of_date(day) for day in patterns.dates_in(text)]
        clock = patterns.TIME.search(text)
        is_a_bare_day = origins and clock and clock[0] in ("00:00", "23:59")
        if clock and not is_a_bare_day:
            origins.append(self._sources.of_time(int(clock[1]), int(clock[2])))
        if not origins or None in origins:
            return _WORKED_OUT
        return NEW_EACH_RUN if any(origin and origin.is_new for origin in origins) else None


def _why_not_from(origin: Origin) -> str | None:
    return NEW_EACH_RUN if origin.is_new else None


def _is_one_id(text: str) -> bool:
    return [match[0] for match in patterns.ids_in(text)] == [text]


def _is_proper_name(text: str) -> bool:
    return all(word[0].isupper() or word[0].isdigit() for word in text.split())
