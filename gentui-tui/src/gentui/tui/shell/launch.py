"""How the app was asked to start."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.address import PYTHON, parse_address
from gentui.config.load import Settings
from gentui.targets import is_hosted

if TYPE_CHECKING:
    from gentui.tui.shell.hosted import HostedAgent
    from gentui_core import Attachment, Client
    from gentui_core.conversation.records import Record
    from gentui_core.journal.reader import Recording


@dataclass(frozen=True)
class Role:
    """What a target has only as one side of a comparison."""

    letter: str
    name: str
    other_secrets: list[str] = field(repr=False)
    notices: list[str]
    """What its chat says at the start."""
    keeps_threads_apart: bool = False
    """The other side has the same identity, and so the usual folder of saved threads."""
    needs_own_otel_port: bool = False
    """`--otel` goes to the other side."""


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
    """A recording to show. Nothing then connects, is saved, calls a hook or runs a frontend tool."""
    hosted: HostedAgent | None = None
    """The target, if it is a Python agent that has begun to load."""
    role: Role | None = None
    versus: Launch | None = None
    """The second side of a comparison, of which this is then the first."""

    @property
    def sides(self) -> list[Launch]:
        return [self] if self.versus is None else [self, self.versus]

    @property
    def secrets(self) -> list[str]:
        """The credentials to take out of whatever is stored, inspected or exported."""
        own = self.settings.config.secrets
        return own if self.role is None else [*own, *self.role.other_secrets]

    @property
    def is_python_agent(self) -> bool:
        """Whether the target is a Python agent that Gentui runs, or a recording of one."""
        if self.replay is not None:
            return parse_address(self.replay.target).kind == PYTHON
        return self.client is None and is_hosted(self.settings.config)

    def begin_loading_agent(self) -> None:
        """If the target is a Python agent, start its process. The sooner this is called, the sooner it replies."""
        if self.hosted is None and self.replay is None and self.is_python_agent:
            from gentui.tui.shell.hosted import HostedAgent

            self.hosted = HostedAgent(self.settings.config)
