"""Where the user types, with history and the completion of slash commands."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from textual import events
from textual.content import Content

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.editor import Editor
from gentui_core.text import count

_SUGGESTIONS_SHOWN = 6
_COMMAND_BEING_TYPED = re.compile(r"/([\w-]*)")


class Suggestions(LinesView):
    """Lists the commands that begin with what has been typed. `commands` gives the help for each, by name."""

    DEFAULT_CSS = "Suggestions { padding: 0 2; }"

    def __init__(self, commands: Callable[[], Mapping[str, str]]) -> None:
        super().__init__()
        self._commands = commands
        self.names: list[str] = []
        self.chosen = False
        """Whether the user has moved to one."""
        self._cursor = 0

    @property
    def highlighted(self) -> str:
        """The name under the cursor."""
        return self.names[self._cursor]

    def offer(self, text: str) -> None:
        """Show the commands that `text` could become."""
        names = self._names_for(text)
        if names != self.names:
            self.names = names
            self.chosen = False
            self._cursor = 0
            self.redraw()

    def move(self, step: int) -> None:
        self._cursor = (self._cursor + step) % len(self.names)
        self.chosen = True
        self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        if not self.names:
            return []
        helps = self._commands()
        top = max(self._cursor - _SUGGESTIONS_SHOWN + 1, 0)
        lines = []
        for index, name in enumerate(self.names[top : top + _SUGGESTIONS_SHOWN], top):
            style = ink.primary + BOLD if index == self._cursor else None
            row = [span(f"/{name:<12} ", style), span(helps.get(name, ""), ink.muted)]
            lines.append(Line(clip(row, width)))
        return lines

    def _names_for(self, text: str) -> list[str]:
        typed = _COMMAND_BEING_TYPED.fullmatch(text)
        if typed is None:
            return []
        prefix = typed[1].lower()
        return sorted(name for name in self._commands() if name.startswith(prefix))


class Prompt(Editor):
    """The text field for messages and commands. `submit` returns whether it took the text. If not, the text stays."""

    DEFAULT_CSS = """
    Prompt {
        max-height: 40%; padding: 0 1; border: round $foreground 25%;
        border-title-color: $foreground 62%; border-subtitle-color: $warning;
    }
    Prompt:focus { border: round $primary; border-title-color: $primary; }
    """

    def __init__(self, submit: Callable[[str], bool], suggestions: Suggestions, placeholder: str) -> None:
        super().__init__(id="prompt", placeholder=placeholder)
        self._submit = submit
        self._suggestions = suggestions
        self.intercept = self._handle_key
        self._sent: list[str] = []
        self._recalled: int | None = None
        """The index of the sent message that the arrows have brought back."""
        self._draft = ""
        """What was being typed before that."""
        self._queued = 0

    def put_back(self, texts: list[str]) -> None:
        # In the prompt's own turn, since it may be about to clear a command that led here.
        self.call_later(super().put_back, texts)

    def remember_earlier(self, texts: list[str]) -> None:
        """Add messages from before this launch to the history."""
        self._sent = [*texts, *self._sent]

    def show_queued(self, messages: int) -> None:
        """Say on the border how many messages wait to be sent."""
        if messages != self._queued:
            self._queued = messages
            self.border_subtitle = Content(f"{count(messages, 'message')} queued") if messages else None

    def on_text_area_changed(self, message: Editor.Changed) -> None:
        # It comes with every key, and nothing above has a use for it.
        message.stop()
        self._update_suggestions()

    def _update_suggestions(self) -> None:
        """Offer commands, but not for a recalled one, where the list would take the arrows from the history."""
        is_recalled = self._recalled is not None and self.text == self._sent[self._recalled]
        if is_recalled or self.document.line_count > 1:
            self._suggestions.offer("")
        else:
            self._suggestions.offer(self.text)

    def _handle_key(self, event: events.Key) -> bool:
        """Act on a key before the text area does. Returns whether it is used up."""
        if event.is_printable:
            return False
        # The message about the last letter may not have arrived yet.
        self._update_suggestions()
        key = event.key
        suggestions = self._suggestions
        if key == "enter":
            self._submit_or_complete()
        elif key in ("ctrl+j", "shift+enter", "alt+enter"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif key == "tab" and suggestions.names:
            self.set_text(f"/{suggestions.highlighted} ")
        elif key in ("up", "down") and suggestions.names:
            suggestions.move(-1 if key == "up" else 1)
        elif key == "up" and self.navigator.is_first_wrapped_line(self.cursor_location):
            self._recall_older()
        elif key == "down" and self._recalled is not None and self.navigator.is_last_wrapped_line(self.cursor_location):
            self._recall(self._recalled + 1)
        else:
            return False
        return True

    def _submit_or_complete(self) -> None:
        suggestions = self._suggestions
        typed_name = self.text.removeprefix("/").lower()
        if suggestions.chosen:
            self._send(f"/{suggestions.highlighted}")
        elif suggestions.names and typed_name not in suggestions.names:
            # Half a name is completed, not run: /c might be /clear or /copy.
            self.set_text(f"/{suggestions.highlighted}")
        elif self.text.strip():
            self._send(self.text)

    def _send(self, text: str) -> None:
        if not self._submit(text):
            return
        if not self._sent or self._sent[-1] != text:
            self._sent.append(text)
        self._recalled = None
        self.clear()

    def _recall_older(self) -> None:
        if self._recalled is None:
            self._draft = self.text
            index = len(self._sent) - 1
        else:
            index = self._recalled - 1
        if index >= 0:
            self._recall(index)

    def _recall(self, index: int) -> None:
        """Bring back a sent message or, past the newest, the draft."""
        if index < len(self._sent):
            self._recalled = index
            self.set_text(self._sent[index])
        else:
            self._recalled = None
            self.set_text(self._draft)
