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

_SHOWN = 6


class Suggestions(LinesView):
    """The commands that begin with what has been typed."""

    DEFAULT_CSS = "Suggestions { padding: 0 2; }"

    def __init__(self, commands: Callable[[], Mapping[str, str]]) -> None:
        super().__init__()
        self._commands = commands
        self.names: list[str] = []
        self.index = 0
        self.chosen = False
        """Whether the user has moved to one."""

    def offer(self, text: str) -> None:
        typed = re.fullmatch(r"/([\w-]*)", text)
        names = sorted(name for name in self._commands() if name.startswith(typed[1].lower())) if typed else []
        if names != self.names:
            self.names, self.index, self.chosen = names, 0, False
            self.redraw()

    def move(self, step: int) -> None:
        self.index, self.chosen = (self.index + step) % len(self.names), True
        self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        top, helps = max(self.index - _SHOWN + 1, 0), self._commands()
        lines = []
        for index, name in enumerate(self.names[top : top + _SHOWN], top):
            style = ink.primary + BOLD if index == self.index else None
            lines.append(Line(clip([span(f"/{name:<12} ", style), span(helps.get(name, ""), ink.muted)], width)))
        return lines


class Prompt(Editor):
    """`submit` returns whether it took the text. If not, the text stays."""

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
        self.intercept = self._key
        self.sent: list[str] = []
        self._recalled: int | None = None
        self._draft = ""
        self._queued = 0

    def put_back(self, texts: list[str]) -> None:
        # In the prompt's own turn, since it may be about to clear a command that led here.
        self.call_later(super().put_back, texts)

    def remember_earlier(self, texts: list[str]) -> None:
        """Add messages from before this launch to the history."""
        self.sent[:0] = texts

    def show_queued(self, messages: int) -> None:
        """Say on the border how many messages wait to be sent."""
        if messages != self._queued:
            self._queued = messages
            self.border_subtitle = Content(f"{count(messages, 'message')} queued") if messages else None

    def on_text_area_changed(self) -> None:
        self._offer()

    def _offer(self) -> None:
        browsing = self._recalled is not None and self.text == self.sent[self._recalled]
        self._suggestions.offer("" if browsing or self.document.line_count > 1 else self.text)

    def _key(self, event: events.Key) -> bool:
        key, suggestions = event.key, self._suggestions
        if event.is_printable:
            return False
        self._offer()
        if key == "enter":
            self._enter()
        elif key in ("ctrl+j", "shift+enter", "alt+enter"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif key == "tab" and suggestions.names:
            self.set_text(f"/{suggestions.names[suggestions.index]} ")
        elif key in ("up", "down") and suggestions.names:
            suggestions.move(-1 if key == "up" else 1)
        elif key == "up" and self.navigator.is_first_wrapped_line(self.cursor_location):
            self._recall(-1)
        elif key == "down" and self._recalled is not None and self.navigator.is_last_wrapped_line(self.cursor_location):
            self._recall(1)
        else:
            return False
        return True

    def _enter(self) -> None:
        text, suggestions = self.text, self._suggestions
        if suggestions.chosen:
            text = f"/{suggestions.names[suggestions.index]}"
        elif suggestions.names and text[1:].lower() not in suggestions.names:
            # Half a name is completed, not run: /c might be /clear or /copy.
            self.set_text(f"/{suggestions.names[suggestions.index]}")
            return
        if text.strip() and self._submit(text):
            if self.sent[-1:] != [text]:
                self.sent.append(text)
            self._recalled = None
            self.clear()

    def _recall(self, step: int) -> None:
        if self._recalled is None:
            self._draft = self.text
        index = (len(self.sent) if self._recalled is None else self._recalled) + step
        if index >= 0:
            self._recalled = index if index < len(self.sent) else None
            self.set_text(self._draft if self._recalled is None else self.sent[index])
