"""Reads `fill` and `press`, with which a turn uses a surface in place of saying something."""

from __future__ import annotations

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gentui.suite.model import Fill, Target
from gentui.suite.nodes import Document, is_unquoted, line_number

ACTION_KEYS = ("fill", "press")

_KEYS_WITHOUT_A_PRESS = ("fill", "expect")
CHECKS_WITHOUT_A_RUN = ("shows", "judge")


def read_press(doc: Document, fields: dict[str, Node]) -> Target | None:
    if "press" not in fields:
        return None
    node = fields["press"]
    if not isinstance(node, ScalarNode):
        fix = "Write it like press: Book, with no brackets. Give each further press a turn of its own."
        raise doc.error(node, "press must name one button", fix)
    return Target(doc.text(node, "press").strip(), line_number(node))


def read_fills(doc: Document, fields: dict[str, Node]) -> list[Fill]:
    if "fill" not in fields:
        return []
    node = fields["fill"]
    if not isinstance(node, MappingNode) or not node.value:
        raise doc.error(node, "fill must hold a value for each field", "Write it like fill: {Name: Ada, Guests: 2}.")
    fills: dict[str, Fill] = {}
    for key, value in node.value:
        name = doc.text(key, "a field's name").strip()
        if name in fills:
            raise doc.error(key, "this field is given twice", "Give it once.")
        fills[name] = Fill(Target(name, line_number(key)), _read_value(doc, value))
    return list(fills.values())


def refuse_misplaced_keys(doc: Document, fields: dict[str, Node], *, is_first: bool) -> None:
    """Raise UsageError if a turn that fills or presses could not work, or has a key that would do nothing."""
    action = next(fields[key] for key in fields if key in ACTION_KEYS)
    for key in ("say", "attach"):
        if key in fields:
            fix = "Start a new turn with a dash, since a surface is used between messages."
            raise doc.error(action, f"a turn cannot have {key} and also fill or press", fix)
    if is_first:
        raise doc.error(
            action, "the first turn has no surface to use", "Put a turn before it that asks for one with say."
        )
    if "press" in fields:
        return
    fix = "Add press:, or move this to the turn that presses."
    for key, node in fields.items():
        if key not in _KEYS_WITHOUT_A_PRESS:
            raise doc.error(node, f"{key} has no effect, since filling alone sends nothing", fix)
    expect = fields.get("expect")
    for key_node, _ in expect.value if isinstance(expect, MappingNode) else ():
        key = doc.text(key_node, "a key").lower()
        if key not in CHECKS_WITHOUT_A_RUN:
            raise doc.error(key_node, f"{key} has nothing to check, since filling alone sends nothing", fix)


def _read_value(doc: Document, node: Node) -> str | list[str]:
    """Read a value as it was typed. Only the field can tell whether `no` is a word, and 1.10 a number."""
    if isinstance(node, SequenceNode):
        return [doc.text(item, "a choice") for item in node.value]
    if not isinstance(node, ScalarNode):
        fix = "Give a text, a number, true or false, or a list of choices."
        raise doc.error(node, "a field's value cannot hold keys", fix)
    if node.value.strip():
        return doc.text(node, "a field's value")
    if is_unquoted(node):
        raise doc.error(
            node, "a field's value is empty", "Write '' to clear it. A value that starts with # needs quotes."
        )
    blank: str = node.value
    return blank
