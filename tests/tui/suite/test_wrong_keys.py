"""What a suite's author is told of a key that is misplaced, misspelt or made up."""

from pathlib import Path

import pytest

from gentui.suite.load import parse_suite
from gentui_core import UsageError

SUITES = {
    "a suite": "{{tests: [{{name: a, turns: [{{say: hi}}]}}], {key}: x}}",
    "a test": "tests: [{{name: a, turns: [{{say: hi}}], {key}: x}}]",
    "a turn": "tests: [{{name: a, turns: [{{say: hi, {key}: x}}]}}]",
    "expect": "tests: [{{name: a, turns: [{{say: hi, expect: {{{key}: x}}}}]}}]",
    "user": "tests: [{{name: a, user: {{goal: g, {key}: x}}, expect: {{contains: a}}}}]",
    "a tool": "tests: [{{name: a, turns: [{{say: hi, expect: {{tools: [{{name: t, {key}: x}}]}}}}]}}]",
}
JUDGE = "Name the judge's model at the top of the suite. Put what it checks under a turn's expect."
STATE = "To set the state, put it in a test or a turn. To check it, put it under a turn's expect."


def refusal(text):
    """Return the problem without its place, and the hint that comes before the list of keys."""
    with pytest.raises(UsageError) as caught:
        parse_suite(text, Path("s.yaml"))
    hint, keys = caught.value.fix.split("The keys here are ")
    assert keys
    return caught.value.title.split(": ", 1)[1], hint.strip()


@pytest.mark.parametrize(
    ("level", "key", "hint"),
    [
        *[(level, "judge", JUDGE) for level in ("a test", "a turn", "user", "a tool")],
        *[(level, "state", STATE) for level in ("user", "a tool")],
        ("a suite", "turns", "Put it in a test."),
        ("a test", "tools", "Put it under a turn's expect."),
        ("a test", "max_turns", "Put it under a test's user."),
        ("a turn", "Contains", "Put it under a turn's expect."),
        ("a turn", "target", "Put it at the top of the suite or in a test or under a test's user."),
        ("expect", "answer", "Put it in a turn."),
        ("expect", "status", "Put it in an item of tools."),
    ],
)
def test_a_key_of_another_level_is_told_where_it_belongs(level, key, hint):
    assert refusal(SUITES[level].format(key=key)) == (f"{key} does not belong in {level}", hint)


@pytest.mark.parametrize(
    ("level", "key", "hint"),
    [
        ("a turn", "expected", "Did you mean expect?"),
        ("expect", "max-tokens", "Did you mean max_tokens?"),
        ("a test", "nmae", "Did you mean name?"),
        ("a turn", "prompt", ""),
        ("a test", "tags", ""),
        ("a suite", "description", ""),
        ("expect", "max_steps", ""),
    ],
)
def test_only_a_close_spelling_is_suggested(level, key, hint):
    assert refusal(SUITES[level].format(key=key)) == (f"unknown key {key} in {level}", hint)


def test_indentation_is_blamed_after_a_key_with_nothing_under_it():
    text = "tests:\n- name: a\n  turns:\n  - say: hi\n    expect:\n      state:\n      cart: []\n"
    assert refusal(text) == ("unknown key cart in expect", "Check its indentation, since state has nothing under it.")
