"""A surface's components with their values worked out, as plain data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gentui_core.contract import as_number, as_text

INPUTS = ("TextField", "DateTimeInput", "CheckBox", "ChoicePicker", "Slider")
MEDIA = ("Image", "Video", "AudioPlayer")


@dataclass(eq=False, slots=True)
class Node:
    """One component, or one copy of it in a template. A property may have any type, whatever the catalog says."""

    key: str
    """Tells it from the other nodes, and stays the same when the agent updates the surface or moves its row."""
    id: str
    kind: str
    """The component's name. It is empty for a node that stands where one cannot be shown, and has only a `text`."""
    scope: str = "/"
    sent: dict[str, Any] = field(default_factory=dict, repr=False)
    """The component as the agent sent it."""
    props: dict[str, Any] = field(default_factory=dict)
    """Its values, without its children, checks and action."""
    children: list[Node] = field(default_factory=list, repr=False)
    """Of Tabs, one for each tab. Of a Modal, the trigger and the content."""
    parent: Node | None = field(default=None, repr=False)
    row: str = field(default="", repr=False)
    """What the items of the templates around it are known by."""
    failures: list[str] = field(default_factory=list)
    """The messages of the checks that fail now."""
    link: str = ""
    """The address that its action opens, if it opens one."""
    reads: set[str] = field(default_factory=set, repr=False)
    """The paths of the data that it depends on."""
    drawn: dict[Any, Any] = field(default_factory=dict, repr=False)
    """For whatever draws it to keep its work in. It is emptied when the node, or one inside it, changes."""

    def text(self, name: str) -> str:
        return as_text(self.props.get(name))

    def number(self, name: str, default: float = 0) -> float:
        number = as_number(self.props.get(name))
        return default if number is None else number

    def objects(self, name: str) -> list[dict[str, Any]]:
        """Return the objects in a property that should be a list of them."""
        value = self.props.get(name)
        return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []

    @property
    def content(self) -> dict[str, Any]:
        """The properties without those that any component may have, for one that is not in the catalog."""
        return {key: value for key, value in self.props.items() if key not in ("weight", "accessibility")}

    @property
    def accessible_name(self) -> str:
        accessibility = self.props.get("accessibility")
        return as_text(accessibility.get("label")) if isinstance(accessibility, dict) else ""

    @property
    def label(self) -> str:
        """What a person would call an input or a button. A button with only an icon goes by that icon's name."""
        if self.kind in INPUTS:
            return self.text("label") or self.accessible_name
        inside = list(self.walk())
        words = " ".join(node.text("text") for node in inside if node.kind == "Text").strip()
        icons = " ".join(node.text("name") for node in inside if node.kind == "Icon")
        return words or self.accessible_name or icons or self.id

    @property
    def is_obscured(self) -> bool:
        return self.kind == "TextField" and self.props.get("variant") == "obscured"

    @property
    def opens_modal(self) -> bool:
        return self.parent is not None and self.parent.kind == "Modal" and self.parent.children[0] is self

    def walk(self) -> Iterator[Node]:
        """Yield this node and all that are inside it, in reading order, hidden ones included."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    def forget_drawing(self) -> None:
        node: Node | None = self
        while node is not None:
            node.drawn = {}
            node = node.parent
