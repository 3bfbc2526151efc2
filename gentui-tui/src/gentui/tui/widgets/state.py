"""What the view of one item must remember when it is thrown away and built again."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gentui.tui.widgets.a2ui.live import LiveSurface


@dataclass
class ViewState:
    expanded: bool = False
    raw: bool = False
    """Whether a call's result is shown as it was sent."""
    folds: dict[tuple[int, ...], bool] = field(default_factory=dict)
    """Whether each part of a result that the user has opened or folded is open, by its path."""
    cursor: int | None = None
    """The row of a result's tree that the keyboard is on. None is the card itself."""
    built: bool = False
    """Whether a card has been built for the call before."""
    failure: str = ""
    """Why the tool's own widget cannot be used."""
    surface: LiveSurface | None = None
    drafts: dict[str, Any] = field(default_factory=dict)
    """Anything else that a view keeps, under a key of its own: half-typed answers, or where a table is scrolled to."""
