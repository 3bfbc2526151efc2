"""Runs tests, each on a thread of its own."""

from __future__ import annotations

import asyncio
import hashlib
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from gentui.config.model import Config
from gentui.suite.checks import Failure, Outcome, check_turn
from gentui.suite.model import Case, CaseTurn
from gentui.targets import identity, new_session
from gentui_core import UI_TOOLS, Answer, Client, Observer, Question, Session, UsageError
from gentui_core.conversation.records import NewThread, Record
from gentui_core.headless import MAX_QUESTION_ROUNDS, take_turn
from gentui_core.journal.writer import Journal


@dataclass(frozen=True)
class Connection:
    client: Client
    config: Config


@dataclass
class Attempt:
    number: int
    seconds: float = 0.0
    failures: list[Failure] = field(default_factory=list)
    turn: int = 0
    """The last one that was taken, counted from 1."""
    recording: Path | None = None
    recording_error: str = ""


@dataclass
class Result:
    case: Case
    connection: Connection
    attempts: list[Attempt] = field(default_factory=list)

    @property
    def failed(self) -> list[Attempt]:
        return sorted((attempt for attempt in self.attempts if attempt.failures), key=lambda attempt: attempt.number)

    @property
    def passes(self) -> int:
        return len(self.attempts) - len(self.failed)

    @property
    def seconds(self) -> float:
        return sum(attempt.seconds for attempt in self.attempts)


@dataclass(frozen=True)
class Runner:
    recordings: Path
    jobs: int
    repeat: int
    max_seconds: float
    """For a turn that sets no limit of its own."""
    on_attempt: Callable[[Result], None]

    async def run(self, results: list[Result]) -> None:
        """Fills in `results`, so that an interrupted run still has what it finished. Closes their Clients."""
        queue = ((result, number) for result in results for number in range(1, self.repeat + 1))
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(self.jobs, len(results) * self.repeat)):
                    workers.create_task(self._work(queue))
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        finally:
            for client in {id(result.connection): result.connection.client for result in results}.values():
                await client.aclose()

    async def _work(self, queue: Iterator[tuple[Result, int]]) -> None:
        for result, number in queue:
            result.attempts.append(await self._attempt(result.case, result.connection, number))
            self.on_attempt(result)

    async def _attempt(self, case: Case, connection: Connection, number: int) -> Attempt:
        session = new_session(connection.client, connection.config)
        if case.ui_tools:
            session.tools |= {tool.name: tool for tool in UI_TOOLS}
        tape = _Tape(session.thread_id)
        session.observe(tape)
        attempt = Attempt(number)
        for turn in case.turns:
            attempt.turn += 1
            outcome = await _take(session, turn, turn.expected("max_seconds") or self.max_seconds)
            attempt.seconds += outcome.seconds
            attempt.failures = check_turn(turn, outcome, last=attempt.turn == len(case.turns))
            if not attempt.failures and session.questions and attempt.turn < len(case.turns):
                attempt.failures = [Failure(turn.line, "the answer is taken", str(outcome.run.error))]
            if attempt.failures:
                self._keep(tape.records, case, connection.config, attempt)
                break
        return attempt

    def _keep(self, records: list[Record], case: Case, config: Config, attempt: Attempt) -> None:
        """A test's next failure takes the same name, so the folder does not grow with every run."""
        slug = "-".join(re.findall(r"[a-z0-9]+", case.name.lower()))[:40] or "test"
        place = f"{case.path.resolve()}:{case.line}:{case.name}:{identity(config)}"
        digest = hashlib.sha256(place.encode("utf-8", "surrogatepass")).hexdigest()[:6]
        path = self.recordings / f"{slug}-{digest}-{attempt.number}.jsonl"

        def lost(error: OSError) -> None:
            attempt.recording_error = f"Cannot write {path}: {error.strerror}"

        try:
            path.unlink(missing_ok=True)
            with closing(Journal(path, target=identity(config), secrets=config.secrets, on_error=lost)) as journal:
                for record in records:
                    journal.record(record)
        except OSError as error:
            lost(error)
        except UsageError as error:
            attempt.recording_error = f"{error.title}: {error.detail}"
        attempt.recording = None if attempt.recording_error else path


class _Tape(Observer):
    def __init__(self, thread_id: str) -> None:
        self.records: list[Record] = [NewThread(t=time.time(), thread_id=thread_id)]

    def record(self, record: Record) -> None:
        self.records.append(record)


async def _take(session: Session, turn: CaseTurn, limit: float) -> Outcome:
    questions: list[Question] = []
    refusals: list[str] = []

    def answer(question: Question) -> Answer | None:
        questions.append(question)
        given = turn.answers[len(questions) - 1] if len(questions) <= len(turn.answers) else turn.answer
        try:
            return given and question.checked(given)
        except UsageError as refusal:
            refusals.append(refusal.title)
            return None

    started, tokens_before = time.monotonic(), session.usage.total or 0
    timer = asyncio.get_running_loop().call_later(limit, session.stop)
    try:
        run = await take_turn(session, turn.say, answer)
    finally:
        timer.cancel()
    if run.status == "interrupt" and any(question not in questions for question in session.questions):
        refusals.append(f"The agent was still asking after {MAX_QUESTION_ROUNDS} rounds of answers")
    conversation = session.conversation
    return Outcome(
        run=run,
        items=[item for item in conversation.items if item.turn == conversation.turn],
        questions=questions,
        state=conversation.state,
        seconds=time.monotonic() - started,
        tokens=(session.usage.total or 0) - tokens_before or None,
        limit=limit,
        refusal="\n".join(refusals),
    )
