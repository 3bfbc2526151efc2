"""A coding agent whose only action is running Python through uv."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from uv_agent.client import UvAgentClient

__all__ = ["UvAgentClient"]


def __getattr__(name: str) -> Any:
    # The engine takes half a second to import, and the command's first screen should not wait for it.
    if name == "UvAgentClient":
        from uv_agent.client import UvAgentClient

        return UvAgentClient
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
