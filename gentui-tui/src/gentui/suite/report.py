"""Reports the results of tests: as text for a person while they come, and as JUnit XML for CI."""

from __future__ import annotations

import os
import re
import shlex
import textwrap
from typing import NamedTuple, TextIO
from xml.etree import ElementTree

from gentui.suite.runner import Attempt, Result
from gentui_core.redact import scrub
from gentui_core.text import count, duration, one_line, visible

_SHOWN_CHARACTERS = 1000
_SHOWN_ATTEMPTS = 3
_LONGEST_TITLE = 200
_GREEN = "32"
_RED = "31"
_DIM = "2"
_CLEAR_LINE = "\r\x1b[K"


class _Totals(NamedTuple):
    passed: int
    failed: int
    unfinished: int


class Report:
    """The report of one `gentui test`. A test passes if at least `pass_rate` percent of its `repeat` attempts do."""

    def __init__(self, results: list[Result], out: TextIO, repeat: int, pass_rate: float) -> None:
        self._results = results
        self._out = out
        self._repeat = repeat
        self._pass_rate = pass_rate
        self._attempts = 0
        self._on_terminal = out.isatty() and os.environ.get("TERM") != "dumb"
        self._use_colour = self._on_terminal and not os.environ.get("NO_COLOR")

    def passed(self, result: Result) -> bool:
        return 100 * result.passes >= self._pass_rate * self._repeat

    def start(self) -> None:
        line = f"Running {count(len(self._results), 'test')}"
        if self._repeat > 1:
            line += f", {self._repeat} times"
        self._print([line])

    def attempted(self, result: Result) -> None:
        """Count an attempt that has ended. If it was the test's last, print the verdict."""
        self._attempts += 1
        if not self._is_finished(result):
            self._print([])
            return
        verdict = self._coloured("PASS", _GREEN) if self.passed(result) else self._coloured("FAIL", _RED)
        facts = duration(result.seconds)
        if self._repeat > 1:
            facts = f"{_rate(result)}, {facts}"
        facts = self._coloured(f"({facts})", _DIM)
        self._print([f"{verdict} {_title(result)} {facts}"])

    def finish(self, seconds: float) -> None:
        """Print what went wrong in each test that had a failure, and then the totals."""
        lines = []
        for result in self._results:
            if result.failed:
                lines += ["", self._coloured(_title(result), _RED), textwrap.indent(_details(result), "  ")]
        totals = self._totals(self._results)
        summary = f"{totals.passed} passed, {totals.failed} failed"
        if totals.unfinished:
            summary += f", {totals.unfinished} not finished"
        colour = _RED if totals.failed else _GREEN
        lines += ["", self._coloured(f"{summary} in {duration(seconds)}", colour)]
        self._print(lines, with_counter=False)

    def junit(self) -> bytes:
        """Return the results as JUnit XML, with a test suite for each file."""
        by_file: dict[str, list[Result]] = {}
        for result in self._results:
            file = _xml_text(str(result.case.path))
            by_file.setdefault(file, []).append(result)
        root = ElementTree.Element("testsuites", self._junit_attributes("gentui", self._results))
        for file, results in by_file.items():
            suite = ElementTree.SubElement(root, "testsuite", self._junit_attributes(file, results))
            for result in results:
                suite.append(self._junit_case(file, result))
        ElementTree.indent(root)
        xml: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
        return xml + b"\n"

    def _junit_attributes(self, name: str, results: list[Result]) -> dict[str, str]:
        totals = self._totals(results)
        seconds = sum(result.seconds for result in results)
        return {
            "name": name,
            "tests": str(len(results)),
            "failures": str(totals.failed),
            "errors": "0",
            "skipped": str(totals.unfinished),
            "time": f"{seconds:.3f}",
        }

    def _junit_case(self, file: str, result: Result) -> ElementTree.Element:
        name = _xml_text(_scrubbed(result.case.name, result))
        case = ElementTree.Element("testcase", classname=file, name=name, time=f"{result.seconds:.3f}")
        if not self._is_finished(result):
            ElementTree.SubElement(case, "skipped", message="The run was interrupted")
        elif not self.passed(result):
            first_failure = result.failed[0].failures[0]
            message = one_line(_scrubbed(f"expected: {first_failure.expected}", result), _LONGEST_TITLE)
            failure = ElementTree.SubElement(case, "failure", message=_xml_text(message))
            failure.text = _xml_text(_details(result))
        if self._repeat > 1 and result.attempts:
            output = ElementTree.SubElement(case, "system-out")
            output.text = _rate(result)
        return case

    def _is_finished(self, result: Result) -> bool:
        return len(result.attempts) == self._repeat

    def _totals(self, results: list[Result]) -> _Totals:
        finished = [result for result in results if self._is_finished(result)]
        passed = [result for result in finished if self.passed(result)]
        return _Totals(len(passed), failed=len(finished) - len(passed), unfinished=len(results) - len(finished))

    def _print(self, lines: list[str], with_counter: bool = True) -> None:
        """Print the lines. On a terminal they replace the counter of attempts, which is drawn again below them."""
        text = "".join(f"{line}\n" for line in lines)
        if self._on_terminal:
            text = _CLEAR_LINE + text
            if with_counter:
                total = len(self._results) * self._repeat
                text += self._coloured(f"{self._attempts} of {total} done", _DIM)
        print(text, end="", file=self._out, flush=True)

    def _coloured(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self._use_colour else text


def _title(result: Result) -> str:
    return one_line(_scrubbed(f"{result.case.path.name}: {result.case.name}", result), _LONGEST_TITLE)


def _rate(result: Result) -> str:
    attempts = len(result.attempts)
    percent = 100 * result.passes // attempts
    return f"{result.passes}/{attempts} passed, {percent}%"


def _details(result: Result) -> str:
    """Return what went wrong in the first few failed attempts."""
    failed = result.failed
    lines = []
    for attempt in failed[:_SHOWN_ATTEMPTS]:
        lines += _attempt_lines(result, attempt)
    if len(failed) > _SHOWN_ATTEMPTS:
        lines.append(f"{count(len(failed) - _SHOWN_ATTEMPTS, 'more attempt')} failed, and were recorded beside these.")
    return visible("\n".join(lines))


def _attempt_lines(result: Result, attempt: Attempt) -> list[str]:
    case = result.case
    turn = case.turns[attempt.turn - 1]
    heading = f"turn {attempt.turn} of {len(case.turns)}: {one_line(_scrubbed(turn.say, result))}"
    if len(result.attempts) > 1:
        heading = f"attempt {attempt.number}, {heading}"
    lines = [heading]
    for failure in attempt.failures:
        lines.append(f"{case.path}:{failure.line}")
        lines.append(_labelled("expected", _scrubbed(failure.expected, result)))
        lines.append(_labelled("happened", _scrubbed(failure.happened, result)))
    if attempt.recording:
        lines.append(f"replay: gentui --replay {shlex.quote(str(attempt.recording))}")
    else:
        lines.append(attempt.recording_error)
    return lines


def _labelled(label: str, text: str) -> str:
    """Return the start of `text` after a label, with its later lines aligned under the first."""
    if len(text) > _SHOWN_CHARACTERS:
        text = f"{text[:_SHOWN_CHARACTERS]}… (the recording has the rest)"
    prefix = f"  {label}: "
    indent = " " * len(prefix)
    return prefix + text.replace("\n", f"\n{indent}")


def _scrubbed(text: str, result: Result) -> str:
    return scrub(text, result.target.config.secrets)


def _xml_text(text: str) -> str:
    """Replace the characters that XML 1.0 cannot hold, even as escapes. `visible` deals with all but two of them."""
    return re.sub("[\ufffe\uffff]", "\ufffd", visible(text))
