"""The app's link to its target."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.background import LazyClient
from gentui.config.model import DEFAULT_URL
from gentui.targets import (
    OTEL_IGNORED,
    SYSTEM_IGNORED,
    connect,
    history_warning,
    identity,
    new_session,
    with_server_spans,
)
from gentui.tui.kit.app import SafeApp
from gentui.tui.shell.launch import Launch
from gentui.tui.shell.status import State, Status
from gentui_core.conversation.chat import Chat, ChatListener
from gentui_core.conversation.items import NoticeLevel
from gentui_core.conversation.run import Run
from gentui_core.errors import GentuiError, UsageError
from gentui_core.protocol.wire import new_id

if TYPE_CHECKING:
    from gentui_core import Client, Session


class Connection(ChatListener):
    """Makes the Chat's Session and, in the background, its Client. What the target has to say goes in the chat."""

    def __init__(self, launch: Launch, chat: Chat) -> None:
        self._launch = launch
        self._config = launch.settings.config
        self._given_client = launch.client
        self._chat = chat
        self._client = LazyClient(self._make_client)
        self._loop: asyncio.AbstractEventLoop | None = None
        self.first_thread_id = new_id()
        self._label: str = self._config.shown_address
        if launch.client is not None:
            self._label = getattr(launch.client, "label", type(launch.client).__name__)
        chat.listen(self)

    @property
    def label(self) -> str:
        """The target's name on the screen."""
        hosted = self._launch.hosted
        return self._label if hosted is None else hosted.label

    def adjust(self, status: Status) -> Status:
        """Return the status with what a Python agent is busy with, or with its failure to load."""
        hosted = self._launch.hosted
        if hosted is None:
            return status
        if hosted.has_failed_to_load and status.state is State.READY:
            status = replace(status, state=State.NOT_LOADED)
        return replace(status, activity=hosted.activity)

    @property
    def identity(self) -> str:
        """What tells this target from another in saved threads."""
        if self._given_client is None:
            return identity(self._config)
        return f"{self.label} in {Path.cwd()}"

    def warn_about_history(self) -> None:
        """Say, on a thread that has just been given an old history, that the backend may ignore it."""
        from gentui_core import HttpClient

        runs_in_this_process = self._given_client is not None and not isinstance(self._given_client, HttpClient)
        warning = None if runs_in_this_process else history_warning(self._config)
        if warning is not None:
            self._notice(warning, "info" if self._config.send_history else "warning")

    def attach_session(self) -> Session:
        """Give the Chat its Session. This does not connect."""
        self._loop = asyncio.get_running_loop()
        self._launch.begin_loading_agent()
        hosted = self._launch.hosted
        session = new_session(self._client if hosted is None else hosted.client, self._config)
        session.new_thread(self.first_thread_id)
        self._chat.attach(session)
        return session

    async def open(self, app: SafeApp, repaint: Callable[[], None], note: Callable[[str, str], None]) -> None:
        """Make the Client ahead of the first message, so that a broken target says so at once."""
        session = self._chat.session
        assert session is not None
        if self._launch.hosted is not None:
            self._launch.hosted.attach(app, session, repaint, note)
            if self._config.otel_port is not None:
                self._notice(OTEL_IGNORED, "info")
            if self._config.system is not None:
                self._notice(SYSTEM_IGNORED, "info")
            return
        try:
            client = await self._client.ready()
        except GentuiError as error:
            # A run that has begun reports the same error itself.
            if not session.busy and session.last_run is None:
                session.conversation.notice(error.title, "error", error)
            return
        self._label = getattr(client, "label", self._label)

    def reload(self) -> None:
        """Load a Python agent again."""
        if self._launch.hosted is None:
            raise UsageError("Only an agent that Gentui has loaded can be reloaded", fix="Start it as: gentui agent.py")
        self._launch.hosted.client.reload()

    def run_ended(self, run: Run) -> None:
        unreachable = run.error is not None and run.error.kind == "unreachable"
        if unreachable and self._config.address == DEFAULT_URL:
            self._notice("No backend yet? `gentui --demo` needs none.", "info")

    def _make_client(self) -> Client:
        if self._given_client is None:
            return connect(self._config, self._notify_from_any_thread)
        if self._config.otel_port is None:
            return self._given_client
        from gentui_core import HttpClient

        is_server = isinstance(self._given_client, HttpClient)
        return with_server_spans(self._given_client, self._config, self._notify_from_any_thread, is_server=is_server)

    def _notify_from_any_thread(self, text: str) -> None:
        """Show what a target passes to `Target.notify`."""
        assert self._loop is not None
        level: NoticeLevel = "warning" if "\n" in text else "info"
        self._loop.call_soon_threadsafe(self._notice, text, level)

    def _notice(self, text: str, level: NoticeLevel) -> None:
        assert self._chat.session is not None
        self._chat.session.conversation.notice(text, level)
