import random
from pathlib import Path

import pytest

from gentui.suite.load import load_suite
from gentui_core import UsageError

SAMPLE = Path(__file__).with_name("version_1.yaml")


def load(text):
    Path("s.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_suite(Path("s.yaml"))


def turn(lines):
    return f"tests:\n- name: it\n  turns:\n  - say: hi\n    {lines}\n"


def meaning(suite):
    return [
        (case.name, case.target, one.say, one.answer, one.answers, [(each.key, each.value) for each in one.expect])
        for case in suite.cases
        for one in case.turns
    ]


def test_the_first_version_of_the_format(gentui, agent):
    result = gentui("test", SAMPLE, "--target", agent.url)
    assert result.code == 0 and "2 passed" in result.out, result.out + result.err


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: f"\n\n---\n{text}".rstrip(),
        lambda text: text.replace("contains:", "Contains:").replace("reject", "REJECT"),
    ],
    ids=["bom", "bom and crlf", "cr", "blank lines", "letter case"],
)
def test_a_file_as_people_save_it(saved):
    text = SAMPLE.read_text()
    assert meaning(load(saved(text))) == meaning(load(text))


@pytest.mark.parametrize(
    "text", ["42", "no", "NO", "true", "null", "~", "1.10", "010", "1e3", "12:30", "2026-01-02", "C#"]
)
def test_a_text_is_what_was_typed(text):
    (one,) = load(turn(f"expect:\n      contains: {text}   # why\n      not_contains: [{text}]")).cases[0].turns
    assert [expectation.value for expectation in one.expect] == [text, text]


@pytest.mark.parametrize(
    ("lines", "place", "says"),
    [
        ("expect: {contain: x}", "5:14", "Did you mean contains?"),
        ("contains: x", "5:5", "contains does not belong in a turn"),
        ("expect:\n      contains: a\n      Contains: b", "7:7", "given twice"),
        ("say: again", "5:5", "given twice"),
        ("expect:", "5:12", "must hold keys"),
        ("expect:\n      contains:", "6:16", "is empty"),
        ("expect: {contains: ''}", "5:24", "is empty"),
        ("expect: {not_tools: []}", "5:25", "is empty"),
        ("expect: {state: {}}", "5:21", "keys to compare"),
        ("expect: {state: {a: 1, a: 2}}", "5:28", "given twice"),
        ("expect:\n      contains: order #42", "6:17", "from the # on"),
        ("expect:\n      contains: !important note", "6:17", "would drop !important"),
        ("expect:\n      contains: &amp more", "6:17", "would drop &amp"),
        ("expect:\n      contains: [1,000]", "6:18", "split this number"),
        ("expect:\n      contains:\n      - Total: 5", "7:9", "must be text"),
        ("expect:\n      contains: Total: 5", "6:22", "single quotes"),
        ("expect:\n      not_contains: “error”", "6:21", "curly quotes"),
        ("expect:\n      not_tools: rm, mv", "6:18", "one name"),
        ("expect:\n      tools: [{name: a, arguments: {b: 1}}]", "6:25", "unknown key arguments"),
        ("expect:\n      matches: [0-9]", "6:16", "brackets for a list"),
        ('expect:\n      matches: "\\bno\\b"', "6:16", "backspace"),
        ('expect:\n      matches: "\\d"', "6:18", "Use single quotes"),
        ("expect:\n      matches: a(", "6:16", "not a regular expression"),
        ("expect: {max_seconds: 5s}", "5:27", "number above 0"),
        ("expect: {max_tokens: 1.000}", "5:26", "whole number"),
        ("expect: {error: false}", "5:21", "part of the message"),
        ("answer: rejcet", "5:13", "not an answer"),
        ("answer: no", "5:13", "not an answer"),
        ("answer: {approved: no}", "5:24", "true or false"),
        ("answer: [approve, reject]", "5:13", "write answers:"),
        ("answer: reject\n    answers: [approve]", "6:14", "both"),
        ("\texpect: x", "5:5", "not tabs"),
        ("answer:\u00a0approve\n    expect: {asked: true}", "6:5", "Line 5 has a no-break space"),
        ("\n---\ntests: x", "6:1", "two files"),
        ("expect: {contains: \x01}", "5", "control character"),
    ],
)
def test_a_mistake_names_its_place(lines, place, says):
    with pytest.raises(UsageError) as mistake:
        load(turn(lines))
    assert str(mistake.value).startswith(f"s.yaml:{place}: ")
    assert says in str(mistake.value)


BOMB = ", ".join(f"k{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 10))


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("# nothing yet", "no tests"),
        ("tests: []", "is empty"),
        ("tests: {name: it}", "has no turns"),
        ("version: 2\ntests: x", "reads only version 1"),
        (turn("").encode("utf-16"), "not UTF-8"),
        ("#" * (2**21 + 1), "larger than 2 MB"),
        (turn("expect: {state: &a {b: *a}}"), "nested too deeply"),
        (turn(f"expect: {{state: {{k0: &a0 '', {BOMB}, last: *a9}}}}"), "aliases expand"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_file_that_is_no_suite(text, says):
    with pytest.raises(UsageError, match=says):
        load(text)


def test_a_file_target_is_relative_to_the_suite():
    Path("in").mkdir()
    Path("in/s.yaml").write_text(f"target: agent.py:agent\n{turn('')}")
    assert Path(load_suite(Path("in/s.yaml")).cases[0].target) == Path("in/agent.py:agent")


def test_a_damaged_suite_is_read_or_refused_but_never_crashes():
    rng, text, refused = random.Random(9), SAMPLE.read_text(), 0
    for _ in range(300):
        at = rng.randrange(len(text))
        try:
            load(
                text[:at]
                + rng.choice([*"[]{}:,-?&*!|>'\"#%\\\n\t ", "", '"\\UFFFFFFFF"'])
                + text[at + rng.randrange(9) :]
            )
        except UsageError as error:
            refused += 1
            assert str(error).startswith("s.yaml")
    assert 100 < refused < 300
