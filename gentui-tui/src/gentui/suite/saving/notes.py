"""What the user is told about a test before it is written."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from gentui_core.text import first_names, one_line

_MOST_NAMED = 6
_LONGEST_SUBJECT = 50

NoteKind = Literal["warning", "left out", "kept"]


@dataclass
class Note:
    """A warning, or why something is or is not in the test."""

    kind: NoteKind
    turn: int
    """Counted from 1 in the test. 0 stands for the whole test."""
    reason: str
    subjects: list[str] = field(default_factory=list)

    @property
    def subject(self) -> str:
        """What the note is about, as a short list."""
        return first_names([one_line(subject, _LONGEST_SUBJECT) for subject in self.subjects], _MOST_NAMED)


class Notes:
    """Collects notes, each under the current `turn`. Those of one turn that have the same reason become one."""

    def __init__(self) -> None:
        self.turn = 0
        self._notes: dict[tuple[NoteKind, int, str], Note] = {}

    def go_to_turn(self, turn: int) -> None:
        self.turn = turn

    def warn(self, text: str) -> None:
        self._note("warning", text)

    def left_out(self, subject: str, reason: str) -> None:
        self._add_subject(self._note("left out", reason), subject)

    def kept(self, subject: str, reason: str) -> None:
        """Point out a check that the user may want to take out."""
        self._add_subject(self._note("kept", reason), subject)

    def all(self) -> list[Note]:
        return list(self._notes.values())

    def _note(self, kind: NoteKind, reason: str) -> Note:
        return self._notes.setdefault((kind, self.turn, reason), Note(kind, self.turn, reason))

    def _add_subject(self, note: Note, subject: str) -> None:
        if subject not in note.subjects:
            note.subjects.append(subject)
