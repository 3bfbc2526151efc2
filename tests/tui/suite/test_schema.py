"""The JSON Schema for editors, against the loader."""

import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from gentui.suite.checks.calls import CALL_KEYS
from gentui.suite.checks.registry import CHECKS
from gentui.suite.load import SUITE_KEYS, TEST_KEYS, TURN_KEYS, USER_KEYS, parse_suite
from gentui.suite.load_answers import is_answer_form
from gentui.suite.schema import suite_schema
from gentui_core.errors import UsageError

ROOT = Path(__file__).parents[3]
SCHEMA = suite_schema()
LEVELS = {"suite": SCHEMA, **SCHEMA["definitions"]}
KNOWN = {
    "suite": SUITE_KEYS,
    "test": TEST_KEYS,
    "turn": TURN_KEYS,
    "user": USER_KEYS,
    "expect": CHECKS,
    "tool": CALL_KEYS,
}

EVERY_KEY = """\
version: 1
target: demo
judge: demo
tool_errors: false
state: {cart: []}
context: {customer: u-42}
props: {tier: gold}
attach: checks.py
tests:
  - name: refunds {{order}}
    target: demo
    cases: [{order: A-1}]
    ui_tools: yes
    tool_errors: true
    state: {a: 1}
    context: {n: 2}
    props: {b: 2}
    attach: [checks.py]
    turns:
      - say: 42
        state: {a: 1}
        context: {n: 2}
        props: {b: 2}
        attach: checks.py
        answer: {edit: {amount: 5}}
        expect:
          contains: [a, 1.10, no]
          contains_any: [a, b]
          not_contains: sorry
          matches: '^\\d+'
          json: {schema: {type: object}}
          tools: [look, {name: refund, args: {amount: 129.5}, result: [ok], status: no result}]
          tools_any_order: {name: look, result: {found: true}}
          not_tools: delete
          shows: [Total, 42]
          tool_errors: no
          asked: [Sure]
          state: {done: true}
          error: 404
          prompt_contains: policy
          max_seconds: 0.5
          max_tokens: '2000'
          max_cost: $0.05
          max_tool_calls: 0
          max_model_calls: 3
          python: checks.py:is_polite
          judge: It is polite.
      - attach: checks.py
        answers: [approve, {reject: too much}, {payload: [1]}, {a: 1, edit: 2}, 'text', 3]
        expect: {tools: [], json: true}
      - fill: {Name: Ada, Guests: 2, Offers: no, Seats: [Inside], Notes: ''}
        press: Book
  - name: talks
    user: {goal: Get a refund, target: demo, max_turns: 4}
    answer: approve
    expect: {contains: done}
  - name: talks again
    user: {goal: Get a refund}
    answers: [cancel]
    expect: {asked: true}
"""


class EditorLoader(yaml.SafeLoader):
    """Reads YAML as editors do, where a key that is a mapping becomes its text. `{{column}}` has such a key."""

    def construct_mapping(self, node, deep=False):
        mapping = {}
        for key, value in node.value:
            name = key.value if isinstance(key, yaml.ScalarNode) else json.dumps(self.construct_mapping(key))
            mapping[name] = self.construct_object(value, deep=True)
        return mapping


def problems(suite):
    data = yaml.load(suite, EditorLoader) if isinstance(suite, str) else suite
    return [error.message for error in Draft7Validator(SCHEMA).iter_errors(data)]


def suites_in_the_docs():
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")]):
        blocks = re.findall(r"^```yaml.*?\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
        for number, block in enumerate(blocks, start=1):
            if re.search(r"^tests:", block, re.MULTILINE):
                yield pytest.param(block, id=f"{page.name}-{number}")


def places_in(data):
    """Yield each container and the key or index of each of its values."""
    if isinstance(data, dict | list):
        for key in list(data) if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from places_in(data[key])


def test_the_command_prints_a_valid_schema_and_needs_no_file(gentui):
    done = gentui("test", "--schema")
    assert (done.code, done.err, json.loads(done.out)) == (0, "", SCHEMA)
    Draft7Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("level", KNOWN)
def test_each_level_has_exactly_the_loaders_keys_and_describes_them(level):
    keys = LEVELS[level]["properties"]
    assert sorted(keys) == sorted(KNOWN[level])
    assert LEVELS[level]["additionalProperties"] is False
    assert [name for name, key in keys.items() if not key["description"].endswith(".")] == []


def test_the_forms_of_an_answer_are_the_loaders():
    (forms,) = [form["properties"] for form in LEVELS["answer"]["anyOf"] if "properties" in form]
    assert [name for name in forms if is_answer_form(name)] == ["reject", "edit", "payload"]


def test_the_schema_and_the_loader_accept_every_key():
    Path("checks.py").write_text("def is_polite(turn): pass")
    assert len(parse_suite(EVERY_KEY, Path("suite.yaml")).cases) == 3
    assert problems(EVERY_KEY) == []
    used = {key for _, key in places_in(yaml.load(EVERY_KEY, EditorLoader))}
    assert {key for keys in KNOWN.values() for key in keys} - used == set()


def test_it_accepts_the_sample_of_version_1():
    assert problems(Path(__file__).with_name("version_1.yaml").read_text()) == []


@pytest.mark.parametrize("suite", list(suites_in_the_docs()))
def test_it_accepts_the_suites_in_the_docs(suite):
    assert problems(suite) == []


@pytest.mark.parametrize("written", ["'{{column}}'", "{{column}}"])
def test_a_column_may_stand_for_any_value_of_a_test(written):
    suite = yaml.load(EVERY_KEY, EditorLoader)
    refused = []
    for test in suite["tests"]:
        for container, key in places_in(test):
            value = container[key]
            container[key] = yaml.load(written, EditorLoader)
            if problems({"tests": [test]}):
                refused.append(key)
            container[key] = value
    assert refused == []


def turn(text):
    return f"tests: [{{name: it, turns: [{text}]}}]"


def expect(text):
    return turn(f"{{say: hi, expect: {{{text}}}}}")


@pytest.mark.parametrize(
    "suite",
    [
        "target: demo",
        "tests: []",
        f"version: 2\n{turn('{say: hi}')}",
        f"targets: demo\n{turn('{say: hi}')}",
        f"tool_errors: never\n{turn('{say: hi}')}",
        "tests: [{turns: [{say: hi}]}]",
        "tests: [{name: it}]",
        "tests: [{name: it, turns: [{say: hi}], expect: {contains: a}}]",
        "tests: [{name: it, turns: [{say: hi}], user: {goal: a}, expect: {contains: a}}]",
        "tests: [{name: it, user: {goal: a}}]",
        "tests: [{name: it, user: {max_turns: 3}, expect: {contains: a}}]",
        "tests: [{name: it, user: {goal: a, max_turns: 0}, expect: {contains: a}}]",
        turn("hello"),
        "tests: [{name: it, press: Book}]",
        turn("{say: hi}, {say: again, press: Book}"),
        turn("{say: hi}, {press: [Terms, Book]}"),
        turn("{say: hi}, {fill: Ada}"),
        turn("{say: hi}, {fill: {}}"),
        turn("{say: hi}, {fill: {Name: }}"),
        turn("{say: hi}, {fill: {Name: {first: Ada}}}"),
        turn("{expect: {contains: a}}"),
        turn("{say: hi, contains: a}"),
        turn("{say: hi, expect: }"),
        turn("{say: hi, state: cart.json}"),
        turn("{say: hi, answer: [approve, reject]}"),
        turn("{say: hi, answer: approve, answers: [approve]}"),
        turn("{say: hi, answer: {edit: b.txt}}"),
        expect(""),
        expect("contain: a"),
        expect("contains: "),
        expect("contains: ' '"),
        expect("contains: []"),
        expect("contains: {a: b}"),
        expect("error: true"),
        expect("json: answer.json"),
        expect("max_seconds: 30s"),
        expect("max_seconds: 0"),
        expect("max_tokens: 1.5"),
        expect("max_tool_calls: -1"),
        expect("max_cost: cheap"),
        expect("python: checks.py"),
        expect("state: done"),
        expect("tools: [{args: {a: 1}}]"),
        expect("tools: [{name: a, arguments: {a: 1}}]"),
        expect("tools: [{name: a, status: finished}]"),
        expect("not_tools: []"),
    ],
)
def test_a_typical_mistake_is_refused_as_the_loader_refuses_it(suite):
    with pytest.raises(UsageError):
        parse_suite(suite, Path("suite.yaml"))
    assert problems(suite)
