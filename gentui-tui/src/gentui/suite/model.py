"""A suite, once it has been read."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gentui_core.approvals.question import Answer

VERSION = 1


@dataclass(frozen=True)
class Unquoted:
    """A value such as 42 or no, which its writer may mean as that text or as what it spells."""

    text: str
    value: Any


@dataclass(frozen=True)
class Call:
    name: str
    args: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Expectation:
    key: str
    value: Any
    line: int


@dataclass(frozen=True)
class CaseTurn:
    say: str
    line: int
    answer: Answer | None = None
    """For every question of the turn."""
    answers: list[Answer] = field(default_factory=list)
    """One for each question, in order."""
    expect: list[Expectation] = field(default_factory=list)

    def expected(self, key: str) -> Any:
        return next((expectation.value for expectation in self.expect if expectation.key == key), None)


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    path: Path
    line: int
    turns: list[CaseTurn]
    target: str | None = None
    ui_tools: bool = False


@dataclass(frozen=True)
class Suite:
    target: str | None
    cases: list[Case]
