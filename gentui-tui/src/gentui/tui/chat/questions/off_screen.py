"""Says how much of a question is off the screen, so that a long one cannot pass for a short one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rich.segment import Segment

from gentui.tui.chat.transcript.transcript import Transcript
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, clip
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui_core.conversation.items import Question


class HiddenRows(NamedTuple):
    above: int = 0
    below: int = 0


class OffScreenNote(LinesView):
    """One row under the transcript. It is not a part of the question, where it could be scrolled away itself."""

    DEFAULT_CSS = "OffScreenNote { padding: 0 2; }"
    ALLOW_SELECT = False

    def __init__(self, transcript: Transcript) -> None:
        super().__init__()
        self.display = False
        self._transcript = transcript
        self._hidden = HiddenRows()

    def sync(self, next_question: Question | None) -> None:
        is_asking = next_question is not None
        hidden = self._measure(next_question) if is_asking else HiddenRows()
        # It keeps its row until all is answered. Giving the row back could bring in the very line that it counts.
        self.display = is_asking and (self.display or any(hidden))
        if hidden != self._hidden:
            self._hidden = hidden
            self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        app = app_of(self)
        counts = []
        keys = []
        if self._hidden.above:
            counts.append(app.count(self._hidden.above, "↑ {} more line above", "↑ {} more lines above"))
            keys.append("pgup")
        if self._hidden.below:
            counts.append(app.count(self._hidden.below, "↓ {} more line below", "↓ {} more lines below"))
            keys.append("pgdn")
        if not counts:
            return [BLANK]
        advice = app.say("read the whole question with {}", " ".join(keys))
        row = [Segment("  ".join(counts), ink.warning + BOLD), Segment(f" · {advice}", ink.muted)]
        return [Line(clip(row, width))]

    def _measure(self, next_question: Question | None) -> HiddenRows:
        """Count the rows that are off the screen, of the waiting questions that are partly on it."""
        from gentui.tui.chat.questions.panel import QuestionPanel

        height = self._transcript.size.height
        above = 0
        below = 0
        for panel in self._transcript.query(QuestionPanel):
            if not (panel.waiting and panel.is_mounted):
                continue
            # The first and the last row are its border.
            rows = self._transcript.rows_of(panel)[1:-1]
            if not rows or rows.stop <= 0 or rows.start >= height:
                continue
            above += max(-rows.start, 0)
            below += max(rows.stop - height, 0)
            if rows.start >= 0 and panel.question is next_question:
                panel.note_start_shown()
        return HiddenRows(above, below)
