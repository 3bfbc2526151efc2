"""What the app keeps: its saved threads and their branches, and the recording that was asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.address import PYTHON, parse_address
from gentui.background import in_background
from gentui.inputs import unsent_inputs_notice
from gentui.targets import FIRST_STATE_IGNORED
from gentui.tui.chat.prompt import Prompt
from gentui.tui.kit.app import SafeApp
from gentui.tui.shell.launch import Launch
from gentui_core.attachments import Attachment, text_in
from gentui_core.conversation.chat import Chat, LoadedThread
from gentui_core.conversation.records import Record
from gentui_core.errors import GentuiError, UsageError
from gentui_core.text import count

if TYPE_CHECKING:
    from gentui.thread_list import Origin
    from gentui.threads import ThreadStore
    from gentui_core import Conversation, Session

_WARNING_SECONDS = 15


class Storage:
    """Saves each thread of a Chat, and opens saved ones. Nothing but `close` may be used before `start`."""

    threads: ThreadStore
    _session: Session

    def __init__(
        self, app: SafeApp, chat: Chat, prompt: Prompt, launch: Launch, warn_about_history: Callable[[], None]
    ) -> None:
        self._app = app
        self._chat = chat
        self._prompt = prompt
        self._launch = launch
        self._warn_about_history = warn_about_history
        self._open_files = ExitStack()
        self._unsaved_branches: list[list[Record]] = []
        """The other threads of the open one's family, while they are not being saved. The next in turn is first."""
        self._their_relative: Conversation | None = None
        """The conversation that was open when they were last added to or turned."""

    async def start(self, target: str) -> None:
        """Begin to save the threads of `target`. Start the recording and open the thread that the launch asks for.

        If either fails, the chat says so and goes on.
        """
        from gentui.threads import ThreadStore

        assert self._chat.session is not None
        self._session = self._chat.session
        warn = partial(self._warn, "This thread is not being saved")
        launch = self._launch
        config = launch.settings.config
        self.threads = ThreadStore(target, launch.secrets, warn, saving=config.save_threads, prompts=config.trace)
        if launch.role is not None and launch.role.keeps_threads_apart:
            folder = self.threads.folder
            self.threads.folder = folder.with_name(f"{folder.name}-{launch.role.letter.lower()}")
        self._open_files.callback(self.threads.close)
        self._chat.observe_live(self.threads)
        try:
            if launch.record is not None:
                self._start_recording(launch.record, target)
            if launch.resume:
                await self._open_newest()
            elif launch.earlier:
                await self._chat.open_thread(self._save_start(launch.earlier))
                self._after_opening()
                self._warn_about_history()
        except GentuiError as error:
            self._session.conversation.notice(str(error), "warning")
        if self._session.runs and config.state is not None:
            self._session.conversation.notice(FIRST_STATE_IGNORED)

    async def open(self, path: Path) -> None:
        """Go on with a saved thread. Raises GentuiError if it cannot be read, or another Gentui has it open."""
        from gentui_core.journal.reader import read_journal

        if self.threads.is_open(path):
            return
        if not path.exists():
            # Claiming it would make an empty one.
            raise UsageError("That thread has been deleted", fix="/threads lists those that are left.")
        damaged_lines = 0

        async def read() -> LoadedThread:
            nonlocal damaged_lines
            journal = self.threads.claim(path)
            try:
                recording = await in_background(partial(read_journal, path))
                await in_background(partial(journal.note_earlier, recording))
            except BaseException:
                journal.close()
                raise
            damaged_lines = recording.damaged
            return LoadedThread(self._session.thread_id, recording.records, partial(self.threads.continue_in, journal))

        await self._chat.open_thread(read())
        self._after_opening()
        self._warn_about_a_forgotten_question()
        if damaged_lines:
            lost = count(damaged_lines, "damaged line")
            self._session.conversation.notice(f"Skipped {lost} in {path}. The rest of the thread is here.", "warning")

    async def edit(self, number: int, text: str, attachments: Sequence[Attachment]) -> None:
        """Send a message in place of the user's message `number`, on a new branch."""
        names = [f"[{attachment.name}]" for attachment in attachments]
        origin = self.threads.origin_here(number, " ".join([text, *names]))
        left_behind = self._branches_in_memory()
        if origin is None:
            left_behind.append(self._chat.log.records)
        await self._chat.edit(number, text, attachments, partial(self._save_start, origin=origin))
        self._keep_in_memory(left_behind)
        if number > 1:
            self._warn_about_history()

    async def open_next_branch(self) -> str:
        """Go to the next thread of the open one's family, and return what to say of it."""
        if waiting := self._branches_in_memory():
            left = self._chat.log.records
            await self._chat.open_thread(self._save_start(waiting[0]))
            self._keep_in_memory([*waiting[1:], left])
            self._after_opening()
            self._chat.log.note_relatives()
            return "This is another branch. It is not saved."
        family = await in_background(self.threads.open_family)
        if len(family) < 2:
            raise UsageError("This thread has no branch", fix="To start one, change an earlier message with /edit.")
        here = next(index for index, path in enumerate(family) if self.threads.is_open(path))
        there = (here + 1) % len(family)
        await self.open(family[there])
        self._chat.log.note_relatives()
        return f"Branch {there} of {len(family) - 1}." if there else "This is the original thread."

    def close(self) -> None:
        self._open_files.close()

    def _branches_in_memory(self) -> list[list[Record]]:
        is_same_family = self._their_relative is self._session.conversation
        return list(self._unsaved_branches) if is_same_family else []

    def _keep_in_memory(self, branches: list[list[Record]]) -> None:
        self._unsaved_branches = branches
        self._their_relative = self._session.conversation

    async def _save_start(self, records: list[Record], origin: Origin | None = None) -> LoadedThread:
        switch = await in_background(partial(self.threads.prepare, records, origin))
        return LoadedThread(self._session.thread_id, records, switch)

    def _after_opening(self) -> None:
        session = self._session
        self._prompt.end_editing()
        typed = [message for message in self._chat.log.sent if message.action is None]
        self._prompt.remember_earlier([text_in(message.content) for message in typed])
        if unsent := unsent_inputs_notice(session):
            session.conversation.notice(f"{unsent} /props and /context set them.")

    def _warn_about_a_forgotten_question(self) -> None:
        """Say, before it is answered, that a question may not have outlived the process of the agent that asked it."""
        if self._session.questions and parse_address(self._launch.settings.config.address).kind == PYTHON:
            self._session.conversation.notice(
                "If the agent has restarted since it asked, it may have forgotten this question. "
                "Your answer then runs nothing, and you will need to ask again."
            )

    async def _open_newest(self) -> None:
        paths = self.threads.paths()
        if not paths:
            raise UsageError("No thread is saved for this target", fix="A new thread has been started.")
        await self.open(paths[0])

    def _start_recording(self, path: Path, target: str) -> None:
        """Record everything, the past of an opened thread included, so that the recording stands alone."""
        from gentui_core.journal.writer import Journal

        def on_error(error: OSError) -> None:
            self._warn("The recording cannot be written", f"{error.strerror}. It will catch up when the disk allows.")

        prompts = self._launch.settings.config.trace
        journal = Journal(path, target=target, secrets=self._launch.secrets, prompts=prompts, on_error=on_error)
        self._open_files.callback(journal.close)
        self._session.observe(journal)

    def _warn(self, title: str, text: str) -> None:
        self._app.notify(text, title=title, severity="warning", timeout=_WARNING_SECONDS)
