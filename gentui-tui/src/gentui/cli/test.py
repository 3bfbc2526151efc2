"""`gentui test`: runs the conversations of YAML suites, and checks them."""

from __future__ import annotations

import argparse
import asyncio
import json
import sys
import time
from pathlib import Path

from gentui.cli.options import flag_values
from gentui.cli.output import own_stdout
from gentui.cli.parsing import parse_arguments
from gentui.cli.side_flags import flags_of_other_target, flags_of_sides, require_second_target
from gentui.cli.test_flags import STDOUT, new_test_parser
from gentui.paths import state_folder
from gentui.suite.attempt import AttemptOptions
from gentui.suite.garbage import short_collections
from gentui.suite.load import load_suite
from gentui.suite.model import Case
from gentui.suite.plan import Planner, TargetOptions
from gentui.suite.reports.console import Console
from gentui.suite.reports.files import ReportFiles
from gentui.suite.reports.terminal import TerminalReport
from gentui.suite.results import last_failures
from gentui.suite.results.document import read_baseline, results_data
from gentui.suite.results.result import Result
from gentui.suite.runner import Runner
from gentui_core.command import FAILED, INTERRUPTED, SUCCESS
from gentui_core.errors import UsageError


@short_collections()
def main(argv: list[str]) -> int:
    args = parse_arguments(new_test_parser(), argv, intermixed=True)
    if args.schema:
        return _print_schema()
    _take_suite_after_json(args)
    _check_flags(args)
    cases = _selected_cases(args)
    if not cases:
        print("None of these tests failed when it last ran, so there is nothing to run again.")
        return SUCCESS
    baseline = read_baseline(args.baseline) if args.baseline else None
    prints_json = args.json == STDOUT
    files = ReportFiles(json=None if prints_json else args.json, html=args.html, junit=args.junit, baseline=baseline)
    files.prepare({case.path for case in cases})
    with own_stdout() as stdout:
        console = Console(sys.stderr if prints_json else stdout)
        planner = Planner(cases, _target_options(args, argv), console.log)
        results = [Result(plan, args.repeat, args.pass_rate) for plan in planner.plans]
        report = TerminalReport(results, console, args.jobs)
        _connect(planner)
        started = time.time()
        report.start()
        was_interrupted = _run(planner, Runner(_attempt_options(args), args.jobs, report.attempted), results)
        seconds = time.time() - started
        data = results_data(results, started=started, seconds=seconds, min_pass=args.min_pass, baseline=baseline)
        report.finish(data)
        _remember_failures(results, console)
    files.write(results, data, was_interrupted=was_interrupted)
    if prints_json:
        print(json.dumps(data, indent=2))
    if was_interrupted:
        return INTERRUPTED
    return SUCCESS if data["ok"] else FAILED


def _print_schema() -> int:
    from gentui.suite.schema import suite_schema

    print(json.dumps(suite_schema(), indent=2))
    return SUCCESS


def _take_suite_after_json(args: argparse.Namespace) -> None:
    """Read `--json suite.yaml` as a bare `--json` and a suite, so that it prints as it does in the other commands."""
    if args.json and args.json.suffix.lower() in (".yaml", ".yml") and args.json not in args.files:
        args.files = [args.json, *args.files]
        args.json = STDOUT


def _check_flags(args: argparse.Namespace) -> None:
    if not args.files and not args.failed:
        raise UsageError("There is no suite to run", fix="Name one: gentui test suite.yaml")
    require_second_target(args)
    is_replaced = args.baseline and args.json and args.baseline.resolve() == args.json.resolve()
    if is_replaced and (args.k or args.failed):
        raise UsageError("--json would replace the baseline with only some of its tests", fix="Give it another name.")
    if args.baseline and args.vs is not None:
        raise UsageError("--baseline cannot go with --vs", fix="Compare with an earlier run or with a second target.")


def _selected_cases(args: argparse.Namespace) -> list[Case]:
    cases = _load_cases(args.files or last_failures.suites_with_failures())
    if args.k and cases:
        cases = _cases_named(cases, args.k)
    if args.failed:
        cases = last_failures.failed_last_time(cases)
    return cases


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


def _target_options(args: argparse.Namespace, argv: list[str]) -> TargetOptions:
    judge_flags = flags_of_other_target(args.judge, args.judge_token, args.judge_header)
    if args.vs is None:
        return TargetOptions(flag_values(args), judge_flags, None, args.config, args.trust)
    flags, vs_flags = flags_of_sides(args, argv)
    return TargetOptions(flags, judge_flags, vs_flags, args.config, args.trust)


def _attempt_options(args: argparse.Namespace) -> AttemptOptions:
    keeps_details = any((args.json, args.html, args.baseline, args.vs))
    return AttemptOptions(args.recordings or state_folder() / "failures", args.max_seconds, keeps_details)


def _connect(planner: Planner) -> None:
    try:
        planner.connect(planner.plans)
    except BaseException:
        asyncio.run(planner.aclose())
        raise


def _run(planner: Planner, runner: Runner, results: list[Result]) -> bool:
    """Run the tests, close their targets, and return whether the user interrupted that."""

    async def run_and_close() -> None:
        try:
            await runner.run(results)
        finally:
            await planner.aclose()

    try:
        asyncio.run(run_and_close())
    except KeyboardInterrupt:
        return True
    return False


def _remember_failures(results: list[Result], console: Console) -> None:
    try:
        last_failures.remember(results)
    except OSError as error:
        console.log(f"warning: --failed will not know of this run, since it cannot be stored: {error.strerror}")
