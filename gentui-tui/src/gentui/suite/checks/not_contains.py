"""`not_contains`: the reply has none of these texts."""

from __future__ import annotations

from yaml import Node

from gentui.suite.checks.matching import as_json, describe_reply, has_text
from gentui.suite.checks.reading import read_texts
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome


def read(doc: Document, node: Node, key: str) -> list[str]:
    return read_texts(doc, node, key)


def describe(text: str) -> str:
    return f"the reply does not contain {as_json(text)}"


def mismatch(text: str, outcome: Outcome) -> str | None:
    if not has_text(outcome.reply, text):
        return None
    return describe_reply(outcome.reply, text)
