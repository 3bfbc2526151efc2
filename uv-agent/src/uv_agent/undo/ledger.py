"""The turns that can be undone or redone, as a thread's records give them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from uv_agent.threads.records import Changes, FileChange, Record, Reversal, User


@dataclass
class TurnChanges:
    id: str
    request: str
    by_path: dict[str, FileChange] = field(default_factory=dict)
    _brought: set[str] = field(default_factory=set)
    """Contents, by which a file that was brought in is followed through later renames."""

    @property
    def files(self) -> list[FileChange]:
        return [change for _, change in sorted(self.by_path.items()) if change.old != change.new]

    def add(self, change: FileChange) -> None:
        earlier = self.by_path.get(change.path)
        brought = change.brought or bool(earlier and earlier.brought)
        if change.new and (brought or change.new.blob in self._brought):
            self._brought.add(change.new.blob)
            brought = True
        if earlier:
            # If the file is not as the last script left it, the user has worked on it in between.
            shared = earlier.shared or change.shared or earlier.new != change.old
            change = FileChange(path=change.path, old=earlier.old, new=change.new, shared=shared)
        self.by_path[change.path] = change.model_copy(update={"brought": brought and change.new is not None})


class Ledger:
    def __init__(self, records: Sequence[Record]) -> None:
        self.turns: dict[str, TurnChanges] = {}
        self._done: list[TurnChanges] = []
        self.undone: list[tuple[TurnChanges, Reversal]] = []
        self.redone: dict[str, Reversal] = {}
        """Each turn's latest redo."""
        requests = {record.id: record.text for record in records if isinstance(record, User)}
        for record in records:
            if isinstance(record, Changes):
                turn = self.turns.setdefault(record.turn, TurnChanges(record.turn, requests.get(record.turn, "")))
                for change in record.files:
                    turn.add(change)
                self._done += [turn] * all(other is not turn for other in self._done[-1:])
                self.undone.clear()
            elif isinstance(record, Reversal) and record.turn in self.turns:
                turn = self.turns[record.turn]
                self._done = [other for other in self._done if other is not turn]
                self.undone = [pair for pair in self.undone if pair[0] is not turn]
                if record.type == "undo":
                    self.undone.append((turn, record))
                else:
                    self._done.append(turn)
                    self.redone[turn.id] = record

    @property
    def done(self) -> list[TurnChanges]:
        """Oldest first. A turn that put everything back itself is not among them."""
        return [turn for turn in self._done if turn.files]


def current_turn(records: Sequence[Record]) -> str:
    """A turn goes by the id of the message that began it."""
    return next((record.id for record in reversed(records) if isinstance(record, User) and not record.queued), "")
