"""Finds what is wrong with the surfaces of a turn, for `gentui check`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from gentui.a2ui import has_library
from gentui.suite.findings import Findings, Place
from gentui.suite.surfaces.changes import Changes, Version
from gentui.suite.surfaces.faults import INCOMPLETE, Fault, failure_of, faults_of, read_tree, unchecked_fault
from gentui_core import Item, Observer, Session
from gentui_core.conversation.entries import Surface

# Each is read from its first message, so a surface with a thousand updates must not be read a thousand times.
_MOST_EARLIER_VERSIONS = 10
_CORRECTED_FIX = "The backend corrected it or took it away within the turn, but a user may have seen it first."


class _Sent(NamedTuple):
    """A surface as one call or activity left it."""

    version: Version
    place: Place


class SurfaceReview(Observer):
    """Notes each version of a surface as it arrives, and reads them once nothing more is on its way."""

    def __init__(self, session: Session, findings: Findings) -> None:
        self._session = session
        self._findings = findings
        self._changes = Changes()
        self._sent: dict[Surface, list[_Sent]] = {}
        self._failures: dict[Fault, Place] = {}
        self._reported: set[Fault] = set()

    def changed(self, item: Item | None) -> None:
        if item is None:
            return
        if failure := failure_of(item):
            self._failures.setdefault(failure, self._findings.place)
        for surface in self._session.conversation.surfaces.changed_by(item):
            if surface.messages and self._changes.take(surface):
                self._note(surface)

    def end_turn(self) -> None:
        """Add the turn's findings. A fault that a surface keeps in later turns is added once."""
        for fault, place in self._faults():
            if fault not in self._reported:
                self._reported.add(fault)
                self._findings.add(*fault, place)
        self._sent = {}
        self._failures = {}

    def _note(self, surface: Surface) -> None:
        sent = self._sent.setdefault(surface, [])
        newest = _Sent(Version.of(surface), self._findings.place)
        if sent and sent[-1].version.writer is surface.written_by and sent[-1].place.run == newest.place.run:
            # It is being streamed.
            sent.pop()
        sent.append(newest)

    def _faults(self) -> Iterator[tuple[Fault, Place]]:
        yield from self._failures.items()
        for surface, sent in self._sent.items():
            if not has_library():
                yield unchecked_fault(), sent[0].place
                return
            yield from self._faults_of(surface, sent)

    def _faults_of(self, surface: Surface, sent: list[_Sent]) -> Iterator[tuple[Fault, Place]]:
        """Yield what is wrong with a surface now and, as notes, what was wrong with it earlier in the turn."""
        run = self._session.last_run
        was_cut_short = run is not None and run.status not in ("success", "interrupt")
        last = sent[-1]
        lasting = _read(surface, last, may_lack_parts=was_cut_short)
        earlier: dict[Fault, Place] = {}
        for each, following in list(pairwise(_last_of_each_writer(sent)))[:_MOST_EARLIER_VERSIONS]:
            was_added_to = each.version.all_messages is following.version.all_messages
            for fault in _read(surface, each, may_lack_parts=was_added_to):
                earlier.setdefault(fault, each.place)
        if self._session.conversation.surfaces.by_id.get(surface.id) is not surface:
            earlier = dict.fromkeys(lasting, last.place) | earlier
            lasting = []
        for fault, place in earlier.items():
            if fault.severity == "break" and fault not in lasting and fault not in self._reported:
                yield Fault("note", "surface-corrected", fault.message, _CORRECTED_FIX), place
        for fault in lasting:
            yield fault, earlier.get(fault, last.place)


def _last_of_each_writer(sent: list[_Sent]) -> list[_Sent]:
    """Leave out what a call and an activity had half written while they streamed the same surface in turn."""
    last = {(each.version.writer, each.place.run): each for each in sent}
    return [each for each in sent if last[each.version.writer, each.place.run] is each]


def _read(surface: Surface, sent: _Sent, *, may_lack_parts: bool) -> list[Fault]:
    messages = sent.version.messages
    faults = faults_of(surface.id, messages, read_tree(messages))
    return [fault for fault in faults if not (may_lack_parts and fault.rule == INCOMPLETE)]
