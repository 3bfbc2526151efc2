"""Fills in a field or presses a button as a person would, and refuses what a person could not do."""

from __future__ import annotations

import math
import re
from typing import Any

from gentui.a2ui import inputs
from gentui.a2ui.nodes import Node
from gentui.suite.spelling import KEYWORDS
from gentui.suite.surfaces.targets import Control, Refusal, is_same_name, listed, reveal
from gentui_core import UsageError
from gentui_core.a2ui.action import Press
from gentui_core.contract import as_number, as_text
from gentui_core.text import quoted


def fill(field: Control, given: str | list[str]) -> None:
    """Raises Refusal if the field cannot take the value. One that only fails the agent's checks is entered."""
    value = _value_for(field.node, given)
    reveal(field)
    field.surface.tree.enter(field.node, value)
    field.surface.tree.visit(field.node)
    if failure := inputs.format_failure(field.node):
        raise Refusal(f"it cannot take {quoted(str(given))}. {failure}")


def press(button: Control) -> Press | None:
    """Return what is to be sent, or None for a tab, a Modal's trigger or a link. Raises Refusal."""
    tree = button.surface.tree
    node = button.node
    reveal(button)
    if button.tab is not None:
        tree.choose_tab(node, button.tab)
        return None
    if node.failures:
        raise Refusal(f"it is disabled: {' '.join(node.failures)}")
    if node.opens_modal:
        assert node.parent is not None
        tree.toggle_modal(node.parent)
        return None
    try:
        pressed = tree.press(node)
    except UsageError as error:
        raise Refusal(f"{error.title}. {error.detail}") from None
    if pressed is None:
        raise Refusal("it does nothing, since its action is a function that has no effect")
    if not isinstance(pressed, Press):
        return None
    tree.mark_submitted(pressed)
    tree.entered.forget_submitted()
    return pressed


def _value_for(field: Node, given: str | list[str]) -> Any:
    if field.kind == "ChoicePicker":
        return _chosen(field, given)
    if isinstance(given, list):
        raise Refusal(f"it is a {field.kind}, which takes one value and not a list")
    if field.kind == "CheckBox":
        is_ticked = KEYWORDS.get(given.strip().lower())
        if is_ticked is None:
            raise Refusal(f"it is a CheckBox, which takes true or false and not {quoted(given)}")
        return is_ticked
    if field.kind == "Slider":
        return _position(field, given)
    return inputs.value_for(field, given)


def _position(slider: Node, given: str) -> float:
    span = inputs.range_of(slider)
    number = as_number(given)
    if number is None or not math.isclose(span.nearest(number), number, abs_tol=span.step / 1000):
        steps = f"from {span.low:.10g} to {span.high:.10g} in steps of {span.step:.10g}"
        raise Refusal(f"it is a Slider that goes {steps}, and cannot be at {quoted(given)}")
    return span.nearest(number)


def _chosen(picker: Node, given: str | list[str]) -> list[Any]:
    choices = inputs.choices_of(picker)
    names = given if isinstance(given, list) else _names_in(given, picker, choices)
    values: list[Any] = []
    for name in names:
        named = _choices_named(name, choices)
        if not named:
            raise Refusal(f"it has no option {quoted(name)}. There are: {listed([each.label for each in choices])}")
        if any(each.value != named[0].value for each in named):
            own_values = listed([as_text(each.value) for each in named])
            raise Refusal(f"several options are called {quoted(name)}. Give one of their values: {own_values}")
        if named[0].value not in values:
            values.append(named[0].value)
    if len(values) > 1 and not inputs.takes_several(picker):
        raise Refusal("it takes only one of its options")
    return values


def _names_in(text: str, picker: Node, choices: list[inputs.Choice]) -> list[str]:
    """Read one text as choices. A cell of a table cannot be a list, so it may name several between commas."""
    may_be_several = inputs.takes_several(picker) and not _choices_named(text, choices)
    names = re.split("[,;]", text) if may_be_several else [text]
    return [name.strip() for name in names if name.strip()]


def _choices_named(name: str, choices: list[inputs.Choice]) -> list[inputs.Choice]:
    by_label = [each for each in choices if name == each.label]
    by_value = [each for each in choices if name == as_text(each.value)]
    alike = [each for each in choices if is_same_name(name, each.label) or is_same_name(name, as_text(each.value))]
    return by_label or by_value or alike
