"""`state`: the shared state has these values after the turn."""

from __future__ import annotations

from typing import Any

from yaml import Node

from gentui.suite.checks.matching import as_json, describe_part, fits
from gentui.suite.checks.reading import read_keys_to_compare
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome


def read(doc: Document, node: Node, key: str) -> list[Any]:
    return [read_keys_to_compare(doc, node, key)]


def describe(expected: dict[str, Any]) -> str:
    return f"the state has {as_json(expected)}"


def mismatch(expected: dict[str, Any], outcome: Outcome) -> str | None:
    if fits(expected, outcome.state):
        return None
    return describe_part(expected, outcome.state)
