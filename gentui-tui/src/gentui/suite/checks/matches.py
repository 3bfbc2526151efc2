"""`matches`: each of these regular expressions is found in the reply."""

from __future__ import annotations

import re

from yaml import Node, SequenceNode

from gentui.suite.checks.matching import describe_reply
from gentui.suite.nodes import Document, is_unquoted
from gentui.suite.outcome import Outcome
from gentui.suite.syntax import QUOTE_FIX

_LEADING_COMMENT = re.compile(r"\(\?#(?P<label>[^)]+)\)")


def read(doc: Document, node: Node, key: str) -> list[re.Pattern[str]]:
    items = doc.items(node, key)
    in_brackets = isinstance(node, SequenceNode) and node.flow_style
    if in_brackets and len(items) == 1 and is_unquoted(items[0]):
        # This is most likely a character class, such as [a-z].
        raise doc.error(node, "YAML would take these brackets for a list", QUOTE_FIX)
    return [_read_pattern(doc, item, key) for item in items]


def _read_pattern(doc: Document, node: Node, key: str) -> re.Pattern[str]:
    text = doc.pattern(node, key)
    if "\b" in text:
        raise doc.error(node, r"in double quotes, \b is a backspace", "Use single quotes.")
    try:
        return re.compile(text)
    except (re.error, OverflowError) as error:
        raise doc.error(node, f"not a regular expression: {error}", "For plain text, use contains.") from None


def describe(pattern: re.Pattern[str]) -> str:
    """A pattern may start with a comment that says what it stands for, as those of `/save_test` do."""
    if labelled := _LEADING_COMMENT.match(pattern.pattern):
        return f"the reply matches the pattern for {labelled['label']}"
    return f"the reply matches {pattern.pattern}"


def mismatch(pattern: re.Pattern[str], outcome: Outcome) -> str | None:
    if pattern.search(outcome.reply):
        return None
    return describe_reply(outcome.reply)
