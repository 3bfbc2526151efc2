"""Writes the reports that the user has asked for to their files."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from gentui.suite.results.document import Baseline
from gentui.suite.results.format import FORMAT, ResultsData
from gentui.suite.results.result import Result
from gentui_core import UsageError

_STDOUT = Path("-")
_INPUT_SUFFIXES = (".yaml", ".yml", ".csv", ".tsv", ".jsonl", ".py", ".toml")
_EXAMPLES = {"--json": "results.json", "--html": "report.html", "--junit": "report.xml"}
_START_OF_A_FILE = 100


@dataclass(frozen=True)
class ReportFiles:
    json: Path | None = None
    html: Path | None = None
    junit: Path | None = None
    baseline: Baseline | None = None

    def prepare(self, suites: Collection[Path]) -> None:
        """Write an empty file where each report will go. Raises UsageError if that would destroy something else.

        A bad path should not be found after a long run, and an old report should not outlive a crash.
        """
        named = {"--json": self.json, "--html": self.html, "--junit": self.junit}
        paths = {flag: path for flag, path in named.items() if path is not None}
        taken = {suite.resolve() for suite in suites}
        for flag, path in paths.items():
            if path == _STDOUT:
                raise UsageError(f"{flag} cannot go to standard output", fix=f"Name a file, such as {_EXAMPLES[flag]}.")
            if path.resolve() in taken or not _may_replace(flag, path):
                raise UsageError(f"{flag} would overwrite {path}", fix=f"Give it a name such as {_EXAMPLES[flag]}.")
            taken.add(path.resolve())
        for path in paths.values():
            if not self._is_the_baseline(path):
                _write(path, b"")

    def write(self, results: list[Result], data: ResultsData, *, was_interrupted: bool) -> None:
        if self.json is not None and not (was_interrupted and self._is_the_baseline(self.json)):
            _write(self.json, _json_text(data).encode())
        if self.junit is not None:
            from gentui.suite.reports.junit import junit_xml

            _write(self.junit, junit_xml(results))
        if self.html is not None:
            from gentui.suite.reports.page import render_page

            page = render_page(data, self.baseline.results if self.baseline else None)
            _write(self.html, page.encode(errors="replace"))

    def _is_the_baseline(self, path: Path) -> bool:
        return self.baseline is not None and path.resolve() == self.baseline.path.resolve()


def _may_replace(flag: str, path: Path) -> bool:
    """Say whether a path is free of the files that tests read. A JSON file may be a dataset, a schema or a state."""
    suffix = path.suffix.lower()
    if suffix in _INPUT_SUFFIXES:
        return False
    if suffix != ".json":
        return True
    try:
        with path.open("rb") as file:
            start = file.read(_START_OF_A_FILE)
    except OSError:
        return True
    return not start or (flag == "--json" and FORMAT.encode() in start)


def _json_text(data: ResultsData) -> str:
    return json.dumps(data, indent=2) + "\n"


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        fix = "Choose a place that you can write to."
        raise UsageError(f"Cannot write {path}", error.strerror or "", fix) from None
