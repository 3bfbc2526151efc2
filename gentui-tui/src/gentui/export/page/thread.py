"""The page of an exported conversation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gentui.export.cards import CardReader, Data, Part, Plan, plan_title
from gentui.export.entries import Call, Decision, Entry, Note, Said, ThreadCopy
from gentui.export.page.conversation import describe_entry
from gentui.export.page.figures import joined, usage_text
from gentui.export.page.parts import describe_parts
from gentui.export.page.shell import render
from gentui.export.page.trace import describe_history, describe_trace
from gentui.version import VERSION
from gentui_core.contract import read_plan
from gentui_core.protocol.wire import to_json
from gentui_core.text import count


def to_page(title: str, threads: Sequence[ThreadCopy], read_card: CardReader) -> str:
    content = {"title": title, "version": VERSION, "threads": [_thread(thread, read_card) for thread in threads]}
    return render("export", content, "gentui.export.page", ("thread.css", "thread.js"), images=True)


def _thread(thread: ThreadCopy, read_card: CardReader) -> dict[str, Any]:
    traces = {trace["turn"]: trace["spans"] for trace in describe_trace(thread.spans)}
    turns = []
    for entries in _by_turn(thread.entries):
        number = entries[0].turn
        described = [describe_entry(entry, read_card) for entry in entries]
        turns.append({"number": number, "entries": described, "spans": traces.pop(str(number), [])})
    for number_text, spans in traces.items():
        turns.append({"number": int(number_text), "entries": [], "spans": spans})
    return {
        "started": thread.started,
        "facts": _facts(thread),
        "errors": _errors(thread),
        "turns": turns,
        "state": describe_parts(_state_parts(thread.state)),
        "plan": _plan_about(thread.state),
        "histories": [describe_history(history) for history in thread.histories],
    }


def _by_turn(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Split entries into turns. Those of a history that came as a whole have no number, and are split too."""
    turns: list[list[Entry]] = []
    for entry in entries:
        begins_an_old_turn = entry.turn == 0 and _is_the_users(entry)
        if not turns or begins_an_old_turn or entry.turn != turns[-1][0].turn:
            turns.append([])
        turns[-1].append(entry)
    return turns


def _is_the_users(entry: Entry) -> bool:
    return isinstance(entry, Said) and entry.role == "user"


def _facts(thread: ThreadCopy) -> str:
    entries = thread.entries
    counts = {
        "turn": sum(map(_is_the_users, entries)),
        "tool call": sum(isinstance(entry, Call) for entry in entries),
        "question": sum(isinstance(entry, Decision) for entry in entries),
    }
    return joined([*(count(number, noun) for noun, number in counts.items() if number), usage_text(thread.usage)])


def _errors(thread: ThreadCopy) -> str:
    errors = sum(isinstance(entry, Note) and entry.level == "error" for entry in thread.entries)
    return count(errors, "error") if errors else ""


def _plan_in(state: Any) -> Plan | None:
    tasks = state.get("plan") if isinstance(state, dict) else None
    return Plan(read_plan(tasks)) if tasks and isinstance(tasks, list) else None


def _plan_about(state: Any) -> str:
    plan = _plan_in(state)
    return "" if plan is None else f"Plan: {plan_title(plan.tasks)}"


def _state_parts(state: Any) -> list[Part]:
    if state in ({}, None):
        return []
    plan = _plan_in(state)
    if plan is None:
        return [Data("", to_json(state))]
    return [plan, Data("All of the state", to_json(state), is_minor=True)]
