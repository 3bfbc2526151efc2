"""What a slash command is given."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from gentui.config.model import Config
from gentui.tui.chat.prompt import Prompt
from gentui.tui.chat.view import ChatView
from gentui.tui.kit.app import SafeApp
from gentui.tui.shell.connection import Connection
from gentui.tui.shell.side import Side
from gentui.tui.shell.storage import Storage

if TYPE_CHECKING:
    from gentui.plugins import Command
    from gentui_core import Attachment, Session

COMPARISON_COMMANDS = {
    "diff": "show how replies and prompts differ",
    "side": "go to the other agent's side",
}
"""What the commands that only a comparison has do, by name."""


class Comparing(Protocol):
    """What a comparison does in place of the app with one target."""

    commands: Mapping[str, Command]
    """They add to the built-in ones, or replace them."""

    def send(self, text: str, attachments: Sequence[Attachment]) -> None:
        """Send a message to both sides, or raise UsageError."""

    def edit(self, context: Context, number: int, text: str, attachments: Sequence[Attachment]) -> None:
        """Send a message in place of an earlier one, or raise UsageError."""


@dataclass(frozen=True)
class Context:
    """The parts of the app that the commands work on. In a comparison, `side` is the active one."""

    app: SafeApp
    side: Side
    prompt: Prompt
    toggle_inspector: Callable[[], None]
    comparing: Comparing | None = None

    @property
    def view(self) -> ChatView:
        return self.side.view

    @property
    def is_replay(self) -> bool:
        """Whether a player stands in the prompt's place."""
        return self.view.home is not self.prompt

    @property
    def config(self) -> Config:
        return self.side.config

    @property
    def connection(self) -> Connection:
        return self.side.connection

    @property
    def storage(self) -> Storage:
        return self.side.storage

    @property
    def session(self) -> Session:
        """The Chat's Session, for a command that is run only once that has started."""
        assert self.view.chat.session is not None
        return self.view.chat.session
