"""The shortcut for plain settings gives what pydantic gives, and spares a start from importing it."""

import datetime
import math
from dataclasses import fields
from pathlib import Path

import pytest

from gentui.config.conversion import converted, read_variables
from gentui.config.model import Config, Palette
from gentui.config.plain_values import NotPlain, plain_settings, plain_variables
from tests.tui.test_run_command import imported_by

VALUES = [
    *(None, True, False, 0, 1, -1, 4318, 2**53 + 1, 10**400, 0.0, 2.5, math.inf, math.nan),
    *("", "a", "true", "7", "\udcff", b"a", Path("a"), datetime.date(2020, 1, 1)),
    *([], ["a"], ["a", 1], ("a",), [["a"]], {}, {"a": "b"}, {"a": 1}, {1: "a"}, {"a": {"b": [1]}}, {"a": {1: 2}}),
]
TEXTS = [
    *("", " ", "a", "\udcff", "true", "TRUE", "Off", "yes", "t", " no", "0", "1", "2", "01", "00", "4318", "-1", "٣"),
    *("1.0", "2.5", "1e3", "1_0", "nan", "9" * 400, "7\n", "null", '"a"', "[]", '["a"]', "[1]", "[a]", "{}", "{a}"),
    *('{"a": "b"}', '{"a": 1}', '{"a": {"b": NaN}}', '{"a": "b", "a": "c"}'),
]


def one_key_of_each_type(shape):
    return list({field.type: field.name for field in fields(shape)}.values())


@pytest.mark.parametrize("shape", [Config, Palette])
def test_a_plain_value_is_what_pydantic_makes_of_it(shape):
    for key in one_key_of_each_type(shape):
        taken = 0
        for value in VALUES:
            try:
                plain = plain_settings({key: value}, shape)
            except NotPlain:
                continue
            taken += 1
            for strict in (True, False):
                assert repr(plain) == repr(converted({key: value}, shape, strict=strict))
        assert taken, key


@pytest.mark.parametrize("key", one_key_of_each_type(Config))
def test_a_plain_variable_is_what_pydantic_makes_of_it(key, monkeypatch):
    taken = 0
    for text in TEXTS:
        monkeypatch.setenv(f"Gentui_{key}", text)
        try:
            plain = plain_variables()
        except NotPlain:
            continue
        taken += key in plain
        assert repr(plain) == repr(converted(read_variables(), Config, strict=False))
    assert taken


def test_a_start_with_a_file_and_variables_does_not_import_pydantic(monkeypatch):
    Path("gentui.toml").write_text('timeout = 30\nstate = {n = 1}\n[targets.a]\nurl = "demo"\n[themes.b]\ndark = false')
    monkeypatch.setenv("GENTUI_SHOW_TIME", "1")
    monkeypatch.setenv("GENTUI_HEADERS", '{"X-Team": "blue"}')
    code = "from gentui.config import load_config\nconfig = load_config()\nassert config.show_time and config.timeout"
    assert not imported_by(code) & {"pydantic", "pydantic_core"}
