"""Where the user types, with history, completion, attached files, and the editing of an earlier message."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content

from gentui.tui.chat.command_line import as_message, message_in, parse_command
from gentui.tui.chat.suggestions import Suggestions
from gentui.tui.chat.tray import Tray
from gentui.tui.chat.typed_paths import as_typed, dropped_files, mentioned_files
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.pastes import FoldingEditor
from gentui_core.attachments import Attachment
from gentui_core.errors import UsageError
from gentui_core.text import count


class _Draft(NamedTuple):
    """What was in the prompt before an earlier message took its place."""

    text: str
    attachments: list[Attachment]


class Prompt(FoldingEditor):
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
        self.tray = Tray()
        """The files of the next message. The app gives it its place."""
        self.editing: int | None = None
        """The number of the earlier message that the text is to replace."""
        self._before_editing = _Draft("", [])
        self._submitted: str | None = None
        """The text that `submit` is acting on, unless that has put another in its place."""
        self.intercept = self._handle_key
        self._sent: list[str] = []
        self._recalled: int | None = None
        """The index of the sent message that the arrows have brought back."""
        self._draft = ""
        """What was being typed before that."""
        self._queued = 0
        self._set_aside = ""
        """The draft whose place a command from the palette has taken."""

    def put_back(self, texts: list[str]) -> None:
        # In the prompt's own turn, since it may be about to clear a command that led here.
        self.call_later(self._put_back_now, texts)

    def begin_command(self, start: str) -> None:
        """Put the start of a command in the prompt. What is there comes back after the command, or on Esc."""
        self._set_aside = self._set_aside or self.text
        self._recalled = None
        self.set_text(start)
        self._show_title()

    def begin_editing(self, number: int, text: str, attachments: Sequence[Attachment]) -> None:
        """Put an earlier message in the prompt. What is there comes back when the editing ends."""
        self._bring_draft_back()
        self.end_editing()
        draft = "" if self.text == self._submitted else self.text
        self._before_editing = _Draft(draft, self.tray.added)
        self.editing = number
        self._show_title()
        self._load(as_message(text), attachments)
        # The files that these name are among `attachments` as they were then, or were left out on purpose.
        self.tray.decline(mentioned_files(text))

    def end_editing(self) -> None:
        """Bring back what was in the prompt before. The edited text can still be recalled with Up."""
        if self.editing is None:
            return
        self._bring_draft_back()
        if self.text != self._submitted:
            self._remember(self.text)
        self.editing = None
        self._show_title()
        self._load(*self._before_editing)

    def empty_after_sending(self) -> None:
        """Drop the files of the message that has gone, and end its editing."""
        self.tray.clear()
        self.end_editing()

    def remember_earlier(self, texts: list[str]) -> None:
        """Add messages from before this launch to the history."""
        known = set(self._sent)
        self._sent = [*(text for text in texts if text and text not in known), *self._sent]
        self._recalled = None

    def show_queued(self, messages: int) -> None:
        """Say on the border how many messages wait to be sent."""
        if messages != self._queued:
            self._queued = messages
            self.border_subtitle = Content(f"{count(messages, 'message')} queued") if messages else None

    def on_text_area_changed(self, message: FoldingEditor.Changed) -> None:
        # It comes with every key, and nothing above has a use for it.
        message.stop()
        self._follow_text()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Paste) and self._take_dropped_files(event.text):
            event.stop()
            return
        await super().on_event(event)

    def _take_dropped_files(self, pasted: str) -> bool:
        """Attach the files that a paste names, and return whether it did. Pasted again, a path is text."""
        paths = [] if parse_command(self.shown_text) else dropped_files(pasted)
        try:
            return bool(paths) and self.tray.add_files(paths)
        except UsageError as refusal:
            app_of(self).refuse(refusal)
            return False

    def _show_title(self) -> None:
        if self._set_aside:
            self.border_title = Content("Your draft comes back after this command · esc cancels")
        elif self.editing is not None:
            self.border_title = Content(
                f"Editing message {self.editing} · enter sends it on a new branch · esc cancels"
            )
        else:
            self.border_title = None

    def _bring_draft_back(self) -> None:
        """Put the draft that was set aside, if there is one, in the place of the text."""
        if self._set_aside:
            self.set_text(self._set_aside)
            self._set_aside = ""
            self._show_title()

    def _put_back_now(self, texts: list[str]) -> None:
        self.tray.decline(path for text in texts for path in mentioned_files(text))
        super().put_back(texts)

    def _load(self, text: str, attachments: Sequence[Attachment]) -> None:
        self._submitted = None
        self._recalled = None
        self.tray.clear()
        self.tray.add(attachments)
        self.set_text(text)

    def _follow_text(self) -> None:
        """Bring the chips and the suggestions up to date.

        Nothing is offered for a recalled message, where the list would take the arrows from the history.
        """
        text = self.shown_text
        if not text and not self._set_aside:
            self.tray.forget_declined()
        self.tray.follow_mentions(mentioned_files(message_in(text)) if "@" in text else [])
        if self._recalled is not None and self.text == self._sent[self._recalled]:
            self._suggestions.offer("")
        else:
            self._suggestions.offer(text, len(self.get_text_range((0, 0), self.cursor_location)))

    def _handle_key(self, event: events.Key) -> bool:
        """Act on a key before the text area does. Returns whether it is used up."""
        if event.is_printable:
            return False
        # The message about the last letter may not have arrived yet.
        self._follow_text()
        key = event.key
        suggestions = self._suggestions
        if key == "enter":
            self._submit_or_complete()
        elif key in ("ctrl+j", "shift+enter", "alt+enter"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif key == "tab" and suggestions.names:
            self._complete()
        elif key == "escape" and self._set_aside:
            self._bring_draft_back()
        elif key == "escape" and self.editing is not None:
            self.end_editing()
        elif key == "backspace" and self.selection == ((0, 0), (0, 0)) and not self.tray.is_empty:
            self.tray.remove_chip(-1)
        elif key in ("up", "down") and suggestions.names:
            suggestions.move(-1 if key == "up" else 1)
        elif key == "up" and self.navigator.is_first_wrapped_line(self.cursor_location):
            self._recall_older()
        elif key == "down" and self._recalled is not None and self.navigator.is_last_wrapped_line(self.cursor_location):
            self._recall(self._recalled + 1)
        else:
            return False
        return True

    def _complete(self) -> None:
        suggestions = self._suggestions
        if suggestions.path is None:
            self.set_text(f"/{suggestions.highlighted} ")
            return
        row, column = self.cursor_location
        typed_length = len(self.get_text_range((0, 0), (row, column))) - suggestions.path.start
        start = (row, column - typed_length)
        typed = as_typed(suggestions.highlighted)
        self.replace(typed, start, (row, column), maintain_selection_offset=False)
        self.tray.accept(typed.strip().strip('"'))

    def _submit_or_complete(self) -> None:
        suggestions = self._suggestions
        typed_name = self.shown_text.removeprefix("/").lower()
        offers_commands = suggestions.names and suggestions.path is None
        if suggestions.chosen and offers_commands:
            self._send(f"/{suggestions.highlighted}")
        elif suggestions.chosen:
            self._complete()
        elif offers_commands and typed_name not in suggestions.names:
            # Half a name is completed, not run: /c might be /clear or /copy.
            self.set_text(f"/{suggestions.highlighted}")
        elif self.tray.has_unseen_mention:
            # Enter came with the text, in a paste or over a slow link.
            app_of(self).notify("The file above goes with this message. Enter sends it.", timeout=3)
        elif self.text.strip():
            self._send(self.text)
        elif not self.tray.is_empty:
            self._send("")

    def _send(self, text: str) -> None:
        if self._set_aside and parse_command(text) is not None:
            self._run_over_draft(text)
            return
        self._submitted = self.text
        was_taken = self._submit(text)
        is_replaced = self._submitted is None
        self._submitted = None
        if not was_taken:
            return
        self._remember(text)
        self._recalled = None
        if not is_replaced:
            self.clear()
            self.tray.forget_declined()
        self._bring_draft_back()

    def _run_over_draft(self, command: str) -> None:
        """Run a command with the draft back in its place. A command that is refused stays, to be corrected."""
        self._bring_draft_back()
        if self._submit(command):
            self._remember(command)
        else:
            self.begin_command(command)

    def _remember(self, text: str) -> None:
        if text and self._sent[-1:] != [text]:
            self._sent.append(text)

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
