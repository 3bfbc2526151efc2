"""Gathers A2UI's messages into surfaces, each of which is shown once however often it arrives."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from gentui_core.a2ui import sources
from gentui_core.a2ui.action import Action
from gentui_core.a2ui.changes import Changes, Source
from gentui_core.conversation.entries import Surface
from gentui_core.conversation.items import Item, Message, ToolCall
from gentui_core.conversation.layout import Layout
from gentui_core.protocol.wire import to_json

# Streaming arguments are parsed each time that they have grown by this share, so the cost stays linear.
_GROWTH_BETWEEN_READINGS = 1 / 16


class Surfaces:
    """The surfaces of one conversation. It is told of each call, result and activity that changes."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._changes = Changes(layout)
        self.by_id = self._changes.by_id
        """Those that can be used now, oldest first."""
        self.actions: list[Message] = []
        """The user's messages that are actions, oldest first."""
        self.has_middleware = False
        """Whether an activity has shown that AG-UI's A2UI middleware stands before the agent."""
        self._of_items: dict[Item, Source] = {}
        """Of each activity, and of the arguments of each call."""
        self._of_results: dict[Item, Source] = {}
        """By the call, since a backend may send its result again under another id."""
        self._open_calls: dict[ToolCall, int] = {}
        """The calls of `render_a2ui` that have no result, each with the length of its arguments when last read."""
        self._ended_calls: set[ToolCall] = set()
        self._repeatable: dict[str, list[Source]] = {}

    def changed_in_turn_or_among(self, entries: Iterable[Item]) -> list[Surface]:
        """Return those that can be used now, and that this turn has changed or that are in `entries`. Oldest first."""
        if not self.by_id:
            return []
        wanted = {*self._changes.changed_in_turn, *entries}
        return list(filter(wanted.__contains__, self.by_id.values()))

    def changed_by(self, item: Item) -> list[Surface]:
        """Return the surfaces that a call, its result or an activity has made or changed."""
        return list(dict.fromkeys(surface for source in self._sources_of(item) for surface in source.before))

    def read_activity(self, message: Message) -> None:
        if is_surface_activity(message) and not message.dropped:
            self.has_middleware = True
            self._apply(self._of_items, message, sources.messages_in(message.body_to_keep()))

    def read_call(self, call: ToolCall) -> None:
        """Read a call of `render_a2ui` that has changed."""
        if call in self._ended_calls:
            return
        length = call.buffer.length
        is_streaming = call.status == "streaming"
        if is_streaming and length < self._open_calls.get(call, 0) * (1 + _GROWTH_BETWEEN_READINGS):
            return
        if call.result is None and call.status in ("streaming", "running"):
            self._open_calls[call] = length
        else:
            self._ended_calls.add(call)
        args = None if is_streaming else call.args
        if args is None:
            self._apply(self._of_items, call, self._unfinished_messages(call))
        else:
            self._apply(self._of_items, call, sources.messages_of_call(args, call.id))

    def read_result(self, call: ToolCall) -> list[ToolCall]:
        """Read a call's result. Returns the calls of `render_a2ui` that the tool made itself, and that are now over."""
        assert call.result is not None
        self._open_calls.pop(call, None)
        envelope = sources.envelope_in(call.result.text)
        if not envelope and call.name != sources.GENERATE_TOOL:
            return []
        if call in self._of_results and self._of_results[call].turn < self._changes.turn:
            # A snapshot has reworded an old result, which must not undo what has happened since.
            return []
        messages = sources.messages_in(envelope)
        ids = {sources.surface_id_of(message) for message in messages}
        is_generator = call.name == sources.GENERATE_TOOL or bool(sources.failure_in(envelope))
        inner = [each for each in self._open_calls if self._is_inside(each, call, ids, is_generator)]
        for each in reversed(inner):
            del self._open_calls[each]
            self._ended_calls.add(each)
            if not self._is_about(each, ids):
                self._apply(self._of_items, each, [])
        self._apply(self._of_results, call, messages)
        return inner

    def note_action(self, message: Message, action: Action) -> None:
        """Write what the user has sent into its surface, so that it is there when the thread is opened again."""
        self.actions.append(message)
        surface = self.by_id.get(action.surface_id)
        if surface is not None:
            first = surface.messages[0]
            version = first.get("version") if isinstance(first, dict) else None
            updates = [sources.data_message(surface.id, path, value, version) for path, value in action.filled.items()]
            self._apply(self._of_items, message, updates)
            self._changes.finish_building()

    def begin_turn(self, turn: int) -> None:
        self._changes.begin_turn(turn)

    def end_run(self) -> None:
        """Note that nothing more is on its way."""
        self._open_calls.clear()
        self._changes.finish_building()

    def take_back_turn(self) -> None:
        self._changes.take_back_turn()

    @contextmanager
    def replacing(self, gone: list[Message]) -> Iterator[None]:
        """In this block, take what says the same as one of these messages for that message under other ids."""
        items = [item for message in gone for item in (message, *message.calls, message.answers) if item is not None]
        for item in reversed(dict.fromkeys(items)):
            for source in self._sources_of(item):
                self._repeatable.setdefault(to_json(source.messages), []).append(source)
        try:
            yield
        finally:
            self._repeatable.clear()

    def _sources_of(self, item: Item) -> list[Source]:
        return [known[item] for known in (self._of_items, self._of_results) if item in known]

    def _apply(self, known: dict[Item, Source], item: Item, messages: list[Any]) -> None:
        if item not in known:
            if not messages:
                return
            repeated = self._repeatable.get(to_json(messages)) if self._repeatable else None
            known[item] = repeated.pop() if repeated else Source(item, self._changes.turn)
        self._changes.apply(known[item], messages)

    def _unfinished_messages(self, call: ToolCall) -> list[Any]:
        """Return what a call has said so far. A surface that is on the screen stays until its replacement is whole."""
        args = sources.arguments_so_far(call.arguments)
        if args is None:
            return []
        messages = sources.messages_of_call(args, call.id)
        surface = self.by_id.get(sources.surface_id_of(messages[0]) or "")
        if surface is None or (surface.source is call and surface.written_by is call):
            return messages
        return []

    def _is_inside(self, inner: ToolCall, outer: ToolCall, ids: Collection[str | None], is_generator: bool) -> bool:
        """Whether a call of `render_a2ui` was made by the tool of `outer`, whose result is about these surfaces."""
        if inner.parent is outer.parent:
            # One reply of the model has made both.
            is_related = is_generator and self._is_about(inner, ids)
        else:
            is_related = is_generator or self._is_about(inner, ids)
        return is_related and self._position_of(inner) > self._position_of(outer)

    def _is_about(self, call: ToolCall, ids: Collection[str | None]) -> bool:
        return any(surface.id in ids for surface in self.changed_by(call))

    def _position_of(self, call: ToolCall) -> int:
        return self._layout.index_of(self._layout.entries_of(call)[0]) or 0


def is_surface_activity(item: Item) -> bool:
    if not isinstance(item, Message) or item.role != "activity":
        return False
    return item.fields.get("activityType") == sources.ACTIVITY_TYPE and isinstance(item.body, dict)
