"""The flags of `gentui test`."""

from __future__ import annotations

import argparse
import math
import re
from collections.abc import Callable
from pathlib import Path

from gentui.cli.options import TARGET_HELP, add_connection_flags, new_parser
from gentui.cli.side_flags import add_comparison_flags

_EPILOG = "exit codes: 0 enough tests passed, 1 too few did, 2 wrong usage or a mistake in a suite"
_PERCENT = re.compile(r"\d*\.?\d+%?", re.ASCII)


def new_test_parser() -> argparse.ArgumentParser:
    parser = new_parser("test", "Run the conversations in YAML suites, and check them.", _EPILOG)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="a suite")
    parser.add_argument("--target", help=f"in place of the suites' own: {TARGET_HELP}")
    parser.add_argument("-k", action="append", metavar="TEXT", help="only tests with TEXT in their names; may repeat")
    parser.add_argument("--failed", action="store_true", help="only tests that did not pass when they last ran")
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
        "--min-pass", type=_share, default=100, metavar="PERCENT", help="how many of the tests must pass (default: 100)"
    )
    parser.add_argument(
        "--max-seconds",
        type=_seconds,
        default=600,
        metavar="N",
        help="the limit for a turn that sets none, and for a judge (default: %(default)s)",
    )
    parser.add_argument("--schema", action="store_true", help="print the JSON Schema of a suite, for editors")
    _add_result_flags(parser)
    _add_judge_flags(parser)
    add_comparison_flags(parser, "run each test against this target too, and show one table")
    add_connection_flags(parser)
    return parser


def _add_result_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("results")
    group.add_argument("--json", type=Path, metavar="OUT", help="also write every attempt as JSON; - is stdout")
    group.add_argument("--html", type=Path, metavar="OUT", help="also write the results as one web page")
    group.add_argument("--junit", type=Path, metavar="OUT", help="also write the results as JUnit XML")
    group.add_argument("--baseline", type=Path, metavar="OLD.json", help="list what changed since that run's --json")
    group.add_argument(
        "--recordings", type=Path, metavar="FOLDER", help="where failed tests are recorded (default: the state folder)"
    )


def _add_judge_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("judge")
    group.add_argument("--judge", metavar="TARGET", help="in place of the suites' own, such as openai://MODEL")
    group.add_argument("--judge-token", metavar="TOKEN", help="its bearer token; --token is never sent to it")
    group.add_argument("--judge-header", action="append", metavar="'NAME: VALUE'", help="its HTTP header; may repeat")


def _whole_number(text: str) -> float:
    return _above_zero(text, int, "a whole number above 0")


def _percentage(text: str) -> float:
    return _above_zero(text.removesuffix("%"), int, "a whole percentage, such as 80", maximum=100)


def _share(text: str) -> float:
    """Read a percentage that may have decimals, or be 0."""
    if not _PERCENT.fullmatch(text) or float(text.removesuffix("%")) > 100:
        raise argparse.ArgumentTypeError("expected a percentage, such as 90")
    percent = float(text.removesuffix("%"))
    if 0 < percent <= 1 and not text.endswith("%"):
        # Taken as it is typed, 0.9 would pass nearly any run.
        raise argparse.ArgumentTypeError(f"write {100 * percent:g} for {100 * percent:g}%, or {text}% if you mean that")
    return percent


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
