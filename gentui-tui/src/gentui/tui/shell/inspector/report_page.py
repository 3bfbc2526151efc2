"""The State page and the Runs page, which are lines that are drawn again when the thread has changed."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType

from gentui.tui.chat.pacing import time_of_next_redraw
from gentui.tui.kit.draw.data import pretty
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line
from gentui.tui.kit.draw.rows import RowList
from gentui.tui.kit.draw.view import app_of
from gentui.tui.shell.inspector.detail import Detail
from gentui.tui.shell.inspector.log import Log
from gentui.tui.shell.inspector.reports import run_report, state_report
from gentui_core.conversation.chat import Chat

if TYPE_CHECKING:
    from gentui_core import Session

# While a run goes on, a report is drawn again no more often than this.
_REPORT_SECONDS = 0.5
_NARROWEST_REPORT = 20


class ReportPage(RowList[Line]):
    """Shows the lines that `report` draws of a Session."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("c", "copy")]

    def __init__(self, chat: Chat, log: Log, report: Callable[[Session, int, Ink], list[Line]]) -> None:
        super().__init__(lambda line, width, ink: line.segments, "Nothing here yet.")
        self._chat = chat
        self._event_log = log
        self._report = report
        self._drawn_for: tuple[int, Ink] | None = None
        self._drawn_revision: int | None = None
        self._next_draw_at = 0.0

    def sync(self) -> None:
        session = self._chat.session
        if session is None or not self.is_mounted or not self.size.width:
            return
        width = max(self.size.width, _NARROWEST_REPORT)
        ink = app_of(self).ink
        if self._drawn_for == (width, ink):
            drawn_lately = time.monotonic() < self._next_draw_at
            if self._drawn_revision == self._event_log.revision or (session.running and drawn_lately):
                return
        self._drawn_for = (width, ink)
        self._drawn_revision = self._event_log.revision
        began = time.monotonic()
        self.set_entries(self._report(session, width, ink), self.cursor)
        self._next_draw_at = time_of_next_redraw(began, _REPORT_SECONDS)

    def on_resize(self) -> None:
        self.call_after_refresh(self.sync)

    def action_copy(self) -> None:
        app_of(self).copy_and_tell("\n".join(line.text for line in self.entries))


class RunsPage(ReportPage):
    def __init__(self, chat: Chat, log: Log) -> None:
        super().__init__(chat, log, run_report)


class StatePage(ReportPage):
    def __init__(self, chat: Chat, log: Log) -> None:
        super().__init__(chat, log, self._draw_state)

    def action_copy(self) -> None:
        if self._chat.session is not None:
            app_of(self).copy_and_tell(pretty(self._event_log.shown_state()))

    def on_row_list_chosen(self, chosen: RowList.Chosen) -> None:
        """Open the state as a tree."""
        chosen.stop()
        if self._chat.session is not None:
            self.app.push_screen(Detail("state", pretty(self._event_log.shown_state())))

    def _draw_state(self, session: Session, width: int, ink: Ink) -> list[Line]:
        return state_report(self._event_log.shown_state(), self._event_log.state_changes, width, ink)
