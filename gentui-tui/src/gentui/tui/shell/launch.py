"""How the app was asked to start."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.config.load import Settings

if TYPE_CHECKING:
    from gentui_core import Client
    from gentui_core.journal.reader import Recording


@dataclass
class Launch:
    settings: Settings
    client: Client | None = None
    """A Client from the caller, in place of the config's target."""
    resume: bool = False
    record: Path | None = None
    replay: Recording | None = None
    """A recording to play. The app then never connects, saves, calls a hook or runs a frontend tool."""
