"""Reads, finds and describes the tool calls that a test names."""

from __future__ import annotations

from yaml import MappingNode, Node, ScalarNode

from gentui.suite.checks.matching import as_json, fits, has_text, texts_in
from gentui.suite.checks.reading import read_keys_to_compare, read_texts
from gentui.suite.model import ExpectedCall
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome
from gentui.suite.tool_results import result_of
from gentui_core import ToolCall
from gentui_core.files.contents import readable_text

CALL_KEYS = ("name", "args", "result", "status")
STATUSES = ("done", "failed", "rejected", "waiting", "stopped", "no result")
OTHER_STATUS_WORDS = {"ok": "done", "success": "done", "error": "failed"}


def read_calls(doc: Document, node: Node, key: str) -> list[ExpectedCall]:
    return [_read_call(doc, item) for item in doc.items(node, key)]


def _read_call(doc: Document, node: Node) -> ExpectedCall:
    """Read a tool's name, or a mapping with its name and what else must hold of the call."""
    fields = {"name": node}
    if isinstance(node, MappingNode):
        fields = doc.fields(node, "a tool", known=CALL_KEYS, required=["name"])
    name = doc.text(fields["name"], "a tool's name")
    if "," in name:
        raise doc.error(node, "this would be read as one name", "Write several like [first, second].")
    args = read_keys_to_compare(doc, fields["args"], "args") if "args" in fields else {}
    status = _read_status(doc, fields["status"]) if "status" in fields else None
    if "result" not in fields:
        return ExpectedCall(name, args, status=status)
    result = fields["result"]
    if isinstance(result, MappingNode):
        return ExpectedCall(name, args, result_data=read_keys_to_compare(doc, result, "result"), status=status)
    if all(isinstance(item, ScalarNode) for item in doc.items(result, "result")):
        return ExpectedCall(name, args, result_texts=read_texts(doc, result, "result"), status=status)
    return ExpectedCall(name, args, result_data=doc.data(result), status=status)


def _read_status(doc: Document, node: Node) -> str:
    word = doc.text(node, "status").strip().lower()
    status = OTHER_STATUS_WORDS.get(word, word)
    if status not in STATUSES:
        raise doc.error(node, "this is not a status", f"Write one of: {', '.join(STATUSES)}.")
    return status


def is_call(expected: ExpectedCall, call: ToolCall, outcome: Outcome) -> bool:
    if call.name.casefold() != expected.name.casefold():
        return False
    if expected.args and not fits(expected.args, call.args):
        return False
    if expected.status is not None and expected.status != outcome.status_of(call):
        return False
    return not _is_about_result(expected) or _has_result(expected, call)


def _is_about_result(expected: ExpectedCall) -> bool:
    return bool(expected.result_texts) or expected.result_data is not None


def _has_result(expected: ExpectedCall, call: ToolCall) -> bool:
    text = call.result_text
    if text is None:
        return False
    data = result_of(call)
    if expected.result_data is not None:
        return fits(expected.result_data, data)
    # JSON escapes quotes, line breaks and often accents, so its texts are also searched as they read.
    searched = "\n".join([text, *texts_in(data)])
    return all(has_text(searched, part) for part in expected.result_texts)


def describe_expected(call: ExpectedCall) -> str:
    parts = [call.name]
    if call.args:
        parts.append(as_json(call.args))
    if call.status is not None:
        parts.append(f"({call.status})")
    if call.result_data is not None:
        parts.append(f"→ {as_json(call.result_data)}")
    if call.result_texts:
        parts.append(f"→ {', '.join(as_json(text) for text in call.result_texts)}")
    return " ".join(parts)


def describe_made(calls: list[ToolCall], expected: list[ExpectedCall], outcome: Outcome) -> str:
    """Write a line for each call. It has the call's status and result if the test asks about either."""
    if not calls:
        return "no tool was called"
    asked_about = {call.name.casefold() for call in expected if call.status or _is_about_result(call)}
    lines = []
    for call in calls:
        line = f"{call.name or '(unnamed)'} {call.arguments}"
        if call.name.casefold() in asked_about:
            line += f" ({outcome.status_of(call)})"
            if result := readable_text(call):
                line += f" → {result}"
        lines.append(line)
    return "\n".join(lines)
