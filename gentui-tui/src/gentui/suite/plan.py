"""Works out whom each test talks to, and connects to each of them once."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from gentui.a2ui import require_library
from gentui.address import parse_address
from gentui.config.consent import settings_without_asking
from gentui.config.model import ADDRESS_KEYS, Config
from gentui.config.sides import config_apart, drop_credential_variables, settings_of_sides, side_name, withheld_notice
from gentui.credentials import credentials_in, is_credential
from gentui.suite.checks.python import import_functions
from gentui.suite.model import Case
from gentui.suite.surfaces.faults import read_tree
from gentui.targets import check_address, connect, is_hosted
from gentui_core import Client, UsageError
from gentui_core.spans.prices import Prices
from gentui_core.text import one_line


@dataclass(frozen=True)
class TargetOptions:
    """What the command line says about targets. The flags are by config key, and an address is a `url`."""

    flags: Mapping[str, Any] = field(default_factory=dict)
    """Those of the agent. An address here is used in place of the suites' own."""
    judge_flags: Mapping[str, Any] = field(default_factory=dict)
    vs_flags: Mapping[str, Any] | None = None
    """Those of side B alone, if there is one."""
    config_file: Path | None = None
    trust: bool = False


class SharedTarget:
    """An agent, a judge or a simulated user, which all the tests that name it share."""

    def __init__(self, config: Config, name: str) -> None:
        self.config = config
        self.name = name
        """What reports call it."""
        self._client: Client | None = None

    @property
    def client(self) -> Client:
        assert self._client is not None, "Planner.connect comes first"
        return self._client

    @cached_property
    def prices(self) -> Prices:
        return Prices(self.config.prices)

    @cached_property
    def secrets(self) -> list[str]:
        return self.config.secrets

    def connect(self, notify: Callable[[str], None]) -> None:
        if self._client is None:
            self._client = connect(self.config, notify)

    async def aclose(self) -> None:
        client = self._client
        self._client = None
        if client is not None:
            await client.aclose()


@dataclass(frozen=True, eq=False)
class Plan:
    """A test, and whom it talks to."""

    case: Case
    agent: SharedTarget
    judge: SharedTarget | None = None
    user: SharedTarget | None = None
    side: str = ""
    """`A` or `B` in a comparison of two targets."""

    @property
    def targets(self) -> list[SharedTarget]:
        return [target for target in (self.agent, self.judge, self.user) if target is not None]

    @property
    def secrets(self) -> list[str]:
        """The credentials of its targets, and those among the test's own inputs."""
        return [*self._credentials, *self.passwords]

    @cached_property
    def passwords(self) -> list[str]:
        """What the test fills in where a field's name suggests a credential, or where it was seen to hide its text."""
        fills = self.case.fills
        return [text for fill in fills for text in fill.texts if is_credential(fill.target.name, text)]

    def add_passwords(self, texts: list[str]) -> None:
        self.passwords.extend(text for text in texts if text and text not in self.passwords)

    @cached_property
    def _credentials(self) -> list[str]:
        inputs = [[turn.inputs.state, turn.inputs.props, turn.inputs.context] for turn in self.case.turns]
        of_targets = [secret for target in self.targets for secret in target.secrets]
        return [*of_targets, *credentials_in(inputs)]


class Planner:
    """Making it reads the settings of every target, and raises UsageError for a mistake. It runs no one's code."""

    def __init__(self, cases: Sequence[Case], options: TargetOptions, notify: Callable[[str], None]) -> None:
        self._options = options
        self._notify = notify
        self._agents: dict[str | None, SharedTarget] = {}
        self._helpers: dict[tuple[str, bool], SharedTarget] = {}
        self._side_b: SharedTarget | None = None
        self._has_imported_checks = False
        self.plans: list[Plan] = []
        """One for each test. In a comparison, each test has its plan for A and then that for B."""
        for case in cases:
            self.plans += self._plans_for(case)

    def connect(self, plans: Sequence[Plan]) -> None:
        """Make these plans ready to run. This loads Python agents and checks, so it may be slow. Raises UsageError."""
        if any(plan.case.is_about_surfaces for plan in plans):
            require_library()
            # This imports the library, which later would hold up the turns that are being timed.
            read_tree([])
        if not self._has_imported_checks:
            import_functions(each.value for plan in self.plans for each in plan.case.expectations("python"))
            self._has_imported_checks = True
        for target in dict.fromkeys(target for plan in plans for target in plan.targets):
            is_the_only_agent = self._side_b is None and target in self._agents.values()
            if is_hosted(target.config) and not is_the_only_agent:
                drop_credential_variables()
            target.connect(self._notify)

    async def aclose(self) -> None:
        for target in dict.fromkeys(target for plan in self.plans for target in plan.targets):
            await target.aclose()

    def _plans_for(self, case: Case) -> list[Plan]:
        agent = self._agent(case)
        judge = None
        if criteria := case.expectations("judge"):
            judge = self._judge(case, criteria[0].line, "there is no judge to ask")
        user = None
        if case.user is not None and case.user.target is not None:
            user = self._helper(case.user.target, is_judge=case.user.target == self._judge_address(case))
        elif case.user is not None:
            user = self._judge(case, case.user.line, "this user has no target, and there is no judge to play it")
        if self._side_b is None:
            return [Plan(case, agent, judge, user)]
        return [Plan(case, agent, judge, user, "A"), Plan(case, self._side_b, judge, user, "B")]

    def _agent(self, case: Case) -> SharedTarget:
        flags = self._options.flags
        address = None if any(key in flags for key in ADDRESS_KEYS) else case.target
        if address not in self._agents:
            if address is not None:
                _refuse_a_path_from_the_working_folder(address, case.path)
            self._agents[address] = self._new_agent({**flags, "url": address} if address else flags)
        return self._agents[address]

    def _new_agent(self, flags: Mapping[str, Any]) -> SharedTarget:
        """Return side A, or the only agent. The first call in a comparison also settles side B."""
        options = self._options
        if options.vs_flags is None:
            config = settings_without_asking(flags, options.config_file, trust=options.trust).config
            return SharedTarget(config, side_name(flags.get("url"), config, config))
        first, second = settings_of_sides(
            flags, options.vs_flags, options.config_file, trust=options.trust, load=settings_without_asking
        )
        first_config = first.settings.config
        second_config = second.settings.config
        if first.withheld:
            self._notify(f"A: {withheld_notice('A', first)}")
        if self._side_b is None:
            self._side_b = SharedTarget(second_config, side_name(options.vs_flags["url"], second_config, first_config))
            if second.withheld:
                self._notify(f"B: {withheld_notice('B', second)}")
        return SharedTarget(first_config, side_name(flags.get("url"), first_config, second_config))

    def _judge_address(self, case: Case) -> str | None:
        address: str | None = self._options.judge_flags.get("url") or case.judge
        return address

    def _judge(self, case: Case, line: int, problem: str) -> SharedTarget:
        address = self._judge_address(case)
        if address is None:
            fix = "Name one at the top of the suite, as in judge: openai://MODEL, or with --judge."
            raise UsageError(f"{case.path}:{line}: {problem}", fix=fix)
        return self._helper(address, is_judge=True)

    def _helper(self, address: str, *, is_judge: bool) -> SharedTarget:
        """Return a judge or a simulated user. It has none of the agent's settings."""
        key = (address, is_judge)
        if key not in self._helpers:
            options = self._options
            flags = {**options.judge_flags, "url": address} if is_judge else {"url": address}
            config = config_apart(flags, options.config_file, trust=options.trust)
            try:
                check_address(config, [])
            except UsageError as error:
                role = "judge" if is_judge else "simulated user"
                raise UsageError(f"The {role}: {one_line(error.title)}", error.detail, error.fix) from None
            self._helpers[key] = SharedTarget(config, side_name(address, config, config))
        return self._helpers[key]


def _refuse_a_path_from_the_working_folder(address: str, suite: Path) -> None:
    """Raise UsageError for a suite's target that names a file from here, where it should start at the suite."""
    file = parse_address(address).file
    if file is None or os.path.exists(file) or not Path(file).is_relative_to(suite.parent):
        return
    typed = Path(file).relative_to(suite.parent)
    if os.path.exists(typed):
        fix = f"A path in a suite starts at the suite's folder. Write {os.path.relpath(typed, suite.parent)}."
        raise UsageError(f"{suite} names the target {typed}, but there is no {file}", fix=fix)
