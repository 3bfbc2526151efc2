"""LangGraph's `interrupt()`. By default it is a CUSTOM event that names no tool call, then a plain finish."""

from __future__ import annotations

from typing import Any

import ag_ui.core as ag

from gentui_core.approvals import standard
from gentui_core.approvals.convention import Convention, Pause, Reply
from gentui_core.contract import unwrap
from gentui_core.conversation.items import Question, ToolCall

_NO_ID = "langgraph-unnamed"


class LangGraph(Convention):
    name = "langgraph"
    words = ("on_interrupt", "langgraph", _NO_ID, "response_schema")

    def read_announcement(self, event: ag.CustomEvent) -> ag.Interrupt:
        """Any `on_interrupt` that no other convention knows is taken for a graph's."""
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
        question.details = None if details in ({}, question.call and question.call.args) else details
        return [question]

    def review(self, questions: list[Question], pause: Pause) -> None:
        """Warn of parallel calls. Those of one ToolNode take the answers in any order, whichever of them asked."""
        asked = {question.call for question in questions if question.interrupt is not None}
        for question in questions:
            if question.convention != self.name or question.call is None or question.call.parent is None:
                continue
            rivals = [
                f"{call.name} {call.arguments}"
                for call in question.call.parent.calls
                if call not in asked and call.name not in pause.declared
                if call.result is None or call.question is not None
            ]
            if rivals:
                names = ", ".join(rivals)
                question.message += f" (Careful: LangGraph may give your answer to a parallel call: {names}.)"

    def reply(self, questions: list[Question], into: Reply) -> None:
        for question in questions:
            add_entry(standard.resume_entry(question), into)


def value_of(interrupt: ag.Interrupt) -> Any:
    """What the graph passed to `interrupt()`, or None if this is no graph's."""
    return _own_metadata(interrupt).get("raw")


def add_entry(entry: dict[str, Any], into: Reply) -> None:
    """Older adapters give an interrupt no id, and take its answer in the props."""
    if entry["interruptId"] == _NO_ID:
        into.props["command"] = {"resume": entry.get("payload", {"approved": False})}
    else:
        into.resume.append(entry)


def _own_metadata(interrupt: ag.Interrupt) -> dict[str, Any]:
    data = (interrupt.metadata or {}).get("langgraph")
    return data if isinstance(data, dict) else {}


def _split(value: Any) -> tuple[str | None, Any]:
    """The question in the graph's value, and the rest of it."""
    if isinstance(value, str):
        return value, None
    if isinstance(value, dict) and isinstance(value.get("message"), str):
        return value["message"], {key: item for key, item in value.items() if key != "message"}
    return None, value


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
