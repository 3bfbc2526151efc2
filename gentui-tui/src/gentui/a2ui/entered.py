"""What the user has done on a surface and not yet sent."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Edit(NamedTuple):
    """A value that the user has entered. It belongs to an input, and follows that if the agent moves its row."""

    value: Any
    replaces: Any
    """What the agent had put there. Once it puts something else, the edit is out of date."""
    node_key: str
    name: str
    binding: Any
    """The property `name` as the agent had sent it."""
    was_submitted: bool = False

    def outlasts(self, value: Any) -> bool:
        """Whether it still holds when the agent has `value` there. A form's empty data may come after its fields."""
        return bool(value == self.replaces) or (self.replaces is None and not value)


@dataclass
class Entered:
    """It outlives the Tree, which is made anew each time that the agent changes the surface."""

    edits: dict[str, Edit] = field(default_factory=dict)
    """By their paths in the data."""
    without_input: list[Edit] = field(default_factory=list)
    """Those whose input is not there now. It may be back when the rest of a stream has come."""
    unbound: dict[str, Any] = field(default_factory=dict)
    """The values of inputs that have no path, by their nodes' keys. A2UI sends them nowhere."""
    tabs: dict[str, int] = field(default_factory=dict)
    filters: dict[str, str] = field(default_factory=dict)
    """What has been typed to shorten each picker's list."""
    open_modals: set[str] = field(default_factory=set)
    visited: set[str] = field(default_factory=set)
    """The inputs whose failing checks are shown. An empty form does not start out covered in errors."""

    def forget_submitted(self) -> None:
        """Drop the edits that an action has since written into the surface, so that the agent can reset the form."""
        self.edits = {path: edit for path, edit in self.edits.items() if not edit.was_submitted}
        self.without_input = [edit for edit in self.without_input if not edit.was_submitted]
