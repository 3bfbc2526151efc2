"""Makes one attempt at a test: a new conversation, which ends at the first turn that does not pass."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path

from gentui.suite.checking import check_turn, result_of, run_result, surface_warnings, tool_warnings
from gentui.suite.checks.errors import CheckError
from gentui.suite.checks.registry import NEED_THE_TRACE
from gentui.suite.doubts import doubts_about
from gentui.suite.judging import judge
from gentui.suite.model import CaseTurn, SimulatedUser
from gentui.suite.plan import Plan
from gentui.suite.recorder import Recorder, recording_name
from gentui.suite.results.attempt_parts import AttemptParts
from gentui.suite.results.format import AttemptData, AttemptStatus, CheckData, CheckStatus, JudgementData
from gentui.suite.simulated_user import UserPlayer
from gentui.suite.surfaces.user import StepFailed, SurfaceUser
from gentui.suite.turns import TurnTaker
from gentui.targets import new_session, wait_for_late_spans
from gentui_core.hosting.printed import collecting_printed
from gentui_core.text import count
from gentui_host.recent import keeping_thread

MOST_PRINTED_LINES = 1000

_STATUS_OF_VERDICT: dict[str, CheckStatus] = {"pass": "passed", "fail": "failed", "unsure": "error"}


@dataclass(frozen=True)
class AttemptOptions:
    recordings: Path
    """The folder in which attempts that do not pass are recorded."""
    max_seconds: float = 600
    """The limit for a turn that sets none of its own, and for each answer of a judge or a simulated user."""
    keeps_details: bool = False
    """Whether a result also holds the conversation, the trace and the cost. They take time and memory."""


async def make_attempt(plan: Plan, number: int, options: AttemptOptions) -> AttemptData:
    """Run the test once. The plan's targets must be connected."""
    return await _Attempt(plan, options).make(number)


class _Attempt:
    def __init__(self, plan: Plan, options: AttemptOptions) -> None:
        self._plan = plan
        self._options = options
        config = replace(plan.agent.config, ui_tools=True) if plan.case.ui_tools else plan.agent.config
        self._session = new_session(plan.agent.client, config)
        self._recorder = Recorder(self._session.thread_id)
        self._session.observe(self._recorder)
        self._surface_user = SurfaceUser(self._session, plan)
        self._takers: list[TurnTaker] = []
        self._seconds = 0.0
        self._warnings: list[str] = []
        self._tool_failed = False
        self._judgements: list[JudgementData] = []
        self._player: UserPlayer | None = None
        self._printed: deque[str] = deque(maxlen=MOST_PRINTED_LINES)
        self._printed_count = 0

    async def make(self, number: int) -> AttemptData:
        with collecting_printed(self._keep_printed), keeping_thread(self._session.thread_id):
            checks = await self._take_turns()
        status = _status_of(checks)
        if status != "passed" or self._options.keeps_details:
            await wait_for_late_spans(self._session)
        recording = None if status == "passed" else self._record(number)
        parts = self._parts()
        return AttemptData(
            number=number,
            status=status,
            seconds=round(self._seconds, 6),
            usage=parts.agent_usage(),
            checks=[parts.check(check) for check in checks],
            warnings=[parts.scrub(warning) for warning in self._warnings],
            toolFailed=self._tool_failed,
            judgements=self._judgements,
            simulatedUser=parts.simulated_user(self._player) if self._player else None,
            printed=[parts.scrub(line) for line in self._printed_lines()],
            recording=recording,
            conversation=parts.conversation() if self._options.keeps_details else [],
            trace=parts.trace() if self._options.keeps_details else [],
        )

    async def _take_turns(self) -> list[CheckData]:
        turns = self._plan.case.turns
        checks: list[CheckData] = []
        goes_on = True
        for number, turn in enumerate(turns, start=1):
            if not goes_on:
                checks += [result_of(each, number, "skipped") for each in turn.expect]
                continue
            results = await self._take_turn(number, turn, is_last=number == len(turns))
            checks += results
            goes_on = _status_of(results) == "passed"
        return checks

    async def _take_turn(self, number: int, turn: CaseTurn, *, is_last: bool) -> list[CheckData]:
        session = self._session
        limit = turn.expected("max_seconds") or self._options.max_seconds
        taker = TurnTaker(session, self._plan, turn, limit, self._surface_user)
        self._takers.append(taker)
        user = self._plan.case.user
        results: list[CheckData] = []
        if user is not None:
            results = await self._let_user_talk(user, turn, taker)
        elif turn.acts:
            results = await _act(number, taker)
        else:
            await taker.say(turn.say, turn.inputs.attachments)
        self._seconds += taker.seconds
        if _status_of(results) == "error" or (turn.acts and results):
            return results + [result_of(each, number, "skipped") for each in turn.expect]
        if any(each.key in NEED_THE_TRACE for each in turn.expect):
            await wait_for_late_spans(session)
        outcome = taker.outcome()
        checks_surfaces = self._plan.case.is_about_surfaces
        results += await check_turn(number, outcome, is_last=is_last, checks_surfaces=checks_surfaces)
        if failed_tools := tool_warnings(outcome):
            self._tool_failed = True
            self._warnings += failed_tools
        warnings = [*surface_warnings(outcome, checks_surfaces=checks_surfaces), *doubts_about(outcome)]
        self._warnings += [each for each in warnings if each not in self._warnings]
        if _status_of(results) == "passed" and not is_last and session.questions:
            # The run failed as expected, but left its question open, so the next turn cannot be sent.
            results.append(run_result(number, turn.line, "the agent accepts the answer", str(outcome.run.error)))
        return results + await self._ask_judge(number, turn, is_needed=_status_of(results) == "passed")

    async def _let_user_talk(self, user: SimulatedUser, turn: CaseTurn, taker: TurnTaker) -> list[CheckData]:
        """Hold the conversation. Return nothing if the user got to its end, or if the agent cut it short."""
        assert self._plan.user is not None
        player = UserPlayer(self._plan.user, self._parts().scrub(user.goal), self._options.max_seconds)
        self._player = player
        expected = f"the user is done within {count(user.max_turns, 'turn')}"
        attachments = turn.inputs.attachments
        for turns_taken in range(user.max_turns + 1):
            try:
                move = await player.next_move(self._parts().conversation())
            except CheckError as error:
                return [run_result(1, user.line, expected, str(error), "error")]
            if turns_taken == user.max_turns and not move.is_done:
                return [run_result(1, user.line, expected, f"the user went on: {move.message}")]
            if turns_taken == user.max_turns or not move.message:
                break
            run = await taker.say(move.message, attachments)
            attachments = []
            if move.is_done or run.status != "success":
                break
        return []

    async def _ask_judge(self, number: int, turn: CaseTurn, *, is_needed: bool) -> list[CheckData]:
        criteria = [each for each in turn.expect if each.key == "judge"]
        if not criteria or not is_needed:
            return [result_of(each, number, "skipped") for each in criteria]
        assert self._plan.judge is not None
        parts = self._parts()
        judgement = await judge(
            self._plan.judge,
            [parts.scrub(each.value) for each in criteria],
            parts.conversation(),
            None if self._plan.case.user else number,
            self._options.max_seconds,
        )
        self._judgements.append(parts.judgement(number, judgement))
        if judgement.error is not None:
            return [result_of(each, number, "error", judgement.error) for each in criteria]
        results = []
        for criterion, verdict in zip(criteria, judgement.verdicts, strict=True):
            reason = verdict["reason"]
            if verdict["verdict"] == "unsure":
                reason = f"the judge could not decide: {reason}"
            results.append(result_of(criterion, number, _STATUS_OF_VERDICT[verdict["verdict"]], reason))
        return results

    def _parts(self) -> AttemptParts:
        secrets = [*self._plan.secrets, *self._recorder.secrets]
        return AttemptParts(self._plan, self._session, secrets, self._takers, with_cost=self._options.keeps_details)

    def _record(self, number: int) -> str | None:
        path = self._options.recordings / recording_name(self._plan, number)
        if error := self._recorder.write(path, self._plan):
            self._warnings.append(error)
            return None
        return str(path)

    def _keep_printed(self, line: str) -> None:
        self._printed.append(line)
        self._printed_count += 1

    def _printed_lines(self) -> list[str]:
        lines = list(self._printed)
        if dropped := self._printed_count - len(lines):
            lines.insert(0, f"({count(dropped, 'earlier line')} left out)")
        return lines


async def _act(number: int, taker: TurnTaker) -> list[CheckData]:
    """Fill and press. Return nothing if that could be done."""
    try:
        await taker.act()
    except StepFailed as failed:
        result = run_result(number, failed.line, failed.expected, str(failed))
        return [{**result, "kind": failed.key}]
    return []


def _status_of(checks: list[CheckData]) -> AttemptStatus:
    """One check that fails settles it, whatever another could not tell."""
    statuses = {check["status"] for check in checks}
    if "failed" in statuses:
        return "failed"
    return "error" if "error" in statuses else "passed"
