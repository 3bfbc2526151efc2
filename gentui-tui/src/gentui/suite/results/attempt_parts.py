"""Turns what happened in an attempt into the parts of its result, with every known secret taken out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gentui.suite.checks.asked import question_text
from gentui.suite.judging import Judgement
from gentui.suite.plan import Plan, SharedTarget
from gentui.suite.results.format import CheckData, EntryData, JudgementData, SimulatedUserData, UsageData
from gentui.suite.simulated_user import UserPlayer
from gentui.suite.surfaces.screen import Shown
from gentui.suite.turns import TurnTaker
from gentui.trace_json import turn_json
from gentui_core import Item, Message, Notice, Question, Session, Subagent, ToolCall
from gentui_core.contract import as_text
from gentui_core.files.contents import contents_of
from gentui_core.redact import scrub
from gentui_core.spans.privacy import scrub_fields
from gentui_core.spans.tokens import ModelUse, sum_tokens

_COST_PLACES = 10
_SPAN_CONTENT = ("settings", "system", "messages", "tools", "output", "arguments", "result")


class AttemptParts:
    """Only free text is scrubbed. A secret may be a word, such as `passed`, that the format itself uses."""

    def __init__(
        self, plan: Plan, session: Session, secrets: Sequence[str], takers: Sequence[TurnTaker], *, with_cost: bool
    ) -> None:
        self._takers = takers
        self._plan = plan
        self._session = session
        self._secrets = secrets
        self._with_cost = with_cost

    def scrub(self, text: str) -> str:
        return scrub(text, self._secrets)

    def check(self, check: CheckData) -> CheckData:
        return {**check, "expected": self.scrub(check["expected"]), "happened": self.scrub(check["happened"])}

    def agent_usage(self) -> UsageData:
        return self._usage([use for turn in self._session.spans.turns for use in turn.model_uses()], self._plan.agent)

    def judgement(self, turn: int, judgement: Judgement) -> JudgementData:
        target = self._plan.judge
        assert target is not None
        return JudgementData(
            turn=turn,
            target=target.name,
            model=judgement.reply.model,
            prompt=judgement.prompt,
            reply=self.scrub(judgement.reply.text),
            verdicts=[{**verdict, "reason": self.scrub(verdict["reason"])} for verdict in judgement.verdicts],
            error=judgement.error and self.scrub(judgement.error),
            seconds=round(judgement.reply.seconds, 6),
            usage=self._usage(judgement.reply.uses, target),
        )

    def simulated_user(self, player: UserPlayer) -> SimulatedUserData:
        return SimulatedUserData(
            goal=player.goal,
            target=player.target.name,
            model=player.replies[0].model,
            prompt=player.last_prompt,
            usage=self._usage([use for reply in player.replies for use in reply.uses], player.target),
        )

    def trace(self) -> list[dict[str, Any]]:
        agent = self._plan.agent
        spans = [span for turn in self._session.spans.turns for span in turn_json(turn, agent.prices)]
        if not agent.config.trace:
            spans = [{key: value for key, value in span.items() if key not in _SPAN_CONTENT} for span in spans]
        scrubbed: list[dict[str, Any]] = scrub_fields(spans, self._secrets)
        return scrubbed

    def conversation(self) -> list[EntryData]:
        """Return the items, and after each turn what its surfaces showed.

        A test's turns are numbered as in its suite, where one that sends nothing counts too.
        """
        numbers = {taker.turns_before + 1: number for number, taker in enumerate(self._takers, start=1)}
        entries = []
        for item in self._session.conversation.items:
            for entry in self._entries_for(item):
                if item.owner is not None:
                    entry["agent"] = self.scrub(item.owner.name)
                entry["turn"] = numbers.get(item.turn, item.turn)
                entries.append(entry)
        for number, taker in enumerate(self._takers, start=1):
            for turn, shown in taker.shown:
                self._add_surface(entries, shown, turn if self._plan.case.user else number)
        return entries

    def _add_surface(self, entries: list[EntryData], shown: Shown, turn: int) -> None:
        text = self.scrub(shown.text)
        entry = EntryData(type="message", turn=turn, role="surface", surface=self.scrub(shown.id), text=text)
        last_of_turn = max((index for index, each in enumerate(entries) if each["turn"] <= turn), default=-1)
        entries.insert(last_of_turn + 1, entry)

    def _entries_for(self, item: Item) -> list[EntryData]:
        if isinstance(item, Message):
            return [self._message(item)]
        if isinstance(item, Question):
            return [self._question(item, item.turn)]
        if isinstance(item, ToolCall):
            entries = [] if item.hidden else [self._call(item)]
            if item.question is not None:
                entries.append(self._question(item.question, item.turn))
            return entries
        if isinstance(item, Notice):
            text = self.scrub(str(item.error or item.text))
            return [EntryData(type="notice", turn=item.turn, level=item.level, text=text)]
        if isinstance(item, Subagent) and item.status == "failed":
            text = self.scrub(f"The sub-agent {item.name} failed: {item.result}")
            return [EntryData(type="notice", turn=item.turn, level="error", text=text)]
        return []

    def _message(self, message: Message) -> EntryData:
        text, files = contents_of(message)
        if message.role == "activity":
            text = as_text(message.body)
        entry = EntryData(type="message", turn=message.turn, role=message.role, text=self.scrub(text))
        if files:
            entry["files"] = [self.scrub(file.label) for file in files]
        return entry

    def _call(self, call: ToolCall) -> EntryData:
        text, files = contents_of(call)
        entry = EntryData(
            type="tool",
            turn=call.turn,
            name=self.scrub(call.name),
            arguments=self.scrub(call.arguments),
            result=None if call.result is None else self.scrub(text),
            status=call.status,
        )
        if files:
            entry["files"] = [self.scrub(file.label) for file in files]
        if call.traceback:
            entry["traceback"] = self.scrub(call.traceback)
        return entry

    def _question(self, question: Question, turn: int) -> EntryData:
        answer = None
        if question.answer is not None:
            answer = self.scrub(f"{question.answer.decision} {as_text(question.answer.value)}".strip())
        return EntryData(type="question", turn=turn, text=self.scrub(question_text(question)), answer=answer)

    def _usage(self, uses: list[ModelUse], target: SharedTarget) -> UsageData:
        tokens = sum_tokens(use.tokens for use in uses)
        cost = target.prices.cost(uses) if self._with_cost else None
        return UsageData(
            inputTokens=tokens.input,
            outputTokens=tokens.output,
            cachedTokens=tokens.cached,
            reasoningTokens=tokens.reasoning,
            cost=None if cost is None else round(cost, _COST_PLACES),
        )
