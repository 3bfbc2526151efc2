"""LangGraph's `interrupt()`. By default it is a CUSTOM event that names no tool call, then a plain finish."""

from __future__ import annotations

from typing import Any

import ag_ui.core as ag

from gentui_core.approvals import langchain, standard
from gentui_core.approvals.question import Question, Reply
from gentui_core.contract import unwrap
from gentui_core.conversation.items import ToolCall

_NO_ID = "langgraph-unnamed"


def interrupt_from(event: ag.CustomEvent) -> ag.Interrupt:
    raw = event.raw_event if isinstance(event.raw_event, dict) else {}
    schema = raw.get("response_schema")
    return ag.Interrupt(
        id=raw["id"] if isinstance(raw.get("id"), str) else _NO_ID,
        reason="langgraph:interrupt",
        response_schema=schema if isinstance(schema, dict) else None,
        metadata={"langgraph": {"raw": unwrap(event.value)}},
    )


def is_from_langgraph(interrupt: ag.Interrupt) -> bool:
    data = (interrupt.metadata or {}).get("langgraph")
    return isinstance(data, dict) and "raw" in data


def ask(interrupt: ag.Interrupt, calls: list[ToolCall]) -> list[Question]:
    """Takes from `calls` the ones that its questions are about."""
    value = (interrupt.metadata or {})["langgraph"]["raw"]
    if questions := langchain.ask(interrupt, value, calls):
        return questions
    question = standard.ask(interrupt, {})
    question.convention, question.call = "langgraph", _subject(interrupt, value, calls)
    details = dict(value) if isinstance(value, dict) else value
    message = details.pop("message") if isinstance(details, dict) and isinstance(details.get("message"), str) else None
    if isinstance(details, str):
        message, details = details, None
    if question.call is not None:
        calls.remove(question.call)
    question.message = message or interrupt.message or "The graph is waiting for an answer."
    question.details = None if details in ({}, question.call and question.call.args) else details
    return [question]


def warn_of_parallel_calls(questions: list[Question], declared: list[str]) -> None:
    """The calls of one ToolNode take the answers in the order in which they get there, whichever of them asked."""
    asked = {question.call for question in questions}
    for question in questions:
        if question.convention != "langgraph" or question.call is None or question.call.parent is None:
            continue
        rivals = [
            f"{call.name} {call.arguments}"
            for call in question.call.parent.calls
            if call not in asked and call.name not in declared and (call.result is None or call.question is not None)
        ]
        if rivals:
            question.message += f" (Careful: LangGraph may give your answer to a parallel call: {', '.join(rivals)}.)"


def move_unnamed(reply: Reply) -> None:
    """Older adapters give an interrupt no id, and take its answer in the props."""
    for entry in [entry for entry in reply.resume if entry["interruptId"] == _NO_ID]:
        reply.resume.remove(entry)
        reply.props["command"] = {"resume": entry.get("payload", {"approved": False})}


def _subject(interrupt: ag.Interrupt, value: Any, calls: list[ToolCall]) -> ToolCall | None:
    """A question on the wrong card would be worse than one on none, so there must be a single candidate."""
    candidates = [call for call in calls if call.id == interrupt.tool_call_id] or calls
    if len(candidates) > 1 and isinstance(value, dict):
        candidates = [call for call in calls if call.args and all(value.get(k) == v for k, v in call.args.items())]
    if len(candidates) != 1:
        return None
    args = candidates[0].args or {}
    contradicted = isinstance(value, dict) and any(key in value and value[key] != args[key] for key in args)
    return None if contradicted else candidates[0]
