"""`judge`: a model finds that each of these criteria is met. `gentui.suite.judging` asks it."""

from __future__ import annotations

from yaml import Node

from gentui.address import parse_address
from gentui.suite.checks.reading import read_texts
from gentui.suite.nodes import Document


def read(doc: Document, node: Node, key: str) -> list[str]:
    criteria = read_texts(doc, node, key)
    if any(parse_address(criterion).is_model for criterion in criteria):
        fix = "Name the judge at the top of the suite, or with --judge. Here, write what it should check."
        raise doc.error(node, "this is a model, and not a criterion", fix)
    return criteria


def describe(criterion: str) -> str:
    return criterion
