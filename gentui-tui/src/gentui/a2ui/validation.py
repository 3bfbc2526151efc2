"""Turns what `a2ui-core` finds wrong with components into sentences that a person or a model can act on."""

from __future__ import annotations

from typing import Any

from a2ui.core import A2uiError, A2uiErrorDetail, A2uiValidationError, PayloadValidator, ValidationConfig

from gentui.a2ui import catalog
from gentui.a2ui.problems import Problem
from gentui_core.text import NAME_LIMIT, one_line, quoted

_LONGEST_REASON = 140
_ANY_ROOT = ValidationConfig(allow_missing_root=True)


def name_of(component: dict[str, Any]) -> str:
    return f"{one_line(component['component'], NAME_LIMIT)} {quoted(component['id'])}"


def component_problems(component: dict[str, Any], library_catalog: Any) -> list[Problem]:
    """Return a problem for each property of a component that its catalog does not allow."""
    kind = component["component"]
    if kind in catalog.custom:
        missing = [key for key in catalog.custom[kind].required if key not in component]
        return [Problem("invalid", f"{name_of(component)}: '{key}' is a required property.") for key in missing]
    if kind not in catalog.BASIC:
        return [Problem("unknown-component", f"{name_of(component)}: the catalog has no such component.")]
    try:
        PayloadValidator(library_catalog).validate_component(component)
    except A2uiValidationError as error:
        by_property: dict[str, list[A2uiErrorDetail]] = {}
        for detail in error.details:
            inside = detail.path.removeprefix(f"components.{component['id']}").lstrip(".")
            by_property.setdefault(inside.partition(".")[0] or detail.message, []).append(detail)
        return [_property_problem(component, key, details) for key, details in by_property.items()]
    return []


def structure_problems(components: Any) -> list[Problem]:
    """Return the faults in how a `SurfaceComponentsModel` hangs together: no root, missing children, and a cycle."""
    ids = set(components.keys)
    problems = [] if "root" in ids else [Problem("incomplete", 'No component has the id "root".')]
    for component in components.values:
        for child, _ in component.get_child_references(ids):
            if child not in ids:
                text = f"{name_of(component.component_tree)}: its child {quoted(str(child))} is missing."
                problems.append(Problem("incomplete", text))
    try:
        components.detect_cycles(_ANY_ROOT)
    except A2uiError as error:
        problems.append(Problem("invalid", f"{one_line(str(error), 2 * _LONGEST_REASON)}."))
    return problems


def _property_problem(component: dict[str, Any], key: str, details: list[A2uiErrorDetail]) -> Problem:
    name = name_of(component)
    # A property has several forms, and each gives a reason. The one that got furthest is the one that was meant.
    detail = max(details, key=lambda each: (each.code == "unrecognized_function", each.path.count(".")))
    reason = one_line(detail.message.partition(" (")[0], _LONGEST_REASON)
    if component["component"] == "Icon" and key == "name" and isinstance(component.get(key), str):
        reason = f"the catalog has no icon {quoted(component[key])}"
    if key not in component:
        return Problem("invalid", f"{name}: {reason}.")
    if detail.code == "extra_field" and detail.path.endswith(f"{component['id']}.{key}"):
        return Problem("unknown-property", f"{name}: it has no property {quoted(key)}.")
    shape = catalog.BASIC[component["component"]].properties.get(key, {}).get("description")
    hint = f" It takes {shape}." if shape else ""
    return Problem("invalid", f"{name}, {one_line(key, NAME_LIMIT)}: {reason}.{hint}")
