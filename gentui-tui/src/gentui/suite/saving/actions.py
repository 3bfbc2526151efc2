"""Turns what the user did on surfaces into `fill` and `press`, and what they showed into `shows`."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from gentui.a2ui import has_library, inputs
from gentui.a2ui.nodes import Node
from gentui.credentials import Credentials
from gentui.suite.saving.notes import Notes
from gentui.suite.saving.shows import texts_to_expect
from gentui.suite.surfaces import using
from gentui.suite.surfaces.screen import OpenSurface, Screen
from gentui.suite.surfaces.targets import Control, Refusal, buttons_of, fields_of, name_for
from gentui_core import Message, UsageError
from gentui_core.a2ui.action import Action, Press
from gentui_core.contract import as_text
from gentui_core.conversation.records import Record, Request
from gentui_core.conversation.thread import Thread
from gentui_core.redact import REDACTED, is_secret
from gentui_core.text import one_line


@dataclass
class _Use:
    """What one turn of the conversation had to do with surfaces."""

    keys: dict[str, Any] = field(default_factory=dict)
    """Its `fill` and its `press`."""
    surface_turn: int | None = None
    """The turn that last changed the surface on which it pressed."""
    shows: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


class SurfaceWriter:
    """Plays the records again and uses each surface as the test will, so that every name is known to find its target.

    Without the records or the extra, it names fields by their paths and buttons by their ids.
    """

    def __init__(self, records: Iterable[Record], credentials: Credentials, notes: Notes) -> None:
        self._credentials = credentials
        self._notes = notes
        self._screen = Screen()
        self._uses: dict[int, _Use] = {}
        self._written_turns: set[int] = set()
        if has_library():
            self._replay(records)

    def keys(self, message: Message) -> dict[str, Any]:
        """Return the `fill` and `press` of a turn, which a message has none of. Give the turns in their order."""
        self._written_turns.add(message.turn)
        action = message.action
        if action is None:
            return {}
        use = self._uses.get(message.turn, _Use())
        if use.surface_turn is not None and use.surface_turn not in self._written_turns:
            self._notes.warn("The surface that this turn uses came from a turn that is left out.")
        keys = use.keys or {"fill": action.filled, "press": as_text(action.event.get("sourceComponentId"))}
        fill = self._credentials.hidden(keys["fill"])
        press = self._credentials.scrub(keys["press"])
        return {"fill": fill, "press": press} if fill else {"press": press}

    def expectations(self, message: Message) -> dict[str, Any]:
        use = self._uses.get(message.turn, _Use())
        for fault in use.faults[:1]:
            self._notes.warn(f"The test will fail until this is fixed. {one_line(fault, 200)}")
        for text in use.shows:
            self._notes.kept(text, "on a surface, so the test fails if its wording changes")
        return {"shows": use.shows} if use.shows else {}

    def _replay(self, records: Iterable[Record]) -> None:
        thread = Thread("")
        for record in records:
            if not isinstance(record, Request) or not any(wire["role"] == "user" for wire in record.messages):
                thread.apply(record)
                continue
            self._end_turn(thread)
            last = self._uses.get(thread.conversation.turn, _Use())
            thread.apply(record)
            if record.retry:
                # What the retry has taken back is no part of the new turn.
                self._screen.update(thread.conversation)
                use = _Use(last.keys, last.surface_turn)
            else:
                use = _Use() if record.action is None else self._repeat(record.action)
            self._uses[thread.conversation.turn] = use
        self._end_turn(thread)

    def _end_turn(self, thread: Thread) -> None:
        earlier = {surface.id: surface for surface in self._screen.surfaces}
        changed = self._screen.update(thread.conversation)
        before = "\n".join(earlier[surface.id].shown().text for surface in changed if surface.id in earlier)
        use = self._uses.setdefault(thread.conversation.turn, _Use())
        entered = [value for value in use.keys.get("fill", {}).values() if isinstance(value, str)]
        use.shows = texts_to_expect(changed, before, entered, self._credentials)
        use.faults = [fault.message for each in changed for fault in each.faults if fault.severity == "break"]

    def _repeat(self, action: Action) -> _Use:
        """Fill and press on the replayed surface, and return the keys that did it."""
        surface = next((each for each in self._screen.surfaces if each.id == action.surface_id), None)
        if surface is None:
            return _Use()
        fill = {}
        paths: set[str | None] = set()
        for control in fields_of([surface]):
            path = surface.tree.path_of(control.node)
            value = _spelled(control.node, action.filled[path]) if path in action.filled else None
            if value is None and _was_filled_in_secret(control, action):
                value = REDACTED
            if value is not None and path not in paths:
                paths.add(path)
                fill[name_for(control, fields_of(self._screen.surfaces))] = value
                with suppress(Refusal):
                    using.fill(control, value if isinstance(value, list) else as_text(value))
        button = _button_behind(action, surface)
        if button is None:
            return _Use()
        press = name_for(button, buttons_of(self._screen.surfaces))
        with suppress(Refusal):
            using.press(button)
        return _Use({"fill": fill, "press": press}, surface.turn)


def _spelled(field: Node, value: Any) -> Any:
    """Return a field's value as a suite gives it. An option goes by its label, unless that would name another too."""
    if field.kind != "ChoicePicker":
        return value
    choices = inputs.choices_of(field)
    labels = [choice.label for choice in choices]
    chosen = [choice for choice in choices if choice.value in (value if isinstance(value, list) else [value])]
    names = [each.label if labels.count(each.label) == 1 and each.label else as_text(each.value) for each in chosen]
    return names[0] if len(names) == 1 and not inputs.takes_several(field) else names


def _was_filled_in_secret(field: Control, action: Action) -> bool:
    """Say whether an empty field may have held a value that the action sent, but that was not kept."""
    path = field.surface.tree.path_of(field.node) or ""
    may_be_secret = field.node.is_obscured or is_secret(path.rpartition("/")[2])
    is_empty = field.node.kind == "TextField" and not field.node.text("value")
    return may_be_secret and is_empty and REDACTED in action.wording


def _button_behind(action: Action, surface: OpenSurface) -> Control | None:
    """Return the button that was pressed. Those that a template makes share an id, and differ in what they send."""
    id = action.event.get("sourceComponentId")
    buttons = [each for each in buttons_of([surface]) if each.node.id == id and each.tab is None]
    for button in buttons if len(buttons) > 1 else ():
        with suppress(UsageError):
            pressed = surface.tree.press(button.node)
            if isinstance(pressed, Press) and pressed.without_secrets().event["context"] == action.event.get("context"):
                return button
    return buttons[0] if buttons else None
