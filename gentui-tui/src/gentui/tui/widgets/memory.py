"""A look into the agent's memory, as one quiet line."""

from __future__ import annotations

from collections.abc import Sequence

from rich.segment import Segment

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, clip, span
from gentui.tui.widgets.generic import GenericCard
from gentui_core.contract import as_text, unwrap
from gentui_core.conversation.items import ToolCall
from gentui_core.text import one_line


class MemoryCard(GenericCard):
    """Says what was searched for, and how much was found. Expanded or failed, it is a generic card."""

    def draw_card(self, width: int, ink: Ink) -> Sequence[Line]:
        call = self.call
        if self.state.expanded or self.status not in ("running", "done") or "query" not in self.args:
            return super().draw_card(width, ink)
        query = one_line(as_text(self.args["query"]), width)
        mark = Segment("◌ ", ink.muted)
        text = span(_describe_search(call, query), ink.muted)
        return [Line(clip([mark, text], width), margin=len(mark.text))]


def _describe_search(call: ToolCall, query: str) -> str:
    if call.status == "running":
        return f"recalling “{query}”"
    result = call.result_text or ""
    found = unwrap(result.strip())
    if found in ("", [], {}, None):
        return f"recalled nothing about “{query}”"
    if isinstance(found, list):
        return f"recalled “{query}” · {len(found)} found"
    return f"recalled “{query}”"
