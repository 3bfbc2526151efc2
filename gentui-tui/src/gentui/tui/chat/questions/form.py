"""The ways to write an answer: a form, edited arguments, or raw JSON. Each keeps its draft in a plain dict."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, ClassVar

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.widget import Widget
from textual.widgets import Input

from gentui.tui.chat.questions.schema import ABSENT, Field, fields_of, read_json
from gentui.tui.chat.settings import QuestionDisplay
from gentui.tui.kit.draw.data import pretty
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span, wrap
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.editor import Editor
from gentui.tui.kit.focus import FocusArea
from gentui.tui.kit.picker import SearchInput
from gentui_core.approvals.question import Answer, Question
from gentui_core.contract import as_text
from gentui_core.text import visible


class Writer(VerticalGroup):
    def answer(self) -> Answer:
        """Raises ValueError if what is written cannot be sent."""
        raise NotImplementedError


class TextWriter(Writer):
    """Edits one text argument as it is, and anything else as JSON."""

    FOCUS_AREA = FocusArea.TEXT_WRITER
    DEFAULT_CSS = """
    TextWriter Editor { max-height: 14; padding: 0 1; border: round $foreground 25%; }
    TextWriter Editor:focus { border: round $primary; }
    """

    def __init__(self, question: Question, shown: QuestionDisplay, mode: str, drafts: dict[str, Any]) -> None:
        super().__init__()
        self._mode, self._drafts = mode, drafts
        self._args = shown.editable or {}
        texts = [key for key, value in self._args.items() if key in ("command", "code") and isinstance(value, str)]
        # Text with hidden characters is edited as JSON, where they are escapes that can be seen.
        plain = [key for key in texts if visible(self._args[key], strict=True) == self._args[key]]
        self._key = plain[0] if mode == "edit" and plain and (len(self._args) == 1 or plain[0] == "code") else None
        start = (
            self._args[self._key]
            if self._key
            else _escaped(pretty(self._args if mode == "edit" else _sample(question, shown.schema)))
        )
        self._editor = Editor(drafts.get(mode, start))

    def compose(self) -> ComposeResult:
        yield self._editor

    def on_mount(self) -> None:
        self._editor.move_cursor(self._editor.document.end)

    def on_text_area_changed(self, event: Editor.Changed) -> None:
        event.stop()
        self._drafts[self._mode] = self._editor.text

    def answer(self) -> Answer:
        text = self._editor.text
        if self._mode != "edit":
            return Answer("custom", read_json(text))
        return Answer("edit", {**self._args, self._key: text} if self._key else read_json(text))


def _escaped(json_text: str) -> str:
    def escape(character: str) -> str:
        return character if visible(character, strict=True) == character else json.dumps(character)[1:-1]

    return json_text if json_text.isascii() and "\x7f" not in json_text else "".join(map(escape, json_text))


def _sample(question: Question, schema: dict[str, Any] | None) -> Any:
    """A start for a raw answer. It never says yes: that is for the user to write."""
    if question.no is not None:
        return question.no.payload
    if schema is None:
        return {"approved": False}
    blanks: dict[str, Any] = {"boolean": False, "text": "", "choices": []}
    fields = fields_of(schema)
    values = {field.key: blanks.get(field.kind) for field in fields if field.required or field.key == "approved"}
    return values.get(None, values)


class Options(LinesView, can_focus=True):
    """Radio buttons or check boxes, flowing along a row."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,up", "move(-1)"),
        Binding("right,down", "move(1)"),
        Binding("space,enter", "toggle_option"),
    ]

    def __init__(self, labels: list[str], picked: list[int], several: bool) -> None:
        super().__init__()
        self._labels, self._several, self._cursor = labels, several, 0
        self.picked = picked

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        lines: list[list[Segment]] = [[]]
        for index, label in enumerate(self._labels):
            on = index in self.picked
            mark = ("[x] " if on else "[ ] ") if self._several else ("(•) " if on else "( ) ")
            style = (ink.primary if on else ink.muted) + (
                ink.cursor if self.has_focus and index == self._cursor else None
            )
            option = span(mark + label, style + style.from_meta({"option": index}))
            if lines[-1] and sum(segment.cell_length for segment in lines[-1]) + option.cell_length > width:
                lines.append([])
            lines[-1] += [option, Segment("  ")]
        return [line for row in lines for line in wrap(row[:-1], width)]

    def action_move(self, step: int) -> None:
        self._cursor = (self._cursor + step) % len(self._labels)
        self.redraw()

    def action_toggle_option(self) -> None:
        others = [index for index in self.picked if index != self._cursor and self._several]
        self.picked[:] = others if self._cursor in self.picked else [*others, self._cursor]
        self.redraw()

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return character is not None and character.isprintable()

    def on_key(self, event: events.Key) -> None:
        """A letter goes to the next option that starts with it."""
        if event.is_printable and (typed := (event.character or "").strip().casefold()):
            event.stop()
            steps = range(1, len(self._labels) + 1)
            labels = {step: self._labels[(self._cursor + step) % len(self._labels)] for step in steps}
            self.action_move(next((step for step, label in labels.items() if label.casefold().startswith(typed)), 0))

    def on_click(self, event: events.Click) -> None:
        if (index := event.style.meta.get("option")) is not None:
            self._cursor = index
            self.action_toggle_option()


class Form(Writer):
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
        self._entered: list[Any] = drafts.setdefault("form", [_default(field) for field in fields])
        self._problems: dict[int, str] = {}
        self._controls: list[Widget] = []

    def compose(self) -> ComposeResult:
        for index, (field, entered) in enumerate(zip(self._fields, self._entered, strict=True)):
            if isinstance(entered, str):
                control: Widget = SearchInput(entered, select_on_focus=False)
            elif field.kind == "boolean":
                control = Options(["yes"], entered, several=True)
            else:
                control = Options([label for label, _ in field.options], entered, field.kind == "choices")
            self._controls.append(control)
            yield LinesView(lambda width, ink, index=index: self._label(index, width, ink), classes="label")  # type: ignore[misc]
            yield control

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._entered[self._controls.index(event.input)] = event.value

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.screen.focus_next()

    def answer(self) -> Answer:
        values: dict[str | None, Any] = {}
        self._problems = {}
        for index, (field, control) in enumerate(zip(self._fields, self._controls, strict=True)):
            entered = control.value if isinstance(control, Input) else self._entered[index]
            try:
                values[field.key] = field.read(next(iter(entered), None) if field.kind == "choice" else entered)
            except ValueError as problem:
                self._problems[index] = str(problem)
        for label in self.query(".label").results(LinesView):
            label.redraw()
        if self._problems:
            self._controls[min(self._problems)].focus()
            raise ValueError("Correct the marked fields.")
        given = {key: value for key, value in values.items() if value is not ABSENT}
        return Answer("custom", given.get(None, given))

    def _label(self, index: int, width: int, ink: Ink) -> Sequence[Line]:
        field = self._fields[index]
        segments = [span(field.label, BOLD), Segment(" *" * field.required, ink.warning)]
        if index in self._problems:
            return [Line(clip([*segments, span(f"  {self._problems[index]}", ink.error)], width))]
        about = as_text(field.schema.get("description")) or ("JSON" if field.kind == "json" else "")
        return wrap([*segments, span(f"  {about}", ink.muted)], width)


def _default(field: Field) -> Any:
    """Text for an input, or the indexes of the options that are on."""
    default = field.schema.get("default")
    if field.kind == "boolean":
        return [0] * (default is True and field.key not in ("approved", "accepted"))
    if field.options:
        wanted = default if isinstance(default, list) else [default] * ("default" in field.schema)
        return [index for index, (_, value) in enumerate(field.options) if value in wanted]
    return visible(as_text(default) if field.kind != "json" or default is None else pretty(default)).replace("\n", " ")
