"""What is wrong with a surface, and how much that matters."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from gentui.a2ui.problems import Problem, ProblemKind
from gentui_core import Item, Message, ToolCall
from gentui_core.a2ui import sources
from gentui_core.a2ui.surfaces import is_surface_activity
from gentui_core.extras import how_to_add
from gentui_core.protocol.rules import Severity
from gentui_core.text import quoted

if TYPE_CHECKING:
    from gentui.a2ui.tree import Tree

INCOMPLETE = "surface-incomplete"
OWN_COMPONENT = "surface-own-component"
UNCHECKED = "surface-unchecked"

# The specification's id, and the one that AG-UI's adapters give the same catalog.
_BASIC_CATALOG = re.compile(r"https://a2ui\.org/specification/v[\d_]+/(catalogs/basic/catalog|basic_catalog)\.json")
# Also as Python writes a dict, and inside a JSON string.
_START_OF_ENVELOPE = re.compile(r"""\s*"?\{\s*\\?["']a2ui_operations\\?["']\s*:""")


class _Rule(NamedTuple):
    severity: Severity
    name: str
    fix: str


_RULES: dict[ProblemKind, _Rule] = {
    "invalid": _Rule("break", "surface-invalid", "Send what A2UI v0.9 or 1.0 and its basic catalog allow."),
    "incomplete": _Rule("break", INCOMPLETE, 'Send a component with the id "root", and every child that is named.'),
    "unknown-component": _Rule(
        "contract", "surface-unknown-component", "Use a component of the basic catalog, or name your own in catalogId."
    ),
    "unknown-property": _Rule("contract", "surface-unknown-property", "Leave it out, or correct its name."),
    "limit": _Rule(
        "note", "surface-limit", "What lies past a limit went unchecked. docs/guides/surfaces.md lists them."
    ),
}
_OWN_COMPONENT_RULE = _Rule("note", OWN_COMPONENT, "Gentui draws it as a box, unless a plugin has a widget for it.")


class Fault(NamedTuple):
    severity: Severity
    rule: str
    message: str
    fix: str


def read_tree(messages: list[Any]) -> Tree:
    """Return the Tree of a surface. This is slow, and needs the extra. One that cannot be read is invalid."""
    from gentui.a2ui.tree import tree_of

    try:
        return tree_of(messages)
    except Exception as error:
        tree = tree_of([])
        tree.problems = [Problem("invalid", f"It cannot be read ({type(error).__name__}).")]
        return tree


def faults_of(id: str, messages: list[Any], tree: Tree) -> list[Fault]:
    faults = []
    for problem in tree.problems:
        rule = _RULES[problem.kind]
        text = problem.text
        if problem.kind == "unknown-component" and _names_its_own_catalog(messages):
            rule = _OWN_COMPONENT_RULE
            text = f"{text.rpartition(': ')[0]} went unchecked, since it is from the backend's own catalog."
        faults.append(Fault(rule.severity, rule.name, f"Surface {quoted(id)}: {text}", rule.fix))
    return faults


def failure_of(item: Item | None) -> Fault | None:
    """Return a fault if a call's result or an activity has no surface, though the backend set out to make one."""
    reason = ""
    if isinstance(item, ToolCall) and item.result is not None:
        envelope = sources.envelope_in(item.result.text)
        if not envelope and _START_OF_ENVELOPE.match(item.result.text):
            message = f"The result of {quoted(item.name)} begins as a surface, but cannot be read as JSON."
            return Fault("break", "surface-invalid", message, "Return all of it, as json.dumps writes it.")
        reason = sources.failure_in(envelope)
    elif isinstance(item, Message) and isinstance(item.body, dict) and is_surface_activity(item):
        reason = sources.failure_in(item.body)
    if not reason:
        return None
    fix = "Its model made no valid surface. See the backend's log, and what that model is told of the catalog."
    return Fault("break", "surface-failed", f"The backend gave up making a surface: {reason}", fix)


def unchecked_fault() -> Fault:
    return Fault("note", UNCHECKED, "Surfaces went unchecked, since the a2ui extra is missing.", how_to_add("a2ui"))


def _names_its_own_catalog(messages: list[Any]) -> bool:
    created = messages[0].get("createSurface") if isinstance(messages[0], dict) else None
    catalog = created.get("catalogId") if isinstance(created, dict) else None
    return isinstance(catalog, str) and not _BASIC_CATALOG.fullmatch(catalog)
