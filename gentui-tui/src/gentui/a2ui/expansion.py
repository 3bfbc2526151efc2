"""Makes the nodes of a surface: it follows children by their ids, repeats templates, and works out values."""

from __future__ import annotations

from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

from gentui.a2ui import catalog, limits
from gentui.a2ui.inputs import format_failure
from gentui.a2ui.nodes import Node
from gentui.a2ui.patterns import PatternRefused
from gentui.a2ui.problems import Problem
from gentui.a2ui.processor import Definition
from gentui.a2ui.validation import name_of
from gentui.a2ui.values import Evaluation, OverLimit, Scope
from gentui_core.contract import as_text
from gentui_core.text import count, one_line, quoted

_NOT_VALUES = ("id", "component", "child", "children", "checks", "action")
# In a component that we do not know, these hold a child if their value is some component's id.
_USUAL_SLOTS = ("header", "trigger", "content", "body", "footer")
_ID_KEYS = ("id", "key", "uuid")
_MOST_FIELDS_COMPARED = 20
_LONGEST_REASON = 160


class _Child(NamedTuple):
    id: Any
    scope: str
    row: str
    """What its item is known by, in a template. Unlike `scope`, it stays when the agent moves the item."""


class Expansion:
    """Makes nodes from the components of one Definition, and brings them up to date when the data changes."""

    def __init__(self, definition: Definition, model: Any) -> None:
        self.problems: dict[Problem, None] = {}
        self.evaluation = Evaluation()
        self._components = definition.components
        self._invalid_ids = definition.invalid_ids
        self._model = model
        self._keys: Counter[str] = Counter()
        self._made = 0
        self._limit_reached = ""
        model.on_error.subscribe(lambda error: self.evaluation.errors.append(error["message"]))

    def root(self) -> Node:
        return self._node(_Child("root", "/", ""), None, ())

    def scope_of(self, node: Node) -> Scope:
        return Scope(self._model, node.scope, self.evaluation)

    def refresh(self, node: Node) -> bool:
        """Work out a node's values again, and return whether they have changed. No input adds a row to a template."""
        before = (node.props, node.link, node.failures)
        try:
            self._evaluate(node)
        except OverLimit as limit:
            self.problems[Problem("limit", str(limit))] = None
            # A button whose checks could not be run must not be pressed.
            node.failures = [str(limit)]
        return before != (node.props, node.link, node.failures)

    def _node(self, child: _Child, parent: Node | None, above: tuple[str, ...]) -> Node:
        self._made += 1
        if not isinstance(child.id, str):
            return self._stand_in(parent, "a child that is not an id")
        if child.id not in self._components:
            return self._stand_in(parent, f"{quoted(child.id)} has not arrived")
        if child.id in above and _is_inside_itself(child, parent):
            return self._stand_in(parent, f"{quoted(child.id)} is inside itself")
        if len(above) >= limits.MAX_DEPTH:
            text = f"Components are nested more than {limits.MAX_DEPTH} levels deep."
            self.problems[Problem("limit", text)] = None
            return self._stand_in(parent, "nested too deeply")
        sent = self._components[child.id]
        node = Node(self._key(f"{child.id}@{child.row}"), child.id, sent["component"], child.scope, sent)
        node.parent = parent
        node.row = child.row
        try:
            self._evaluate(node)
        except OverLimit as limit:
            self._reach_limit(str(limit))
            return self._stand_in(parent, "not shown")
        self._add_children(node, (*above, child.id))
        return node

    def _key(self, name: str) -> str:
        self._keys[name] += 1
        return f"{name}#{self._keys[name]}"

    def _stand_in(self, parent: Node | None, text: str) -> Node:
        return Node(self._key(""), "", "", props={"text": text}, parent=parent)

    def _reach_limit(self, text: str) -> None:
        self._limit_reached = text
        self.problems[Problem("limit", text)] = None

    def _add_children(self, node: Node, above: tuple[str, ...]) -> None:
        children, total = self._children_of(node)
        for child in children:
            if self._made >= limits.MAX_COMPONENTS:
                self._reach_limit(f"The surface has more than {limits.MAX_COMPONENTS:,} components.")
            if self._limit_reached:
                break
            node.children.append(self._node(child, node, above))
        if left_out := total - len(node.children):
            node.children.append(self._stand_in(node, f"{left_out:,} more not shown"))

    def _children_of(self, node: Node) -> tuple[list[_Child], int]:
        """Return the children to make, and how many there are in all."""
        sent = node.sent
        ids: list[Any] = []
        if node.kind == "Tabs":
            ids = [tab.get("child") for tab in node.objects("tabs")]
        elif node.kind == "Modal":
            ids = [sent.get("trigger"), sent.get("content")]
        elif isinstance(sent.get("children"), dict):
            return self._rows_of(node, sent["children"])
        elif isinstance(sent.get("children"), list):
            ids = list(sent["children"])
        elif "child" in sent:
            ids = [sent["child"]]
        if node.kind not in catalog.BASIC:
            ids += [sent[key] for key in self._slots_of(sent)]
        return [_Child(id, node.scope, node.row) for id in ids[: limits.MAX_COMPONENTS]], len(ids)

    def _slots_of(self, sent: dict[str, Any]) -> list[str]:
        keys = [key for key in sent if key in _USUAL_SLOTS or key.endswith("Child")]
        return [key for key in keys if isinstance(sent[key], str) and sent[key] in self._components]

    def _rows_of(self, node: Node, template: dict[str, Any]) -> tuple[list[_Child], int]:
        scope = self.scope_of(node)
        path = scope.absolute(as_text(template.get("path")))
        items = Scope(self._model, node.scope, Evaluation()).read(path)
        if items is None:
            return [], 0
        if not isinstance(items, list):
            self.problems[Problem("invalid", f"{name_of(node.sent)}: {quoted(path)} is not a list.")] = None
            return [], 0
        if len(items) > limits.MAX_ROWS:
            text = f"{name_of(node.sent)} has {count(len(items), 'row')}, and the first {limits.MAX_ROWS:,} are shown."
            self.problems[Problem("limit", text)] = None
        rows = [
            _Child(template.get("componentId"), f"{path.rstrip('/')}/{index}", f"{node.row}/{_identity_of(item)}")
            for index, item in enumerate(items[: min(limits.MAX_ROWS, limits.MAX_COMPONENTS - self._made + 1)])
        ]
        return rows, len(items)

    def _evaluate(self, node: Node) -> None:
        evaluation = self.evaluation
        evaluation.begin()
        scope = self.scope_of(node)
        left_out = _NOT_VALUES if node.kind in catalog.BASIC else (*_NOT_VALUES, *self._slots_of(node.sent))
        node.props = {
            key: scope.resolve_dynamic_value(value) for key, value in node.sent.items() if key not in left_out
        }
        if not evaluation.read_nothing:
            self._note_errors(node, evaluation.errors)
        node.link = scope.link_in(node.sent.get("action"))
        node.failures = self._failures_of(node, scope)
        node.reads = evaluation.reads

    def _failures_of(self, node: Node, scope: Scope) -> list[str]:
        checks = node.sent.get("checks")
        failures = [self._failure_of(check, node, scope) for check in checks] if isinstance(checks, list) else []
        if "value" in node.props:
            failures += [format_failure(node), self._pattern_failure(node)]
        return [failure for failure in failures if failure]

    def _failure_of(self, check: Any, node: Node, scope: Scope) -> str:
        """Return a check's message if it fails. One that cannot be worked out fails, and says why."""
        if not isinstance(check, dict):
            return ""
        self.evaluation.errors = []
        result = scope.resolve_dynamic_value(check.get("condition", check))
        if self.evaluation.errors:
            self._note_errors(node, self.evaluation.errors)
            return one_line(self.evaluation.errors[0], _LONGEST_REASON)
        outcome = result if isinstance(result, dict) and "valid" in result else {"valid": result}
        if outcome["valid"]:
            return ""
        message = as_text(check.get("message") or outcome.get("message"))
        return message or "A check has failed, and the agent gave no message for it."

    def _pattern_failure(self, node: Node) -> str:
        pattern = node.text("validationRegexp")
        text = node.text("value")
        try:
            # An empty field is matched too, so that a pattern which is not valid is reported at once.
            if pattern and not self.evaluation.patterns.matches(pattern, text) and text:
                return f"The text must match the pattern {one_line(pattern)}"
        except PatternRefused as refusal:
            self._note_errors(node, [str(refusal)])
            return str(refusal)
        return ""

    def _note_errors(self, node: Node, errors: list[str]) -> None:
        if errors and node.id not in self._invalid_ids:
            reason = one_line(errors[0], _LONGEST_REASON).rstrip(".")
            self.problems[Problem("invalid", f"{name_of(node.sent)}: {reason}.")] = None


def _identity_of(item: Any) -> int:
    """Return what tells an item from its neighbours: its id, or else its texts. Its numbers may change as it stays."""
    if not isinstance(item, dict):
        return hash(item) if isinstance(item, str | int | float) else 0
    for key in _ID_KEYS:
        if isinstance(item.get(key), str | int):
            return hash(item[key])
    return hash(tuple(value for value in islice(item.values(), _MOST_FIELDS_COMPARED) if isinstance(value, str)))


def _is_inside_itself(child: _Child, parent: Node | None) -> bool:
    """Whether it would repeat for ever. A template that goes deeper into the data, as for a tree, comes to an end."""
    while parent is not None:
        if (parent.id, parent.scope) == (child.id, child.scope):
            return True
        parent = parent.parent
    return False
