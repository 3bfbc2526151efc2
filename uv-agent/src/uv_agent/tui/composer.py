"""Where the user types. Enter breaks the line, unless `ui.enter_sends` is set."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from textual import events
from textual.content import Content
from textual.message import Message
from textual.timer import Timer
from textual.widgets.text_area import Edit, EditResult

from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.pastes import FoldingEditor
from gentui_core.text import one_line
from uv_agent.tui.mentions import Mentions, mention_before

# A selection is copied once it has stood still for this long.
_COPY_SECONDS = 0.7
_LONGEST_TITLE = 48
# A Chinese input method gives the full-width one.
_BANGS = ("!", "！")


class Composer(FoldingEditor):
    """The text field for tasks and commands, with history and the completion of paths.

    `submit` gets what is sent, but `run_command` gets a shell command. `stop` says whether there was a turn to stop.
    """

    DEFAULT_CSS = """
    Composer {
        max-height: 40%; padding: 0 1; border: round $foreground 25%;
        border-title-color: $foreground 62%; border-subtitle-color: $foreground 62%;
    }
    Composer:focus { border: round $primary; }
    Composer.-command:focus { border: round $warning; }
    """

    def __init__(
        self,
        submit: Callable[[str], None],
        run_command: Callable[[str], None],
        stop: Callable[[], bool],
        mentions: Mentions,
    ) -> None:
        super().__init__(id="prompt")
        self.enter_sends = False
        self.intercept = self._handle_key
        self._submit = submit
        self._run_command = run_command
        self._stop = stop
        self._mentions = mentions
        self._last_key: str | None = None
        """The character of the key that is being handled."""
        self._bang_was_typed = False
        """Whether a `!` at the start came from its key, and not from a paste or from someone else's message."""
        self._commands_run: set[str] = set()
        self._sent: list[str] = []
        self._steps_back = 0
        """How far back in the history the arrows have gone. 1 is the newest message."""
        self._copy_timer: Timer | None = None

    class CommandToggled(Message):
        """`holds_command` has changed."""

    @property
    def holds_command(self) -> bool:
        """Whether the text is a shell command. A terminal may paste key by key, so an image's `![` never is."""
        if not self._bang_was_typed:
            return False
        first_line = self.document[0]
        return first_line.startswith(_BANGS) and not first_line.startswith("![")

    def edit(self, edit: Edit) -> EditResult:
        if edit.top == (0, 0):
            self._bang_was_typed = edit.text in _BANGS and self._last_key == edit.text
        self._last_key = None
        return super().edit(edit)

    def set_text(self, text: str) -> None:
        """Replace the text. A command that the user has run since the app opened is one again."""
        super().set_text(text)
        self._bang_was_typed = text in self._commands_run

    def put_back_command(self, text: str) -> None:
        """Return a command that was not run. Under a draft it could become another, so it is then left to Up."""
        if not self.text:
            self.set_text(text)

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

    def on_text_area_changed(self, message: FoldingEditor.Changed) -> None:
        # It comes with every key, and nothing above has a use for it.
        message.stop()
        self._update_mentions()
        if self.holds_command != self.has_class("-command"):
            self.toggle_class("-command")
            self.post_message(self.CommandToggled())

    def on_text_area_selection_changed(self, message: FoldingEditor.SelectionChanged) -> None:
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
        self._last_key = event.character
        if not self.document[0].startswith(_BANGS):
            # Ctrl+Z does not go through `edit`, and could bring back a `!` that was pasted.
            self._bang_was_typed = False
        if event.is_printable:
            return False
        # The message about the last letter may not have arrived yet.
        self._update_mentions()
        key = event.key
        mentions = self._mentions
        send_key = "enter" if self.enter_sends else "ctrl+j"
        if mentions.matches and key in ("tab", "enter"):
            self._complete_mention(mentions.highlighted)
        elif mentions.matches and key in ("up", "down"):
            mentions.move(-1 if key == "up" else 1)
        elif mentions.matches and key == "escape":
            mentions.close()
        elif key in (send_key, "ctrl+enter"):
            self._send()
        elif key in ("enter", "ctrl+j", "shift+enter", "alt+enter"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif key == "escape":
            self._escape()
        elif key in ("up", "down") and self._may_recall(key):
            self._recall(1 if key == "up" else -1)
        else:
            return False
        return True

    def _escape(self) -> None:
        """Stop the turn if that is Esc's job, and keep the draft. Otherwise clear it."""
        if not (self.enter_sends and self._stop()):
            self.set_text("")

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
        is_command = self.holds_command
        if not text.strip() or (is_command and text.strip() in _BANGS):
            return
        if not self._sent or self._sent[-1] != text:
            self._sent.append(text)
        self._steps_back = 0
        self.clear()
        if is_command:
            self._commands_run.add(text)
            self._run_command(text)
        else:
            self._commands_run.discard(text)
            self._submit(text)
