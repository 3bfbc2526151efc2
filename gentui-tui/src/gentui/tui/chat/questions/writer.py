"""The modes in which an answer is given, and the editors for changed arguments, raw JSON and a reason."""

from __future__ import annotations

from collections.abc import Callable
from enum import StrEnum, auto
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalGroup

from gentui.reading.arguments import CODE_ARGUMENTS
from gentui.tui.chat.questions.schema import Kind, fields_of, payload_of, read_json
from gentui.tui.chat.settings import QuestionDisplay
from gentui.tui.kit.draw.data import is_all_visible, visible_json
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.editor import Editor
from gentui.tui.kit.focus import FocusArea
from gentui_core.approvals.answer import Answer
from gentui_core.conversation.items import Question

_BLANK_VALUES: dict[Kind, Any] = {"boolean": False, "text": "", "choices": []}


class Mode(StrEnum):
    """How the user is answering. It is also the key under which that mode's draft is kept."""

    BUTTONS = auto()
    FORM = auto()
    EDIT = auto()
    JSON = auto()
    REASON = auto()


class Writer(VerticalGroup):
    """A widget in which an answer is written. It keeps its draft in a dict that outlives it."""

    def answer(self) -> Answer:
        """Read what has been written. Raises ValueError if that cannot be sent."""
        raise NotImplementedError


class EditorWriter(Writer):
    """A Writer that is one editor. It starts with the mode's draft, or else with `text`."""

    FOCUS_AREA = FocusArea.TEXT_WRITER

    def __init__(self, mode: Mode, drafts: dict[str, Any], text: str) -> None:
        super().__init__()
        self._mode = mode
        self._drafts = drafts
        self._editor = Editor(drafts.get(mode, text))

    def compose(self) -> ComposeResult:
        yield self._editor

    def on_mount(self) -> None:
        self._editor.move_cursor(self._editor.document.end)

    def on_text_area_changed(self, event: Editor.Changed) -> None:
        event.stop()
        self._drafts[self._mode] = self._editor.text


class TextWriter(EditorWriter):
    """Edits a call's arguments in the mode EDIT, and a raw answer in the mode JSON.

    A command or a script is edited as it is, and anything else as JSON.
    """

    DEFAULT_CSS = """
    TextWriter Editor { max-height: 14; padding: 0 1; border: round $foreground 25%; }
    TextWriter Editor:focus { border: round $primary; }
    """

    def __init__(self, question: Question, shown: QuestionDisplay, mode: Mode, drafts: dict[str, Any]) -> None:
        self._args = shown.editable or {}
        self._text_key = _key_to_edit_as_text(self._args) if mode is Mode.EDIT else None
        if self._text_key is not None:
            text = self._args[self._text_key]
        elif mode is Mode.EDIT:
            text = visible_json(self._args)
        else:
            text = visible_json(_sample_answer(question, shown.schema))
        super().__init__(mode, drafts, text)

    def answer(self) -> Answer:
        text = self._editor.text
        if self._text_key is not None:
            return Answer("edit", {**self._args, self._text_key: text})
        if self._mode is Mode.EDIT:
            return Answer("edit", read_json(text))
        return Answer("custom", read_json(text))


class ReasonWriter(EditorWriter):
    """Takes the user's reason for a rejection. Whatever is written, its answer is a no. Enter calls `send`."""

    DEFAULT_CSS = """
    ReasonWriter Editor { max-height: 6; padding: 0 1; border: round $foreground 25%; }
    ReasonWriter Editor:focus { border: round $error; }
    """

    def __init__(self, drafts: dict[str, Any], send: Callable[[], None]) -> None:
        super().__init__(Mode.REASON, drafts, "")
        self._send = send
        self._editor.intercept = self._send_on_enter

    def compose(self) -> ComposeResult:
        self._editor.placeholder = app_of(self).say("Why not, or what to do instead")
        yield self._editor

    def answer(self) -> Answer:
        return Answer("reject", self._editor.text.strip() or None)

    def _send_on_enter(self, event: events.Key) -> bool:
        if event.key not in ("enter", "ctrl+j", "ctrl+enter"):
            return False
        self._send()
        return True


def _key_to_edit_as_text(args: dict[str, Any]) -> str | None:
    """The argument that is edited as plain text: a script, or a command that is the only argument.

    Text with hidden characters is edited as JSON, where they are escapes that can be seen.
    """
    for key, value in args.items():
        if key in CODE_ARGUMENTS and isinstance(value, str) and is_all_visible(value):
            return key if key == "code" or len(args) == 1 else None
    return None


def _sample_answer(question: Question, schema: dict[str, Any] | None) -> Any:
    """Make a start for a raw answer. It never says yes: that is for the user to write."""
    if question.no is not None:
        return question.no.payload
    if schema is None:
        return {"approved": False}
    fields = [field for field in fields_of(schema) if field.required or field.key == "approved"]
    return payload_of({field.key: _BLANK_VALUES.get(field.kind) for field in fields})
