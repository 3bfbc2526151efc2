"""The surfaces that a test has before it, with what it has entered in them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from gentui.suite.surfaces.changes import Changes
from gentui.suite.surfaces.faults import Fault, faults_of, read_tree
from gentui_core import Conversation
from gentui_core.conversation.entries import Surface

if TYPE_CHECKING:
    from gentui.a2ui.tree import Tree


class Shown(NamedTuple):
    """What one surface showed at some moment."""

    id: str
    lines: list[str]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


@dataclass(eq=False)
class OpenSurface:
    id: str
    tree: Tree
    faults: list[Fault]
    turn: int
    """The one in which the agent last changed it."""

    def shown(self, *, with_hidden: bool = False) -> Shown:
        from gentui.a2ui.outline import outline

        return Shown(self.id, outline(self.tree, with_hidden=with_hidden))


class Screen:
    """Follows one conversation. `update` is slow and needs the extra, and nothing may be arriving while it runs."""

    def __init__(self) -> None:
        self._changes = Changes()
        self._open: dict[Surface, OpenSurface] = {}

    @property
    def surfaces(self) -> list[OpenSurface]:
        return list(self._open.values())

    def update(self, conversation: Conversation) -> list[OpenSurface]:
        """Read what the agent has sent or changed since the last call, and return those surfaces."""
        changed = self._changes.take_all(conversation)
        for surface in changed:
            tree = read_tree(surface.messages)
            faults = faults_of(surface.id, surface.messages, tree)
            if surface in self._open:
                tree.adopt(self._open[surface].tree.entered)
            self._open[surface] = OpenSurface(surface.id, tree, faults, conversation.turn)
        in_use = conversation.surfaces.by_id.values()
        self._open = {surface: self._open[surface] for surface in in_use if surface in self._open}
        return [self._open[surface] for surface in changed]
