"""A plugin's widget for an A2UI component of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, TypeVar

from gentui.a2ui import catalog
from gentui.tui.widgets.showing import ShowingWidget

__all__ = ["ComponentWidget", "register_component"]


class ComponentHost(Protocol):
    """What joins a ComponentWidget to its surface."""

    def write(self, name: str, value: Any) -> None: ...

    def act(self, name: str) -> None: ...


class ComponentWidget(ShowingWidget):
    """Draws one component of a surface. Gentui draws the component's children, if it has any, under it.

    It is thrown away when its surface scrolls far out of view, so keep what matters in the data, with `set_value`.
    """

    DEFAULT_CSS = "ComponentWidget { height: auto; width: 1fr; layout: vertical; }"

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.props: dict[str, Any] = {}
        self._host: ComponentHost | None = None

    def on_props(self, props: dict[str, Any]) -> Any:
        """The component's properties are new or have changed. Bindings and calls are worked out. It may be async."""

    def set_value(self, value: Any, name: str = "value") -> None:
        """Write to the path that the property `name` is bound to, as an input does."""
        if self._host is not None:
            self._host.write(name, value)

    def press(self, name: str = "action") -> None:
        """Carry out the action in the property `name`, as a button does."""
        if self._host is not None:
            self._host.act(name)

    def attach_host(self, host: ComponentHost) -> None:
        """Join the widget to its surface. Gentui calls this."""
        self._host = host


WidgetClass = TypeVar("WidgetClass", bound=type[ComponentWidget])

_registered: dict[str, type[ComponentWidget]] = {}


def register_component(
    name: str, description: str = "", properties: Mapping[str, Any] | None = None, required: Iterable[str] = ()
) -> Callable[[WidgetClass], WidgetClass]:
    """Return a class decorator that makes a widget draw the component `name`, and adds that to the catalog.

    `properties` has a JSON Schema for each property. With `description`, they are what a model is told of it.
    """
    if not isinstance(name, str) or not name:
        raise TypeError('register_component needs the component\'s name, as in @register_component("Rating")')
    schemas = dict(properties or {})
    if not all(isinstance(schema, dict) for schema in schemas.values()):
        raise TypeError('Each property needs a JSON Schema, as in properties={"stars": {"type": "number"}}')

    def register(widget: WidgetClass) -> WidgetClass:
        if not (isinstance(widget, type) and issubclass(widget, ComponentWidget)):
            raise TypeError(f"{widget!r} is not a subclass of ComponentWidget")
        _registered[name] = widget
        catalog.custom[name] = catalog.Component(schemas, tuple(required), description)
        return widget

    return register


def widget_for_component(name: str) -> type[ComponentWidget] | None:
    return _registered.get(name)
