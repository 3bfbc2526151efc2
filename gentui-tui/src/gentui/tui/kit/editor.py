"""The multi-line text field under the prompt and the argument editor."""

from __future__ import annotations

import re
from typing import Any

from textual import events
from textual.widgets import TextArea

from gentui.tui.kit.keys import KeysInOrder
from gentui.tui.kit.textual_internals import Guarded
from gentui_core.text import visible

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Editor(Guarded, KeysInOrder, TextArea):
    """A text area that grows with its text, and shows the control characters in it as marks."""

    DEFAULT_CSS = """
    Editor, Editor:focus { height: auto; background: transparent; scrollbar-size-vertical: 1; }
    """

    def __init__(self, text: str = "", **options: Any) -> None:
        super().__init__(printable(text), highlight_cursor_line=False, **options)
        # A blinking cursor would be the only thing to wake an idle app.
        self.cursor_blink = False

    def set_text(self, text: str) -> None:
        """Replace the text in a way that Ctrl+Z can take back."""
        self.replace(printable(text), (0, 0), self.document.end)
        self.move_cursor(self.document.end)

    def put_back(self, texts: list[str]) -> None:
        """Put messages that were not sent above whatever is being typed."""
        parts = [text for text in (*texts, self.text) if text]
        self.set_text("\n".join(parts))

    def text_to_paste(self, pasted: str) -> str:
        """Return what to put in for a paste. Terminals send its line breaks as carriage returns."""
        return printable(pasted.replace("\r\n", "\n").replace("\r", "\n"))

    def on_text_area_selection_changed(self, message: TextArea.SelectionChanged) -> None:
        # It comes with every key, and nothing above has a use for it.
        message.stop()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Paste):
            event.text = self.text_to_paste(event.text)
            # If it reached the app, the app would send it here again.
            event.stop()
        await super().on_event(event)


def printable(text: str) -> str:
    """Replace control characters by marks. A text area would hand them to the terminal as they are."""
    return _CONTROLS.sub(lambda control: visible(control[0]), text)
