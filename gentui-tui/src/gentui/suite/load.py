"""Reads a suite. Whatever could be misread, or could never fail, is an error that names its place."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gentui.address import parse_address
from gentui.suite.load_inputs import INPUT_KEYS, InputReader
from gentui.suite.model import VERSION, Case, CaseTurn, Expectation, ExpectedCall, Inputs, Suite
from gentui.suite.nodes import QUOTE_FIX, Document, is_unquoted, line_number, read_text
from gentui_core.approvals.answer import Answer
from gentui_core.errors import UsageError

_ANSWER_WORDS = {"approve": Answer("approve"), "reject": Answer("reject"), "cancel": Answer("cancel")}
_ANSWER_FORMS = ("edit", "reject", "payload")


def load_suite(path: Path) -> Suite:
    return parse_suite(read_text(path), path)


def parse_suite(text: str, path: Path) -> Suite:
    """Read `text` as the suite at `path`. Errors name that path, and a file target is relative to it."""
    try:
        return _read_suite(Document(text, path))
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply", fix="Check that no alias refers to itself.") from None


def is_answer_form(key: str) -> bool:
    """Say whether an answer with only this key, as in `{reject: why}`, is a decision and not a payload itself."""
    return key.lower() in _ANSWER_FORMS


def _read_suite(doc: Document) -> Suite:
    if doc.root is None:
        raise UsageError(f"{doc.path} has no tests", fix="docs/testing-agents.md shows the format.")
    fields = doc.fields(doc.root, "a suite", known=("version", "target", *INPUT_KEYS, "tests"), required=["tests"])
    if "version" in fields and doc.text(fields["version"], "version") != str(VERSION):
        raise doc.error(fields["version"], f"this Gentui reads version {VERSION}", "Open it with a newer one.")
    target = _read_target(doc, fields)
    reader = InputReader(doc)
    inputs = reader.read(fields)
    cases = [_read_case(doc, node, target, reader, inputs) for node in doc.items(fields["tests"], "tests")]
    return Suite(target, cases)


def _read_target(doc: Document, fields: dict[str, Node]) -> str | None:
    if "target" not in fields:
        return None
    target = doc.text(fields["target"], "target").strip()
    return parse_address(target).anchored_to(doc.path.parent)


def _read_case(doc: Document, node: Node, suite_target: str | None, reader: InputReader, suite_inputs: Inputs) -> Case:
    known = ("name", "target", "ui_tools", *INPUT_KEYS, "turns")
    fields = doc.fields(node, "a test", known=known, required=("name", "turns"))
    ui_tools = doc.flag(fields["ui_tools"]) if "ui_tools" in fields else False
    if ui_tools is None:
        raise doc.error(fields["ui_tools"], "ui_tools must be true or false")
    inputs = reader.read(fields, suite_inputs)
    turns = []
    for turn in doc.items(fields["turns"], "turns"):
        turns.append(_read_turn(doc, turn, reader, inputs))
        # The test's state and files are for its first turn.
        inputs = Inputs(context=inputs.context, props=inputs.props)
    name = doc.text(fields["name"], "name")
    target = _read_target(doc, fields) or suite_target
    return Case(name, doc.path, line_number(node), turns, target, ui_tools)


def _read_turn(doc: Document, node: Node, reader: InputReader, test_inputs: Inputs) -> CaseTurn:
    fields = doc.fields(node, "a turn", known=("say", *INPUT_KEYS, "answer", "answers", "expect"))
    if "say" not in fields and "attach" not in fields:
        raise doc.error(node, "a turn has no say", "Add say:, in line with the other keys.")
    _refuse_misplaced_state(doc, fields)
    if "answer" in fields and "answers" in fields:
        raise doc.error(fields["answers"], "a turn has both answer and answers", "Keep one of them.")
    expect_fields = {}
    if "expect" in fields:
        expect_fields = doc.fields(fields["expect"], "expect", known=_EXPECTATION_READERS)
    say = doc.text(fields["say"], "say") if "say" in fields else ""
    answer = None
    if "answer" in fields:
        answer = _read_answer(doc, fields["answer"])
    answers = []
    if "answers" in fields:
        answers = [_read_answer(doc, item) for item in doc.items(fields["answers"], "answers")]
    expectations = _read_expectations(doc, expect_fields)
    return CaseTurn(say, line_number(node), answer, answers, expectations, reader.read(fields, test_inputs))


def _refuse_misplaced_state(doc: Document, fields: dict[str, Node]) -> None:
    """Raise UsageError for a `state` right behind `expect`. It may be a check that has lost its indentation."""
    if ("expect", "state") in pairwise(fields):
        fix = "To check the state, indent it under expect. To set it before the turn, put it above expect."
        raise doc.error(fields["state"], "this state would be set, and not checked", fix)


def _read_answer(doc: Document, node: Node) -> Answer:
    if isinstance(node, ScalarNode):
        return _read_scalar_answer(doc, node)
    if isinstance(node, SequenceNode):
        fix = "For one answer to each question, write answers:. To send a list, write {payload: [...]}."
        raise doc.error(node, "an answer cannot be a list", fix)
    if len(node.value) == 1:
        key_node, value_node = node.value[0]
        key = doc.text(key_node, "a key")
        if is_answer_form(key):
            return _read_answer_form(doc, key.lower(), value_node)
    return Answer("custom", doc.data(node, to_send=True))


def _read_scalar_answer(doc: Document, node: ScalarNode) -> Answer:
    word = doc.text(node, "answer").lower()
    if word in _ANSWER_WORDS:
        return _ANSWER_WORDS[word]
    is_boolean = word in ("true", "false")
    is_number = word.lstrip("-")[:1].isdigit()
    if is_unquoted(node) and not is_boolean and not is_number:
        # A backend may take any text for a yes, so a mistyped "reject" must not be sent.
        fix = "Write approve, reject or cancel. To send text as the payload, put it in quotes."
        raise doc.error(node, "this is not an answer", fix)
    return Answer("custom", doc.data(node, to_send=True))


def _read_answer_form(doc: Document, form: str, node: Node) -> Answer:
    """Read the value of `{reject: ...}`, `{edit: ...}` or `{payload: ...}`."""
    if form == "reject":
        return Answer("reject", doc.text(node, "the reason"))
    if form == "payload":
        return Answer("custom", doc.data(node, to_send=True))
    if not isinstance(node, MappingNode):
        raise doc.error(node, "edit must hold the call's arguments", "Write it like {edit: {path: b.txt}}.")
    return Answer("edit", doc.data(node, to_send=True))


def _read_expectations(doc: Document, fields: dict[str, Node]) -> list[Expectation]:
    expectations = []
    for key, node in fields.items():
        read = _EXPECTATION_READERS[key]
        for value in read(doc, node, key):
            expectations.append(Expectation(key, value, line_number(node)))
    return expectations


def _read_texts(doc: Document, node: Node, key: str) -> list[str]:
    return [doc.text(item, key) for item in doc.items(node, key)]


def _read_patterns(doc: Document, node: Node, key: str) -> list[re.Pattern[str]]:
    items = doc.items(node, key)
    in_brackets = isinstance(node, SequenceNode) and node.flow_style
    if in_brackets and len(items) == 1 and is_unquoted(items[0]):
        # This is most likely a character class, such as [a-z].
        raise doc.error(node, "YAML would take these brackets for a list", QUOTE_FIX)
    return [_read_pattern(doc, item, key) for item in items]


def _read_pattern(doc: Document, node: Node, key: str) -> re.Pattern[str]:
    text = doc.text(node, key)
    if "\b" in text:
        raise doc.error(node, r"in double quotes, \b is a backspace", "Use single quotes.")
    try:
        return re.compile(text)
    except (re.error, OverflowError) as error:
        raise doc.error(node, f"not a regular expression: {error}", "For plain text, use contains.") from None


def _read_calls(doc: Document, node: Node, key: str) -> list[ExpectedCall]:
    return [_read_call(doc, item) for item in doc.items(node, key)]


def _read_call(doc: Document, node: Node) -> ExpectedCall:
    """Read a tool's name, or a mapping with its name and some of its arguments."""
    fields = {"name": node}
    if isinstance(node, MappingNode):
        fields = doc.fields(node, "a tool", known=("name", "args"), required=["name"])
    name = doc.text(fields["name"], "a tool's name")
    if "," in name:
        raise doc.error(node, "this would be read as one name", "Write several like [first, second].")
    if "args" not in fields:
        return ExpectedCall(name)
    return ExpectedCall(name, _read_keys_to_compare(doc, fields["args"], "args"))


def _read_call_sequence(doc: Document, node: Node, key: str) -> list[list[ExpectedCall]]:
    """Read the calls as one expectation, since their order counts. An empty list expects that there are none."""
    if isinstance(node, SequenceNode) and not node.value:
        return [[]]
    return [_read_calls(doc, node, key)]


def _read_keys_to_compare(doc: Document, node: Node, key: str) -> Any:
    if not isinstance(node, MappingNode) or not node.value:
        raise doc.error(node, f"{key} must hold the keys to compare", f"Write it like {key}: {{name: value}}.")
    return doc.data(node)


def _read_state(doc: Document, node: Node, key: str) -> list[Any]:
    return [_read_keys_to_compare(doc, node, key)]


def _read_asked(doc: Document, node: Node, key: str) -> list[bool] | list[str]:
    flag = doc.flag(node)
    if flag is not None:
        return [flag]
    return _read_texts(doc, node, key)


def _read_error(doc: Document, node: Node, key: str) -> list[str]:
    if doc.flag(node) is not None:
        raise doc.error(node, "error must be a part of the message", "A run must succeed unless error is given.")
    return _read_texts(doc, node, key)


def _read_seconds(doc: Document, node: Node, key: str) -> list[float]:
    return [doc.number(node, key)]


def _read_tokens(doc: Document, node: Node, key: str) -> list[int]:
    if not doc.text(node, key).isdecimal():
        raise doc.error(node, f"{key} must be a whole number", "Write it like 2000, with no separator.")
    return [int(doc.number(node, key))]


# The reader for each key under `expect`. It returns a value for each expectation that the key stands for.
_EXPECTATION_READERS: dict[str, Callable[[Document, Node, str], list[Any]]] = {
    "contains": _read_texts,
    "not_contains": _read_texts,
    "matches": _read_patterns,
    "tools": _read_call_sequence,
    "not_tools": _read_calls,
    "asked": _read_asked,
    "state": _read_state,
    "error": _read_error,
    "max_seconds": _read_seconds,
    "max_tokens": _read_tokens,
}
