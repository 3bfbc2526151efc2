"""The keys under `expect`."""

from __future__ import annotations

from collections.abc import Awaitable
from typing import Any, Protocol

from yaml import Node

from gentui.suite.checks import (
    asked,
    contains,
    contains_any,
    error,
    json_answer,
    judge,
    matches,
    max_cost,
    max_model_calls,
    max_seconds,
    max_tokens,
    max_tool_calls,
    not_contains,
    not_tools,
    prompt_contains,
    python,
    shows,
    state,
    tool_errors,
    tools,
    tools_any_order,
)
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome


class Check(Protocol):
    """What the module of every key has."""

    def read(self, doc: Document, node: Node, key: str) -> list[Any]:
        """Return a value for each expectation that the key stands for. Raises UsageError."""

    def describe(self, value: Any, /) -> str:
        """Say what is expected."""


class ExactCheck(Check, Protocol):
    """A check that needs no judge."""

    def mismatch(self, value: Any, outcome: Outcome, /) -> str | Awaitable[str | None] | None:
        """Say what happened instead, or return None if the expectation is met. Raises CheckError if it cannot tell."""


EXACT_CHECKS: dict[str, ExactCheck] = {
    "contains": contains,
    "contains_any": contains_any,
    "not_contains": not_contains,
    "matches": matches,
    "json": json_answer,
    "shows": shows,
    "tools": tools,
    "tools_any_order": tools_any_order,
    "not_tools": not_tools,
    "tool_errors": tool_errors,
    "asked": asked,
    "state": state,
    "error": error,
    "prompt_contains": prompt_contains,
    "max_seconds": max_seconds,
    "max_tokens": max_tokens,
    "max_cost": max_cost,
    "max_tool_calls": max_tool_calls,
    "max_model_calls": max_model_calls,
    "python": python,
}
CHECKS: dict[str, Check] = {**EXACT_CHECKS, "judge": judge}

NEED_THE_TRACE = frozenset(("prompt_contains", "max_cost", "max_model_calls", "max_tokens", "tool_errors", "python"))
"""These wait for the spans that a server exports after its run has ended."""
