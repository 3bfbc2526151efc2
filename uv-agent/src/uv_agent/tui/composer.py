"""Where the user types. Enter breaks the line."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from textual import events
from textual.content import Content
from textual.timer import Timer

from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.editor import Editor
from gentui_core.text import one_line
from uv_agent.tui.mentions import Mentions, mention_before

_COPY_SECONDS = 0.7
_LONGEST_TITLE = 48


class Composer(Editor):
    DEFAULT_CSS = """
    Composer {
        max-height: 40%; padding: 0 1; border: round $foreground 25%;
        border-title-color: $foreground 62%; border-subtitle-color: $foreground 62%;
    }
    Composer:focus { border: round $primary; }
    """

    def __init__(self, submit: Callable[[str], None], mentions: Mentions) -> None:
        super().__init__(id="prompt")
        self.intercept = self._key
        self.sent: list[str] = []
        self._submit = submit
        self._mentions = mentions
        self._steps_back = 0
        self._copy_timer: Timer | None = None

    def remember(self, texts: list[str]) -> None:
        """Add the messages of a stored thread to the history."""
        self.sent += texts

    def show_on_border(self, title: str, keys: Sequence[tuple[str, str]]) -> None:
        """Show the thread's title above the text, and as many key hints as fit below it."""
        hints = Content("  ").join(Content.assemble((key, "$primary"), f" {meaning}") for key, meaning in keys)
        if self.border_subtitle != hints.markup:
            self.border_subtitle = hints
        heading = Content(one_line(title, _LONGEST_TITLE))
        if (self.border_title or "") != heading.markup:
            self.border_title = heading or None

    def on_text_area_changed(self) -> None:
        self._offer()

    def on_text_area_selection_changed(self) -> None:
        self._offer()
        if self._copy_timer is not None:
            self._copy_timer.stop()
        self._copy_timer = None if self.selection.is_empty else self.set_timer(_COPY_SECONDS, self._copy)

    def _copy(self) -> None:
        app_of(self).copy_and_tell(self.selected_text)

    def _offer(self) -> None:
        row, column = self.cursor_location
        self._mentions.offer(mention_before(self.document[row][:column]))

    def _key(self, event: events.Key) -> bool:
        if event.is_printable:
            return False
        self._offer()
        key, mentions = event.key, self._mentions
        if key in ("ctrl+enter", "ctrl+j"):
            self._send()
        elif mentions.matches and key in ("tab", "enter"):
            self._complete(mentions.matches[mentions.index])
        elif mentions.matches and key in ("up", "down"):
            mentions.move(-1 if key == "up" else 1)
        elif mentions.matches and key == "escape":
            mentions.close()
        elif key in ("enter", "shift+enter"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif key == "escape":
            self.set_text("")
        elif key in ("up", "down") and self._may_recall(key):
            self._steps_back = min(max(self._steps_back + (1 if key == "up" else -1), 0), len(self.sent))
            self.set_text(self.sent[-self._steps_back] if self._steps_back else "")
        else:
            return False
        return True

    def _may_recall(self, key: str) -> bool:
        """Only where no draft could be lost."""
        if not self.text:
            self._steps_back = 0
            return True
        at_edge = self.navigator.is_first_wrapped_line if key == "up" else self.navigator.is_last_wrapped_line
        return self._steps_back > 0 and self.text == self.sent[-self._steps_back] and at_edge(self.cursor_location)

    def _complete(self, path: str) -> None:
        row, column = self.cursor_location
        start = column - len(self._mentions.typed or "")
        text = f'"{path}" ' if " " in path else f"{path} "
        self.replace(text, (row, start), (row, column), maintain_selection_offset=False)

    def _send(self) -> None:
        text = self.text.strip("\n")
        if text.strip():
            self.sent += [text] * (self.sent[-1:] != [text])
            self._steps_back = 0
            self.clear()
            self._submit(text)
