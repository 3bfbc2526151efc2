"""A look into the agent's memory, as one quiet line."""

from __future__ import annotations

from collections.abc import Sequence

from rich.segment import Segment

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, clip, span
from gentui.tui.widgets.generic import GenericCard
from gentui_core.contract import as_text, unwrap
from gentui_core.text import one_line


class MemoryCard(GenericCard):
    def _draw(self, width: int, ink: Ink) -> Sequence[Line]:
        call = self.call
        if self.state.expanded or call.status not in ("running", "done") or "query" not in self.args:
            return super()._draw(width, ink)
        query, found = one_line(as_text(self.args["query"]), width), unwrap((call.result_text or "").strip())
        if call.status == "running":
            text = f"recalling “{query}”"
        elif found in ("", [], {}, None):
            text = f"recalled nothing about “{query}”"
        else:
            text = f"recalled “{query}”" + (f" · {len(found)} found" if isinstance(found, list) else "")
        return [Line(clip([Segment("◌ ", ink.muted), span(text, ink.muted)], width), margin=2)]
