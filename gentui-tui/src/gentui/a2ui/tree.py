"""A surface that can be read, filled in and pressed."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from a2ui.core import A2uiError, DataModel, SurfaceModel

from gentui.a2ui import limits
from gentui.a2ui.entered import Edit, Entered
from gentui.a2ui.expansion import Expansion
from gentui.a2ui.inputs import format_failure
from gentui.a2ui.nodes import Node
from gentui.a2ui.problems import Problem
from gentui.a2ui.processor import Definition, Processor
from gentui.a2ui.values import Evaluation, OverLimit
from gentui_core.a2ui.action import Action, Press
from gentui_core.errors import UsageError
from gentui_core.text import one_line


class Link(NamedTuple):
    """What pressing a button that calls `openUrl` comes to."""

    url: str


class Tree:
    """The nodes of a Definition, whose data it takes over. Making one may take a second, and changing it is quick."""

    def __init__(self, definition: Definition) -> None:
        self.entered = Entered()
        self._definition = definition
        self._model = SurfaceModel(definition.id, definition.catalog, data_model=DataModel(definition.data))
        self._expansion = Expansion(definition, self._model)
        self.root = self._expansion.root()
        self.problems: list[Problem] = list(dict.fromkeys([*definition.problems, *self._expansion.problems]))
        """What is wrong with the surface as the agent sent it."""
        self.nodes = {node.key: node for node in self.root.walk()}
        self._readers: dict[str, set[Node]] = {}
        for node in self.nodes.values():
            self._note_reads(node)

    def adopt(self, entered: Entered) -> None:
        """Put back what the user had entered in an earlier Tree, except where the agent has since written."""
        self.entered = entered
        edits = [*entered.edits.values(), *entered.without_input]
        entered.edits = {}
        entered.without_input = []
        for edit in edits:
            node = self.nodes.get(edit.node_key)
            is_there = node is not None and node.sent.get(edit.name) == edit.binding
            path = self.path_of(node, edit.name) if node and is_there else None
            if path is None:
                entered.without_input.append(edit)
            elif edit.outlasts(self._get(path)) and self._set(path, edit.value):
                entered.edits[path] = edit
        self._refresh(self._readers_of(list(entered.edits)))
        self._refresh([self.nodes[key] for key in entered.unbound if key in self.nodes])
        for key in (*entered.tabs, *entered.filters, *entered.open_modals, *entered.visited):
            if node := self.nodes.get(key):
                # A Modal's trigger shows whether it is open.
                changed = node.children[0] if node.kind == "Modal" else node
                changed.forget_drawing()

    def shown_children(self, node: Node) -> list[Node]:
        """Return a node's children, without those of the tabs that are not open, or of a closed Modal."""
        if node.kind == "Tabs":
            return node.children[self.open_tab(node) :][:1]
        if node.kind == "Modal" and node.key not in self.entered.open_modals:
            return node.children[:1]
        return node.children

    def shown(self) -> Iterator[Node]:
        """Yield the nodes that the user can see now, in reading order."""
        waiting = [self.root]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(self.shown_children(node))

    def open_tab(self, tabs: Node) -> int:
        index = self.entered.tabs.get(tabs.key, 0)
        return index if index < len(tabs.children) else 0

    def choose_tab(self, tabs: Node, index: int) -> None:
        self.entered.tabs[tabs.key] = index
        tabs.forget_drawing()

    def toggle_modal(self, modal: Node) -> None:
        self.entered.open_modals ^= {modal.key}
        modal.children[0].forget_drawing()

    def filter_choices(self, picker: Node, sought: str) -> None:
        self.entered.filters[picker.key] = sought
        picker.forget_drawing()

    def visit(self, node: Node) -> None:
        """Have a node's failing checks shown from now on."""
        if node.key not in self.entered.visited:
            self.entered.visited.add(node.key)
            node.forget_drawing()

    def path_of(self, node: Node, name: str = "value") -> str | None:
        """Return the path that a property is bound to, if any."""
        return self._expansion.scope_of(node).path_of(node.sent.get(name))

    def enter(self, node: Node, value: Any, name: str = "value") -> None:
        """Give an input a value, and bring up to date what depends on it."""
        path = self.path_of(node, name)
        if path is not None:
            earlier = self.entered.edits.get(path)
            replaces = deepcopy(self._get(path)) if earlier is None else earlier.replaces
            if self._set(path, value):
                self.entered.edits[path] = Edit(value, replaces, node.key, name, node.sent[name])
                self._refresh(self._readers_of([path]))
                return
        if name == "value":
            self.entered.unbound[node.key] = value
            self._refresh([node])

    def press(self, button: Node, name: str = "action") -> Press | Link | None:
        """Return what pressing a button comes to. Raises UsageError if its checks fail, or it has no action."""
        if button.failures:
            raise UsageError(f"{one_line(button.label)} is disabled", "\n".join(button.failures))
        action = button.sent.get(name)
        self._expansion.evaluation = Evaluation()
        scope = self._expansion.scope_of(button)
        try:
            if isinstance(action, dict) and "functionCall" in action:
                # No function but `openUrl` has any effect.
                url = scope.link_in(action)
                return Link(url) if url else None
            resolved = scope.resolve_action(action) if isinstance(action, dict) else {}
        except OverLimit as limit:
            raise UsageError(f"{one_line(button.label)} cannot be sent", str(limit)) from None
        return self._press_of(button, resolved)

    def _press_of(self, button: Node, action: dict[str, Any]) -> Press:
        events: list[dict[str, Any]] = []
        subscription = self._model.on_action.subscribe(events.append)
        self._model.dispatch_action(action, button.id)
        subscription.unsubscribe()
        if not events:
            reason = 'The agent did not give this button an action with an "event" that has a "name".'
            raise UsageError(f"{one_line(button.label)} does nothing", reason)
        sends_data = self._definition.sends_data
        # What its checks read is kept too, so that the press can be made again from a saved thread or a test.
        reads = {"/"} if sends_data else self._expansion.evaluation.reads | button.reads
        filled = {}
        sent = _related(self.entered.edits, reads)
        for path, edit in self.entered.edits.items():
            if path not in sent:
                continue
            field = self.nodes[edit.node_key]
            if failure := format_failure(field):
                raise UsageError(f"{one_line(field.label) or 'A field'} is not filled in correctly", failure)
            if not field.is_obscured:
                filled[path] = edit.value
        data = self._model.data_model.get("/") if sends_data else None
        obscured = tuple(field.text("value") for field in self._readers_of(list(reads)) if field.is_obscured)
        return Press(Action(deepcopy(events[0]), button.label, deepcopy(filled), deepcopy(data)), obscured)

    def mark_submitted(self, press: Press) -> None:
        """Note which edits have gone with a press, and empty the password fields among them."""
        sent = set(press.action.filled)
        for path, edit in list(self.entered.edits.items()):
            field = self.nodes[edit.node_key]
            if field.is_obscured and edit.value in press.obscured:
                self.enter(field, "")
                sent.add(path)
        for path in sent & set(self.entered.edits):
            self.entered.edits[path] = self.entered.edits[path]._replace(was_submitted=True)

    def _get(self, path: str) -> Any:
        try:
            return self._model.data_model.get(path)
        except A2uiError:
            return None

    def _set(self, path: str, value: Any) -> bool:
        """Write to the data. Returns False for a path that cannot hold a value, such as one that leads into a text."""
        if len(path) > limits.MAX_PATH_CHARACTERS:
            return False
        try:
            self._model.data_model.set(path, deepcopy(value))
        except A2uiError:
            return False
        return True

    def _note_reads(self, node: Node) -> None:
        for path in node.reads:
            self._readers.setdefault(path, set()).add(node)

    def _readers_of(self, paths: list[str]) -> list[Node]:
        """Return the nodes that read these paths, what they lie in, or a part of them."""
        return list({node for path in _related(self._readers, paths) for node in self._readers[path]})

    def _refresh(self, nodes: list[Node]) -> None:
        self._expansion.evaluation = Evaluation()
        for node in nodes:
            if node.key in self.entered.unbound:
                node.sent = {**node.sent, "value": self.entered.unbound[node.key]}
            if self._expansion.refresh(node):
                node.forget_drawing()
            self._note_reads(node)


def _related(candidates: Collection[str], paths: Collection[str]) -> set[str]:
    """Return the candidates that are one of `paths`, lie in one, or hold one."""
    inside = tuple(f"{path.rstrip('/')}/" for path in paths)
    related = {each for each in candidates if each.startswith(inside)}
    for path in paths:
        steps = path.split("/")
        holders = ("/".join(steps[:length]) or "/" for length in range(1, len(steps) + 1))
        related.update(holder for holder in holders if holder in candidates)
    return related


def tree_of(messages: list[Any]) -> Tree:
    """Return the Tree for all of a surface's messages."""
    return Tree(Processor().read(messages, len(messages)))
