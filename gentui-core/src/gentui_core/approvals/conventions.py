"""Tells which convention a backend has asked in, and answers in the same one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

import ag_ui.core as ag

from gentui_core.a2ui.sources import RENDER_TOOL
from gentui_core.approvals.adk import Adk
from gentui_core.approvals.agent_framework import AgentFramework
from gentui_core.approvals.agno import Agno
from gentui_core.approvals.convention import Convention, Pause, Reply
from gentui_core.approvals.copilotkit import CopilotKit
from gentui_core.approvals.crewai import CrewAI
from gentui_core.approvals.frontend import Frontend
from gentui_core.approvals.langchain import LangChain
from gentui_core.approvals.langgraph import LangGraph
from gentui_core.approvals.mastra import Mastra
from gentui_core.approvals.standard import Standard
from gentui_core.approvals.tool_result import ToolResult
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Message, Question, ToolCall
from gentui_core.protocol.wire import to_json

CONVENTIONS: tuple[Convention, ...] = (
    Adk(),
    AgentFramework(),
    CrewAI(),
    Mastra(),
    LangChain(),
    LangGraph(),
    CopilotKit(),
    Standard(),
    Frontend(),
    ToolResult(),
    Agno(),
)
"""The first that recognises something has it, so the particular ones come before the general."""

_BY_NAME = {convention.name: convention for convention in CONVENTIONS}
_BY_HELPER = {convention.helper_tool: convention for convention in CONVENTIONS if convention.helper_tool}
HELPER_TOOLS = frozenset(_BY_HELPER)
# Backends send these only to have them drawn.
_DISPLAY_TOOLS = ("show_table", "show_chart", "todo_write", RENDER_TOOL)


def is_helper(call: ToolCall, calls: Mapping[str, ToolCall]) -> bool:
    """Whether a framework made this call only in order to ask."""
    return call.name in _BY_HELPER and _BY_HELPER[call.name].is_helper(call, calls)


def is_held_back(call: ToolCall, helpers: Iterable[ToolCall]) -> bool:
    """Whether one of `helpers` is about to ask whether `call` may run."""
    for helper in helpers:
        convention = _BY_HELPER.get(helper.name)
        if convention is not None and convention.holds_back(helper, call):
            return True
    return False


def find_questions(pause: Pause) -> list[Question]:
    """Return the questions that a finished run has left."""
    interrupts = pause.interrupts or [_announced(event) for event in pause.signals.announcements]
    distinct = {to_json(interrupt): interrupt for interrupt in interrupts}
    questions: list[Question] = []
    for interrupt in distinct.values():
        questions += _ask_interrupt(interrupt, pause)
    pause.awaited = _awaited_calls(pause, interrupted=bool(interrupts))
    # A helper goes first, since it speaks for the call that it names.
    helpers = [call for call in pause.calls if call.hidden]
    for call in helpers + pause.shown_calls:
        if call in pause.calls and call.question is None:
            questions += _ask_call(call, pause)
    for convention in CONVENTIONS:
        convention.review(questions, pause)
    _number_repeated_ids(questions)
    return questions


def ask_awaited(call: ToolCall, pause: Pause) -> list[Question]:
    """Return the question about a call, taking it that the backend waits for it."""
    pause.awaited.add(call)
    return _ask_call(call, pause)


def build_reply(questions: list[Question]) -> Reply:
    """Put the answers to `questions` in the form that each one's convention expects."""
    reply = Reply()
    questions = _one_interrupt_for_each_id(questions)
    for convention in CONVENTIONS:
        own = [question for question in questions if question.convention == convention.name]
        if own:
            convention.reply(own, reply)
    return reply


def conclude_answer(question: Question, conversation: Conversation) -> None:
    """Let a question's convention deal with a call that the answer has left without a result."""
    _BY_NAME[question.convention].conclude(question, conversation)


def _announced(event: ag.CustomEvent) -> ag.Interrupt:
    """Return the interrupt that an `on_interrupt` event stands for."""
    for convention in CONVENTIONS:
        interrupt = convention.read_announcement(event)
        if interrupt is not None:
            return interrupt
    raise AssertionError("LangGraph's convention reads any announcement that no other does")


def _ask_interrupt(interrupt: ag.Interrupt, pause: Pause) -> list[Question]:
    for convention in CONVENTIONS:
        if questions := convention.ask_interrupt(interrupt, pause):
            return _claim(questions, convention, pause)
    return []


def _ask_call(call: ToolCall, pause: Pause) -> list[Question]:
    for convention in _conventions_for(call):
        if question := convention.ask_call(call, pause):
            return _claim([question], convention, pause)
    return []


def _conventions_for(call: ToolCall) -> tuple[Convention, ...]:
    """Return the conventions that may ask about a call. A hidden one is left to the convention that hid it."""
    if not call.hidden:
        return CONVENTIONS
    if call.name in _BY_HELPER:
        return (_BY_HELPER[call.name],)
    return ()


def _claim(questions: list[Question], convention: Convention, pause: Pause) -> list[Question]:
    """Mark questions as those of `convention`, and keep any other from asking about their calls."""
    for question in questions:
        question.convention = convention.name
        pause.take(question.call)
        if question.helper is not None:
            pause.take(question.helper)
            question.helper.question = question
    return questions


def _number_repeated_ids(questions: list[Question]) -> None:
    """Make the questions' ids unique, since a journal keeps the answers by them."""
    seen: Counter[str] = Counter()
    for question in questions:
        seen[question.id] += 1
        if seen[question.id] > 1:
            question.id += f"#{seen[question.id]}"


def _one_interrupt_for_each_id(questions: list[Question]) -> list[Question]:
    """Of the interrupts that share an id, keep the questions of one.

    Interrupts with the same id, or none, get one answer between them. It may reach any of them, so a no wins.
    """
    denied = [question for question in questions if question.denied]
    chosen: dict[str, ag.Interrupt] = {}
    for question in denied + questions:
        if question.interrupt is not None:
            chosen.setdefault(question.interrupt.id, question.interrupt)
    return [
        question
        for question in questions
        if question.interrupt is None or chosen[question.interrupt.id] is question.interrupt
    ]


def _awaited_calls(pause: Pause, *, interrupted: bool) -> set[ToolCall]:
    """Return the calls to tools that we did not declare, for which the backend seems to be waiting."""
    calls = {call for call in pause.calls if call.id in pause.signals.pending}
    if not interrupted:
        calls |= _trailing_calls(pause.conversation)
    return {call for call in calls if call.name not in pause.declared and call.name not in _DISPLAY_TOOLS}


def _trailing_calls(conversation: Conversation) -> set[ToolCall]:
    """Return the calls that were made since anyone last spoke.

    Some backends never report results. An agent that has spoken since a call was not waiting for it.
    """
    calls = set()
    for item in reversed(conversation.items):
        if isinstance(item, Message) and item.role in ("assistant", "user"):
            break
        if isinstance(item, ToolCall):
            calls.add(item)
    return calls
