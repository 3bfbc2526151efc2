"""What happened in one turn of a test."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gentui.suite.model import CaseTurn, Row
from gentui.suite.surfaces.faults import Fault
from gentui.suite.surfaces.screen import OpenSurface, Shown
from gentui.suite.tool_results import call_status, failed_tool_spans
from gentui_core import Item, Message, Question, Run, ToolCall
from gentui_core.spans.prices import Prices
from gentui_core.spans.span import Span
from gentui_core.spans.tokens import ModelUse, sum_tokens
from gentui_core.spans.turn import Turn

_ONE_CODE_BLOCK = re.compile(r"```[A-Za-z]*\s(?P<code>.*)```", re.DOTALL)


@dataclass(frozen=True)
class Outcome:
    """The result of one message and of all the runs that it led to. With a simulated user, of every message."""

    turn: CaseTurn
    row: Row | None
    run: Run
    """The last of those runs."""
    items: list[Item]
    questions: list[Question]
    state: Any
    seconds: float
    limit: float
    """The seconds after which it was, or would have been, stopped."""
    trace: list[Turn]
    prices: Prices
    refusal: str = ""
    """Why the suite's answer could not be given."""
    ended_late: bool = False
    """Whether it ended after `limit`, before it could be stopped."""
    sent_nothing: bool = False
    """Whether it only filled fields, or pressed something such as a tab. `run` is then an earlier turn's."""
    shown: list[Shown] = field(default_factory=list)
    """The surfaces that the agent sent or changed in it or, if it sent nothing, all of them."""
    surfaces: list[OpenSurface] = field(default_factory=list)
    """All that are in use."""
    surface_faults: list[Fault] = field(default_factory=list)

    @property
    def reply(self) -> str:
        return "\n".join(replies(self.items))

    @property
    def spans(self) -> list[Span]:
        return [span for turn in self.trace for span in turn.spans.values()]

    @property
    def model_calls(self) -> list[Span]:
        return [call for turn in self.trace for call in turn.model_calls()]

    @property
    def model_uses(self) -> list[ModelUse]:
        return [use for turn in self.trace for use in turn.model_uses()]

    @property
    def tokens(self) -> int | None:
        """The larger of what its runs and its model calls reported, or None if neither did."""
        of_runs = sum(run.usage.total or 0 for turn in self.trace for run in turn.runs)
        of_calls = sum_tokens(use.tokens for use in self.model_uses).total
        return max(of_runs, of_calls) or None

    def status_of(self, call: ToolCall) -> str:
        return call_status(call, self.failed_tool_spans)

    @cached_property
    def failed_tool_spans(self) -> list[Span]:
        return failed_tool_spans(self.spans)


def without_code_fence(text: str) -> str:
    """Return the code of a text that is one code block and nothing else. Models often wrap JSON so."""
    block = _ONE_CODE_BLOCK.fullmatch(text.strip())
    return block["code"] if block else text


def replies(items: Iterable[Item]) -> list[str]:
    """Return the text of each message of the main agent.

    If it has none, those of the sub-agents stand in, since a graph or a swarm speaks only through them.
    """
    messages = [item for item in items if isinstance(item, Message) and item.role == "assistant"]
    of_main_agent = [message for message in messages if message.owner is None]
    if of_main_agent:
        messages = of_main_agent
    return [message.text.strip() for message in messages]


def tool_calls(items: Iterable[Item]) -> list[ToolCall]:
    return [item for item in items if isinstance(item, ToolCall)]
