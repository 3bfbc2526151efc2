"""`contains_any`: the reply has at least one of these texts."""

from __future__ import annotations

from yaml import Node

from gentui.suite.checks.matching import as_json, describe_reply, has_text
from gentui.suite.checks.reading import read_texts
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome


def read(doc: Document, node: Node, key: str) -> list[list[str]]:
    return [read_texts(doc, node, key)]


def describe(texts: list[str]) -> str:
    return f"the reply contains {' or '.join(as_json(text) for text in texts)}"


def mismatch(texts: list[str], outcome: Outcome) -> str | None:
    reply = outcome.reply
    if any(has_text(reply, text) for text in texts):
        return None
    return describe_reply(reply)
