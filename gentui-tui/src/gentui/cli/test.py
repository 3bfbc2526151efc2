"""`gentui test`: run the conversations of YAML suites, and check them."""

from __future__ import annotations

import argparse
import asyncio
import math
import time
from collections.abc import Callable
from copy import copy
from functools import cache
from pathlib import Path

from gentui.cli.options import TARGET_HELP, add_connection_flags, headless_config, new_parser
from gentui.cli.output import log, own_stdout
from gentui.paths import state_folder
from gentui.suite.load import load_suite
from gentui.suite.model import Case
from gentui.suite.report import Report
from gentui.suite.runner import Connection, Result, Runner
from gentui.targets import connect
from gentui_core.command import FAILED, INTERRUPTED, SUCCESS
from gentui_core.errors import UsageError

_EPILOG = "exit codes: 0 every test passed, 1 a test failed, 2 wrong usage or a mistake in a suite"


def main(argv: list[str]) -> int:
    args = _parser().parse_intermixed_args(argv)
    cases = _selected(args.files, args.k)
    if args.junit:
        if args.junit.resolve() in {path.resolve() for path in args.files} or args.junit.suffix in (".yaml", ".yml"):
            raise UsageError(f"--junit would overwrite {args.junit}", fix="Give it a name such as report.xml.")
        # A bad path should not be found after a long run, and an old report should not outlive a crash.
        _write(args.junit, b"")
    with own_stdout() as stdout:
        connection = _connector(args)
        results = [Result(case, connection(case.target)) for case in cases]
        report = Report(results, stdout, args.repeat, args.pass_rate)
        recordings = args.recordings or state_folder() / "failures"
        runner = Runner(recordings, args.jobs, args.repeat, args.max_seconds, report.attempted)
        started = time.monotonic()
        report.start()
        try:
            asyncio.run(runner.run(results))
            code = SUCCESS if all(map(report.passed, results)) else FAILED
        except KeyboardInterrupt:
            code = INTERRUPTED
        report.finish(time.monotonic() - started)
    if args.junit:
        _write(args.junit, report.junit())
    return code


def _parser() -> argparse.ArgumentParser:
    parser = new_parser("test", "Run the conversations in YAML suites, and check them.", _EPILOG)
    add, whole = parser.add_argument, _above_zero(int, "a whole number above 0")
    add("files", nargs="+", type=Path, metavar="FILE", help="a suite")
    add("--target", help=f"in place of the suites' own: {TARGET_HELP}")
    add("-k", action="append", metavar="TEXT", help="only tests with TEXT in their names; may repeat")
    add("-j", "--jobs", type=whole, default=1, metavar="N", help="how many conversations at once (default: 1)")
    add("--repeat", type=whole, default=1, metavar="N", help="run each test N times, and show its pass rate")
    add(
        "--pass-rate",
        type=_above_zero(lambda text: int(text.removesuffix("%")), "a whole percentage, such as 80", 100),
        default=100,
        metavar="PERCENT",
        help="how many of a test's repeats must pass (default: 100)",
    )
    add(
        "--max-seconds",
        type=_above_zero(float, "a number of seconds"),
        default=600,
        metavar="N",
        help="the limit for a turn that sets none (default: %(default)s)",
    )
    add("--junit", type=Path, metavar="OUT", help="also write the results as JUnit XML")
    add("--recordings", type=Path, metavar="FOLDER", help="where failed tests are recorded (default: the state folder)")
    add_connection_flags(parser)
    return parser


def _above_zero(read: Callable[[str], float], what: str, most: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        try:
            if 0 < (value := read(text)) <= most:
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"expected {what}")

    return number


def _selected(files: list[Path], words: list[str] | None) -> list[Case]:
    """Every file is read before any test runs."""
    cases = [case for path in dict.fromkeys(files) for case in load_suite(path).cases]
    for word in words or ():
        if not any(word.casefold() in case.name.casefold() for case in cases):
            raise UsageError(f"No test has {word} in its name", fix="Check the text after -k.")
    return [case for case in cases if any(word.casefold() in case.name.casefold() for word in words or [""])]


def _connector(args: argparse.Namespace) -> Callable[[str | None], Connection]:
    """From a suite's target to its Client, of which there is one however many tests use it."""
    overridden = args.target or args.url or args.agentcore_arn or args.demo

    @cache
    def connection(target: str | None) -> Connection:
        flags = copy(args)
        flags.target = target or args.target
        config = headless_config(flags)
        return Connection(connect(config, log), config)

    return lambda target: connection(None if overridden else target)


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}", error.strerror or "", "Choose a place that you can write to."
        ) from None
