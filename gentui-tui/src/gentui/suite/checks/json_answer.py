"""`json`: the structured answer has these values, or fits this JSON Schema."""

from __future__ import annotations

import json
from typing import Any, NoReturn

from yaml import Node, ScalarNode

from gentui.suite.checks.json_schema import Schema, read_schema
from gentui.suite.checks.matching import as_json, describe_part, describe_reply, fits
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome, replies, without_code_fence
from gentui_core.protocol.wire import too_deep

NOT_JSON = object()


def read(doc: Document, node: Node, key: str) -> list[Any]:
    if schema := read_schema(doc, node):
        return [schema]
    if doc.flag(node) is True:
        return [True]
    if isinstance(node, ScalarNode):
        fix = "Write it like json: {name: value}, or json: {schema: '@answer.json'}. For any JSON, write json: true."
        raise doc.error(node, f"{key} must hold values or a schema", fix)
    return [doc.data(node)]


def describe(expected: Any) -> str:
    if isinstance(expected, Schema):
        return "the answer fits the schema"
    if expected is True:
        return "the answer is JSON"
    return f"the answer has {as_json(expected)}"


def mismatch(expected: Any, outcome: Outcome) -> str | None:
    answer = structured_answer(outcome)
    if answer is NOT_JSON:
        return f"it is not JSON: {describe_reply(outcome.reply)}"
    if isinstance(expected, Schema):
        return expected.mismatch(answer)
    if expected is True or fits(expected, answer):
        return None
    return describe_part(expected, answer)


def structured_answer(outcome: Outcome) -> Any:
    """Return the run's result if that is data, or else the data that the last reply spells, or else NOT_JSON."""
    if isinstance(outcome.run.result, dict | list):
        return outcome.run.result
    texts = replies(outcome.items)
    if not texts:
        return NOT_JSON
    text = without_code_fence(texts[-1])
    try:
        answer = json.loads(text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError):
        return NOT_JSON
    return NOT_JSON if too_deep(answer, text) else answer


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"Python reads {name}, but it is not JSON")
