"""Reads a suite. Whatever could be misread, or could never fail, is an error that names its place."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from yaml import MappingNode, Node

from gentui.address import parse_address
from gentui.suite.checks.calls import CALL_KEYS
from gentui.suite.checks.reading import read_count
from gentui.suite.checks.registry import CHECKS
from gentui.suite.datasets.dataset import Dataset
from gentui.suite.datasets.files import DatasetReader
from gentui.suite.datasets.filled import cells_in
from gentui.suite.datasets.rows import name_with_row, rows_of
from gentui.suite.datasets.template import Template
from gentui.suite.load_actions import ACTION_KEYS, read_fills, read_press, refuse_misplaced_keys
from gentui.suite.load_answers import read_answer
from gentui.suite.load_inputs import INPUT_KEYS, InputReader
from gentui.suite.model import VERSION, Case, CaseTurn, Expectation, Inputs, SimulatedUser, Suite
from gentui.suite.nodes import Document, line_number, read_text
from gentui_core.errors import UsageError

SUITE_KEYS = ("version", "target", "judge", "tool_errors", *INPUT_KEYS, "tests")
RESPONSE_KEYS = ("answer", "answers", "expect")
TEST_KEYS = ("name", "cases", "target", "ui_tools", "tool_errors", *INPUT_KEYS, "turns", "user", *RESPONSE_KEYS)
TURN_KEYS = ("say", *ACTION_KEYS, *INPUT_KEYS, *RESPONSE_KEYS)
USER_KEYS = ("goal", "target", "max_turns")
DEFAULT_MAX_TURNS = 10


@dataclass(frozen=True)
class _Defaults:
    """What a suite gives each of its tests."""

    target: str | None
    judge: str | None
    inputs: Inputs
    tool_errors: list[Expectation]


def load_suite(path: Path) -> Suite:
    return parse_suite(read_text(path), path)


def parse_suite(text: str, path: Path) -> Suite:
    """Read `text` as the suite at `path`. Errors name that path, and a file target is relative to it."""
    try:
        return _read_suite(Document(text, path, _key_places()))
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply", fix="Check that no alias refers to itself.") from None


def _key_places() -> dict[str, str]:
    """Return a sentence for each key of a suite, which says where it belongs."""
    levels = {
        "at the top of the suite": SUITE_KEYS,
        "in a test": [key for key in TEST_KEYS if key not in RESPONSE_KEYS],
        "in a turn": TURN_KEYS,
        "under a turn's expect": CHECKS,
        "under a test's user": USER_KEYS,
        "in an item of tools": CALL_KEYS,
    }
    places: dict[str, list[str]] = {}
    for level, keys in levels.items():
        for key in keys:
            places.setdefault(key, []).append(level)
    sentences = {key: f"Put it {' or '.join(its_levels)}." for key, its_levels in places.items()}
    # These two mean one thing under expect, and another elsewhere.
    sentences["judge"] = "Name the judge's model at the top of the suite. Put what it checks under a turn's expect."
    sentences["state"] = "To set the state, put it in a test or a turn. To check it, put it under a turn's expect."
    for word in ("dataset", "data", "rows"):
        sentences[word] = "To run a test for each row of a file, write cases: FILE in the test."
    return sentences


def _read_suite(doc: Document) -> Suite:
    if doc.root is None:
        raise UsageError(f"{doc.path} has no tests", fix="docs/guides/testing-agents.md shows a first suite.")
    fields = doc.fields(doc.root, "a suite", known=SUITE_KEYS, required=["tests"])
    if "version" in fields and doc.text(fields["version"], "version") != str(VERSION):
        raise doc.error(fields["version"], f"this Gentui reads only version {VERSION}", "Upgrade Gentui.")
    reader = InputReader(doc)
    defaults = _Defaults(
        target=_read_target(doc, fields, "target"),
        judge=_read_target(doc, fields, "judge"),
        inputs=reader.read(fields),
        tool_errors=_read_tool_errors(doc, fields),
    )
    datasets = DatasetReader(doc)
    cases = []
    for node in doc.items(fields["tests"], "tests"):
        _refuse_keys_of_a_turn(doc, node)
        test_fields = doc.fields(node, "a test", known=TEST_KEYS, required=["name"])
        if "cases" in test_fields:
            cases += _read_case_for_each_row(
                doc, node, test_fields, datasets.read(test_fields["cases"]), reader, defaults
            )
        else:
            cases.append(_read_case(doc, node, test_fields, reader, defaults))
    return Suite(defaults.target, _with_keys(cases))


def _refuse_keys_of_a_turn(doc: Document, test: Node) -> None:
    """Raise UsageError for a test that is written as if it were its one turn."""
    for key, _ in test.value if isinstance(test, MappingNode) else ():
        if isinstance(key.value, str) and key.value.lower() in ("say", *ACTION_KEYS):
            fix = "Put it in a list under turns:. The first turn has a say, and a later one may fill and press."
            raise doc.error(key, f"this {key.value} is outside the turns", fix)


def _with_keys(cases: list[Case]) -> list[Case]:
    """Give each test its key. Tests may share a name, and a later one then gets a number."""
    seen: Counter[str] = Counter()
    keyed = []
    for case in cases:
        key = f"{case.base_name}[{case.row.key}]" if case.row else case.base_name
        while seen[key]:
            seen[key] += 1
            key = f"{key} #{seen[key]}"
        seen[key] = 1
        keyed.append(replace(case, key=key))
    return keyed


def _read_target(doc: Document, fields: dict[str, Node], key: str) -> str | None:
    if key not in fields:
        return None
    doc.refuse_cells(fields[key], key)
    target = doc.text(fields[key], key).strip()
    return parse_address(target).anchored_to(doc.path.parent)


def _read_tool_errors(doc: Document, fields: dict[str, Node]) -> list[Expectation]:
    """Read the `tool_errors` of a suite or a test, which holds for each turn that has none of its own."""
    return _read_expectations(doc, {key: node for key, node in fields.items() if key == "tool_errors"})


def _read_case_for_each_row(
    doc: Document, node: Node, fields: dict[str, Node], dataset: Dataset, reader: InputReader, defaults: _Defaults
) -> list[Case]:
    template = Template(doc, fields, dataset)
    base_name = fields["name"].value
    cases = []
    with doc.uncounted():
        for record, row in zip(dataset.records, rows_of(dataset, template.labelling_column), strict=True):
            filled = template.fill(record)
            case = _read_case(doc, node, filled, reader, defaults)
            name = name_with_row(case.name, row, has_cells=bool(cells_in(filled["name"])))
            cases.append(replace(case, name=name, row=row, base_name=base_name))
    return cases


def _read_case(doc: Document, node: Node, fields: dict[str, Node], reader: InputReader, defaults: _Defaults) -> Case:
    ui_tools = doc.flag(fields["ui_tools"]) if "ui_tools" in fields else False
    if ui_tools is None:
        raise doc.error(fields["ui_tools"], "ui_tools must be true or false")
    inputs = reader.read(fields, defaults.inputs)
    user = None
    if "user" in fields:
        user = _read_user(doc, node, fields)
        turns = [_read_response(doc, fields, CaseTurn("", line_number(node), inputs=inputs))]
    else:
        turns = _read_turns(doc, node, fields, reader, inputs)
    tool_errors = _read_tool_errors(doc, fields) or defaults.tool_errors
    for turn in turns:
        if turn.expected("tool_errors") is None:
            turn.expect.extend(tool_errors)
    name = doc.text(fields["name"], "name")
    target = _read_target(doc, fields, "target") or defaults.target
    return Case(name, doc.path, line_number(node), turns, target, ui_tools, defaults.judge, user, base_name=name)


def _read_user(doc: Document, test: Node, test_fields: dict[str, Node]) -> SimulatedUser:
    node = test_fields["user"]
    if "turns" in test_fields:
        raise doc.error(node, "a test has both user and turns", "Keep one of them.")
    if "expect" not in test_fields:
        raise doc.error(test, "a test with a user has no expect", "Add expect:, in line with user.")
    fields = doc.fields(node, "user", known=USER_KEYS, required=["goal"])
    max_turns = DEFAULT_MAX_TURNS
    if "max_turns" in fields:
        max_turns = read_count(doc, fields["max_turns"], "max_turns", minimum=1)
    goal = doc.text(fields["goal"], "goal")
    return SimulatedUser(goal, _read_target(doc, fields, "target"), max_turns, line_number(node))


def _read_turns(
    doc: Document, test: Node, fields: dict[str, Node], reader: InputReader, inputs: Inputs
) -> list[CaseTurn]:
    if "turns" not in fields:
        raise doc.error(test, "a test has no turns", "Add turns: or user:, in line with the other keys.")
    for key in RESPONSE_KEYS:
        if key in fields:
            raise doc.error(fields[key], f"this {key} is outside the turns", "Put it in its turn, in line with say.")
    turns: list[CaseTurn] = []
    for turn in doc.items(fields["turns"], "turns"):
        turns.append(_read_turn(doc, turn, reader, inputs, is_first=not turns))
        # The test's state and files are for its first turn.
        inputs = Inputs(context=inputs.context, props=inputs.props)
    return turns


def _read_turn(doc: Document, node: Node, reader: InputReader, test_inputs: Inputs, *, is_first: bool) -> CaseTurn:
    fields = doc.fields(node, "a turn", known=TURN_KEYS)
    acts = any(key in fields for key in ACTION_KEYS)
    if not acts and "say" not in fields and "attach" not in fields:
        raise doc.error(node, "a turn has no say", "Add say:, or fill: or press:, in line with the other keys.")
    say = doc.text(fields["say"], "say") if "say" in fields else ""
    turn = _read_response(doc, fields, CaseTurn(say, line_number(node)))
    turn = replace(turn, fills=read_fills(doc, fields), press=read_press(doc, fields))
    if acts:
        refuse_misplaced_keys(doc, fields, is_first=is_first)
    return replace(turn, inputs=reader.read(fields, test_inputs))


def _read_response(doc: Document, fields: dict[str, Node], turn: CaseTurn) -> CaseTurn:
    """Return the turn with the answers and the expectations among `fields`."""
    _refuse_misplaced_state(doc, fields)
    if "answer" in fields and "answers" in fields:
        raise doc.error(fields["answers"], "a turn has both answer and answers", "Keep one of them.")
    expect_fields = {}
    if "expect" in fields:
        expect_fields = doc.fields(fields["expect"], "expect", known=CHECKS)
    answer = None
    if "answer" in fields:
        answer = read_answer(doc, fields["answer"])
    answers = []
    if "answers" in fields:
        answers = [read_answer(doc, item) for item in doc.items(fields["answers"], "answers")]
    return replace(turn, answer=answer, answers=answers, expect=_read_expectations(doc, expect_fields))


def _refuse_misplaced_state(doc: Document, fields: dict[str, Node]) -> None:
    """Raise UsageError for a `state` right behind `expect`. It may be a check that has lost its indentation."""
    if ("expect", "state") in pairwise(fields):
        fix = "To check the state, indent it under expect. To set it before the turn, put it above expect."
        raise doc.error(fields["state"], "this state would be set, and not checked", fix)


def _read_expectations(doc: Document, fields: dict[str, Node]) -> list[Expectation]:
    expectations = []
    for key, node in fields.items():
        for value in CHECKS[key].read(doc, node, key):
            expectations.append(Expectation(key, value, line_number(node)))
    return expectations
