"""Lets a file that starts the app itself be a target too."""

from __future__ import annotations

from contextvars import ContextVar

handed_over: ContextVar[list[object] | None] = ContextVar("gentui_handed_over", default=None)
"""While the child imports a target, this collects the agents that it gives to `GentUI` or to an adapter."""


def is_loading_target() -> bool:
    return handed_over.get() is not None


def hand_over(agent: object) -> None:
    agents = handed_over.get()
    if agents is not None:
        agents.append(agent)
