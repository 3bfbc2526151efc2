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

# A selection is copied once it has stood still for this long.
_COPY_SECONDS = 0.7
_LONGEST_TITLE = 48


class Composer(Editor):
    """The text field for tasks and commands, with history and the completion of paths."""

    DEFAULT_CSS = """
    Composer {
        max-height: 40%; padding: 0 1; border: round $foreground 25%;
        border-title-color: $foreground 62%; border-subtitle-color: $foreground 62%;
    }
    Composer:focus { border: round $primary; }
    """

    def __init__(self, submit: Callable[[str], None], mentions: Mentions) -> None:
        super().__init__(id="prompt")
        self.intercept = self._handle_key
        self._submit = submit
        self._mentions = mentions
        self._sent: list[str] = []
        self._steps_back = 0
        """How far back in the history the arrows have gone. 1 is the newest message."""
        self._copy_timer: Timer | None = None

    def remember(self, texts: list[str]) -> None:
        """Add the messages of a stored thread to the history."""
        self._sent += texts

    def show_on_border(self, title: str, keys: Sequence[tuple[str, str]]) -> None:
        """Show the thread's title above the text, and as many key hints as fit below it."""
        hints = Content("  ").join(Content.assemble((key, "$primary"), f" {meaning}") for key, meaning in keys)
        if self.border_subtitle != hints.markup:
            self.border_subtitle = hints
        heading = Content(one_line(title, _LONGEST_TITLE))
        if (self.border_title or "") != heading.markup:
            self.border_title = heading or None

    def on_text_area_changed(self, message: Editor.Changed) -> None:
        # It comes with every key, and nothing above has a use for it.
        message.stop()
        self._update_mentions()

    def on_text_area_selection_changed(self, message: Editor.SelectionChanged) -> None:
        self._update_mentions()
        if self._copy_timer is not None:
            self._copy_timer.stop()
            self._copy_timer = None
        if not self.selection.is_empty:
            self._copy_timer = self.set_timer(_COPY_SECONDS, self._copy_selection)

    def _copy_selection(self) -> None:
        app_of(self).copy_selection(self.selected_text)

    def _update_mentions(self) -> None:
        row, column = self.cursor_location
        before_cursor = self.document[row][:column]
        self._mentions.offer(mention_before(before_cursor))

    def _handle_key(self, event: events.Key) -> bool:
        """Act on a key before the text area does. Returns whether it is used up."""
        if event.is_printable:
            return False
        # The message about the last letter may not have arrived yet.
        self._update_mentions()
        key = event.key
        mentions = self._mentions
        if key in ("ctrl+enter", "ctrl+j"):
            self._send()
        elif mentions.matches and key in ("tab", "enter"):
            self._complete_mention(mentions.highlighted)
        elif mentions.matches and key in ("up", "down"):
            mentions.move(-1 if key == "up" else 1)
        elif mentions.matches and key == "escape":
            mentions.close()
        elif key in ("enter", "shift+enter"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif key == "escape":
            self.set_text("")
        elif key in ("up", "down") and self._may_recall(key):
            self._recall(1 if key == "up" else -1)
        else:
            return False
        return True

    def _may_recall(self, key: str) -> bool:
        """Whether an arrow goes through the history. It does so only where no draft could be lost."""
        if not self.text:
            return True
        if self._steps_back == 0 or self.text != self._sent[-self._steps_back]:
            return False
        if key == "up":
            return self.navigator.is_first_wrapped_line(self.cursor_location)
        return self.navigator.is_last_wrapped_line(self.cursor_location)

    def _recall(self, steps: int) -> None:
        """Go further back in the history or, if `steps` is negative, forward. An empty composer starts anew."""
        start = self._steps_back if self.text else 0
        self._steps_back = min(max(start + steps, 0), len(self._sent))
        if self._steps_back == 0:
            self.set_text("")
        else:
            self.set_text(self._sent[-self._steps_back])

    def _complete_mention(self, path: str) -> None:
        row, column = self.cursor_location
        start = column - len(self._mentions.typed or "")
        text = f'"{path}" ' if " " in path else f"{path} "
        self.replace(text, (row, start), (row, column), maintain_selection_offset=False)

    def _send(self) -> None:
        text = self.text.strip("\n")
        if not text.strip():
            return
        if not self._sent or self._sent[-1] != text:
            self._sent.append(text)
        self._steps_back = 0
        self.clear()
        self._submit(text)
