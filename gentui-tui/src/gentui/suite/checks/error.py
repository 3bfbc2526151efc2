"""`error`: the run failed, and its message has each of these texts."""

from __future__ import annotations

from yaml import Node

from gentui.suite.checks.matching import as_json, has_text
from gentui.suite.checks.reading import read_texts
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome


def read(doc: Document, node: Node, key: str) -> list[str]:
    if doc.flag(node) is not None:
        raise doc.error(
            node, "error must be a part of the message", "To expect that the run succeeds, leave error out."
        )
    return read_texts(doc, node, key)


def describe(text: str) -> str:
    return f"the run fails with {as_json(text)}"


def mismatch(text: str, outcome: Outcome) -> str | None:
    error = outcome.run.error
    if error is None:
        return "it did not fail"
    return None if has_text(str(error), text) else str(error)
