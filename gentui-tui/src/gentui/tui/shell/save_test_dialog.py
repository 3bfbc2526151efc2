"""The dialog that shows a test before `/save_test` writes it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from gentui.background import in_background, quick_hand_over
from gentui.suite.saving.draft import Draft
from gentui.suite.saving.notes import Note, NoteKind
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, indent, plain, span, spread, wrap
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.json_dialog import JsonDialog
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.kit.picker import Dialog
from gentui_core.errors import UsageError
from gentui_core.text import count

_UNNOTICED_SECONDS = 0.1
_KEYS = "enter save · e edit · ↑↓ scroll · tab test, notes · esc cancel"
_HEADINGS: dict[NoteKind, str] = {"warning": "", "left out": "Left out", "kept": "Kept, but worth a look"}


async def draft_in_background(app: SafeApp, title: str, make: Callable[[], Draft]) -> Draft | None:
    """Return what `make` drafts in a thread, or None if the user will not wait for it.

    A dialog covers a long wait, so that no key changes the conversation while it is read.
    """
    drafting = in_background(make)
    try:
        with quick_hand_over:
            await asyncio.wait([drafting], timeout=_UNNOTICED_SECONDS)
            if not drafting.done():
                await app.push_screen_wait(_DraftingDialog(title, drafting))
        return drafting.result() if drafting.done() else None
    finally:
        drafting.cancel()


class _DraftingDialog(Dialog):
    """Says that a test is being drafted, and closes when it has been."""

    DEFAULT_CSS = "_DraftingDialog .frame { width: 40; height: auto; padding: 1 2; }"

    def __init__(self, title: str, drafting: asyncio.Future[Draft]) -> None:
        super().__init__()
        self._frame_title = title
        self._drafting = drafting

    def compose(self) -> ComposeResult:
        with self.frame(self._frame_title, "esc cancel"):
            yield LinesView(lambda width, ink: plain("Drafting the test…", width, ink.muted))

    def on_screen_resume(self) -> None:
        self._drafting.add_done_callback(lambda _: self.call_later(self.action_close))


class SaveTestDialog(Dialog):
    """Shows the YAML above the notes on it. It is dismissed with a line that says what was saved, or with None."""

    DEFAULT_CSS = """
    SaveTestDialog .frame { width: 100%; height: 100%; max-height: 60; }
    SaveTestDialog VerticalScroll:focus { scrollbar-color: $primary; }
    SaveTestDialog .test { height: 1fr; }
    SaveTestDialog .notes { height: auto; max-height: 40%; border-top: solid $foreground 20%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "save"), Binding("e", "edit")]

    def __init__(self, title: str, draft: Draft) -> None:
        super().__init__()
        self._frame_title = title
        self._draft = draft
        self._report: str | None = None

    def compose(self) -> ComposeResult:
        with self.frame(self._frame_title, _KEYS):
            yield LinesView(self._draw_head)
            yield VerticalScroll(LinesView(self._draw_test), classes="test")
            if self._draft.notes:
                yield VerticalScroll(LinesView(self._draw_notes), classes="notes")

    def action_save(self) -> None:
        try:
            self._save()
        except UsageError as refusal:
            app_of(self).refuse(refusal)
        self._close_if_saved()

    def action_edit(self) -> None:
        about = f"Ctrl+S writes your version to {self._draft.path.name}."
        editor = JsonDialog("Edit the test", about, self._draft.text, self._save)
        self.app.push_screen(editor, self._after_editing)

    def _after_editing(self, _: object) -> None:
        self.call_later(self._close_if_saved)

    def _save(self, edited: str | None = None) -> None:
        # A second Enter may already be on its way.
        if self._report is None:
            self._report = self._draft.save(edited)

    def _close_if_saved(self) -> None:
        if self._report is not None and self.is_active:
            self.dismiss(self._report)

    def _draw_head(self, width: int, ink: Ink) -> Sequence[Line]:
        draft = self._draft
        place = [Segment("New file " if draft.is_new_suite else "Adds to ", ink.muted), span(str(draft.path), BOLD)]
        figures = [Segment(count(draft.turn_count, "turn"), ink.muted)]
        if draft.files:
            figures.append(Segment(f" · {count(len(draft.files), 'file')}", ink.muted))
        if warnings := self._notes("warning"):
            figures.append(Segment(f" · {count(len(warnings), 'warning')}", ink.warning))
        return [spread(place, figures, width)]

    def _draw_test(self, width: int, ink: Ink) -> Sequence[Line]:
        return code_lines(self._draft.text.rstrip("\n"), "yaml", width, ink)

    def _draw_notes(self, width: int, ink: Ink) -> Sequence[Line]:
        lines = []
        for kind, heading in _HEADINGS.items():
            notes = self._notes(kind)
            if notes and heading:
                lines += plain(heading, width, BOLD)
            for note in notes:
                lines += self._note_lines(note, width, ink)
        return lines

    def _note_lines(self, note: Note, width: int, ink: Ink) -> list[Line]:
        parts = []
        if note.turn and self._draft.turn_count > 1:
            parts.append(Segment(f"turn {note.turn}  ", ink.muted))
        if note.kind == "warning":
            parts.append(span(note.reason, ink.warning))
            mark = Segment("! ", ink.warning + BOLD)
        else:
            parts += [span(note.subject), span(f": {note.reason}", ink.muted)]
            mark = Segment("• ", ink.muted)
        return indent(wrap(parts, width - len(mark.text)), mark)

    def _notes(self, kind: NoteKind) -> list[Note]:
        return [note for note in self._draft.notes if note.kind == kind]
