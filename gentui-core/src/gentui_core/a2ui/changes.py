"""Applies a source's messages to surfaces, and undoes them when it says something else or its turn is retried."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gentui_core.a2ui.sources import surface_id_of
from gentui_core.conversation.entries import Surface
from gentui_core.conversation.items import Item
from gentui_core.conversation.layout import Layout


class _Earlier(NamedTuple):
    """A surface as it once was. Its list has only grown since, or been replaced."""

    messages: list[Any]
    length: int
    deleted: bool
    writer: Source | None


@dataclass(eq=False)
class Source:
    """One call, result, activity or action, and what it has done."""

    item: Item
    """The item whose card stands for it."""
    turn: int
    messages: list[Any] = field(default_factory=list)
    before: dict[Surface, _Earlier | None] = field(default_factory=dict)
    """Each surface that it has changed, as another source had left it. None stands for one that is all its own."""
    by_id: dict[str, Surface] = field(default_factory=dict)
    """The same surfaces."""
    last_id: str | None = None


class Changes:
    """Keeps the surfaces, and their places among the entries. The messages are shared, and never changed."""

    def __init__(self, layout: Layout) -> None:
        self.by_id: dict[str, Surface] = {}
        self.turn = 0
        self._layout = layout
        self._last_writers: dict[Surface, Source] = {}
        self._building: set[Surface] = set()
        self._surfaces_before_turn: dict[Surface, _Earlier | None] = {}
        self._messages_before_turn: dict[Source, list[Any]] = {}

    @property
    def changed_in_turn(self) -> Collection[Surface]:
        return self._surfaces_before_turn.keys()

    def apply(self, source: Source, messages: list[Any]) -> None:
        """Bring the surfaces up to date with all the messages that a source now has."""
        known = len(source.messages)
        self._messages_before_turn.setdefault(source, source.messages)
        if messages[:known] != source.messages:
            known = 0
            source.last_id = None
            self._undo(source, messages)
        source.messages = messages
        new = messages[known:]
        for id, message in zip(_surface_ids(new, source), new, strict=True):
            source.last_id = id
            surface = self.by_id.get(id) or self._deleted_by(source, id)
            if surface is None and _holds(message, "deleteSurface"):
                continue
            self._write(surface or self._make(id, source), message, source)

    def finish_building(self) -> None:
        for surface in self._building:
            surface.building = False
            surface.revision += 1
        self._building.clear()

    def begin_turn(self, turn: int) -> None:
        self.turn = turn
        self._surfaces_before_turn = {}
        self._messages_before_turn = {}

    def take_back_turn(self) -> None:
        """Undo what this turn did, ahead of a retry. A surface that it made stays in the transcript, out of use."""
        for source, messages in self._messages_before_turn.items():
            source.messages = messages
        for surface, earlier in self._surfaces_before_turn.items():
            self._last_writers.pop(surface, None)
            if earlier is None or earlier.deleted:
                self._forget(surface)
        for surface, earlier in self._surfaces_before_turn.items():
            if earlier is None:
                surface.dropped = "replaced by a retry"
                surface.revision += 1
            else:
                self._restore(surface, earlier)
        self.begin_turn(self.turn)

    def _deleted_by(self, source: Source, id: str) -> Surface | None:
        """Return the surface that a source has just deleted. If it goes on to make it again, it keeps its place."""
        surface = source.by_id.get(id)
        return surface if surface is not None and self._last_writers.get(surface) is source else None

    def _make(self, id: str, source: Source) -> Surface:
        item = source.item
        owner = item.owner if item.turn >= self.turn else None
        surface = Surface(id=id, owner=owner, turn=max(item.turn, self.turn), started=item.started, source=item)
        source.before[surface] = None
        self._last_writers[surface] = source
        self._surfaces_before_turn[surface] = None
        self._layout.add(surface)
        return surface

    def _write(self, surface: Surface, message: Any, source: Source) -> None:
        self._note_before_turn(surface)
        if self._last_writers.get(surface) is not source:
            source.before[surface] = self._as_it_is(surface)
            self._last_writers[surface] = source
        source.by_id[surface.id] = surface
        if _holds(message, "deleteSurface"):
            surface.deleted = True
        elif _holds(message, "createSurface"):
            surface.deleted = False
            surface.messages = [message]
        else:
            surface.messages.append(message)
        surface.written_by = source.item
        surface.building = True
        surface.revision += 1
        self._building.add(surface)
        if surface.deleted or not surface.messages:
            self._forget(surface)
        else:
            self.by_id[surface.id] = surface

    def _undo(self, source: Source, replacement: list[Any]) -> None:
        """Take back what a source has done to the surfaces that nothing has changed since."""
        ids = set(_surface_ids(replacement, source))
        for surface, earlier in list(source.before.items()):
            has_a_successor = self.by_id.get(surface.id, surface) is not surface
            if has_a_successor or self._last_writers.get(surface) is not source:
                continue
            self._note_before_turn(surface)
            if earlier is None and surface.id in ids:
                self._restore(surface, _Earlier([], 0, False, source))
                continue
            del source.before[surface]
            del self._last_writers[surface]
            source.by_id.pop(surface.id, None)
            if earlier is None:
                self._remove(surface)
            else:
                self._restore(surface, earlier)

    def _remove(self, surface: Surface) -> None:
        self._forget(surface)
        if self._surfaces_before_turn[surface] is None:
            del self._surfaces_before_turn[surface]
            self._layout.remove(surface)
        else:
            # It keeps its place in its own turn, where a retry may bring it back.
            surface.deleted = True
            surface.revision += 1

    def _note_before_turn(self, surface: Surface) -> None:
        if surface not in self._surfaces_before_turn:
            self._surfaces_before_turn[surface] = self._as_it_is(surface)

    def _restore(self, surface: Surface, earlier: _Earlier) -> None:
        surface.messages = earlier.messages[: earlier.length]
        surface.deleted = earlier.deleted
        if earlier.writer is not None:
            self._last_writers[surface] = earlier.writer
            surface.written_by = earlier.writer.item
        surface.revision += 1
        if surface.deleted:
            self._forget(surface)
        elif surface.id not in self.by_id:
            in_order = sorted([*self.by_id.values(), surface], key=lambda each: each.turn)
            self.by_id.clear()
            self.by_id.update((each.id, each) for each in in_order)

    def _forget(self, surface: Surface) -> None:
        if self.by_id.get(surface.id) is surface:
            del self.by_id[surface.id]

    def _as_it_is(self, surface: Surface) -> _Earlier:
        return _Earlier(surface.messages, len(surface.messages), surface.deleted, self._last_writers.get(surface))


def _holds(message: Any, operation: str) -> bool:
    return isinstance(message, dict) and operation in message


def _surface_ids(messages: list[Any], source: Source) -> list[str]:
    """Return each message's surface. One that names none goes to its neighbour's, which then says what is wrong."""
    named = [surface_id_of(message) for message in messages]
    last = next((id for id in (source.last_id, *named) if id is not None), source.item.id)
    ids = []
    for id in named:
        last = last if id is None else id
        ids.append(last)
    return ids
