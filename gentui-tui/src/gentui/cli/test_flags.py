"""The flags of `gentui test`."""

from __future__ import annotations

import argparse
import math
import re
from collections.abc import Callable
from pathlib import Path

from gentui.cli.options import HEADER_METAVAR, TARGET_HELP, add_connection_flags, new_parser
from gentui.cli.side_flags import add_comparison_flags

_ABOUT = """\
Run the test conversations in YAML files, called suites, and check what the
agent says and does.

examples:
  gentui test suite.yaml
  gentui test suite.yaml --target agent.py --repeat 5 --html report.html
  gentui test suite.yaml --vs old.py
"""
_EXIT_CODES = """\
exit codes:
  0  Enough tests passed: all of them, unless you give --min-pass.
  1  Too few tests passed.
  2  The command, the settings or a suite has a mistake.
"""
_PERCENT = re.compile(r"\d*\.?\d+%?", re.ASCII)

STDOUT = Path("-")


def new_test_parser() -> argparse.ArgumentParser:
    parser = new_parser("test", "SUITE... [options]", _ABOUT, _EXIT_CODES)
    parser.add_argument("files", nargs="*", type=Path, metavar="SUITE", help="a YAML file of tests")
    parser.add_argument(
        "--target", metavar="TARGET", help=f"the agent to test, instead of the suites' own: {TARGET_HELP}"
    )
    parser.add_argument(
        "-k", action="append", metavar="TEXT", help="run only the tests with TEXT in their names (repeatable)"
    )
    parser.add_argument("--failed", action="store_true", help="run only the tests that did not pass last time")
    parser.add_argument(
        "-j", "--jobs", type=_whole_number, default=1, metavar="N", help="run N conversations at once (default: 1)"
    )
    parser.add_argument(
        "--repeat", type=_whole_number, default=1, metavar="N", help="run each test N times, and show its pass rate"
    )
    parser.add_argument(
        "--pass-rate",
        type=_percentage,
        default=100,
        metavar="PERCENT",
        help="pass a test if this share of its repeats pass (default: 100)",
    )
    parser.add_argument(
        "--min-pass",
        type=_share,
        default=100,
        metavar="PERCENT",
        help="exit with 0 if this share of the tests pass (default: 100)",
    )
    parser.add_argument(
        "--max-seconds",
        type=_seconds,
        default=600,
        metavar="N",
        help="wait this long for a judge, and for a reply whose test sets no limit (default: %(default)s)",
    )
    parser.add_argument("--schema", action="store_true", help="print the JSON Schema of a suite, for your editor")
    _add_result_flags(parser)
    _add_judge_flags(parser)
    add_comparison_flags(parser, "run each test against this second target too, and show both in one table")
    add_connection_flags(parser)
    return parser


def _add_result_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("results")
    group.add_argument(
        "--json",
        nargs="?",
        const=STDOUT,
        type=Path,
        metavar="OUT",
        help="print the results as JSON, or write them to the file OUT",
    )
    group.add_argument("--html", type=Path, metavar="OUT", help="also write the results to this file as a web page")
    group.add_argument("--junit", type=Path, metavar="OUT", help="also write the results to this file as JUnit XML")
    group.add_argument(
        "--baseline",
        type=Path,
        metavar="OLD.json",
        help="list what changed since the run that saved this file",
    )
    group.add_argument(
        "--recordings",
        type=Path,
        metavar="FOLDER",
        help="record failed tests in this folder (default: ~/.local/state/gentui/failures)",
    )


def _add_judge_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("judge")
    group.add_argument(
        "--judge", metavar="TARGET", help="have this model or agent grade the replies, instead of the suites' own judge"
    )
    group.add_argument(
        "--judge-token", metavar="TOKEN", help="send this bearer token to the judge, which never gets --token"
    )
    group.add_argument(
        "--judge-header", action="append", metavar=HEADER_METAVAR, help="send this header to the judge (repeatable)"
    )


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
