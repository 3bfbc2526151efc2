"""The tool calls that the user sees, and the ids that tell them apart."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from gentui_core.adapter import parse_json, to_json

# Nine letters and digits is the one form of id that every provider takes.
_TOOL_USE_ID_LENGTH = 9


@dataclass(eq=False)
class Card:
    """One tool call, as the user has seen it."""

    id: str
    name: str
    agent: str | None
    """The id of the sub-agent that made the call, or None for the main agent."""
    finished: bool = False
    ambiguous: bool = False
    """Strands knows another call by the same id."""
    _argument_parts: list[str] = field(default_factory=list)

    @property
    def input(self) -> Any:
        """The arguments so far, or None if they are not JSON."""
        return parse_json("".join(self._argument_parts).strip() or "{}")

    @property
    def subagent_id(self) -> str:
        """The id under which the work of an agent inside this call is shown."""
        return f"{self.id}-agent"

    def shows(self, name: str, arguments_json: str) -> bool:
        """Return whether this is the call on the card. `arguments_json` must come from `to_json`."""
        return self.name == name and to_json(self.input) == arguments_json

    def add_arguments(self, delta: str) -> None:
        self._argument_parts.append(delta)

    def replace_call(self, name: str, arguments_json: str) -> None:
        self.name = name
        self._argument_parts = [arguments_json]

    def mark_finished(self) -> None:
        self.finished = True

    def mark_ambiguous(self) -> None:
        self.ambiguous = True


class CallIds:
    """The ids that one thread's tool calls have used. Models repeat ids, and each call needs one of its own."""

    def __init__(self) -> None:
        self._card_ids: set[str] = set()
        self._tool_use_ids: set[str] = set()

    def reserve(self, ids: Iterable[str]) -> None:
        """Mark as taken the ids of calls that were made before this adapter knew the thread."""
        for id in ids:
            self._card_ids.add(id)
            self._tool_use_ids.add(id)

    def claim_card_id(self, wanted: str | None) -> str:
        """Return the id for a new card: `wanted`, or a new one if that is missing or taken."""
        if not wanted or wanted in self._card_ids:
            wanted = str(uuid4())
        self._card_ids.add(wanted)
        return wanted

    def claim_tool_use_id(self, wanted: str) -> str:
        """Return the id by which Strands is to know a new call: `wanted`, or a new one if that is taken."""
        if wanted in self._tool_use_ids:
            wanted = uuid4().hex[:_TOOL_USE_ID_LENGTH]
        self._tool_use_ids.add(wanted)
        return wanted
