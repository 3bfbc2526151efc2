"""A suite, and each of its tests, as pytest's nodes. Collecting them connects to nothing and runs no one's code."""

from __future__ import annotations

import contextlib
import re
import warnings
from collections import Counter
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, NoReturn

import pytest

from gentui.pytest_plugin.running import SessionRunner, read_flags
from gentui.pytest_plugin.settings import GentuiWarning
from gentui.suite.load import load_suite
from gentui.suite.model import Case
from gentui.suite.reports.failures import failure_text, pass_rate_text, printed_lines, warning_lines
from gentui.suite.results.result import Result
from gentui_core.errors import GentuiError
from gentui_core.text import one_line, visible

_RUNNER = pytest.StashKey[SessionRunner]()
_LONGEST_TITLE = 200
_NO_VERDICT = "No verdict: a check gave no usable answer, so this says nothing about the agent."


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[SuiteItem]:
        folder = self.config.invocation_params.dir
        path = self.path.relative_to(folder) if self.path.is_relative_to(folder) else self.path
        try:
            with contextlib.chdir(folder):
                read_flags(self.config)
                cases = load_suite(path).cases
        except GentuiError as error:
            raise self.CollectError(visible(str(error))) from None
        if not self.config.pluginmanager.has_plugin(_ErrorReports.NAME):
            self.config.pluginmanager.register(_ErrorReports(), _ErrorReports.NAME)
        for case, name in zip(cases, _item_names(cases), strict=True):
            # An id that pytest derives from a name with brackets is not equal to the one that `--lf` reads back.
            yield SuiteItem.from_parent(self, name=name, nodeid=f"{self.nodeid}::{name}", case=case)


class SuiteItem(pytest.Item):
    """A test, or one row of it, with all its repeats."""

    def __init__(self, *, case: Case, **options: Any) -> None:
        super().__init__(**options)
        self.case = case
        self.has_no_verdict = False
        self.add_marker("gentui")
        self.extra_keyword_matches.add(case.name)

    def setup(self) -> None:
        self.has_no_verdict = False
        if self.config.getoption("setupplan"):
            return
        try:
            _runner_of(self.session).connect(self.case)
        except GentuiError as error:
            _fail(visible(str(error)))

    def runtest(self) -> None:
        result = _runner_of(self.session).run(self.case)
        if printed := printed_lines(result):
            self.add_report_section("call", "stdout", "".join(f"{line}\n" for line in printed))
        if result.status != "passed":
            self.has_no_verdict = result.status == "error"
            _fail(_text_of(result))
        if result.count("passed") < result.repeat:
            self.add_report_section("call", "attempts", _text_of(result))
        self._warn(result)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.case.line - 1, one_line(f"{self.path.name}: {self.case.name}", _LONGEST_TITLE)

    def _warn(self, result: Result) -> None:
        for line in warning_lines(result):
            try:
                warnings.warn_explicit(line.removeprefix("warning: "), GentuiWarning, str(self.path), self.case.line)
            except GentuiWarning:
                # The user's filters make it an error.
                _fail(line)


class _ErrorReports:
    """Makes a test with no verdict an error, and not a failure, in the summary and in JUnit XML."""

    NAME = "gentui-error-reports"

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, SuiteItem) and item.has_no_verdict and report.when == "call" and report.failed:
            # To pytest, an error is a failure outside the call.
            report.when = "setup"
        return report


def _runner_of(session: pytest.Session) -> SessionRunner:
    """Return the session's runner. It is made on first use, and closed after the session's last test."""
    if _RUNNER not in session.stash:
        selected = [item.case for item in session.items if isinstance(item, SuiteItem)]
        session.stash[_RUNNER] = SessionRunner(session.config, selected)
        session.addfinalizer(lambda: _close_runner(session))
    return session.stash[_RUNNER]


def _close_runner(session: pytest.Session) -> None:
    runner = session.stash[_RUNNER]
    del session.stash[_RUNNER]
    runner.close()


def _item_names(cases: list[Case]) -> Iterator[str]:
    """Name each test as pytest does, with its row in brackets. A later test of the same name gets a number."""
    seen: Counter[str] = Counter()
    for case in cases:
        base = _fit_for_an_id(case.base_name)
        row = f"[{_fit_for_an_id(case.row.key)}]" if case.row else ""
        first_choice = f"{base}{row}"
        name = first_choice
        while seen[name]:
            seen[first_choice] += 1
            name = f"{base} #{seen[first_choice]}{row}"
        seen[name] = 1
        yield name


def _fit_for_an_id(text: str) -> str:
    """Replace what does not print, and what pytest would take for the structure of a node id."""
    text = "".join(character if character.isprintable() else " " for character in text)
    text = text.replace("[", "(").replace("]", ")")
    return re.sub(":+", ":", text).strip() or "test"


def _text_of(result: Result) -> str:
    lines = []
    if result.status == "error":
        lines.append(_NO_VERDICT)
    if result.repeat > 1:
        lines.append(pass_rate_text(result))
    return "\n".join([*lines, failure_text(result), *warning_lines(result)])


def _fail(text: str) -> NoReturn:
    """Fail with just this text: no traceback, and no mention of the exception that is being handled."""
    raise pytest.fail.Exception(text, pytrace=False) from None
