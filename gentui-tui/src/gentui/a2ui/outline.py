"""A surface as plain lines of text, in the order in which a person would read it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gentui.a2ui import catalog, inputs
from gentui.a2ui.nodes import INPUTS, MEDIA, Node
from gentui.a2ui.shown import icon_in, media_of, other_properties, value_in
from gentui.reading.markdown.plain import plain_lines
from gentui_core.contract import as_text
from gentui_core.redact import scrub
from gentui_core.text import visible

if TYPE_CHECKING:
    from gentui.a2ui.tree import Tree


def outline(tree: Tree, node: Node | None = None, *, with_hidden: bool = False) -> list[str]:
    """Return what a surface, or one node of it, shows. No line is blank, and hidden characters are marked.

    `with_hidden` adds the tabs that are not open and the content of closed Modals. A password is never in it.
    """
    passwords = [each.text("value") for each in tree.nodes.values() if each.is_obscured]
    text = "\n".join(_Reader(tree, with_hidden).lines_of(node or tree.root))
    return [line.rstrip() for line in visible(scrub(text, passwords)).split("\n") if line.strip()]


class _Reader:
    def __init__(self, tree: Tree, with_hidden: bool) -> None:
        self._tree = tree
        self._with_hidden = with_hidden

    def lines_of(self, node: Node) -> list[str]:
        failures = node.failures if node.key in self._tree.entered.visited else []
        if node.kind in INPUTS:
            return [_input_line(node), *failures]
        children = node.children if self._with_hidden else self._tree.shown_children(node)
        parts = [lines for child in children if (lines := self.lines_of(child))]
        inside = [line for lines in parts for line in lines]
        if node.kind == "Button":
            return [_button_line(node, inside), *failures]
        if node.kind == "Row" and len(inside) == len(parts):
            return [" ".join(inside)]
        return [*_own_lines(node), *inside]


def _own_lines(node: Node) -> list[str]:
    """Return what a node shows apart from its children."""
    if not node.kind:
        return [f"({node.text('text')})"]
    if node.kind == "Text":
        return plain_lines(node.text("text"))
    if node.kind == "Icon":
        return [icon_in(node)]
    if node.kind == "Tabs":
        return [" | ".join(as_text(tab.get("title")) for tab in node.objects("tabs"))]
    if node.kind in MEDIA:
        media = media_of(node)
        name = _labelled(media.name, media.description)
        return [f"[{name.removesuffix(':')}] ({media.address})"]
    if node.kind in catalog.BASIC:
        return []
    return [node.kind, *(_labelled(name, text) for name, text in other_properties(node).items())]


def _button_line(button: Node, inside: list[str]) -> str:
    has_words = any(node.kind == "Text" for node in button.walk())
    line = f"[{' '.join(inside) if has_words else button.label}]"
    return f"{line} (disabled)" if button.failures else line


def _input_line(node: Node) -> str:
    if node.kind == "CheckBox":
        return f"[{'x' if inputs.is_ticked(node) else ' '}] {node.label}"
    if node.kind == "ChoicePicker":
        return _labelled(node.label, _options(node))
    return _labelled(node.label, value_in(node) or node.text("placeholder"))


def _options(picker: Node) -> str:
    chosen = inputs.chosen_in(picker)
    options = []
    for choice in inputs.choices_of(picker):
        mark = "x" if choice.value in chosen else " "
        box = f"[{mark}]" if inputs.takes_several(picker) else f"({mark})"
        options.append(f"{box} {choice.label}")
    return " ".join(options)


def _labelled(label: str, value: str) -> str:
    return f"{label.removesuffix(':')}: {value}".rstrip() if label else value
