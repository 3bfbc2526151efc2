"""How the app was asked to start."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.config.load import Settings
from gentui.targets import is_hosted

if TYPE_CHECKING:
    from gentui.tui.shell.hosted import HostedAgent
    from gentui_core import Attachment, Client
    from gentui_core.conversation.records import Record
    from gentui_core.journal.reader import Recording


@dataclass
class Launch:
    settings: Settings
    client: Client | None = None
    """A Client from the caller, in place of the config's target."""
    resume: bool = False
    record: Path | None = None
    earlier: list[Record] = field(default_factory=list)
    """The conversation that the first thread carries on."""
    attachments: list[Attachment] = field(default_factory=list)
    """The files of the first message."""
    replay: Recording | None = None
    """A recording to play. The app then never connects, saves, calls a hook or runs a frontend tool."""
    hosted: HostedAgent | None = None
    """The target, if it is a Python agent that has begun to load."""

    def begin_loading_agent(self) -> None:
        """If the target is a Python agent, start its process. The sooner this is called, the sooner it replies."""
        config = self.settings.config
        if self.hosted is None and self.client is None and self.replay is None and is_hosted(config):
            from gentui.tui.shell.hosted import HostedAgent

            self.hosted = HostedAgent(config)
