"""The processes that scripts have left running."""

from __future__ import annotations


class BackgroundProcesses:
    async def aclose(self) -> None:
        """Stop them all."""
