"""A form for an answer, with a control for each field of its schema."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input

from gentui.tui.chat.questions.schema import ABSENT, Field, payload_of
from gentui.tui.chat.questions.writer import Mode, Writer
from gentui.tui.kit.draw.data import pretty
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, flow, span, wrap
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.focus import FocusArea, KeyFilter
from gentui.tui.kit.keys import KeysInOrder
from gentui.tui.kit.picker import SearchInput
from gentui_core.approvals.answer import Answer
from gentui_core.contract import as_text
from gentui_core.text import visible

Entry = str | list[int]
"""What a control holds: its text, or the indexes of the options that are on."""

# A box that gives consent is never ticked for the user, whatever the schema's default.
_CONSENT_KEYS = ("approved", "accepted")


class Options(KeysInOrder, LinesView, can_focus=True):
    """Radio buttons or, with `several`, check boxes, flowing along a row.

    `picked` holds the indexes of those that are on. It is changed in place, since it is a part of the form's draft.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,up", "move(-1)"),
        Binding("right,down", "move(1)"),
        Binding("space,enter", "toggle_option"),
    ]

    def __init__(self, labels: list[str], picked: list[int], *, several: bool) -> None:
        super().__init__()
        self._labels = labels
        self._picked = picked
        self._several = several
        self._cursor = 0

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        options = [self._draw_option(index, ink) for index in range(len(self._labels))]
        return flow(options, 2, width)

    def action_move(self, step: int) -> None:
        self._cursor = (self._cursor + step) % len(self._labels)
        self.redraw()

    def action_toggle_option(self) -> None:
        was_on = self._cursor in self._picked
        if not self._several:
            self._picked.clear()
        elif was_on:
            self._picked.remove(self._cursor)
        if not was_on:
            self._picked.append(self._cursor)
        self.redraw()

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return character is not None and character.isprintable()

    def on_key(self, event: events.Key) -> None:
        """On a letter, go to the next option that starts with it."""
        letter = (event.character or "").strip().casefold()
        if event.is_printable and letter:
            event.stop()
            self.action_move(self._steps_to_next(letter))

    def on_click(self, event: events.Click) -> None:
        index = event.style.meta.get("option")
        if index is not None:
            self._cursor = index
            self.action_toggle_option()

    def _steps_to_next(self, letter: str) -> int:
        for steps in range(1, len(self._labels)):
            label = self._labels[(self._cursor + steps) % len(self._labels)]
            if label.casefold().startswith(letter):
                return steps
        return 0

    def _draw_option(self, index: int, ink: Ink) -> Segment:
        if index in self._picked:
            mark = "[x] " if self._several else "(•) "
            style = ink.primary
        else:
            mark = "[ ] " if self._several else "( ) "
            style = ink.muted
        if self.has_focus and index == self._cursor:
            style += ink.cursor
        return span(mark + self._labels[index], style + Style.from_meta({"option": index}))


class Form(KeyFilter, Writer):
    """Shows a label and a control for each field, and marks those that are filled in wrongly."""

    FOCUS_AREA = FocusArea.FORM
    DEFAULT_CSS = """
    Form { margin-bottom: 1; }
    Form SearchInput, Form SearchInput:focus { height: 1; border: none; padding: 0 1; max-width: 60; }
    Form SearchInput { background: $foreground 8%; }
    Form SearchInput:focus { background: $primary 18%; }
    """

    def __init__(self, fields: list[Field], drafts: dict[str, Any]) -> None:
        super().__init__()
        self._fields = fields
        self._entries: list[Entry] = drafts.setdefault(Mode.FORM, [_default_entry(field) for field in fields])
        self._controls: list[Widget] = []
        self._problems: dict[int, str] = {}
        """What is wrong with a field, by its index."""

    def compose(self) -> ComposeResult:
        for index, (field, entry) in enumerate(zip(self._fields, self._entries, strict=True)):
            control = _make_control(field, entry)
            self._controls.append(control)
            yield LinesView(partial(self._draw_label, index), classes="label")
            yield control

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._entries[self._controls.index(event.input)] = event.value

    def filter_key(self, event: events.Key | events.Paste) -> bool:
        """Move the focus at once, so that the rest of a burst of keys goes to the next control."""
        if not isinstance(event, events.Key):
            return False
        ends_a_text = event.key == "enter" and isinstance(self.screen.focused, Input)
        if event.key == "tab" or ends_a_text:
            self.screen.focus_next()
            return True
        if event.key == "shift+tab":
            self.screen.focus_previous()
            return True
        return False

    def answer(self) -> Answer:
        values = self._read_fields()
        for label in self.query(".label").results(LinesView):
            label.redraw()
        if self._problems:
            first_wrong = min(self._problems)
            self._controls[first_wrong].focus()
            raise ValueError("Correct the marked fields.")
        return Answer("custom", payload_of(values))

    def _read_fields(self) -> dict[str | None, Any]:
        """Read the value of each field that is filled in, and note the problems."""
        values = {}
        self._problems = {}
        for index, (field, control) in enumerate(zip(self._fields, self._controls, strict=True)):
            # An input is asked itself, since the message about its last change may not have arrived.
            entry = control.value if isinstance(control, Input) else self._entries[index]
            try:
                value = field.read(entry)
            except ValueError as problem:
                self._problems[index] = str(problem)
                continue
            if value is not ABSENT:
                values[field.key] = value
        return values

    def _draw_label(self, index: int, width: int, ink: Ink) -> Sequence[Line]:
        """Draw a field's name, and then its problem or else its description."""
        field = self._fields[index]
        name = [span(field.label, BOLD)]
        if field.required:
            name.append(Segment(" *", ink.warning))
        if index in self._problems:
            problem = span(f"  {self._problems[index]}", ink.error)
            return [Line(clip([*name, problem], width))]
        description = as_text(field.schema.get("description"))
        if not description and field.kind == "json":
            description = "JSON"
        return wrap([*name, span(f"  {description}", ink.muted)], width)


def _make_control(field: Field, entry: Entry) -> Widget:
    if isinstance(entry, str):
        return SearchInput(entry, select_on_focus=False)
    if field.kind == "boolean":
        return Options(["yes"], entry, several=True)
    labels = [option.label for option in field.options]
    return Options(labels, entry, several=field.kind == "choices")


def _default_entry(field: Field) -> Entry:
    """What a field's control starts with, going by the schema's default."""
    default = field.schema.get("default")
    if field.kind == "boolean":
        is_ticked = default is True and field.key not in _CONSENT_KEYS
        return [0] if is_ticked else []
    if field.options:
        if "default" not in field.schema:
            return []
        defaults = default if isinstance(default, list) else [default]
        return [index for index, option in enumerate(field.options) if option.value in defaults]
    text = pretty(default) if field.kind == "json" and default is not None else as_text(default)
    return visible(text).replace("\n", " ")
