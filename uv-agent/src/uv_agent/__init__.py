"""A coding agent whose only action is running Python through uv."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from uv_agent.client import UvAgentClient

__all__ = ["UvAgentClient"]


def __getattr__(name: str) -> Any:
    """Import the client on first use. The engine takes half a second, which the first screen should not wait for."""
    if name == "UvAgentClient":
        from uv_agent.client import UvAgentClient

        return UvAgentClient
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
