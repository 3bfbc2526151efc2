"""`gentui test`: runs the conversations of YAML suites, and checks them."""

from __future__ import annotations

import argparse
import asyncio
import math
import time
from collections.abc import Callable
from pathlib import Path

from gentui.cli.options import TARGET_HELP, add_connection_flags, headless_config, names_a_target, new_parser
from gentui.cli.output import log, own_stdout
from gentui.paths import state_folder
from gentui.suite.load import load_suite
from gentui.suite.model import Case
from gentui.suite.report import Report
from gentui.suite.runner import ConnectedTarget, Result, Runner
from gentui.targets import connect
from gentui_core.command import FAILED, INTERRUPTED, SUCCESS
from gentui_core.errors import UsageError

_EPILOG = "exit codes: 0 every test passed, 1 a test failed, 2 wrong usage or a mistake in a suite"


def main(argv: list[str]) -> int:
    args = _parser().parse_intermixed_args(argv)
    cases = _load_cases(args.files)
    if args.k:
        cases = _cases_named(cases, args.k)
    if args.junit:
        _clear_junit_file(args.junit, args.files)
    with own_stdout() as stdout:
        results = _connect(cases, args)
        report = Report(results, stdout, args.repeat, args.pass_rate)
        recordings = args.recordings or state_folder() / "failures"
        runner = Runner(recordings, args.jobs, args.repeat, args.max_seconds, report.attempted)
        started = time.monotonic()
        report.start()
        try:
            asyncio.run(runner.run(results))
            code = SUCCESS if all(report.passed(result) for result in results) else FAILED
        except KeyboardInterrupt:
            code = INTERRUPTED
        report.finish(time.monotonic() - started)
    if args.junit:
        _write(args.junit, report.junit())
    return code


def _parser() -> argparse.ArgumentParser:
    parser = new_parser("test", "Run the conversations in YAML suites, and check them.", _EPILOG)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a suite")
    parser.add_argument("--target", help=f"in place of the suites' own: {TARGET_HELP}")
    parser.add_argument("-k", action="append", metavar="TEXT", help="only tests with TEXT in their names; may repeat")
    parser.add_argument(
        "-j", "--jobs", type=_whole_number, default=1, metavar="N", help="how many conversations at once (default: 1)"
    )
    parser.add_argument(
        "--repeat", type=_whole_number, default=1, metavar="N", help="run each test N times, and show its pass rate"
    )
    parser.add_argument(
        "--pass-rate",
        type=_percentage,
        default=100,
        metavar="PERCENT",
        help="how many of a test's repeats must pass (default: 100)",
    )
    parser.add_argument(
        "--max-seconds",
        type=_seconds,
        default=600,
        metavar="N",
        help="the limit for a turn that sets none (default: %(default)s)",
    )
    parser.add_argument("--junit", type=Path, metavar="OUT", help="also write the results as JUnit XML")
    parser.add_argument(
        "--recordings", type=Path, metavar="FOLDER", help="where failed tests are recorded (default: the state folder)"
    )
    add_connection_flags(parser)
    return parser


def _whole_number(text: str) -> float:
    return _above_zero(text, int, "a whole number above 0")


def _percentage(text: str) -> float:
    return _above_zero(text.removesuffix("%"), int, "a whole percentage, such as 80", maximum=100)


def _seconds(text: str) -> float:
    return _above_zero(text, float, "a number of seconds")


def _above_zero(text: str, convert: Callable[[str], float], expected: str, maximum: float = math.inf) -> float:
    """Return a flag's value as a number above 0, or tell argparse what was `expected`."""
    refusal = argparse.ArgumentTypeError(f"expected {expected}")
    try:
        value = convert(text)
    except ValueError:
        raise refusal from None
    if not 0 < value <= maximum:
        raise refusal
    return value


def _load_cases(files: list[Path]) -> list[Case]:
    """Return the tests of all the files, so that a mistake in one is found before any test runs."""
    cases = []
    for path in dict.fromkeys(files):
        cases += load_suite(path).cases
    return cases


def _cases_named(cases: list[Case], words: list[str]) -> list[Case]:
    """Return the tests that have one of `words` in their names. A word that selects none is an error."""
    selected: set[Case] = set()
    for word in words:
        matching = [case for case in cases if word.casefold() in case.name.casefold()]
        if not matching:
            raise UsageError(f"No test has {word} in its name", fix="Check the text after -k.")
        selected.update(matching)
    return [case for case in cases if case in selected]


def _connect(cases: list[Case], args: argparse.Namespace) -> list[Result]:
    """Connect to each test's target, and return an empty Result for each. Tests of one target share its Client."""
    connected: dict[str | None, ConnectedTarget] = {}
    results = []
    for case in cases:
        target = args.target
        if case.target and not names_a_target(args):
            target = case.target
        if target not in connected:
            flags = argparse.Namespace(**{**vars(args), "target": target})
            config = headless_config(flags)
            connected[target] = ConnectedTarget(connect(config, log), config)
        results.append(Result(case, connected[target]))
    return results


def _clear_junit_file(path: Path, suites: list[Path]) -> None:
    """Write an empty file where the report will go.

    A bad path should not be found after a long run, and an old report should not outlive a crash.
    """
    is_one_of_the_suites = path.resolve() in {suite.resolve() for suite in suites}
    if is_one_of_the_suites or path.suffix in (".yaml", ".yml"):
        raise UsageError(f"--junit would overwrite {path}", fix="Give it a name such as report.xml.")
    _write(path, b"")


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        fix = "Choose a place that you can write to."
        raise UsageError(f"Cannot write {path}", error.strerror or "", fix) from None
