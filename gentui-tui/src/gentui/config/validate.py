"""Reads and checks one source of settings."""

from __future__ import annotations

import math
import os
import re
import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any

from gentui.address import RESERVED_NAMES, parse_address
from gentui.config.model import (
    ADDRESS_KEYS,
    ENVIRONMENT_PREFIX,
    Config,
    Connection,
    Palette,
    Price,
    WrongValue,
    names_a_file,
)
from gentui.config.plain_values import NotPlain, plain_settings, plain_variables
from gentui.config.unknown_keys import move_fix, unknown_key_fix
from gentui.paths import is_plugin_path, user_path
from gentui_core.errors import UsageError
from gentui_core.text import one_line
from gentui_core.transport.guards import MAX_PORT

# What an error message calls each type of setting.
_TYPE_NAMES: dict[object, str] = {
    str: "text in quotes",
    str | None: "text in quotes",
    bool: "true or false, without quotes",
    bool | int: "true, false or a port such as 4318, without quotes",
    float | None: "a number of seconds, 0 or more",
    list[str]: 'a list of texts, like ["a", "b"]',
    dict[str, str]: "a table whose values are text in quotes",
    dict[str, Any]: "a table",
    dict[str, dict[str, Any]]: "a table of tables",
}
_CONFIG_KEYS = {field.name for field in fields(Config)}
# The tables whose keys the user chooses. A setting typed at the end of the file lands in whichever table came last.
_OPEN_TABLES = ("headers", "widgets")
# A header or a tool may really have one of these names. Add each new setting here, so that older files still load.
_LIKELY_NAMES = ("token", "attach", "context", "otel", "prices", "python", "state", "system", "trace", "watch")
_LONGEST_KEY = 60
_HIGHEST_PRICE = 1e9
_BACKSLASH_FIX = r"In double quotes a backslash starts an escape. Put a Windows path in single quotes: 'C:\my\file'."


def from_environment() -> dict[str, Any]:
    """Return the checked settings of the GENTUI_ variables."""
    try:
        values = plain_variables()
    except NotPlain:
        from gentui.config.conversion import read_variables

        values = read_variables()
    return checked(values, "the environment", strict=False, as_variables=True)


def from_file(path: Path) -> dict[str, Any]:
    """Return the checked settings of a config file, with the paths in it made absolute."""
    values = checked(_read_toml(path), str(path))
    _anchor_paths(values, path)
    for table in values.get("targets", {}).values():
        _anchor_paths(table, path)
    return values


def checked(
    values: dict[str, Any],
    source: str,
    *,
    shape: type = Config,
    prefix: str = "",
    strict: bool = True,
    as_variables: bool = False,
) -> dict[str, Any]:
    """Return `values` as the types that the dataclass `shape` gives them, or raise a UsageError that names `source`.

    `prefix` is the path of the table that holds them, such as "targets.prod.". Unless it is `strict`, a value may be
    given as text, as it must be in the environment. With `as_variables`, an error calls a key by its variable's name.
    """
    types = {field.name: field.type for field in fields(shape)}
    if issubclass(shape, Connection):
        values = _with_props_renamed(values, source)
    for key in values:
        if key not in types:
            fix = unknown_key_fix(key, shape)
            raise UsageError(f"{source}: unknown key {prefix}{one_line(key, _LONGEST_KEY)}", fix=fix)
    try:
        result = _converted(values, shape, strict)
    except WrongValue as wrong:
        key = wrong.key
        name = ENVIRONMENT_PREFIX + key.upper() if as_variables else prefix + key
        fix = f"Expected {_TYPE_NAMES[types[key]]}."
        if misplaced := _misplaced_setting(key, values[key]):
            fix += f" {move_fix(misplaced)}"
        # The value is not repeated: it may be a secret.
        raise UsageError(f"{source}: {name} has a wrong value", fix=fix) from None
    _check_tables(result, source, prefix)
    return result


def _with_props_renamed(values: dict[str, Any], source: str) -> dict[str, Any]:
    """Take `props`, as the flag and suites call it, for `forwarded_props`."""
    if "props" not in values:
        return values
    if "forwarded_props" in values:
        raise UsageError(f"{source}: props and forwarded_props are one setting", fix="Keep one of them.")
    return {"forwarded_props" if key == "props" else key: value for key, value in values.items()}


def _converted(values: dict[str, Any], shape: type, strict: bool) -> dict[str, Any]:
    """Return `values` as their types. Raises WrongValue for the first that does not fit."""
    try:
        result = plain_settings(values, shape)
    except NotPlain:
        from gentui.config.conversion import converted

        result = converted(values, shape, strict=strict)
    timeout = result.get("timeout")
    if timeout is not None and not 0 <= timeout < math.inf:
        raise WrongValue("timeout")
    if not 0 <= result.get("otel", 0) <= MAX_PORT:
        raise WrongValue("otel")
    return result


def _check_tables(values: dict[str, Any], source: str, prefix: str) -> None:
    """Check what the tables among `values` hold."""
    targets = values.get("targets", {})
    for name, table in targets.items():
        targets[name] = checked(table, source, shape=Connection, prefix=f"targets.{name}.")
    for name, table in values.get("themes", {}).items():
        checked(table, source, shape=Palette, prefix=f"themes.{name}.")
    for model, table in values.get("prices", {}).items():
        _check_price(model, table, source)
    for name, table in targets.items():
        _check_target(name, table, source)
    for section in _OPEN_TABLES:
        if misplaced := _misplaced_setting(section, values.get(section)):
            raise UsageError(
                f"{source}: the setting {misplaced} is inside [{prefix}{section}]", fix=move_fix(misplaced)
            )


def _check_price(model: str, table: dict[str, Any], source: str) -> None:
    name = f"prices.{one_line(model, _LONGEST_KEY)}"
    known = [field.name for field in fields(Price)]
    for key, value in table.items():
        shown_key = one_line(key, _LONGEST_KEY)
        if isinstance(value, dict):
            fix = 'Put a name that has a dot in quotes, like [prices."gpt-4.1"].'
            raise UsageError(f"{source}: unknown key {name}.{shown_key}", fix=fix)
        if key not in known:
            fix = unknown_key_fix(key, Price)
            raise UsageError(f"{source}: unknown key {name}.{shown_key}", fix=fix)
        if type(value) not in (int, float) or not 0 <= value < _HIGHEST_PRICE:
            fix = "Expected US dollars for a million tokens, as a number without quotes."
            raise UsageError(f"{source}: {name}.{key} has a wrong value", fix=fix)
    if not {"input", "output"} <= table.keys():
        raise UsageError(f"{source}: {name} lacks a price", fix="Give it both input and output.")


def _check_target(name: str, table: dict[str, Any], source: str) -> None:
    if not re.fullmatch(r"\w[\w -]*", name) or name in ("demo", *RESERVED_NAMES):
        fix = f"Use letters, digits and dashes, and none of: demo, {', '.join(RESERVED_NAMES)}."
        raise UsageError(f"{source}: targets.{one_line(name, _LONGEST_KEY)} cannot be a target's name", fix=fix)
    if not any(key in table for key in ADDRESS_KEYS):
        raise UsageError(f"{source}: targets.{name} has no url", fix="Give it url or agentcore_arn.")


def _misplaced_setting(section: str, table: Any) -> str | None:
    """Return the first key of an open table that is the name of a setting, if there is one."""
    if section not in _OPEN_TABLES or not isinstance(table, dict):
        return None
    for key, value in table.items():
        may_be_meant = key in _LIKELY_NAMES and isinstance(value, str)
        if key in _CONFIG_KEYS and not may_be_meant:
            return str(key)
    return None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {path}", error.strerror or "", "Check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8", fix="Save it again with the UTF-8 encoding.") from None
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML", str(error), _syntax_fix(_faulty_line(text, error))) from None


def _faulty_line(text: str, error: tomllib.TOMLDecodeError) -> str:
    """Return the line at which tomllib stopped.

    This matches tomllib's message, which before Python 3.14 is the only place that has the line's number. At the end
    of the file it gives none.
    """
    if number := re.search(r"line (\d+)", str(error)):
        return text.split("\n")[int(number[1]) - 1]
    return text.rstrip().split("\n")[-1]


def _syntax_fix(line: str) -> str:
    if "\\" in line:
        return _BACKSLASH_FIX
    if re.search("[“”‘’\u00a0]", line):
        return "That line has curly quotes or a no-break space. Type it again with plain ones."
    return 'Write each line as key = "text", key = 30 or key = true.'


def _anchor_paths(table: dict[str, Any], file: Path) -> None:
    """Make the paths in `table` absolute. A path in a config file is relative to that file."""
    folder = file.resolve().parent
    if css := table.get("css"):
        _refuse_control_characters("css", css, file)
        table["css"] = str(folder / user_path(css))
    if url := table.get("url"):
        _refuse_control_characters("url", url, file)
        table["url"] = parse_address(url).anchored_to(folder)
    if python := table.get("python"):
        _refuse_control_characters("python", python, file)
        # Any other value is the name of a command, such as python3.13.
        if is_plugin_path(python) or os.path.isdir(folder / python):
            table["python"] = str(folder / user_path(python))
    for key, value in table.items():
        if names_a_file(key, value):
            _refuse_control_characters(key, value, file)
            table[key] = f"@{folder / user_path(value[1:])}"
    for key in ("watch", "attach"):
        paths = table.get(key, [])
        for index, path in enumerate(paths):
            _refuse_control_characters(key, path, file)
            paths[index] = str(folder / user_path(path))
    plugins = table.get("plugins", [])
    for index, name in enumerate(plugins):
        _refuse_control_characters("plugins", name, file)
        if is_plugin_path(name):
            plugins[index] = str(folder / user_path(name))


def _refuse_control_characters(key: str, value: str, file: Path) -> None:
    r"""Raise UsageError for a path with a control character. It is most likely the \t or \n of a Windows path."""
    if re.search(r"[\x00-\x1f]", value):
        raise UsageError(f"{file}: {key} holds a control character", fix=_BACKSLASH_FIX)
