"""Every use of a name that ADK does not promise to keep."""

from __future__ import annotations

from typing import Any


def always_asks(tool: Any) -> bool:
    """Return whether every call of a tool needs approval."""
    return getattr(tool, "_require_confirmation", None) is True
