"""`max_tokens`: the turn used no more."""

from __future__ import annotations

from yaml import Node

from gentui.suite.checks.reading import read_count
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome
from gentui_core.text import count


def read(doc: Document, node: Node, key: str) -> list[int]:
    return [read_count(doc, node, key, minimum=1)]


def describe(limit: int) -> str:
    return f"at most {count(limit, 'token')}"


def mismatch(limit: int, outcome: Outcome) -> str | None:
    tokens = outcome.tokens
    if tokens is None:
        return "the backend reported no usage"
    return count(tokens, "token") if tokens > limit else None
