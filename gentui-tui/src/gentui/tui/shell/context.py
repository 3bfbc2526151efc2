"""What a slash command is given."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gentui.config.model import Config
from gentui.tui.chat.prompt import Prompt
from gentui.tui.chat.view import ChatView
from gentui.tui.kit.app import SafeApp
from gentui.tui.shell.connection import Connection
from gentui.tui.shell.storage import Storage

if TYPE_CHECKING:
    from gentui_core import Session


@dataclass(frozen=True)
class Context:
    """The parts of the app that the commands work on."""

    app: SafeApp
    view: ChatView
    prompt: Prompt
    config: Config
    connection: Connection
    storage: Storage
    toggle_inspector: Callable[[], None]

    @property
    def session(self) -> Session:
        """The Chat's Session, for a command that is run only once that has started."""
        assert self.view.chat.session is not None
        return self.view.chat.session
