"""Which sandbox holds for a workspace's scripts."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from uv_agent.config.load import Config
from uv_agent.config.schema import SandboxMode


class Sandbox:
    def __init__(self, workspace: Path, config: Callable[[], Config], chosen: SandboxMode | None) -> None:
        self.chosen = chosen
        self._workspace = workspace
        self._config = config

    def prefer_workspace(self) -> None:
        """Make `workspace` the default, as the app does."""

    async def aclose(self) -> None:
        """Remove the private temp folder."""
