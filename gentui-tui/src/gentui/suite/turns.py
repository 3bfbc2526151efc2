"""Sends the messages of a test, gives its answers, and times the agent."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence

from gentui.suite.model import CaseTurn
from gentui.suite.outcome import Outcome
from gentui.suite.plan import Plan
from gentui.suite.surfaces.faults import Fault, failure_of
from gentui.suite.surfaces.screen import Shown
from gentui.suite.surfaces.user import SurfaceUser
from gentui.suite.timing import timed_turn
from gentui_core import Answer, Attachment, Question, Run, Session, UsageError
from gentui_core.headless import MAX_QUESTION_ROUNDS, answer_questions


class TurnTaker:
    """Takes one turn of a test. That is one message, one use of a surface or, with a simulated user, all messages.

    The agent is stopped once it has worked on them for `limit` seconds.
    """

    def __init__(self, session: Session, plan: Plan, turn: CaseTurn, limit: float, user: SurfaceUser) -> None:
        self._user = user
        self._session = session
        self._plan = plan
        self._turn = turn
        self._limit = limit
        self.turns_before = session.conversation.turn
        """How many turns the conversation had before it."""
        self._questions: list[Question] = []
        self._refusals: list[str] = []
        self._run: Run | None = None
        self._ended_late = False
        self._faults: list[Fault] = []
        self.shown: list[tuple[int, Shown]] = []
        """What surfaces have shown, each with the conversation's turn."""
        self.seconds = 0.0
        self._give_inputs()

    async def say(self, text: str, attachments: Sequence[Attachment]) -> Run:
        return await self._take(lambda: self._session.send(text, attachments=attachments))

    async def act(self) -> None:
        """Fill and press, and send the action if there is one. Raises StepFailed."""
        press = await self._user.use(self._turn)
        if press is None:
            self._note_shown(await self._user.read_all())
        else:
            await self._take(lambda: self._session.act(press))

    async def _take(self, start: Callable[[], Awaitable[Run]]) -> Run:
        session = self._session
        async with timed_turn(session, self._limit - self.seconds) as timed:
            self._run = await answer_questions(session, await start(), self._answer)
        self.seconds += timed.seconds
        self._ended_late = self._ended_late or timed.ended_late
        if self._run.status == "interrupt" and any(question not in self._questions for question in session.questions):
            self._refusals.append(f"The agent was still asking after {MAX_QUESTION_ROUNDS} rounds of answers")
        seen = await self._user.read_changes()
        self._note_shown(seen.shown)
        self._faults += seen.faults
        return self._run

    def _note_shown(self, shown: list[Shown]) -> None:
        self.shown += [(self._session.conversation.turn, each) for each in shown]

    def outcome(self) -> Outcome:
        run = self._run or self._session.last_run
        assert run is not None
        conversation = self._session.conversation
        items = [item for item in conversation.items if item.turn > self.turns_before]
        failures = [failure for item in items if (failure := failure_of(item))]
        return Outcome(
            turn=self._turn,
            row=self._plan.case.row,
            run=run,
            items=items,
            questions=self._questions,
            state=conversation.state,
            seconds=self.seconds,
            limit=self._limit,
            trace=[turn for turn in self._session.spans.turns if turn.number > self.turns_before],
            prices=self._plan.agent.prices,
            refusal="\n".join(self._refusals),
            ended_late=self._ended_late,
            sent_nothing=self._run is None,
            shown=[shown for _, shown in self.shown],
            surfaces=self._user.surfaces,
            surface_faults=list(dict.fromkeys([*failures, *self._faults])),
        )

    def _give_inputs(self) -> None:
        """Set what the agent is sent beside the message. The suite's inputs win over the config's."""
        inputs = self._turn.inputs
        config = self._plan.agent.config
        self._session.context = {**config.context, **inputs.context}
        self._session.forwarded_props = {**config.forwarded_props, **inputs.props}
        if inputs.state is not None:
            self._session.set_state(inputs.state)

    def _answer(self, question: Question) -> Answer | None:
        given = self._turn.answer_for(len(self._questions))
        self._questions.append(question)
        if given is None:
            return None
        try:
            return question.checked(given)
        except UsageError as refusal:
            self._refusals.append(refusal.title)
            return None
