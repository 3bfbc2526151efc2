"""Runs the tests of one pytest process, which share their targets."""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import os
import threading
from collections.abc import Coroutine, Iterator
from typing import Any

import pytest

from gentui.cli.options import flag_values
from gentui.cli.output import log
from gentui.cli.side_flags import flags_of_other_target
from gentui.cli.test_flags import new_test_parser
from gentui.paths import state_folder
from gentui.pytest_plugin.settings import FLAGS_WITH_A_VALUE
from gentui.suite.attempt import AttemptOptions
from gentui.suite.model import Case
from gentui.suite.plan import Plan, Planner, SharedTarget, TargetOptions
from gentui.suite.results.result import Result
from gentui.suite.runner import Runner
from gentui_core.errors import GentuiError, UsageError

_FLAGS_HINT = "Under pytest, a flag's name starts with --gentui-, as in --gentui-judge and --gentui-trust."


def read_flags(config: pytest.Config) -> argparse.Namespace:
    """Read our options with the parser of `gentui test`, so that they mean the same. Raises UsageError."""
    argv = ["--trust"] if config.getoption("--gentui-trust") else []
    for name in FLAGS_WITH_A_VALUE:
        value = config.getoption(f"--gentui-{name}")
        if value is not None:
            argv.append(f"--{name}={value}")
    parser = new_test_parser()
    parser.exit_on_error = False
    try:
        return parser.parse_args(argv)
    except argparse.ArgumentError as error:
        name = str(error.argument_name).rpartition("--")[2]
        raise UsageError(f"--gentui-{name}: {error.message}") from None


class SessionRunner:
    """Connects to a target when a test first needs it. What has failed to load is not tried again for each test."""

    def __init__(self, config: pytest.Config, cases: list[Case]) -> None:
        self._folder = config.invocation_params.dir
        self._args = read_flags(config)
        self._cases = cases
        self._planner: Planner | None = None
        self._plans: dict[Case, Plan] = {}
        self._planning_error: GentuiError | None = None
        self._connection_errors: dict[tuple[SharedTarget, ...], GentuiError] = {}
        self._loop = _LoopThread()

    def connect(self, case: Case) -> None:
        """Make a test ready to run. Raises GentuiError."""
        with self._own_process_state():
            self._connect(case)

    def run(self, case: Case) -> Result:
        """Make all the attempts at a test that `connect` has made ready."""
        args = self._args
        with self._own_process_state():
            # This withholds credentials again, in case a Python judge has to be restarted during the test.
            plan = self._connect(case)
            result = Result(plan, args.repeat, args.pass_rate)
            options = AttemptOptions(args.recordings or state_folder() / "failures", args.max_seconds)
            self._loop.run(Runner(options).run([result]))
        return result

    def close(self) -> None:
        try:
            if self._planner is not None:
                self._loop.run(self._planner.aclose())
        finally:
            self._loop.close()

    def _connect(self, case: Case) -> Plan:
        planner = self._plan_once()
        plan = self._plans[case]
        targets = tuple(plan.targets)
        if targets in self._connection_errors:
            raise self._connection_errors[targets].with_traceback(None)
        try:
            planner.connect([plan])
        except GentuiError as error:
            self._connection_errors[targets] = error
            raise
        return plan

    def _plan_once(self) -> Planner:
        if self._planning_error is not None:
            raise self._planning_error.with_traceback(None)
        if self._planner is None:
            args = self._args
            judge_flags = flags_of_other_target(args.judge, args.judge_token, args.judge_header)
            options = TargetOptions(flag_values(args), judge_flags, config_file=args.config, trust=args.trust)
            try:
                self._planner = Planner(self._cases, options, log)
            except GentuiError as error:
                self._planning_error = UsageError(str(error), fix=_FLAGS_HINT)
                raise self._planning_error from None
            self._plans = {plan.case: plan for plan in self._planner.plans}
        return self._planner

    @contextlib.contextmanager
    def _own_process_state(self) -> Iterator[None]:
        """Work in the folder where pytest was started, and give other tests back the variables that we remove."""
        variables = dict(os.environ)
        try:
            with contextlib.chdir(self._folder):
                yield
        finally:
            for name in variables.keys() - os.environ.keys():
                os.environ[name] = variables[name]


class _LoopThread:
    """An event loop that lasts from test to test, in a thread. The main thread's loop is left to other plugins."""

    def __init__(self) -> None:
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._serve, name="gentui-tests", daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[Any, Any, None]) -> None:
        """Wait for `work`. It is cancelled if the wait is cut short, as by Ctrl+C or pytest-timeout."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            future.result()
        finally:
            future.cancel()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _serve(self) -> None:
        with self._runner:
            self._runner.run(self._closing.wait())
