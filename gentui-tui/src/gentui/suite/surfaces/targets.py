"""Finds the field, button or tab that a test names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gentui.a2ui.nodes import INPUTS, Node
from gentui.suite.checks.matching import has_text
from gentui.suite.surfaces.screen import OpenSurface
from gentui_core.contract import as_text
from gentui_core.text import first_names, one_line, quoted

_WITH_ROW = re.compile(r"(?P<name>.*\S)\s*\((?P<row>[^()]+)\)", re.DOTALL)
_MOST_LISTED = 12
_LONGEST_ROW_NAME = 30


class Refusal(Exception):
    """A test cannot fill or press what it names. The message says what there is instead."""


class Control(NamedTuple):
    """A field, a button, the trigger of a Modal, or one tab."""

    surface: OpenSurface
    node: Node
    label: str
    other_names: tuple[str, ...]
    """Its id, and the name of its action or the path of its data."""
    tab: int | None = None

    @property
    def name(self) -> str:
        return self.label or self.node.id


def has_words(text: str, part: str) -> bool:
    """Do `has_text`, whatever the spaces and line breaks. Those of a surface come from its layout."""
    return has_text(" ".join(text.split()), " ".join(part.split()))


def is_same_name(first: str, second: str) -> bool:
    """Compare names in any letter case, without the colon or the star with which a label may end."""
    first = first.strip(" :*")
    second = second.strip(" :*")
    return has_words(first, second) and has_words(second, first)


def listed(names: list[str]) -> str:
    """Write the first few of these names, each once."""
    return first_names([quoted(name) for name in dict.fromkeys(names)], _MOST_LISTED) or "none"


def fields_of(surfaces: Sequence[OpenSurface]) -> list[Control]:
    return [
        Control(surface, node, node.label.strip(), (node.id, surface.tree.path_of(node) or ""))
        for surface in surfaces
        for node in surface.tree.root.walk()
        if node.kind in INPUTS
    ]


def buttons_of(surfaces: Sequence[OpenSurface]) -> list[Control]:
    return [button for surface in surfaces for node in surface.tree.root.walk() for button in _buttons(surface, node)]


def find(name: str, controls: list[Control], noun: str) -> Control:
    """Return the one control with this name. Raises Refusal.

    A name may end in a number or a text in brackets, which picks one of several, as in `Remove (2)` or `Remove (Milk)`.
    """
    found = _nearest(_named(name, controls))
    with_row = _WITH_ROW.fullmatch(name)
    if not found and with_row:
        alike = _nearest(_named(with_row["name"], controls))
        found = _in_row(alike, with_row["row"].strip())
        if alike and len(found) != 1:
            raise Refusal(_how_to_choose(with_row["name"], alike, noun))
    if not found:
        raise Refusal(_what_there_is(controls, noun))
    if len(found) > 1:
        raise Refusal(_how_to_choose(name, found, noun))
    return found[0]


def name_for(control: Control, controls: list[Control]) -> str:
    """Return a name by which `find` gives this control. A label is tried first, since a model makes up the ids."""
    names = [name for name in (control.label, *reversed(control.other_names)) if name]
    alike = _nearest(_named(names[0], controls))
    if control in alike and len(alike) > 1:
        place = alike.index(control)
        names.insert(1, f"{names[0]} ({place + 1})")
        if row_name := _row_name(_rows_of(alike)[place], control):
            names.insert(1, f"{names[0]} ({row_name})")
    for name in names:
        try:
            if find(name, controls, "") == control:
                return name
        except Refusal:
            continue
    return control.node.id


def _is_hidden(control: Control) -> bool:
    return any(child not in control.surface.tree.shown_children(parent) for parent, child in _doors(control.node))


def reveal(control: Control) -> None:
    """Open the tabs and Modals that a control is in, as a person would. Raises Refusal if a trigger is disabled."""
    tree = control.surface.tree
    for parent, child in _doors(control.node):
        if child in tree.shown_children(parent):
            continue
        if parent.kind == "Tabs":
            tree.choose_tab(parent, parent.children.index(child))
        elif failures := parent.children[0].failures:
            raise Refusal(f"it is behind {quoted(parent.children[0].label)}, which is disabled: {' '.join(failures)}")
        else:
            tree.toggle_modal(parent)


def _buttons(surface: OpenSurface, node: Node) -> Iterator[Control]:
    from gentui.reading.markdown.plain import plain_lines

    if node.kind == "Button" or (node.opens_modal and node.kind):
        action = node.sent.get("action")
        event = action.get("event") if isinstance(action, dict) else None
        event_name = as_text(event.get("name")) if isinstance(event, dict) else ""
        yield Control(surface, node, " ".join(plain_lines(node.label)).strip(), (node.id, event_name))
    if node.kind == "Tabs":
        for index, (tab, child) in enumerate(zip(node.objects("tabs"), node.children, strict=False)):
            yield Control(surface, node, as_text(tab.get("title")).strip(), (child.id,), index)


def _named(name: str, controls: list[Control]) -> list[Control]:
    """Return the controls with this name on the newest surfaces that have one. An exact spelling comes first."""
    named = [
        each for each in controls if any(is_same_name(name, own) for own in (each.label, *each.other_names) if own)
    ]
    newest = max((each.surface.turn for each in named), default=0)
    named = [each for each in named if each.surface.turn == newest]
    by_label = [each for each in named if name == each.label]
    by_id = [each for each in named if name == each.other_names[0]]
    by_other_name = [each for each in named if name in each.other_names]
    return by_label or by_id or by_other_name or named


def _nearest(controls: list[Control]) -> list[Control]:
    """Return those that a person would reach first: in an open Modal, on show, among the tabs, or else hidden."""
    hidden = [each for each in controls if _is_hidden(each)]
    shown = [each for each in controls if not _is_hidden(each)]
    in_modal = [each for each in shown if any(_is_content_of_modal(*door) for door in _doors(each.node))]
    not_tabs = [each for each in shown if each.tab is None]
    return in_modal or not_tabs or shown or hidden


def _is_content_of_modal(parent: Node, child: Node) -> bool:
    return parent.kind == "Modal" and not child.opens_modal


def _doors(node: Node) -> Iterator[tuple[Node, Node]]:
    """Yield each Tabs and Modal around a node, with its child on the way there."""
    while node.parent is not None:
        if node.parent.kind in ("Tabs", "Modal"):
            yield node.parent, node
        node = node.parent


def _in_row(alike: list[Control], row: str) -> list[Control]:
    """Return the control at this place or, for a text, those whose rows have it. A whole text comes first."""
    if row.isascii() and row.isdigit():
        return [each for place, each in enumerate(alike, start=1) if str(place) == row]
    texts = [_texts_in(each) for each in _rows_of(alike)]
    whole = [each for each, own in zip(alike, texts, strict=True) if any(is_same_name(text, row) for text in own)]
    return whole or [each for each, own in zip(alike, texts, strict=True) if has_words(" ".join(own), row)]


def _rows_of(alike: list[Control]) -> list[Node]:
    """Return, for each control, the largest part of its surface that holds none of the others."""
    chains = [list(_upwards(each.node)) for each in alike]
    holding = Counter(node for chain in chains for node in chain)
    return [next((node for node in reversed(chain) if holding[node] == 1), chain[0]) for chain in chains]


def _upwards(node: Node | None) -> Iterator[Node]:
    while node is not None:
        yield node
        node = node.parent


def _texts_in(row: Node) -> list[str]:
    from gentui.reading.markdown.plain import plain_lines

    texts = [
        " ".join(plain_lines(node.text("text"))) if node.kind == "Text" else node.text("label") for node in row.walk()
    ]
    return [text.strip() for text in texts if text.strip()]


def _row_name(row: Node, control: Control) -> str:
    """Return the first short text in a row that could stand in brackets, or nothing."""
    for text in _texts_in(row):
        is_usable = len(text) <= _LONGEST_ROW_NAME and not text.isdigit() and not set(text) & set("()")
        if is_usable and text != control.label:
            return text
    return ""


def _how_to_choose(name: str, alike: list[Control], noun: str) -> str:
    examples = [f"{name} ({len(alike)})"]
    if row_name := _row_name(_rows_of(alike)[0], alike[0]):
        examples.insert(0, f"{name} ({row_name})")
    ids = [each.other_names[0] for each in alike]
    if len(set(ids)) == len(ids):
        examples.append(ids[0])
    are = "there is 1" if len(alike) == 1 else f"there are {len(alike):,}"
    how = "Choose one by a text in its row, by its place, or by an id of its own"
    return f"{are} of that name among the {noun}s.\n{how}, as in: {'; '.join(one_line(each) for each in examples)}"


def _what_there_is(controls: list[Control], noun: str) -> str:
    if not controls:
        return f"no surface has a {noun}"
    newest_first = sorted(controls, key=lambda each: -each.surface.turn)
    return f"there is no such {noun}. There are: {listed([each.name for each in newest_first])}"
