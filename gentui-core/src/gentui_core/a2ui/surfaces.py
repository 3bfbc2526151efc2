"""Gathers A2UI's messages into surfaces, each of which is shown once however often it arrives."""

from __future__ import annotations

from collections.abc import Collection
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gentui_core.a2ui import sources
from gentui_core.a2ui.action import Action, identity_of
from gentui_core.conversation.entries import Surface
from gentui_core.conversation.items import Item, Message, ToolCall
from gentui_core.conversation.layout import Layout

# Streaming arguments are parsed each time that they have grown by this share, so the cost stays linear.
_GROWTH_BETWEEN_READINGS = 1 / 16


class _Earlier(NamedTuple):
    """A surface as it was before a source changed it. Its list has only grown since, or been replaced."""

    messages: list[Any]
    length: int


@dataclass
class _Source:
    """What one call, result, activity or action has done."""

    turn: int
    messages: list[Any] = field(default_factory=list)
    changed: dict[Surface, _Earlier | None] = field(default_factory=dict)
    """None stands for a surface that it made."""


class Surfaces:
    """The surfaces of one conversation. It is told of each item that changes, and puts them among the entries."""

    def __init__(self, layout: Layout) -> None:
        self.by_id: dict[str, Surface] = {}
        """Those that can be used now, oldest first."""
        self.actions: dict[str, Message] = {}
        """The user's messages that are actions, by `identity_of` their events."""
        self.has_middleware = False
        """Whether an activity has shown that AG-UI's A2UI middleware stands before the agent."""
        self._layout = layout
        self._sources: dict[Item, _Source] = {}
        self._building: set[Surface] = set()
        self._open_calls: dict[ToolCall, int] = {}
        """The calls of `render_a2ui` that have no result, each with the length of its arguments when last read."""

    def changed_by(self, item: Item) -> list[Surface]:
        """Return the surfaces that a call, its result or an activity has made or changed."""
        holders = [item, item.result] if isinstance(item, ToolCall) else [item]
        found = [self._sources[holder].changed for holder in holders if holder in self._sources]
        return list(dict.fromkeys(surface for changed in found for surface in changed))

    def read_item(self, item: Item) -> None:
        """Read a call or an activity that has changed."""
        if isinstance(item, ToolCall):
            if item.name == sources.RENDER_TOOL:
                self._read_call(item)
        elif is_surface_activity(item):
            assert isinstance(item, Message) and isinstance(item.body, dict)
            self.has_middleware = True
            # A patch changes the content in place.
            self._apply(item, item, deepcopy(sources.messages_in(item.body)))

    def read_result(self, call: ToolCall) -> list[ToolCall]:
        """Read a call's result. Returns the calls of `render_a2ui` that the tool made itself, and that are now over."""
        assert call.result is not None
        self._open_calls.pop(call, None)
        envelope = sources.envelope_in(call.result.text)
        messages = sources.messages_in(envelope)
        if not envelope and call.name != sources.GENERATE_TOOL:
            return []
        ids = {sources.surface_id_of(message) for message in messages}
        is_generator = call.name == sources.GENERATE_TOOL or bool(sources.failure_in(envelope))
        inner = [each for each in self._open_calls if self._is_inside(each, call, None if is_generator else ids)]
        for each in reversed(inner):
            del self._open_calls[each]
            self._undo(each, keep=ids)
        self._apply(call.result, call, messages)
        return inner

    def note_action(self, message: Message, action: Action) -> None:
        """Write what the user has sent into its surface, so that it is there when the thread is opened again."""
        self.actions[identity_of(action.event)] = message
        surface = self.by_id.get(action.surface_id)
        if surface is not None:
            first = surface.messages[0]
            version = first.get("version") if isinstance(first, dict) else None
            updates = [sources.data_message(surface.id, path, value, version) for path, value in action.filled.items()]
            self._apply(message, message, updates)

    def end_run(self) -> None:
        """Note that nothing more is on its way."""
        self._open_calls.clear()
        for surface in self._building:
            surface.building = False
            surface.revision += 1
        self._building.clear()

    def take_back(self, turn: int) -> None:
        """Undo what a turn did, ahead of a retry. A surface that it made stays in the transcript, out of use."""
        for holder in [holder for holder, source in reversed(self._sources.items()) if source.turn == turn]:
            for surface, earlier in self._sources[holder].changed.items():
                if earlier is None:
                    surface.dropped = "replaced by a retry"
                    surface.revision += 1
                    self._forget(surface)
                elif surface.turn != turn:
                    self._restore(surface, earlier)

    def _read_call(self, call: ToolCall) -> None:
        length = call.buffer.length
        last_read = self._open_calls.get(call, 0)
        is_streaming = call.status == "streaming"
        if is_streaming and length < last_read * (1 + _GROWTH_BETWEEN_READINGS):
            return
        if call.result is None and call.status in ("streaming", "running"):
            self._open_calls[call] = length
        elif call in self._sources:
            return
        args = sources.arguments_so_far(call.arguments) if is_streaming else call.args
        if args is None:
            return
        messages = sources.messages_of_call(args, call.id)
        surface = self.by_id.get(sources.surface_id_of(messages[0]) or "")
        if is_streaming and surface is not None and surface.written_by is not call:
            # What is on the screen stays until its replacement is whole.
            return
        self._apply(call, call, messages)

    def _is_inside(self, inner: ToolCall, outer: ToolCall, ids: Collection[str | None] | None) -> bool:
        """Whether a call of `render_a2ui` was made by the tool of `outer`. With `ids`, it must be about one of them."""
        if inner.parent is outer.parent and outer.name != sources.GENERATE_TOOL:
            return False
        if inner.started < outer.started:
            return False
        return ids is None or any(surface.id in ids for surface in self.changed_by(inner))

    def _apply(self, holder: Item, shown: Item, messages: list[Any]) -> None:
        """Apply all the messages that `holder` now has. `shown` is the item whose card stands for it."""
        if not messages:
            return
        source = self._sources.setdefault(holder, _Source(shown.turn))
        known = len(source.messages)
        is_continued = messages[:known] == source.messages
        source.messages = messages
        ids = _surface_ids(messages, shown.id)
        if not is_continued:
            known = 0
            self._undo(holder, keep=ids, only_made=True)
        touched = []
        for id, message in zip(ids[known:], messages[known:], strict=True):
            surface = self._surface_for(id, source, shown)
            _add(surface, message)
            surface.written_by = shown
            touched.append(surface)
        for surface in touched:
            surface.building = True
            self._building.add(surface)
            if surface.deleted:
                self._forget(surface)

    def _surface_for(self, id: str, source: _Source, shown: Item) -> Surface:
        surface = self.by_id.get(id)
        if surface is not None:
            source.changed.setdefault(surface, _Earlier(surface.messages, len(surface.messages)))
            return surface
        surface = Surface(id=id, owner=shown.owner, turn=shown.turn, started=shown.started, source=shown)
        self.by_id[id] = surface
        source.changed[surface] = None
        self._layout.add(surface)
        return surface

    def _undo(self, holder: Item, *, keep: Collection[str | None], only_made: bool = False) -> None:
        """Take out the surfaces that `holder` made, unless they are in `keep`, and restore those that it changed."""
        changed = self._sources[holder].changed if holder in self._sources else {}
        for surface, earlier in list(changed.items()):
            if earlier is None and surface.id not in keep:
                self._layout.remove(surface)
                self._forget(surface)
                del changed[surface]
            elif earlier is not None and not only_made:
                self._restore(surface, earlier)

    def _restore(self, surface: Surface, earlier: _Earlier) -> None:
        surface.messages = earlier.messages[: earlier.length]
        surface.deleted = False
        surface.revision += 1
        self.by_id[surface.id] = surface

    def _forget(self, surface: Surface) -> None:
        if self.by_id.get(surface.id) is surface:
            del self.by_id[surface.id]


def is_surface_activity(item: Item) -> bool:
    if not isinstance(item, Message) or item.role != "activity":
        return False
    return item.fields.get("activityType") == sources.ACTIVITY_TYPE and isinstance(item.body, dict)


def _surface_ids(messages: list[Any], default: str) -> list[str]:
    """Return each message's surface. One that names none goes to its neighbour's, which then says what is wrong."""
    named = [sources.surface_id_of(message) for message in messages]
    last = next((id for id in named if id is not None), default)
    ids = []
    for id in named:
        last = last if id is None else id
        ids.append(last)
    return ids


def _add(surface: Surface, message: Any) -> None:
    operations = message if isinstance(message, dict) else {}
    surface.revision += 1
    if "deleteSurface" in operations:
        surface.deleted = True
    elif "createSurface" in operations:
        surface.deleted = False
        surface.messages = [message]
    else:
        surface.messages.append(message)
