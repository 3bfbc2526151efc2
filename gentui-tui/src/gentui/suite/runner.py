"""Runs tests. Each attempt at a test is a new conversation."""

from __future__ import annotations

import asyncio
import hashlib
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from ag_ui.core import RunAgentInput

from gentui.config.model import Config
from gentui.suite.checks import Failure, check_turn
from gentui.suite.model import Case, CaseTurn, Inputs
from gentui.suite.outcome import Outcome
from gentui.targets import identity, new_session, wait_for_late_spans
from gentui_core import Answer, Client, Observer, Question, Session, UsageError
from gentui_core.conversation.records import NewThread, Record
from gentui_core.headless import MAX_QUESTION_ROUNDS, take_turn
from gentui_core.journal.scrub import secrets_sent
from gentui_core.journal.writer import Journal

_LONGEST_SLUG = 40
_DIGEST_LENGTH = 6


@dataclass(frozen=True)
class ConnectedTarget:
    """A target's Client, and the settings that it was made with."""

    client: Client
    config: Config


@dataclass(frozen=True)
class Attempt:
    """One run of a test. It ends at the first turn that fails."""

    number: int
    seconds: float
    turn: int
    """The last one that was taken, counted from 1."""
    failures: list[Failure] = field(default_factory=list)
    recording: Path | None = None
    """Where a failed attempt was recorded."""
    recording_error: str = ""
    """Why a failed attempt has no recording."""


@dataclass
class Result:
    """A test, and the attempts at it so far."""

    case: Case
    target: ConnectedTarget
    attempts: list[Attempt] = field(default_factory=list)

    def add(self, attempt: Attempt) -> None:
        self.attempts.append(attempt)

    @property
    def failed(self) -> list[Attempt]:
        """The attempts that failed, by number."""
        failed = [attempt for attempt in self.attempts if attempt.failures]
        return sorted(failed, key=lambda attempt: attempt.number)

    @property
    def passes(self) -> int:
        return len(self.attempts) - len(self.failed)

    @property
    def seconds(self) -> float:
        return sum(attempt.seconds for attempt in self.attempts)


@dataclass(frozen=True)
class Runner:
    """Makes `repeat` attempts at each test, `jobs` at a time, and records those that fail in `recordings`."""

    recordings: Path
    jobs: int
    repeat: int
    max_seconds: float
    """The limit for a turn that sets none of its own."""
    on_attempt: Callable[[Result], None]

    async def run(self, results: list[Result]) -> None:
        """Run the tests of `results`, and close their Clients.

        Each attempt is added to its Result as it ends, so that an interrupted run still has what it finished.
        """
        queue = self._attempts_to_make(results)
        worker_count = min(self.jobs, len(results) * self.repeat)
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(worker_count):
                    workers.create_task(self._work(queue))
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        finally:
            # Tests share targets, and each is closed once.
            targets = {id(result.target): result.target for result in results}
            for target in targets.values():
                await target.client.aclose()

    def _attempts_to_make(self, results: list[Result]) -> Iterator[tuple[Result, int]]:
        for result in results:
            for number in range(1, self.repeat + 1):
                yield result, number

    async def _work(self, queue: Iterator[tuple[Result, int]]) -> None:
        """Take attempts from the queue, which all workers share, until it is empty."""
        for result, number in queue:
            result.add(await self._attempt(result.case, result.target, number))
            self.on_attempt(result)

    async def _attempt(self, case: Case, target: ConnectedTarget, number: int) -> Attempt:
        config = replace(target.config, ui_tools=True) if case.ui_tools else target.config
        session = new_session(target.client, config)
        recorder = _Recorder(session.thread_id)
        session.observe(recorder)
        seconds = 0.0
        for turn_number, turn in enumerate(case.turns, start=1):
            _give_inputs(session, turn.inputs, config)
            limit = turn.expected("max_seconds") or self.max_seconds
            outcome = await _run_turn(session, turn, limit)
            seconds += outcome.seconds
            last = turn_number == len(case.turns)
            failures = check_turn(turn, outcome, last)
            if not failures and not last and session.questions:
                # The run failed as expected, but left its question open, so the next turn cannot be sent.
                failures = [Failure(turn.line, "the answer is taken", str(outcome.run.error))]
            if failures:
                await wait_for_late_spans(session)
                path = self._recording_path(case, config, number)
                error = recorder.write(path, config)
                recording = None if error else path
                return Attempt(number, seconds, turn_number, failures, recording, error)
        return Attempt(number, seconds, len(case.turns))

    def _recording_path(self, case: Case, config: Config, number: int) -> Path:
        """Return where a failed attempt is recorded.

        The test's next failure takes the same name, so the folder does not grow with every run.
        """
        words = re.findall(r"[a-z0-9]+", case.name.lower())
        slug = "-".join(words)[:_LONGEST_SLUG] or "test"
        place = f"{case.path.resolve()}:{case.line}:{case.name}:{identity(config)}"
        digest = hashlib.sha256(place.encode("utf-8", "surrogatepass")).hexdigest()[:_DIGEST_LENGTH]
        return self.recordings / f"{slug}-{digest}-{number}.jsonl"


class _Recorder(Observer):
    """Keeps a conversation's records in memory, since they are only written if it fails."""

    def __init__(self, thread_id: str) -> None:
        self._records: list[Record] = [NewThread(t=time.time(), thread_id=thread_id)]
        self._secrets: set[str] = set()

    def request(self, input: RunAgentInput) -> None:
        self._secrets.update(secrets_sent(input))

    def record(self, record: Record) -> None:
        self._records.append(record)

    def write(self, path: Path, config: Config) -> str:
        """Write the records to `path`, in place of what is there. Return why that failed, or "" if it did not."""
        errors: list[OSError] = []
        try:
            path.unlink(missing_ok=True)
            secrets = [*config.secrets, *self._secrets]
            journal = Journal(
                path, target=identity(config), secrets=secrets, prompts=config.trace, on_error=errors.append
            )
            with closing(journal):
                for record in self._records:
                    journal.record(record)
        except OSError as error:
            errors.append(error)
        except UsageError as error:
            return f"{error.title}: {error.detail}"
        return f"Cannot write {path}: {errors[-1].strerror}" if errors else ""


def _give_inputs(session: Session, inputs: Inputs, config: Config) -> None:
    """Set what the next turn is sent beside its message. The suite's inputs win over the config's."""
    session.context = {**config.context, **inputs.context}
    session.forwarded_props = {**config.forwarded_props, **inputs.props}
    if inputs.state is not None:
        session.set_state(inputs.state)


async def _run_turn(session: Session, turn: CaseTurn, limit: float) -> Outcome:
    """Send the turn's message and give its answers. The turn is stopped after `limit` seconds."""
    questions: list[Question] = []
    refusals: list[str] = []

    def answer(question: Question) -> Answer | None:
        given = turn.answer_for(len(questions))
        questions.append(question)
        if given is None:
            return None
        try:
            return question.checked(given)
        except UsageError as refusal:
            refusals.append(refusal.title)
            return None

    started = time.monotonic()
    tokens_before = session.usage.total or 0
    timer = asyncio.get_running_loop().call_later(limit, session.stop)
    try:
        run = await take_turn(session, turn.say, answer, turn.inputs.attachments)
    finally:
        timer.cancel()
    if run.status == "interrupt" and any(question not in questions for question in session.questions):
        refusals.append(f"The agent was still asking after {MAX_QUESTION_ROUNDS} rounds of answers")
    tokens = (session.usage.total or 0) - tokens_before
    conversation = session.conversation
    return Outcome(
        run=run,
        items=[item for item in conversation.items if item.turn == conversation.turn],
        questions=questions,
        state=conversation.state,
        seconds=time.monotonic() - started,
        tokens=tokens or None,
        limit=limit,
        refusal="\n".join(refusals),
    )
