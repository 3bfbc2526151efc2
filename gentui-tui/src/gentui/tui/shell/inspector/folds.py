"""The rows of the Events page: the log's entries that pass the filter, with each run of deltas folded into one."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from gentui.tui.shell.inspector.entries import entry_matches
from gentui.tui.shell.inspector.log import Entry, Log, Source

# The frames are not parsed for this: a log holds tens of thousands. A quote inside a delta is escaped, so it cannot
# pass for a key.
_DELTA_TYPE = re.compile(
    r'"type"\s*:\s*"((?:TEXT_MESSAGE|REASONING_MESSAGE|THINKING_TEXT_MESSAGE)_(?:CONTENT|CHUNK)|TOOL_CALL_(?:ARGS|CHUNK))"'
)
_SUBJECT_ID = re.compile(r'"(?:messageId|toolCallId)"\s*:\s*"([^"]*)"')
_LONGEST_FOLDED = 20_000


@dataclass(eq=False, slots=True)
class Deltas:
    """Frames in a row that add to the same message or call."""

    event_type: str
    subject_id: str
    entries: deque[Entry]
    is_open: bool = False


class EventRows:
    """Keeps the rows up to date at the cost of the new entries alone."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._words: Sequence[str] = ()
        self._groups: deque[Entry | Deltas] = deque()
        self._last_read = 0
        """The serial number of the newest entry that has been looked at."""
        self.matching = 0
        """How many entries pass the filter."""

    def rows(self, words: Sequence[str]) -> list[Entry | Deltas]:
        """Return the rows for a filter's casefolded words. The frames of an open run follow its row."""
        if words != self._words:
            self._words = words
            self._groups.clear()
            self._last_read = 0
            self.matching = 0
        self._forget_dropped()
        self._read_new()
        rows: list[Entry | Deltas] = []
        for group in self._groups:
            if isinstance(group, Entry):
                rows.append(group)
            elif len(group.entries) == 1:
                rows.append(group.entries[0])
            elif group.is_open:
                rows += [group, *group.entries]
            else:
                rows.append(group)
        return rows

    def _forget_dropped(self) -> None:
        log = self._log
        oldest = log.entries[0].serial if log.entries else log.revision + 1
        while self._groups:
            group = self._groups[0]
            entry = group if isinstance(group, Entry) else group.entries[0]
            if entry.serial >= oldest:
                return
            self.matching -= 1
            if isinstance(group, Deltas) and len(group.entries) > 1:
                group.entries.popleft()
            else:
                self._groups.popleft()

    def _read_new(self) -> None:
        entries = self._log.entries
        if not entries:
            return
        unread = entries[-1].serial - self._last_read
        self._last_read = entries[-1].serial
        for entry in reversed(list(islice(reversed(entries), unread))):
            if not self._words or entry_matches(entry, self._words):
                self.matching += 1
                self._add(entry)

    def _add(self, entry: Entry) -> None:
        can_fold = entry.source is Source.FRAME and not entry.warnings and len(entry.text) <= _LONGEST_FOLDED
        event_type = _DELTA_TYPE.search(entry.text) if can_fold else None
        if event_type is None:
            self._groups.append(entry)
            return
        subject = _SUBJECT_ID.search(entry.text)
        subject_id = subject[1] if subject else ""
        last = self._groups[-1] if self._groups else None
        # A chunk may leave out the id of what it continues.
        if isinstance(last, Deltas) and last.event_type == event_type[1] and subject_id in (last.subject_id, ""):
            last.entries.append(entry)
        else:
            self._groups.append(Deltas(event_type[1], subject_id, deque([entry])))
