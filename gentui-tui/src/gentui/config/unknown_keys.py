"""Says what to do about a key that a config file may not have where it is."""

from __future__ import annotations

from dataclasses import fields
from difflib import get_close_matches

from gentui.config.model import Config, Palette, Price

# At a lower ratio, difflib offers words that only share some letters, such as subtitle for suite.
_LEAST_LIKENESS = 0.8

_OTHER_NAMES = {
    "api_key": "token",
    "arn": "agentcore_arn",
    "base_url": "url",
    "dev": "dev_pane",
    "endpoint": "url",
    "profile": "aws_profile",
    "reasoning": "show_reasoning",
    "system_prompt": "system",
}
_SUITE_KEYS = ("tests", "turns", "cases", "expect", "tool_errors")
_ADVICE = {
    "judge": "A judge is not a setting. Write judge: at the top of a suite's YAML file, or use gentui test --judge.",
    "model": 'To talk to a model, write url = "openai://MODEL" or url = "ollama://MODEL".',
    "target": 'Write url = "agent.py" for the default target, or add a [targets.NAME] table for a named one.',
    **{key: f"{key} belongs in a suite's YAML file, not in the settings." for key in _SUITE_KEYS},
}


def unknown_key_fix(key: str, shape: type) -> str:
    """Return the fix for a key that the dataclass `shape` lacks: where it belongs, or else what it may have meant."""
    known = _keys_of(shape)
    name = key.lower().replace("-", "_")
    name = _OTHER_NAMES.get(name, name)
    if name in known:
        return f"Did you mean {name}?"
    if name in _keys_of(Config):
        return move_fix(name)
    if name in _ADVICE:
        return _ADVICE[name]
    if name in _keys_of(Palette):
        return f"{name} belongs in a [themes.NAME] table."
    if name in _keys_of(Price):
        return f"{name} belongs in a [prices.MODEL] table."
    if close := get_close_matches(name, known, n=1, cutoff=_LEAST_LIKENESS):
        return f"Did you mean {close[0]}?"
    return f"The keys that can go here are: {', '.join(sorted(known))}."


def move_fix(key: str) -> str:
    return f"Move {key} above the first [table] line. In TOML, a key below such a line belongs to that table."


def _keys_of(shape: type) -> list[str]:
    return [field.name for field in fields(shape)]
