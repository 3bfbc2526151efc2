"""The turns that can be undone or redone, as a thread's records give them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from uv_agent.threads.records import Changes, FileChange, Record, Reversal, User


@dataclass
class TurnChanges:
    """The net effect of one turn's scripts on each file."""

    id: str
    request: str
    by_path: dict[str, FileChange] = field(default_factory=dict)
    _moved_in_blobs: set[str] = field(default_factory=set)
    """The contents of the files that are `moved_in`, by which they are followed through later renames."""

    @property
    def files(self) -> list[FileChange]:
        """The files that the turn has left different, in the order of their paths."""
        changes = [self.by_path[path] for path in sorted(self.by_path)]
        return [change for change in changes if change.old != change.new]

    def add(self, change: FileChange) -> None:
        """Put one script's change to a file on top of those of the earlier scripts."""
        old = change.old
        shared = change.shared
        moved_in = change.moved_in
        if earlier := self.by_path.get(change.path):
            old = earlier.old
            # If the file is not as the last script left it, the user has worked on it in between.
            shared = shared or earlier.shared or earlier.new != change.old
            moved_in = moved_in or earlier.moved_in
        if change.new is None:
            moved_in = False
        elif moved_in or change.new.blob in self._moved_in_blobs:
            moved_in = True
            self._moved_in_blobs.add(change.new.blob)
        self.by_path[change.path] = FileChange(
            path=change.path, old=old, new=change.new, shared=shared, moved_in=moved_in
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
        return [turn for turn in self._done if turn.files]

    def _add_changes(self, record: Changes, request: str) -> None:
        turn = self.turns.setdefault(record.turn, TurnChanges(record.turn, request))
        for change in record.files:
            turn.add(change)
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
