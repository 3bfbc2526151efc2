"""LangGraph's `interrupt()`. By default it is a CUSTOM event that names no tool call, then a plain finish."""

from __future__ import annotations

from typing import Any

import ag_ui.core as ag

from gentui_core.approvals import standard
from gentui_core.approvals.convention import Convention, Pause, Reply
from gentui_core.contract import unwrap
from gentui_core.conversation.items import Question, ToolCall

WHAT_THE_GRAPH_GETS = 'The graph gets {"approved": true} or {"approved": false}. For anything else, choose JSON.'

_NO_ID = "langgraph-unnamed"


class LangGraph(Convention):
    name = "langgraph"
    words = ("on_interrupt", "langgraph", _NO_ID, "response_schema")

    def read_announcement(self, event: ag.CustomEvent) -> ag.Interrupt:
        """Read an `on_interrupt` as a graph's. Any that no other convention knows is taken for one."""
        raw = event.raw_event if isinstance(event.raw_event, dict) else {}
        schema = raw.get("response_schema")
        return ag.Interrupt(
            id=raw["id"] if isinstance(raw.get("id"), str) else _NO_ID,
            reason="langgraph:interrupt",
            response_schema=schema if isinstance(schema, dict) else None,
            metadata={"langgraph": {"raw": unwrap(event.value)}},
        )

    def ask_interrupt(self, interrupt: ag.Interrupt, pause: Pause) -> list[Question]:
        if "raw" not in _own_metadata(interrupt):
            return []
        value = value_of(interrupt)
        question = standard.question_for(interrupt, None)
        question.for_widgets = False
        question.call = _subject(interrupt, value, pause.shown_calls)
        message, details = _split(value)
        question.message = message or interrupt.message or "The graph is waiting for an answer."
        on_the_card = question.call.args if question.call else None
        question.details = None if details in ({}, on_the_card) else details
        return [question]

    def review(self, questions: list[Question], pause: Pause) -> None:
        """Warn of parallel calls. Those of one ToolNode take the answers in any order, whichever of them asked."""
        asked = {question.call for question in questions if question.interrupt is not None}
        for question in questions:
            if question.convention != self.name or question.call is None or question.call.parent is None:
                continue
            parallel = [call for call in question.call.parent.calls if _may_take_the_answer(call, asked, pause)]
            if parallel:
                names = ", ".join(f"{call.name} {call.arguments}" for call in parallel)
                question.message += f" (Careful: LangGraph may give your answer to a parallel call: {names}.)"

    def reply(self, questions: list[Question], into: Reply) -> None:
        for question in questions:
            add_entry(standard.resume_entry(question), into)


def is_left_to_the_graph(question: Question | None) -> bool:
    """Whether only the graph's own code knows what an answer means, since it gave `interrupt()` no schema."""
    return question is not None and question.convention == LangGraph.name and question.schema is None


def value_of(interrupt: ag.Interrupt) -> Any:
    """Return what the graph passed to `interrupt()`, or None if this is no graph's."""
    return _own_metadata(interrupt).get("raw")


def add_entry(entry: dict[str, Any], into: Reply) -> None:
    """Add a resume entry to a reply. Older adapters give an interrupt no id, and take its answer in the props."""
    if entry["interruptId"] == _NO_ID:
        into.props["command"] = {"resume": entry.get("payload", {"approved": False})}
    else:
        into.resume.append(entry)


def _may_take_the_answer(call: ToolCall, asked: set[ToolCall | None], pause: Pause) -> bool:
    """Whether a call that no interrupt is about may be waiting in the same ToolNode."""
    if call in asked or call.name in pause.declared:
        return False
    return call.result is None or call.question is not None


def _own_metadata(interrupt: ag.Interrupt) -> dict[str, Any]:
    data = (interrupt.metadata or {}).get("langgraph")
    return data if isinstance(data, dict) else {}


def _split(value: Any) -> tuple[str | None, Any]:
    """Split the graph's value into its question and the rest."""
    if isinstance(value, str):
        return value, None
    if isinstance(value, dict) and isinstance(value.get("message"), str):
        return value["message"], {key: item for key, item in value.items() if key != "message"}
    return None, value


def _subject(interrupt: ag.Interrupt, value: Any, calls: list[ToolCall]) -> ToolCall | None:
    """Return the call that an interrupt is about.

    A question on the wrong card would be worse than one on none, so there must be a single candidate.
    """
    named = [call for call in calls if call.id == interrupt.tool_call_id]
    candidates = named or calls
    if len(candidates) > 1 and isinstance(value, dict):
        candidates = [call for call in calls if _repeats_arguments(value, call)]
    if len(candidates) != 1:
        return None
    call = candidates[0]
    if isinstance(value, dict) and _contradicts_arguments(value, call):
        return None
    return call


def _repeats_arguments(value: dict[str, Any], call: ToolCall) -> bool:
    """Whether `call` has arguments, and the graph's value holds each of them."""
    args = call.args
    if not args:
        return False
    return all(value.get(key) == argument for key, argument in args.items())


def _contradicts_arguments(value: dict[str, Any], call: ToolCall) -> bool:
    """Whether the graph's value has another value for any argument of `call`."""
    args = call.args or {}
    return any(key in value and value[key] != argument for key, argument in args.items())
