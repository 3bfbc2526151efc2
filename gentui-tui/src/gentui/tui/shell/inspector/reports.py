"""The inspector's State page and Runs page, as lines."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from rich.segment import Segment

from gentui.tui.kit.draw.data import pretty, status_mark
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, indent, plain, span
from gentui.tui.shell.inspector.state_changes import MAX_DIFFERENCES, StateChange, StateChanges
from gentui_core.conversation.items import ToolCall
from gentui_core.conversation.run import Run, Usage
from gentui_core.protocol.wire import to_json
from gentui_core.redact import scrub
from gentui_core.text import count, duration, one_line

if TYPE_CHECKING:
    from gentui_core import Session

_ENDINGS = {"success": "done", "interrupt": "asked a question", "error": "failed"}
_CALLS_SHOWN = 500
_LONGEST_DIFFERENCE = 400


def state_report(state: Any, history: StateChanges, width: int, ink: Ink) -> list[Line]:
    """Draw the State page: the last change, the whole state, and the changes before, newest first."""
    # Oldest first, since each state is made from the one before it.
    changes = [_change_lines(change, width, ink) for change in history.changes]
    changes.reverse()
    lines = [_heading("Last change")]
    lines += changes[0] if changes else plain("none yet", width, ink.muted)
    lines += [BLANK, _heading("State"), *plain(pretty(state), width)]
    if changes[1:]:
        lines += [BLANK, _heading("Earlier changes, newest first")]
    for change_lines in changes[1:]:
        lines += change_lines
    if history.count > len(changes):
        lines += plain(f"{count(history.count - len(changes), 'older change')} not kept", width, ink.muted)
    return lines


def run_report(session: Session, width: int, ink: Ink) -> list[Line]:
    """Draw the Runs page: the thread's usage and warnings, each run's figures, and the newest tool calls."""
    lines = [Line([Segment("Thread ", BOLD), span(session.thread_id, ink.muted)])]
    lines += plain(_describe_usage(session.usage), width)

    if session.warnings:
        lines += [BLANK, _heading("Warnings")]
    for warning in session.warnings:
        text = scrub(f"{warning} [{warning.rule}]", session.entered_secrets)
        lines += indent(plain(text, width - 2, ink.warning), Segment("! ", ink.warning))
        lines += indent(plain(warning.fix, width - 2, ink.muted), Segment("  "))

    lines += [BLANK, _heading("Runs, newest first")]
    for run in reversed(session.runs):
        lines += indent(plain(_describe_run(run), width - 2), Segment("› ", ink.primary))

    calls = [item for item in reversed(session.conversation.items) if isinstance(item, ToolCall)]
    if calls:
        lines += [BLANK, _heading("Tools, newest first")]
    for call in calls[:_CALLS_SHOWN]:
        lines.append(_call_line(call, ink))
    return lines


def _heading(text: str) -> Line:
    return Line([Segment(text, BOLD)])


def _change_lines(change: StateChange, width: int, ink: Ink) -> list[Line]:
    """Draw a change's number, kind and time, and a row for each value that it took out or put in."""
    clock = time.strftime("%H:%M:%S", time.localtime(change.t))
    lines = [Line([Segment(f"{change.number} ", ink.secondary), Segment(f"{change.what} · {clock}", ink.muted)])]
    for sign, path, value in change.differences[:MAX_DIFFERENCES]:
        style = ink.success if sign == "+" else ink.error
        text = f"{path or '/'} {to_json(value)}"
        if len(text) > _LONGEST_DIFFERENCE:
            text = f"{text[:_LONGEST_DIFFERENCE]}… ({count(len(text), 'character')})"
        lines += indent(plain(text, width - 2, style), Segment(f"{sign} ", style))
    if len(change.differences) > MAX_DIFFERENCES:
        lines += plain("… and more, which the Events page has", width, ink.muted)
    elif not change.differences:
        lines += plain("  the same as before", width, ink.muted)
    return lines


def _call_line(call: ToolCall, ink: Ink) -> Line:
    name = span(f" {one_line(call.name, 40)} ")
    has_run = call.status in ("done", "failed")
    took = duration(call.ended - call.started) if call.ended and has_run else call.status
    return Line([status_mark(call.status, ink), name, Segment(took, ink.muted)])


def _describe_run(run: Run) -> str:
    facts = []
    if run.ended:
        ending = _ENDINGS.get(run.status, run.status)
        facts.append(f"{ending} after {duration(run.ended - run.started)}")
    else:
        facts.append(run.status)
    if run.first_token:
        facts.append(f"first token {duration(run.first_token - run.started)}")
    facts.append(count(run.frames, "frame"))
    facts.append(_describe_usage(run.usage))
    return " · ".join(facts)


def _describe_usage(usage: Usage) -> str:
    counts = [f"{number:,} {name}" for name, number in vars(usage).items() if number is not None]
    if not counts:
        return "no token counts reported"
    return f"tokens: {', '.join(counts)}"
