"""A dialog that shows all of a paste for which the prompt has only a label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line
from gentui.tui.kit.draw.long_text import LongText
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.picker import Dialog


class PasteDialog(Dialog):
    """It is dismissed with True if the user wants the paste in the prompt as ordinary text."""

    DEFAULT_CSS = "PasteDialog VerticalScroll { scrollbar-gutter: stable; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+g", "unfold")]

    def __init__(self, paste: str) -> None:
        super().__init__()
        self._paste = paste
        self._view = LinesView(self._draw_paste)
        self._long_text = LongText(self._view)

    def compose(self) -> ComposeResult:
        say = app_of(self).say
        keys = f"{say('ctrl+g edit it in the prompt, slowly')} · {say('↑↓ scroll · esc close')}"
        with self.frame(say("Pasted text"), keys):
            yield VerticalScroll(self._view)

    def action_unfold(self) -> None:
        if self.is_active:
            self.dismiss(True)

    def _draw_paste(self, width: int, ink: Ink) -> Sequence[Line]:
        return self._long_text.plain(self._paste, width, ink)
