"""What can be wrong with a config, in words that name the file and the key."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from uv_agent.config.layers import Layer, leaves, source_of
from uv_agent.config.schema import Section, Settings

_MISPLACED = 'is not a setting, so scripts would run without asking. Write "runner": {"approval": "ask"}.'
_MISPLACED_SANDBOX = 'is not a setting, so scripts could run unconfined. Write "runner": {"sandbox": "workspace"}.'
_MISPLACED_NETWORK = 'is not a setting, so scripts would reach the network. Write "runner": {"network": false}.'
_MISPLACED_COST = "is not a setting, so a turn's cost would have no limit. The setting is runtime.max_cost."
_NO_MODEL = 'has no model. Add "models": {"main": {"provider": "NAME", "model": "MODEL-NAME"}}'


@dataclass(frozen=True)
class Problem:
    key: Sequence[str | int]
    text: str
    """The rest of a sentence that begins with the key."""


def describe(problems: Iterable[Problem], layers: Sequence[Layer]) -> list[str]:
    """Write a line for each problem, with the file that it comes from."""
    lines = []
    for problem in problems:
        dotted_key = ".".join(str(part) for part in problem.key)
        lines.append(f"{source_of(layers, problem.key)}: {dotted_key} {problem.text}")
    return lines


def validation_problems(error: ValidationError) -> Iterator[Problem]:
    """Put pydantic's findings into plainer words."""
    for finding in error.errors():
        if finding["type"] == "missing":
            text = "is missing (keys are lower case)"
        elif finding["type"] in ("model_type", "dict_type"):
            text = "should be an object"
        else:
            text = finding["msg"].removeprefix("Value error, ").removeprefix("Input ")
        yield Problem(finding["loc"], text)


def find_errors(settings: Settings) -> Iterator[Problem]:
    """Find what makes settings unusable, though each value has the right shape."""
    yield from _broken_references(settings)
    if settings.providers and not settings.models:
        yield Problem(("providers",), _NO_MODEL)
    yield from _misplaced_guards(settings)
    yield from _misplaced_cost_limits(settings)


def find_warnings(section: Section, path: tuple[str, ...] = ()) -> Iterator[Problem]:
    """Find the unknown keys in a section and in those inside it. `path` is the section's own key."""
    known = type(section).model_fields
    for key in section.model_extra or {}:
        if key == "$schema":
            continue
        text = "is not a setting, and is ignored."
        if close := difflib.get_close_matches(key.lower(), known, n=1):
            text += f" Did you mean {close[0]}?"
        yield Problem((*path, key), text)
    for name in known:
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from find_warnings(value, (*path, name))
        elif isinstance(value, dict):
            for entry, child in value.items():
                if isinstance(child, Section):
                    yield from find_warnings(child, (*path, name, entry))


def _misplaced_guards(settings: Settings) -> Iterator[Problem]:
    """Find keys that look like `runner.approval`, `sandbox` or `network`, misspelt or in the wrong place.

    Other unknown keys are warnings, but these would be read only after a script had run.
    """
    runner = settings.runner
    for key, _ in leaves(settings.model_dump(exclude={"providers", "models", "levels"})):
        if len(key) == 2 and key[0] == "runner" and key[1] in type(runner).model_fields:
            continue
        dotted = ".".join(key).lower()
        if runner.approval != "ask" and re.search("app?rov", key[-1], re.IGNORECASE):
            yield Problem(key, _MISPLACED)
        elif runner.sandbox is None and re.search("sand?.?box", dotted):
            yield Problem(key, _MISPLACED_SANDBOX)
        elif runner.network and "network" in dotted:
            yield Problem(key, _MISPLACED_NETWORK)


def _misplaced_cost_limits(settings: Settings) -> Iterator[Problem]:
    """Find unknown keys that look like `runtime.max_cost`. A warning would be read only after the money was spent."""
    if settings.runtime.max_cost is not None:
        return
    for unknown in find_warnings(settings):
        if _looks_like_max_cost(str(unknown.key[-1])):
            yield Problem(unknown.key, _MISPLACED_COST)
    # The whole section may be misspelt.
    for key, _ in leaves(settings.model_extra or {}):
        if len(key) > 1 and _looks_like_max_cost(key[-1]):
            yield Problem(key, _MISPLACED_COST)


def _looks_like_max_cost(name: str) -> bool:
    letters = re.sub("[^a-z]", "", name.lower())
    if re.search("max.*cost|cost.*(max|limit)", letters):
        return True
    return bool(difflib.get_close_matches(letters, ["maxcost"], cutoff=0.85))


def _broken_references(settings: Settings) -> Iterator[Problem]:
    """Find settings that name a provider, a model or a level that is not there."""
    for name, model in settings.models.items():
        if model.provider not in settings.providers:
            yield _not_among(("models", name, "provider"), model.provider, "providers", settings.providers)
    for name, level in settings.levels.items():
        if level.model not in settings.models:
            yield _not_among(("levels", name, "model"), level.model, "models", settings.models)
    if not settings.levels:
        return
    named_levels = {
        ("runtime", "default_level"): settings.runtime.default_level,
        ("runtime", "compression", "model_level"): settings.runtime.compression.model_level,
    }
    for key, level_name in named_levels.items():
        if level_name is not None and level_name not in settings.levels:
            yield _not_among(key, level_name, "levels", settings.levels)


def _not_among(key: tuple[str, ...], value: str, table_name: str, table: Mapping[str, object]) -> Problem:
    choices = ", ".join(table) or "there are none"
    return Problem(key, f"is {value!r}, which is not among the {table_name} ({choices})")
