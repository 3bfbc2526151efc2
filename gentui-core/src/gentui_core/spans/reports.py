"""Turns a recording's span records back into reports, for a Client that plays the recording."""

from __future__ import annotations

from typing import Any

from gentui_core.conversation.records import SpanReport
from gentui_core.spans.contents import Contents, MessageList
from gentui_core.spans.store import TIME_FIELDS


class RecordedReport:
    """One record, with its contents looked up. Make these in the order of the records, with the same `contents`."""

    def __init__(self, record: SpanReport, contents: Contents) -> None:
        contents.add(record.contents)
        self._fields = {**record.span, **contents.unpack(record.span)}

    def to_report(self, seconds_later: float) -> dict[str, Any]:
        """Return the report, as if it had all happened `seconds_later`."""
        report = dict(self._fields)
        if isinstance(report.get("messages"), MessageList):
            report["messages"] = report["messages"].to_list()
        for name in TIME_FIELDS:
            if isinstance(report.get(name), int | float):
                report[name] += seconds_later
        return report
