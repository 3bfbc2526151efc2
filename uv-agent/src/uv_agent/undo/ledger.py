"""The turns that can be undone or redone, as a thread's records give them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from uv_agent.threads.change_records import Changes, FileChange, Gap, Reversal
from uv_agent.threads.records import Record, User

FILE_GAPS = ("too_large", "over_limit", "unreadable", "special", "dependencies", "too_many", "repository")
"""The kinds of gap whose path is one in the workspace."""


@dataclass
class TurnChanges:
    """The net effect of one turn's scripts on each file."""

    id: str
    request: str
    by_path: dict[str, FileChange] = field(default_factory=dict)
    knows_folders: bool = True
    """False for a turn that was stored without its changes to folders."""
    _folders: dict[str, FileChange] = field(default_factory=dict)
    _gaps: dict[tuple[bool, str], Gap] = field(default_factory=dict)
    _moved_in_blobs: set[str] = field(default_factory=set)
    """The contents of the files that are `moved_in`, by which they are followed through later renames."""

    @property
    def files(self) -> list[FileChange]:
        """The files that the turn has left different, in the order of their paths."""
        changes = [self.by_path[path] for path in sorted(self.by_path)]
        return [change for change in changes if change.old != change.new]

    @property
    def folders(self) -> list[FileChange]:
        changes = [self._folders[path] for path in sorted(self._folders)]
        return [change for change in changes if change.old != change.new]

    @property
    def gaps(self) -> list[Gap]:
        """What the turn has left different, and undo cannot take back."""
        return [gap for gap in self._gaps.values() if gap.old != gap.new]

    def add(self, record: Changes) -> None:
        """Put one script's changes on top of those of the earlier scripts."""
        if record.folders is None and record.files:
            self.knows_folders = False
        for gap in record.gaps or []:
            self._add_gap(gap)
        for change in record.files:
            self._add_file(change)
        for change in record.folders or []:
            first = self._folders.get(change.path, change)
            self._folders[change.path] = change.model_copy(update={"old": first.old})

    def _add_gap(self, gap: Gap) -> None:
        is_file = gap.kind in FILE_GAPS
        key = (is_file, gap.path or gap.kind)
        if earlier := self._gaps.get(key):
            self._gaps[key] = earlier.model_copy(update={"new": gap.new})
        else:
            self._gaps[key] = gap

    def _add_file(self, change: FileChange) -> None:
        old = change.old
        shared = change.shared
        moved_in = change.moved_in
        private = change.private
        if earlier := self.by_path.get(change.path):
            old = earlier.old
            # If the file is not as the last script left it, the user has worked on it in between.
            shared = shared or earlier.shared or earlier.new != change.old
            moved_in = moved_in or earlier.moved_in
            private = private or earlier.private
        if change.new is None:
            moved_in = False
        elif moved_in or change.new.blob in self._moved_in_blobs:
            moved_in = True
            self._moved_in_blobs.add(change.new.blob)
        self.by_path[change.path] = FileChange(
            path=change.path, old=old, new=change.new, shared=shared, moved_in=moved_in, private=private
        )


class UndoneTurn(NamedTuple):
    turn: TurnChanges
    undo: Reversal


class Ledger:
    """Replays a thread's changes, undos and redos, to find which turns stand and which can be redone."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.turns: dict[str, TurnChanges] = {}
        self.undone: list[UndoneTurn] = []
        """The turns that can be redone. The last is the next."""
        self.redone: dict[str, Reversal] = {}
        """Each turn's latest redo."""
        self._done: list[TurnChanges] = []
        requests = {record.id: record.text for record in records if isinstance(record, User)}
        for record in records:
            if isinstance(record, Changes):
                self._add_changes(record, requests.get(record.turn, ""))
            elif isinstance(record, Reversal) and record.turn in self.turns:
                self._add_reversal(record)

    @property
    def done(self) -> list[TurnChanges]:
        """The turns that can be undone, oldest first. A turn that put everything back itself is not among them."""
        return [turn for turn in self._done if turn.files or turn.folders or turn.gaps]

    def _add_changes(self, record: Changes, request: str) -> None:
        turn = self.turns.setdefault(record.turn, TurnChanges(record.turn, request))
        turn.add(record)
        if not self._done or self._done[-1] is not turn:
            self._done.append(turn)
        self.undone.clear()

    def _add_reversal(self, record: Reversal) -> None:
        turn = self.turns[record.turn]
        self._done = [other for other in self._done if other is not turn]
        self.undone = [other for other in self.undone if other.turn is not turn]
        if record.type == "undo":
            self.undone.append(UndoneTurn(turn, record))
        else:
            self._done.append(turn)
            self.redone[turn.id] = record


def current_turn(records: Sequence[Record]) -> str:
    """Return the id of the latest turn, which is that of the message that began it."""
    for record in reversed(records):
        if isinstance(record, User) and not record.queued:
            return record.id
    return ""
