"""The parts of a suite, once it has been read."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gentui_core.approvals.answer import Answer
from gentui_core.attachments import Attachment

VERSION = 1


@dataclass(frozen=True)
class Unquoted:
    """A value such as 42 or no, which its writer may mean as that text or as what it spells."""

    text: str
    value: Any


@dataclass(frozen=True)
class ExpectedCall:
    """A tool call that a test looks for. Only the arguments in `args` are compared."""

    name: str
    args: dict[str, Any] = field(default_factory=dict)
    result_texts: list[str] = field(default_factory=list)
    """Its result must contain each of these."""
    result_data: Any = None
    """A part of its result, as an object or a list."""
    status: str | None = None


@dataclass(frozen=True)
class Expectation:
    """One thing that must hold after a turn: a key under `expect`, one value of it, and its line in the suite."""

    key: str
    value: Any
    line: int


@dataclass(frozen=True)
class Inputs:
    """What the agent is given beside the messages. With no `state`, it keeps the one that it has."""

    state: dict[str, Any] | None = None
    context: dict[str, str] = field(default_factory=dict)
    props: dict[str, Any] = field(default_factory=dict)
    attachments: list[Attachment] = field(default_factory=list)


@dataclass(frozen=True)
class Target:
    """The name of something on a surface, and its line in the suite."""

    name: str
    line: int


@dataclass(frozen=True)
class Fill:
    """What to enter in one field, as it was typed."""

    target: Target
    value: str | list[str] = field(repr=False)

    @property
    def texts(self) -> list[str]:
        return self.value if isinstance(self.value, list) else [self.value]


@dataclass(frozen=True)
class CaseTurn:
    """One turn of a test: what to say or do, how to answer the agent's questions, and what to expect."""

    say: str
    line: int
    answer: Answer | None = None
    """The answer to every question of the turn."""
    answers: list[Answer] = field(default_factory=list)
    """An answer for each question, in order."""
    expect: list[Expectation] = field(default_factory=list)
    inputs: Inputs = field(default_factory=Inputs)
    """Its own, with those that it has from its test and its suite."""
    fills: list[Fill] = field(default_factory=list)
    press: Target | None = None

    @property
    def acts(self) -> bool:
        """Whether it uses a surface in place of saying something."""
        return bool(self.fills) or self.press is not None

    @property
    def wording(self) -> str:
        """What it says or does, without the values that it fills in."""
        parts = [self.say]
        if self.fills:
            parts.append(f"fill {', '.join(fill.target.name for fill in self.fills)}")
        if self.press is not None:
            parts.append(f"press {self.press.name}")
        return "; ".join(part for part in parts if part)

    def expected(self, key: str) -> Any:
        """Return the value of the first expectation with this key, or None if there is none."""
        for expectation in self.expect:
            if expectation.key == key:
                return expectation.value
        return None

    def answer_for(self, index: int) -> Answer | None:
        """Return the answer to the turn's question at `index`, counted from 0, or None if the test gives none."""
        if index < len(self.answers):
            return self.answers[index]
        return self.answer


@dataclass(frozen=True)
class SimulatedUser:
    """A model that writes the user's messages. With no `target`, the judge's model does."""

    goal: str
    target: str | None
    max_turns: int
    line: int


@dataclass(frozen=True)
class Row:
    """One row of a dataset."""

    number: int
    """The one that the user's spreadsheet or editor shows."""
    cells: dict[str, Any]
    key: str
    """Tells it from the other rows, also after some were added, removed or sorted."""
    label: str


@dataclass(frozen=True, eq=False)
class Case:
    """One test of a suite. Its `target` is its own or the suite's, and None leaves that to the config."""

    name: str
    path: Path
    line: int
    turns: list[CaseTurn]
    target: str | None = None
    ui_tools: bool = False
    judge: str | None = None
    user: SimulatedUser | None = None
    """With one, `turns` has a single entry, which stands for the whole conversation and says nothing."""
    row: Row | None = None
    base_name: str = ""
    """The name as it is typed in the suite. `name` also says which row this is."""
    key: str = ""
    """Tells it from the other tests of its file, and stays the same from run to run."""

    @property
    def fills(self) -> list[Fill]:
        return [fill for turn in self.turns for fill in turn.fills]

    @property
    def is_about_surfaces(self) -> bool:
        return any(turn.acts for turn in self.turns) or bool(self.expectations("shows"))

    def expectations(self, key: str) -> list[Expectation]:
        """Return the expectations with this key, of all turns."""
        return [expectation for turn in self.turns for expectation in turn.expect if expectation.key == key]


@dataclass(frozen=True)
class Suite:
    target: str | None
    cases: list[Case]
