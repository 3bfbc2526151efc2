"""What the app keeps on disk: its saved threads, and the recording that was asked for."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.background import in_background
from gentui.config.model import Config
from gentui.tui.chat.prompt import Prompt
from gentui.tui.kit.app import SafeApp
from gentui_core.conversation.chat import Chat, LoadedThread
from gentui_core.errors import GentuiError, UsageError
from gentui_core.text import count

if TYPE_CHECKING:
    from gentui.threads import ThreadStore
    from gentui_core import Session

_WARNING_SECONDS = 15


class Storage:
    """Saves each thread of a Chat, and opens saved ones. Nothing but `close` may be used before `start`."""

    threads: ThreadStore
    _session: Session

    def __init__(self, app: SafeApp, chat: Chat, prompt: Prompt, config: Config) -> None:
        self._app = app
        self._chat = chat
        self._prompt = prompt
        self._config = config
        self._open_files = ExitStack()

    async def start(self, target: str, *, record: Path | None, resume: bool) -> None:
        """Begin to save the threads of `target`. `record` names a recording, and `resume` opens the newest thread.

        If either fails, the chat says so and goes on.
        """
        from gentui.threads import ThreadStore

        assert self._chat.session is not None
        self._session = self._chat.session
        warn = partial(self._warn, "This thread is not being saved")
        config = self._config
        self.threads = ThreadStore(target, config.secrets, warn, saving=config.save_threads, prompts=config.trace)
        self._open_files.callback(self.threads.close)
        self._chat.observe_live(self.threads)
        try:
            if record is not None:
                self._start_recording(record, target)
            if resume:
                await self._open_newest()
        except GentuiError as error:
            self._session.conversation.notice(str(error), "warning")

    async def open(self, path: Path) -> None:
        """Go on with a saved thread. Raises GentuiError if it cannot be read, or another Gentui has it open."""
        from gentui_core.journal.reader import read_journal

        if self.threads.is_open(path):
            return
        damaged_lines = 0

        async def read() -> LoadedThread:
            nonlocal damaged_lines
            journal = self.threads.claim(path)
            try:
                recording = await in_background(partial(read_journal, path))
            except BaseException:
                journal.close()
                raise
            damaged_lines = recording.damaged
            return LoadedThread(self._session.thread_id, recording.records, partial(self.threads.continue_in, journal))

        await self._chat.open_thread(read())
        conversation = self._session.conversation
        self._prompt.remember_earlier([message.text for message in conversation.messages if message.role == "user"])
        if damaged_lines:
            lost = count(damaged_lines, "damaged line")
            conversation.notice(f"Skipped {lost} in {path}. The rest of the thread is here.", "warning")

    def close(self) -> None:
        self._open_files.close()

    async def _open_newest(self) -> None:
        paths = self.threads.paths()
        if not paths:
            raise UsageError("No thread is saved for this target", fix="This is a new one.")
        await self.open(paths[0])

    def _start_recording(self, path: Path, target: str) -> None:
        """Record everything, the past of an opened thread included, so that the recording stands alone."""
        from gentui_core.journal.writer import Journal

        def on_error(error: OSError) -> None:
            self._warn("The recording is behind", str(error.strerror))

        config = self._config
        journal = Journal(path, target=target, secrets=config.secrets, prompts=config.trace, on_error=on_error)
        self._open_files.callback(journal.close)
        self._session.observe(journal)

    def _warn(self, title: str, text: str) -> None:
        self._app.notify(text, title=title, severity="warning", timeout=_WARNING_SECONDS)
