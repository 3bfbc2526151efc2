"""Keeps a very long paste out of a text area, which would wrap all of it again for each key."""

from __future__ import annotations

import re
from typing import Any, ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.widgets.text_area import Edit, EditResult, Location

from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.editor import Editor, printable

LONGEST_SHOWN = 20_000
MOST_LINES_SHOWN = 2000
_LABEL = re.compile("⟦[^⟦⟧\n]{1,100}⟧")


class FoldingEditor(Editor):
    """An editor in which a label stands for each very long paste. `text` has the pastes, and `shown_text` the labels.

    A label is edited as if it were one character, so that no key can spoil it and lose the paste unnoticed.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+g", "show_paste")]

    def __init__(self, **options: Any) -> None:
        self._pastes: dict[str, str] = {}
        """By their labels. They are kept for good, since Ctrl+Z can bring a label back."""
        self._unfolded = ("", "")
        """The last `shown_text`, and its `text`. The text area asks for that with every row that it draws."""
        super().__init__(**options)

    @property
    def shown_text(self) -> str:
        return self.document.text

    @property
    def text(self) -> str:
        shown = self.shown_text
        if shown != self._unfolded[0]:
            self._unfolded = (shown, self._with_pastes(shown))
        return self._unfolded[1]

    @text.setter
    def text(self, value: str) -> None:
        self.load_text(value)

    @property
    def selected_text(self) -> str:
        return self._with_pastes(super().selected_text)

    def set_text(self, text: str) -> None:
        """Replace the text. The pastes in a message that comes back get their labels again."""
        for label, paste in self._pastes.items():
            text = text.replace(paste, label)
        super().set_text(self._folded(printable(text)))

    def edit(self, edit: Edit) -> EditResult:
        top = edit.top
        bottom = edit.bottom
        if label := self._label_around(bottom):
            bottom = (bottom[0], label.end())
        if edit.top == edit.bottom:
            top = bottom
        elif label := self._label_around(top):
            top = (top[0], label.start())
        if (top, bottom) != (edit.top, edit.bottom):
            edit = Edit(edit.text, top, bottom, edit.maintain_selection_offset)
        return super().edit(edit)

    def text_to_paste(self, pasted: str) -> str:
        return self._folded(super().text_to_paste(pasted))

    def action_paste(self) -> None:
        """Paste what was copied in the app as if the terminal had."""
        self.post_message(events.Paste(self.app.clipboard))

    def action_show_paste(self) -> None:
        """Show the last paste that starts before the cursor, or else the first."""
        from gentui.tui.kit.paste_dialog import PasteDialog

        found = [(row, label) for row, line in enumerate(self.document.lines) for label in self._labels_in(line)]
        if not found:
            return
        before = [(row, label) for row, label in found if (row, label.start()) <= self.cursor_location]
        row, label = before[-1] if before else found[0]
        paste = self._pastes[label[0]]

        def unfold(is_wanted: bool | None) -> None:
            if is_wanted and self.document[row].startswith(label[0], label.start()):
                self.replace(paste, (row, label.start()), (row, label.end()), maintain_selection_offset=False)

        self.app.push_screen(PasteDialog(paste), unfold)

    def _folded(self, text: str) -> str:
        """Return a short text as it is, and a new label for a long one."""
        lines = text.count("\n", 0, -1) + 1
        if len(text) <= LONGEST_SHOWN and lines <= MOST_LINES_SHOWN:
            return text
        app = app_of(self)
        if lines > 1:
            size = app.count(lines, "{} line", "{} lines")
        else:
            size = app.count(len(text), "{} character", "{} characters")
        label = f"⟦{app.say('paste {} · {} · ctrl+g shows it', len(self._pastes) + 1, size)}⟧"
        self._pastes[label] = self._with_pastes(text)
        return label

    def _with_pastes(self, shown: str) -> str:
        return _LABEL.sub(lambda label: self._pastes.get(label[0], label[0]), shown)

    def _labels_in(self, line: str) -> list[re.Match[str]]:
        return [label for label in _LABEL.finditer(line) if label[0] in self._pastes]

    def _label_around(self, location: Location) -> re.Match[str] | None:
        row, column = location
        if not self._pastes or not 0 <= row < self.document.line_count:
            return None
        labels = self._labels_in(self.document[row])
        return next((label for label in labels if label.start() < column < label.end()), None)
