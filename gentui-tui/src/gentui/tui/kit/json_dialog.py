"""A dialog in which JSON is edited."""

from __future__ import annotations

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from gentui.tui.kit.editor import Editor
from gentui.tui.kit.picker import Dialog
from gentui_core.errors import UsageError
from gentui_core.text import visible


class JsonDialog(Dialog):
    """Ctrl+S passes the text to `save`. If that raises UsageError, the dialog says why, and stays as it is."""

    DEFAULT_CSS = """
    JsonDialog .about { color: $foreground 62%; border-bottom: solid $foreground 20%; }
    JsonDialog Editor, JsonDialog Editor:focus { height: 1fr; padding: 0; border: none; }
    JsonDialog .problem { display: none; padding: 0 1; color: $text-error; background: $error 8%; }
    """

    def __init__(self, title: str, about: str, text: str, save: Callable[[str], None]) -> None:
        super().__init__()
        self._frame_title = title
        self._about = about
        self._save = save
        self._editor = Editor(text, show_line_numbers=True, tab_behavior="focus")
        self._editor.intercept = self._intercept_key
        self._first_text = self._editor.text
        self._warned_about: str | None = None
        """The text at which Esc has been pressed once."""
        self._problem = Static(classes="problem")

    def compose(self) -> ComposeResult:
        with self.frame(self._frame_title, "ctrl+s save · esc close"):
            yield Static(Content(self._about), classes="about")
            yield self._editor
            yield self._problem

    def action_close(self) -> None:
        """Close, but only at the second Esc if that would lose an edit."""
        if self._editor.text in (self._first_text, self._warned_about):
            super().action_close()
            return
        self._warned_about = self._editor.text
        self._show_problem("This is not saved. Ctrl+S saves it, and Esc again drops it.")

    def _intercept_key(self, event: events.Key) -> bool:
        if event.key != "ctrl+s":
            return False
        try:
            if self._editor.text != self._first_text:
                self._save(self._editor.text)
        except UsageError as refusal:
            self._show_problem(f"{refusal.title}. {refusal.detail or refusal.fix}")
            return True
        super().action_close()
        return True

    def _show_problem(self, text: str) -> None:
        self._problem.update(Content(visible(text)))
        self._problem.display = True
