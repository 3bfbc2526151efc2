"""Reads the settings that are plainly right, so that a start need not wait for pydantic.

Whatever is wrong, or is spelled in an unusual way, is left to `conversion.py`. For the rest, both give the same.
"""

from __future__ import annotations

import json
import os
import re
from dataclasses import fields
from types import UnionType
from typing import Any, get_args, get_origin

from gentui.config.model import ENVIRONMENT_PREFIX, Config

_SWITCH_WORDS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}
_LARGEST_EXACT_FLOAT = 2**53


class NotPlain(Exception):
    """Only pydantic can say what a value means, or that it is wrong."""


def plain_settings(values: dict[str, Any], shape: type) -> dict[str, Any]:
    """Return a copy of `values`, if each has the type that the dataclass `shape` gives it. Raises NotPlain."""
    types = {field.name: field.type for field in fields(shape)}
    return {key: _plain(value, types[key]) for key, value in values.items()}


def plain_variables() -> dict[str, Any]:
    """Return the settings of the GENTUI_ variables, whose names may be in any letter case. Raises NotPlain."""
    texts = {name.lower(): text for name, text in os.environ.items() if text}
    values = {}
    for field in fields(Config):
        if text := texts.get(ENVIRONMENT_PREFIX.lower() + field.name):
            values[field.name] = _plain(_from_text(text, field.type), field.type)
    return values


def _plain(value: Any, wanted: Any) -> Any:
    if wanted is Any:
        return value
    arguments = get_args(wanted)
    if get_origin(wanted) is list and type(value) is list:
        return [_plain(item, arguments[0]) for item in value]
    if get_origin(wanted) is dict and type(value) is dict:
        return {_plain(key, arguments[0]): _plain(item, arguments[1]) for key, item in value.items()}
    allowed = _alternatives(wanted)
    if type(value) in allowed:
        return value
    if float in allowed and type(value) is int and abs(value) < _LARGEST_EXACT_FLOAT:
        return float(value)
    raise NotPlain


def _from_text(text: str, wanted: Any) -> Any:
    """Return the value that a variable's text spells, or the text itself if it spells none."""
    if get_origin(wanted) in (list, dict):
        try:
            return json.loads(text)
        except ValueError:
            return text
    allowed = _alternatives(wanted)
    if bool in allowed and text.lower() in _SWITCH_WORDS:
        return _SWITCH_WORDS[text.lower()]
    if int in allowed and re.fullmatch("[1-9][0-9]{0,8}", text):
        return int(text)
    if float in allowed and re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return float(text)
    return text


def _alternatives(wanted: Any) -> tuple[Any, ...]:
    return get_args(wanted) if isinstance(wanted, UnionType) else (wanted,)
