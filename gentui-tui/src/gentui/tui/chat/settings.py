"""What a view must remember when it is evicted and built again."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from gentui_core.conversation.items import Item


@dataclass
class ViewState:
    expanded: bool = False
    built: bool = False
    failure: str = ""
    """Why the tool's own widget cannot be used."""
    drafts: dict[str, Any] = field(default_factory=dict)


@dataclass
class ViewSettings:
    """The settings that views share, and each item's own state."""

    show_reasoning: bool = True
    time_format: str | None = None
    read_only: bool = False
    live_since: float = 0.0
    """Items from before this time were read back from a journal."""
    states: dict[Item, ViewState] = field(default_factory=dict)

    def of(self, item: Item) -> ViewState:
        return self.states.setdefault(item, ViewState())
