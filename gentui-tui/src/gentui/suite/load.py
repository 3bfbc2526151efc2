"""Reads a suite. Whatever could be misread, or could never fail, is an error that names its place."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gentui.address import parse_address
from gentui.suite.model import VERSION, Call, Case, CaseTurn, Expectation, Suite
from gentui.suite.nodes import QUOTE_FIX, Document, read_text
from gentui_core.approvals.question import Answer
from gentui_core.errors import UsageError

DECISIONS = {"approve": Answer("approve"), "reject": Answer("reject"), "cancel": Answer("cancel")}
ANSWER_FORMS = ("edit", "reject", "payload")


def load_suite(path: Path) -> Suite:
    return parse_suite(read_text(path), path)


def parse_suite(text: str, path: Path) -> Suite:
    try:
        return _suite(Document(text, path))
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply", fix="Check that no alias refers to itself.") from None


def _suite(doc: Document) -> Suite:
    if doc.root is None:
        raise UsageError(f"{doc.path} has no tests", fix="docs/testing-agents.md shows the format.")
    fields = doc.fields(doc.root, "a suite", ("version", "target", "tests"), ["tests"])
    if "version" in fields and doc.text(fields["version"], "version") != str(VERSION):
        raise doc.error(fields["version"], f"this Gentui reads version {VERSION}", "Open it with a newer one.")
    target = _target(doc, fields)
    return Suite(target, [_case(doc, node, target) for node in doc.items(fields["tests"], "tests")])


def _target(doc: Document, fields: dict[str, Node]) -> str | None:
    if "target" not in fields:
        return None
    target = doc.text(fields["target"], "target").strip()
    return parse_address(target).anchored_to(doc.path.parent)


def _case(doc: Document, node: Node, target: str | None) -> Case:
    fields = doc.fields(node, "a test", ("name", "target", "ui_tools", "turns"), ("name", "turns"))
    ui_tools = doc.flag(fields["ui_tools"]) if "ui_tools" in fields else False
    if ui_tools is None:
        raise doc.error(fields["ui_tools"], "ui_tools must be true or false")
    turns = [_turn(doc, turn) for turn in doc.items(fields["turns"], "turns")]
    return Case(
        doc.text(fields["name"], "name"), doc.path, _line(node), turns, _target(doc, fields) or target, ui_tools
    )


def _turn(doc: Document, node: Node) -> CaseTurn:
    fields = doc.fields(node, "a turn", ("say", "answer", "answers", "expect"), ["say"])
    if "answer" in fields and "answers" in fields:
        raise doc.error(fields["answers"], "a turn has both answer and answers", "Keep one of them.")
    expect = doc.fields(fields["expect"], "expect", _READERS) if "expect" in fields else {}
    return CaseTurn(
        doc.text(fields["say"], "say"),
        _line(node),
        _answer(doc, fields["answer"]) if "answer" in fields else None,
        [_answer(doc, item) for item in doc.items(fields["answers"], "answers")] if "answers" in fields else [],
        [
            Expectation(key, one, _line(value))
            for key, value in expect.items()
            for one in _READERS[key](doc, value, key)
        ],
    )


def _answer(doc: Document, node: Node) -> Answer:
    if isinstance(node, ScalarNode):
        word = doc.text(node, "answer").lower()
        if word in DECISIONS:
            return DECISIONS[word]
        if node.style is None and word not in ("true", "false") and not word.lstrip("-")[:1].isdigit():
            # A backend may take any text for a yes, so a mistyped "reject" must not be sent.
            fix = "Write approve, reject or cancel. To send text as the payload, put it in quotes."
            raise doc.error(node, "this is not an answer", fix)
    elif isinstance(node, SequenceNode):
        fix = "For one answer to each question, write answers:. To send a list, write {payload: [...]}."
        raise doc.error(node, "an answer cannot be a list", fix)
    elif len(node.value) == 1 and (form := doc.text(node.value[0][0], "a key").lower()) in ANSWER_FORMS:
        inner = node.value[0][1]
        if form == "reject":
            return Answer("reject", doc.text(inner, "the reason"))
        if form == "edit" and not isinstance(inner, MappingNode):
            raise doc.error(inner, "edit must hold the call's arguments", "Write it like {edit: {path: b.txt}}.")
        return Answer("edit" if form == "edit" else "custom", doc.data(inner, to_send=True))
    return Answer("custom", doc.data(node, to_send=True))


def _texts(doc: Document, node: Node, key: str) -> list[str]:
    return [doc.text(item, key) for item in doc.items(node, key)]


def _patterns(doc: Document, node: Node, key: str) -> Iterator[re.Pattern[str]]:
    items = doc.items(node, key)
    if isinstance(node, SequenceNode) and node.flow_style and len(items) == 1 and not getattr(items[0], "style", 1):
        raise doc.error(node, "YAML would take these brackets for a list", QUOTE_FIX)
    for item in items:
        text = doc.text(item, key)
        if "\b" in text:
            raise doc.error(item, r"in double quotes, \b is a backspace", "Use single quotes.")
        try:
            yield re.compile(text)
        except (re.error, OverflowError) as error:
            raise doc.error(item, f"not a regular expression: {error}", "For plain text, use contains.") from None


def _calls(doc: Document, node: Node, key: str) -> Iterator[Call]:
    for item in doc.items(node, key):
        fields = doc.fields(item, "a tool", ("name", "args"), ["name"]) if isinstance(item, MappingNode) else {}
        name = doc.text(fields.get("name", item), "a tool's name")
        if "," in name:
            raise doc.error(item, "this would be read as one name", "Write several like [first, second].")
        yield Call(name, _part(doc, fields["args"], "args") if "args" in fields else {})


def _tools(doc: Document, node: Node, key: str) -> list[list[Call]]:
    return [[] if isinstance(node, SequenceNode) and not node.value else list(_calls(doc, node, key))]


def _part(doc: Document, node: Node, key: str) -> Any:
    if not isinstance(node, MappingNode) or not node.value:
        raise doc.error(node, f"{key} must hold the keys to compare", f"Write it like {key}: {{name: value}}.")
    return doc.data(node)


def _asked(doc: Document, node: Node, key: str) -> list[Any]:
    flag = doc.flag(node)
    return _texts(doc, node, key) if flag is None else [flag]


def _error(doc: Document, node: Node, key: str) -> list[str]:
    if doc.flag(node) is not None:
        raise doc.error(node, "error must be a part of the message", "A run must succeed unless error is given.")
    return _texts(doc, node, key)


def _tokens(doc: Document, node: Node, key: str) -> list[int]:
    if not doc.text(node, key).isdecimal():
        raise doc.error(node, f"{key} must be a whole number", "Write it like 2000, with no separator.")
    return [int(doc.number(node, key))]


def _line(node: Node) -> int:
    line: int = node.start_mark.line + 1
    return line


# Each gives the values of the expectations that its key stands for.
_READERS: dict[str, Callable[[Document, Node, str], Any]] = {
    "contains": _texts,
    "not_contains": _texts,
    "matches": _patterns,
    "tools": _tools,
    "not_tools": _calls,
    "asked": _asked,
    "state": lambda doc, node, key: [_part(doc, node, key)],
    "error": _error,
    "max_seconds": lambda doc, node, key: [doc.number(node, key)],
    "max_tokens": _tokens,
}
