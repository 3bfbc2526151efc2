"""A test on one target, and the attempts at it so far."""

from __future__ import annotations

import os
from bisect import insort
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from gentui.suite.datasets.cells import text_of
from gentui.suite.plan import Plan
from gentui.suite.results.format import AttemptData, AttemptStatus, RowData, TestData, TestStatus
from gentui_core.journal.scrub import Scrubber
from gentui_core.redact import REDACTED, scrub


@dataclass(eq=False)
class Result:
    """The test passes if at least `pass_rate` percent of its `repeat` attempts do."""

    plan: Plan
    repeat: int = 1
    pass_rate: float = 100
    attempts: list[AttemptData] = field(default_factory=list, init=False)
    _counts: Counter[AttemptStatus] = field(default_factory=Counter, init=False)

    def add(self, attempt: AttemptData) -> None:
        insort(self.attempts, attempt, key=lambda each: each["number"])
        self._counts[attempt["status"]] += 1

    def count(self, status: AttemptStatus) -> int:
        return self._counts[status]

    @property
    def is_finished(self) -> bool:
        return len(self.attempts) == self.repeat

    @property
    def status(self) -> TestStatus:
        """It is `error`, and not `failed`, if the test would have passed had its attempts with an error passed."""
        if not self.is_finished:
            return "unfinished"
        needed = self.pass_rate * self.repeat
        if 100 * self.count("passed") >= needed:
            return "passed"
        if 100 * (self.count("passed") + self.count("error")) >= needed:
            return "error"
        return "failed"

    @property
    def seconds(self) -> float:
        return sum(attempt["seconds"] for attempt in self.attempts)

    @property
    def name(self) -> str:
        return self.scrub(self.plan.case.name)

    def scrub(self, text: str) -> str:
        return scrub(text, self.plan.secrets)

    def to_data(self) -> TestData:
        case = self.plan.case
        file = _from_here(case.path)
        row = None
        if case.row is not None:
            # A short password, or one that is a number, is found only as a whole cell.
            passwords = self.plan.passwords
            cells = {name: REDACTED if text_of(cell) in passwords else cell for name, cell in case.row.cells.items()}
            row = RowData(number=case.row.number, cells=Scrubber(self.plan.secrets).data(cells))
        return TestData(
            id=f"{file}::{self.scrub(case.key)}",
            name=self.name,
            file=file,
            line=case.line,
            row=row,
            target=self.plan.agent.name,
            status=self.status,
            attempts=self.attempts,
        )


def _from_here(path: Path) -> str:
    """Return a path as it is written from the current folder, however it was typed, if it lies in that."""
    absolute = Path(os.path.abspath(path))
    if absolute.is_relative_to(Path.cwd()):
        return absolute.relative_to(Path.cwd()).as_posix()
    return absolute.as_posix()
