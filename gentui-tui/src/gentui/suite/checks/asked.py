"""`asked`: whether the agent asked anything or, given a text, that a question holds it."""

from __future__ import annotations

from yaml import Node

from gentui.suite.checks.matching import as_json, has_text
from gentui.suite.checks.reading import read_texts
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome
from gentui_core import Question
from gentui_core.contract import as_text


def read(doc: Document, node: Node, key: str) -> list[bool] | list[str]:
    flag = doc.flag(node)
    if flag is not None:
        return [flag]
    return read_texts(doc, node, key)


def describe(wanted: bool | str) -> str:
    if isinstance(wanted, str):
        return f"a question about {as_json(wanted)}"
    return "a question" if wanted else "no question"


def mismatch(wanted: bool | str, outcome: Outcome) -> str | None:
    questions = outcome.questions
    if isinstance(wanted, str):
        is_met = any(has_text(question_text(question), wanted) for question in questions)
    else:
        is_met = bool(questions) == wanted
    return None if is_met else describe_questions(questions)


def describe_questions(questions: list[Question]) -> str:
    if not questions:
        return "nothing was asked"
    return "\n".join(f"asked: {question_text(question)}" for question in questions)


def question_text(question: Question) -> str:
    """Return all that a question shows: its message, the call that it is about, and its details."""
    call = f"{question.call.name} {question.call.arguments}" if question.call else ""
    parts = (question.message, call, as_text(question.details))
    return " ".join(part for part in parts if part)
