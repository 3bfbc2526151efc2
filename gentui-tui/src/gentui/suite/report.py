"""Results for a person, as they come, and for CI, as JUnit XML."""

from __future__ import annotations

import os
import re
import shlex
import textwrap
from collections.abc import Iterable
from typing import TextIO
from xml.etree import ElementTree

from gentui.suite.runner import Attempt, Result
from gentui_core.redact import scrub
from gentui_core.text import count, duration, one_line, visible

_SHOWN_CHARACTERS = 1000
_SHOWN_ATTEMPTS = 3
_GREEN, _RED, _DIM = "32", "31", "2"


class Report:
    """A test passes if at least `pass_rate` percent of its `repeat` attempts do."""

    def __init__(self, results: list[Result], out: TextIO, repeat: int, pass_rate: float) -> None:
        self._results = results
        self._out = out
        self._repeat = repeat
        self._pass_rate = pass_rate
        self._attempts = 0
        self._live = out.isatty() and os.environ.get("TERM") != "dumb"
        self._colour = self._live and not os.environ.get("NO_COLOR")

    @property
    def finished(self) -> list[Result]:
        return [result for result in self._results if len(result.attempts) == self._repeat]

    def passed(self, result: Result) -> bool:
        return 100 * result.passes >= self._pass_rate * self._repeat

    def start(self) -> None:
        self._print(f"Running {count(len(self._results), 'test')}{f', {self._repeat} times' * (self._repeat > 1)}")

    def attempted(self, result: Result) -> None:
        self._attempts += 1
        if len(result.attempts) < self._repeat:
            self._print()
            return
        verdict = self._paint("PASS", _GREEN) if self.passed(result) else self._paint("FAIL", _RED)
        facts = f"{_rate(result)}, {duration(result.seconds)}" if self._repeat > 1 else duration(result.seconds)
        self._print(f"{verdict} {_name(result)} {self._paint(f'({facts})', _DIM)}")

    def finish(self, seconds: float) -> None:
        finished = self.finished
        lines = []
        for result in self._results:
            if result.failed:
                lines += ["", self._paint(_name(result), _RED), textwrap.indent(_details(result), "  ")]
        failed = sum(not self.passed(result) for result in finished)
        summary = f"{len(finished) - failed} passed, {failed} failed"
        if unfinished := len(self._results) - len(finished):
            summary += f", {unfinished} not finished"
        self._print(
            *lines, "", self._paint(f"{summary} in {duration(seconds)}", _RED if failed else _GREEN), more=False
        )

    def junit(self) -> bytes:
        root = self._totals(ElementTree.Element("testsuites", name="gentui"), self._results)
        by_file: dict[str, list[Result]] = {}
        for result in self._results:
            by_file.setdefault(_xml(str(result.case.path)), []).append(result)
        for file, results in by_file.items():
            suite = self._totals(ElementTree.SubElement(root, "testsuite", name=file), results)
            for result in results:
                self._junit_case(suite, file, result)
        ElementTree.indent(root)
        xml: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
        return xml + b"\n"

    def _junit_case(self, suite: ElementTree.Element, file: str, result: Result) -> None:
        name = _xml(_safe(result.case.name, result))
        case = ElementTree.SubElement(suite, "testcase", classname=file, name=name, time=f"{result.seconds:.3f}")
        if len(result.attempts) < self._repeat:
            ElementTree.SubElement(case, "skipped", message="The run was interrupted")
        elif not self.passed(result):
            message = _xml(one_line(_safe(f"expected: {result.failed[0].failures[0].expected}", result), 200))
            ElementTree.SubElement(case, "failure", message=message).text = _xml(_details(result))
        if self._repeat > 1 and result.attempts:
            ElementTree.SubElement(case, "system-out").text = _rate(result)

    def _totals(self, element: ElementTree.Element, results: list[Result]) -> ElementTree.Element:
        finished = [result for result in results if len(result.attempts) == self._repeat]
        element.attrib |= {
            "tests": str(len(results)),
            "failures": str(sum(not self.passed(result) for result in finished)),
            "errors": "0",
            "skipped": str(len(results) - len(finished)),
            "time": f"{sum(result.seconds for result in results):.3f}",
        }
        return element

    def _print(self, *lines: str, more: bool = True) -> None:
        """On a terminal, a count of the attempts stays below the lines."""
        text = "".join(f"{line}\n" for line in lines)
        if self._live:
            counter = self._paint(f"{self._attempts} of {len(self._results) * self._repeat} done", _DIM)
            text = f"\r\x1b[K{text}{counter if more else ''}"
        print(text, end="", file=self._out, flush=True)

    def _paint(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self._colour else text


def _name(result: Result) -> str:
    return one_line(_safe(f"{result.case.path.name}: {result.case.name}", result), 200)


def _rate(result: Result) -> str:
    return f"{result.passes}/{len(result.attempts)} passed, {100 * result.passes // len(result.attempts)}%"


def _details(result: Result) -> str:
    failed = result.failed
    lines = [line for attempt in failed[:_SHOWN_ATTEMPTS] for line in _attempt_lines(result, attempt)]
    if len(failed) > _SHOWN_ATTEMPTS:
        lines.append(f"{count(len(failed) - _SHOWN_ATTEMPTS, 'more attempt')} failed, and were recorded beside these.")
    return visible("\n".join(lines))


def _attempt_lines(result: Result, attempt: Attempt) -> Iterable[str]:
    case = result.case
    which = f"attempt {attempt.number}, " if len(result.attempts) > 1 else ""
    said = one_line(_safe(case.turns[attempt.turn - 1].say, result))
    yield f"{which}turn {attempt.turn} of {len(case.turns)}: {said}"
    for failure in attempt.failures:
        yield f"{case.path}:{failure.line}"
        for label, text in (("expected", failure.expected), ("happened", failure.happened)):
            text = _safe(text, result)
            if len(text) > _SHOWN_CHARACTERS:
                text = f"{text[:_SHOWN_CHARACTERS]}… (the recording has the rest)"
            yield f"  {label}: " + text.replace("\n", "\n" + " " * 12)
    yield (
        f"replay: gentui --replay {shlex.quote(str(attempt.recording))}"
        if attempt.recording
        else attempt.recording_error
    )


def _safe(text: str, result: Result) -> str:
    return scrub(text, result.connection.config.secrets)


def _xml(text: str) -> str:
    """XML 1.0 cannot hold these even as escapes. `visible` deals with the other such characters."""
    return re.sub("[\ufffe\uffff]", "\ufffd", visible(text))
