"""Writes a request's context for a model, where a framework has no place of its own for it."""

from __future__ import annotations

from gentui_host.framework import Request
from gentui_host.inputs import context_of


def context_text(request: Request) -> str:
    """Return the context as a passage for an agent's instructions, or nothing if there is none."""
    lines = [f"- {entry['description']}: {entry['value']}" for entry in context_of(request)]
    return "\n".join(["Context from the application:", *lines]) if lines else ""
