"""The texts in a surface's messages. It needs no library, so that a search may run on the event loop."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from gentui_core.contract import as_text

# These say what a component is and does, and are never shown.
_STRUCTURE = frozenset(
    (
        *("id", "component", "catalogId", "child", "children", "trigger", "content", "action", "checks"),
        *("path", "@path", "call", "@call", "returnType", "variant", "justify", "align", "direction", "axis"),
        *("displayStyle", "fit", "weight"),
    )
)


def words_in(messages: list[Any]) -> str:
    """Return the values of the components and of the data, one to a line. Of each id and path, the newest counts."""
    components: dict[str, Any] = {}
    data: dict[str, Any] = {}
    for body in _bodies_of(messages):
        listed = body.get("components")
        for component in listed if isinstance(listed, list) else ():
            if isinstance(component, dict):
                components[as_text(component.get("id"))] = component
        if "components" not in body or "dataModel" in body:
            data[as_text(body.get("path")) or "/"] = body.get("value", body.get("dataModel"))
    texts = [*_texts_in(list(components.values()), _STRUCTURE), *_texts_in(list(data.values()), frozenset())]
    return "\n".join(texts)


def _bodies_of(messages: list[Any]) -> Iterator[dict[str, Any]]:
    for message in messages:
        if isinstance(message, dict):
            yield from (body for body in message.values() if isinstance(body, dict))


def _texts_in(value: Any, left_out: frozenset[str]) -> Iterator[str]:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in left_out]
    if isinstance(value, list):
        for item in value:
            yield from _texts_in(item, left_out)
    elif value is not None and not isinstance(value, bool):
        yield as_text(value)
