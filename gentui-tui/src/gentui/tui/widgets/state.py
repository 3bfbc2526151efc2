"""What the view of one item must remember when it is thrown away and built again."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class ViewState:
    expanded: bool = False
    built: bool = False
    """Whether a card has been built for the call before."""
    failure: str = ""
    """Why the tool's own widget cannot be used."""
    drafts: dict[str, Any] = field(default_factory=dict)
    """Anything else that a view keeps, under a key of its own: half-typed answers, or where a table is scrolled to."""
