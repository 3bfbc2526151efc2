"""Measures how long runs waited for a Python agent to load."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gentui_core.conversation.records import Received, Record, Request
from gentui_core.conversation.run import Observer

if TYPE_CHECKING:
    from gentui_core.spans.turn import Turn


class LoadWaits(Observer):
    """Takes the time before a run's first event for that wait, since a loaded agent sends one at once.

    It goes by the records alone, so that it holds for saved threads and recordings too.
    """

    def __init__(self) -> None:
        self._seconds_by_run: dict[str, float] = {}
        self._unanswered: Request | None = None

    def record(self, record: Record) -> None:
        if isinstance(record, Request):
            self._unanswered = record
        elif self._unanswered is not None and isinstance(record, Received):
            self._seconds_by_run[self._unanswered.run_id] = record.t - self._unanswered.t
            self._unanswered = None

    def seconds_in(self, turn: Turn) -> float:
        return sum(self._seconds_by_run.get(run.id, 0) for run in turn.runs)
