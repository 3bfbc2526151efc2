"""Sends the messages of a test, gives its answers, and times the agent."""

from __future__ import annotations

from collections.abc import Sequence

from gentui.suite.model import CaseTurn
from gentui.suite.outcome import Outcome
from gentui.suite.plan import Plan
from gentui.suite.timing import timed_turn
from gentui_core import Answer, Attachment, Question, Run, Session, UsageError
from gentui_core.headless import MAX_QUESTION_ROUNDS, take_turn


class TurnTaker:
    """Takes one turn of a test. That is one message or, with a simulated user, all of them.

    The agent is stopped once it has worked on them for `limit` seconds.
    """

    def __init__(self, session: Session, plan: Plan, turn: CaseTurn, limit: float) -> None:
        self._session = session
        self._plan = plan
        self._turn = turn
        self._limit = limit
        self._turns_before = session.conversation.turn
        self._questions: list[Question] = []
        self._refusals: list[str] = []
        self._run: Run | None = None
        self._ended_late = False
        self.seconds = 0.0
        self._give_inputs()

    async def say(self, text: str, attachments: Sequence[Attachment]) -> Run:
        session = self._session
        async with timed_turn(session, self._limit - self.seconds) as timed:
            self._run = await take_turn(session, text, self._answer, attachments)
        self.seconds += timed.seconds
        self._ended_late = self._ended_late or timed.ended_late
        if self._run.status == "interrupt" and any(question not in self._questions for question in session.questions):
            self._refusals.append(f"The agent was still asking after {MAX_QUESTION_ROUNDS} rounds of answers")
        return self._run

    def outcome(self) -> Outcome:
        assert self._run is not None
        conversation = self._session.conversation
        return Outcome(
            turn=self._turn,
            row=self._plan.case.row,
            run=self._run,
            items=[item for item in conversation.items if item.turn > self._turns_before],
            questions=self._questions,
            state=conversation.state,
            seconds=self.seconds,
            limit=self._limit,
            trace=[turn for turn in self._session.spans.turns if turn.number > self._turns_before],
            prices=self._plan.agent.prices,
            refusal="\n".join(self._refusals),
            ended_late=self._ended_late,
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
