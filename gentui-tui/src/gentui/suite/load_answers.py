"""Reads an answer to the agent's question. Nothing mistyped is sent, since a backend may take it for a yes."""

from __future__ import annotations

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gentui.suite.datasets.filled import cells_in
from gentui.suite.nodes import Document, is_unquoted
from gentui_core.approvals.answer import Answer

_ANSWER_WORDS = {"approve": Answer("approve"), "reject": Answer("reject"), "cancel": Answer("cancel")}
_ANSWER_FORMS = ("edit", "reject", "payload")


def is_answer_form(key: str) -> bool:
    """Say whether an answer with only this key, as in `{reject: why}`, is a decision and not a payload itself."""
    return key.lower() in _ANSWER_FORMS


def read_answer(doc: Document, node: Node) -> Answer:
    if cells_in(node):
        return _read_answer_from_cell(doc, node)
    if isinstance(node, ScalarNode):
        return _read_scalar_answer(doc, node)
    if isinstance(node, SequenceNode):
        fix = "For one answer to each question, write answers:. To send a list, write {payload: [...]}."
        raise doc.error(node, "an answer cannot be a list", fix)
    if len(node.value) == 1:
        key_node, value_node = node.value[0]
        doc.refuse_cells(key_node, "the key of an answer")
        key = doc.text(key_node, "a key")
        if is_answer_form(key):
            return _read_answer_form(doc, key.lower(), value_node)
    return Answer("custom", doc.data(node, to_send=True))


def _read_answer_from_cell(doc: Document, node: Node) -> Answer:
    """Read one of the three decisions. Quotes around a placeholder do not show that its cell is meant as a payload."""
    word = doc.text(node, "answer").strip().lower() if isinstance(node, ScalarNode) else ""
    if word not in _ANSWER_WORDS:
        fix = "Write approve, reject or cancel in the cell. To send the cell itself, write {payload: {{column}}}."
        raise doc.error(node, "this is not an answer", fix)
    return _ANSWER_WORDS[word]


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
