"""Reads and checks one source of settings."""

from __future__ import annotations

import re
import tomllib
from dataclasses import fields
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError, create_model
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from gentui.address import COMMANDS, parse_address
from gentui.config.model import Config, Connection, Palette
from gentui.paths import user_path
from gentui_core.errors import UsageError
from gentui_core.text import one_line

_EXPECTED: dict[object, str] = {
    str: "text in quotes",
    str | None: "text in quotes",
    bool: "true or false, without quotes",
    float | None: "a number of seconds, 0 or more",
    list[str]: 'a list of texts, like ["a", "b"]',
    dict[str, str]: "a table whose values are text in quotes",
    dict[str, Any]: "a table",
    dict[str, dict[str, Any]]: "a table of tables",
}
_BACKSLASH_FIX = r"In double quotes a backslash starts an escape. Put a Windows path in single quotes: 'C:\my\file'."


class _Layer(BaseSettings):
    model_config = SettingsConfigDict(validate_default=False)

    @classmethod
    def settings_customise_sources(cls, settings_cls: Any, init_settings: Any, *_: Any, **__: Any) -> tuple[Any, ...]:
        """Each source is checked alone, so that an error can name it."""
        return ()


@cache
def _model(shape: type) -> type[_Layer]:
    definitions: dict[str, Any] = {field.name: (field.type, None) for field in fields(shape)}
    return create_model(shape.__name__, __base__=_Layer, **definitions)


def from_environment() -> dict[str, Any]:
    source = EnvSettingsSource(_model(Config), env_prefix="GENTUI_", env_ignore_empty=True)
    try:
        return checked(source(), "the environment", strict=False)
    except SettingsError as error:
        raise UsageError("A GENTUI_ variable is wrong", str(error), "Write a list or a table as JSON.") from None


def from_file(path: Path) -> dict[str, Any]:
    text = ""
    try:
        text = path.read_text(encoding="utf-8-sig")
        values = tomllib.loads(text)
    except OSError as error:
        raise UsageError(f"Cannot read {path}", error.strerror or "", "Check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8", fix="Save it again with the UTF-8 encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML", str(error), _syntax_fix(text, str(error))) from None
    values = checked(values, str(path))
    for table in (values, *values.get("targets", {}).values()):
        _anchor_paths(table, path)
    return values


def checked(
    values: dict[str, Any], source: str, *, shape: type = Config, prefix: str = "", strict: bool = True
) -> dict[str, Any]:
    types = {field.name: field.type for field in fields(shape)}
    for key in values:
        if key not in types:
            raise UsageError(
                f"{source}: unknown key {prefix}{one_line(key, 60)}", fix=_nearest(key, prefix, list(types))
            )
    try:
        model = _model(shape).model_construct()
        model.__pydantic_validator__.validate_python(values, strict=strict, self_instance=model)
        wrong = None if 0 <= (getattr(model, "timeout", None) or 0) < float("inf") else "timeout"
    except ValidationError as error:
        wrong = str(error.errors()[0]["loc"][0])
    if wrong:
        # The value is not repeated: it may be a secret.
        name = prefix + wrong if strict else f"GENTUI_{wrong.upper()}"
        fix = f"Expected {_EXPECTED[types[wrong]]}."
        raise UsageError(f"{source}: {name} has a wrong value", fix=fix + _misplaced(values[wrong], wrong))
    result = {key: getattr(model, key) for key in values}
    for section, inner in (("targets", Connection), ("themes", Palette)):
        for name, table in result.get(section, {}).items():
            checked(table, source, shape=inner, prefix=f"{section}.{name}.")
    for name, table in result.get("targets", {}).items():
        _check_target(name, table, source)
    for section in ("headers", "widgets"):
        if hint := _misplaced(result.get(section), section):
            raise UsageError(f"{source}: [{prefix}{section}] holds a setting", fix=hint.strip())
    return result


def _check_target(name: str, table: dict[str, Any], source: str) -> None:
    if not re.fullmatch(r"\w[\w -]*", name) or name in ("demo", *COMMANDS):
        fix = f"Use letters, digits and dashes, and none of: demo, {', '.join(COMMANDS)}."
        raise UsageError(f"{source}: targets.{one_line(name, 60)} cannot be a target's name", fix=fix)
    if not {"url", "agentcore_arn"} & table.keys():
        raise UsageError(f"{source}: targets.{name} has no url", fix="Give it url or agentcore_arn.")


def _nearest(key: str, prefix: str, known: list[str]) -> str:
    if prefix and key in {field.name for field in fields(Config)}:
        return f"Move {key} above the first [table] line: below one, a key belongs to that table."
    close = get_close_matches(key.lower().replace("-", "_"), known, n=1, cutoff=0.5)
    return f"Did you mean {close[0]}?" if close else f"The keys are: {', '.join(known)}."


def _misplaced(table: Any, section: str) -> str:
    """A setting typed at the end of the file lands in whichever table came last."""
    if section not in ("headers", "widgets") or not isinstance(table, dict):
        return ""
    settings = {field.name for field in fields(Config)} - {"token"}
    key = next((key for key in table if key in settings), None)
    return f" Move {key} above the first [table] line: below one, a key belongs to that table." if key else ""


def _syntax_fix(text: str, error: str) -> str:
    number = re.search(r"line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    if "\\" in line:
        return _BACKSLASH_FIX
    if re.search("[“”‘’\u00a0]", line):
        return "That line has curly quotes or a no-break space. Type it again with plain ones."
    return 'Write each line as key = "text", key = 30 or key = true.'


def _anchor_paths(table: dict[str, Any], file: Path) -> None:
    """A path in a file is relative to that file."""

    def anchored(key: str, value: str, is_path: bool) -> str:
        if re.search(r"[\x00-\x1f]", value):
            raise UsageError(f"{file}: {key} holds a control character", fix=_BACKSLASH_FIX)
        return str(file.resolve().parent / user_path(value)) if is_path else value

    if table.get("css"):
        table["css"] = anchored("css", table["css"], True)
    if url := table.get("url"):
        table["url"] = parse_address(anchored("url", url, False)).anchored_to(file.resolve().parent)
    if "plugins" in table:
        table["plugins"] = [anchored("plugins", name, name.endswith(".py") or "/" in name) for name in table["plugins"]]
