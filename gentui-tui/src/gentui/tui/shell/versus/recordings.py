"""Plays the sides that are recordings, and offers their next message in the prompt."""

from __future__ import annotations

from collections.abc import Sequence

from textual import events

from gentui.comparison.recorded import RecordedSide
from gentui.tui.chat.command_line import as_message
from gentui.tui.chat.prompt import Prompt
from gentui.tui.chat.typed_paths import mentioned_files
from gentui.tui.kit.app import SafeApp
from gentui.tui.shell.side import Side
from gentui_core.attachments import Content, attachments_in, summary_of, text_in
from gentui_core.text import one_line


class Recordings:
    """Enter in the empty prompt brings the next recorded message there, so that nothing is sent unseen."""

    def __init__(self, sides: Sequence[Side], prompt: Prompt) -> None:
        self._live = next((side.chat for side in sides if not side.chat.read_only), None)
        self._recorded = [
            RecordedSide(side.launch.replay, side.chat, self._live, side.log.clear)
            for side in sides
            if side.launch.replay is not None
        ]
        self._prompt = prompt
        self._usual_placeholder = prompt.placeholder
        self._prompts_own_keys = prompt.intercept
        if self._recorded:
            prompt.intercept = self._handle_key

    def start(self, app: SafeApp) -> None:
        for recorded in self._recorded:
            app.run_worker(recorded.follow())

    def offer_next_message(self) -> None:
        message = self._next_message()
        if message is None:
            self._prompt.placeholder = self._usual_placeholder
        else:
            self._prompt.placeholder = f"Enter takes the next recorded message: {one_line(summary_of(message))}"

    def _next_message(self) -> Content | None:
        """The recording's next message, once the live side can take it."""
        live = self._live
        if not self._recorded or live is None or live.loading or live.busy or live.open_question is not None:
            return None
        return self._recorded[0].next_message if self._prompt.editing is None else None

    def _handle_key(self, event: events.Key) -> bool:
        prompt = self._prompt
        message = self._next_message() if event.key == "enter" else None
        if message is None or prompt.text or not prompt.tray.is_empty:
            return self._prompts_own_keys is not None and self._prompts_own_keys(event)
        text = text_in(message)
        prompt.tray.add(attachments_in(message))
        prompt.set_text(as_message(text))
        # A recording must not get one of this machine's files attached by naming it.
        prompt.tray.decline(mentioned_files(text))
        return True
