"""Tells which convention a backend has asked in, and answers in the same one."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from gentui_core.approvals import langchain, langgraph, standard, unanswered
from gentui_core.approvals.question import Question, Reply
from gentui_core.conversation.items import Message, ToolCall
from gentui_core.protocol.wire import to_json

if TYPE_CHECKING:
    from gentui_core.conversation.conversation import Conversation
    from gentui_core.conversation.reader import ResponseReader

_REPLIERS = {
    "standard": standard.reply,
    "langchain": langchain.reply,
    "langgraph": standard.reply,
    "agno": unanswered.reply,
    "frontend": unanswered.reply,
}


def find_questions(
    response: ResponseReader, conversation: Conversation, calls: list[ToolCall], declared: list[str]
) -> list[Question]:
    """The questions that a finished run has left. `calls` are those without a result."""
    legacy = [langgraph.interrupt_from(event) for event in response.custom]
    interrupts = {to_json(interrupt): interrupt for interrupt in response.run.interrupts or legacy}
    free = list(calls)
    questions: list[Question] = []
    for interrupt in interrupts.values():
        if langgraph.is_from_langgraph(interrupt):
            questions += langgraph.ask(interrupt, free)
        else:
            questions.append(standard.ask(interrupt, conversation.calls))
    langgraph.warn_of_parallel_calls(questions, declared)
    taken = {question.call for question in questions}
    paused = set() if interrupts else _trailing_calls(conversation)
    for call in calls:
        question = None
        if call in taken or call.question is not None:
            continue
        if call.name in declared:
            question = unanswered.ask_frontend(call)
        elif call in paused or call.id in response.pending:
            question = unanswered.ask_unknown(call)
        if question is not None:
            questions.append(question)
    seen: Counter[str] = Counter()
    for question in questions:
        # A journal keeps the answers by these ids.
        seen[question.id] += 1
        if seen[question.id] > 1:
            question.id += f"#{seen[question.id]}"
    return questions


def build_reply(questions: list[Question]) -> Reply:
    reply, questions = Reply(), _one_interrupt_for_each_id(questions)
    for convention, replier in _REPLIERS.items():
        replier([question for question in questions if question.convention == convention], reply)
    langgraph.move_unnamed(reply)
    return reply


def _one_interrupt_for_each_id(questions: list[Question]) -> list[Question]:
    """Interrupts with the same id, or none, get one answer between them. It may reach any of them, so a no wins."""
    chosen: dict[str, object] = {}
    for question in sorted(questions, key=lambda question: not question.denied):
        if question.interrupt is not None:
            chosen.setdefault(question.interrupt.id, question.interrupt)
    return [q for q in questions if q.interrupt is None or chosen[q.interrupt.id] is q.interrupt]


def _trailing_calls(conversation: Conversation) -> set[ToolCall]:
    """Some backends never report results. An agent that has spoken since a call was not waiting for it."""
    calls = set()
    for item in reversed(conversation.items):
        if isinstance(item, Message) and item.role in ("assistant", "user"):
            break
        if isinstance(item, ToolCall):
            calls.add(item)
    return calls
