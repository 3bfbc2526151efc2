"""The frontend tool with which any agent can compose a surface."""

from __future__ import annotations

from typing import Any

from gentui.a2ui import catalog, has_library
from gentui.a2ui.problems import Problem
from gentui.background import in_background
from gentui_core.a2ui.sources import BASIC_CATALOG, RENDER_TOOL, RENDERED, messages_of_call
from gentui_core.contract import Misfit
from gentui_core.conversation.frontend import FrontendTool
from gentui_core.protocol.wire import to_json
from gentui_host.a2ui import CATALOG_DESCRIPTION

_MOST_PROBLEMS_TOLD = 12
_DESCRIPTION = (
    "Show the user a screen of your own design, such as a form, a card or a list, in A2UI v0.9. "
    "Call it again with the same surfaceId to change it. When the user presses a button, you are told in a later turn."
)
_RULES = (
    'A flat list of {"id", "component", ...properties}. One has the id "root", and children are named by id. '
    'A value may be {"path": "/x"}, which reads /x in `data`; an input writes there. '
    "You get only what a button's action names, as in "
    '{"event": {"name": "save", "context": {"x": {"path": "/x"}}}}. '
    '"children": {"componentId": "row", "path": "/items"} repeats row. '
    "In it, a path with no leading / is the item's. "
    'A condition is like {"call": "required", "args": {"value": {"path": "/x"}}}. '
    "The components, with * on what is required:"
)


def render_tool() -> FrontendTool:
    """Return the tool, with the components that are registered now.

    Its parameters list them too, since many backends keep the catalog in `context` from their model.
    """
    components = [_summary(name, component) for name, component in _components().items()]
    properties = {
        "surfaceId": {"type": "string"},
        "components": {"type": "array", "items": {"type": "object"}, "description": "\n".join([_RULES, *components])},
        "data": {"type": "object", "description": "The values that paths start with."},
    }
    parameters = {"type": "object", "properties": properties, "required": ["surfaceId", "components"]}
    return FrontendTool(RENDER_TOOL, _DESCRIPTION, parameters, _answer, _catalog_context)


def _components() -> dict[str, catalog.Component]:
    return catalog.BASIC | catalog.custom


def _catalog_context() -> dict[str, str]:
    schemas = {name: component.schema for name, component in _components().items()}
    return {CATALOG_DESCRIPTION: to_json({"catalogId": BASIC_CATALOG, "components": schemas})}


def _summary(name: str, component: catalog.Component) -> str:
    parts = []
    for key, schema in component.properties.items():
        part = f"{key}*" if key in component.required else key
        hint = catalog.hint_for(schema)
        parts.append(f"{part} ({hint})" if hint else part)
    return f"{name}: {', '.join(parts)}. {component.description}".strip()


async def _answer(args: dict[str, Any]) -> str:
    if not has_library():
        raise Misfit("the user cannot see surfaces, since Gentui's a2ui extra is not installed. Answer in words.")
    problems = await in_background(lambda: _problems_of(args))
    texts = [problem.text for problem in problems[:_MOST_PROBLEMS_TOLD]]
    if any(problem.kind != "unknown-property" for problem in problems):
        raise Misfit("\n".join(["the surface is not valid. Correct this, and call again with the same id:", *texts]))
    return to_json({"status": "rendered", "warnings": texts}) if texts else RENDERED


def _problems_of(args: dict[str, Any]) -> list[Problem]:
    from gentui.a2ui.tree import tree_of

    return tree_of(messages_of_call(args, "surface")).problems
