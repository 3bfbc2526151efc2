"""The inspector's pages that are not the list of frames."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.segment import Segment

from gentui.tui.kit.draw.data import pretty, status_mark
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, indent, plain, span
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import ToolCall
from gentui_core.conversation.run import Run, Usage
from gentui_core.protocol.wire import to_json
from gentui_core.text import count, duration, one_line

if TYPE_CHECKING:
    from gentui_core import Session

_CALLS_SHOWN = 500
_LONGEST_PATCH_VALUE = 400


def state_report(conversation: Conversation, width: int, ink: Ink) -> list[Line]:
    """Draw the State page: the last change, and the whole state."""
    return [
        _heading("Last change"),
        *_last_change_lines(conversation, width, ink),
        BLANK,
        _heading("State"),
        *plain(pretty(conversation.state), width),
    ]


def run_report(session: Session, runs: Iterable[Run], width: int, ink: Ink) -> list[Line]:
    """Draw the Runs page: the thread's usage and warnings, each run's figures, and the newest tool calls."""
    lines = [Line([Segment("Thread ", BOLD), span(session.thread_id, ink.muted)])]
    lines += plain(_describe_usage(session.usage), width)

    if session.warnings:
        lines += [BLANK, _heading("Warnings")]
    for warning in session.warnings:
        lines += indent(plain(f"{warning} [{warning.rule}]", width - 2, ink.warning), Segment("! ", ink.warning))
        lines += indent(plain(warning.fix, width - 2, ink.muted), Segment("  "))

    lines += [BLANK, _heading("Runs, newest first")]
    for run in reversed(list(runs)):
        lines += indent(plain(_describe_run(run), width - 2), Segment("› ", ink.primary))

    calls = [item for item in reversed(session.conversation.items) if isinstance(item, ToolCall)]
    if calls:
        lines += [BLANK, _heading("Tools, newest first")]
    for call in calls[:_CALLS_SHOWN]:
        lines.append(_call_line(call, ink))
    return lines


def _heading(text: str) -> Line:
    return Line([Segment(text, BOLD)])


def _last_change_lines(conversation: Conversation, width: int, ink: Ink) -> list[Line]:
    """Draw each step of the last patch, or say why there is none."""
    if conversation.state_change is None:
        return plain("a snapshot" if conversation.state_revision else "none yet", width, ink.muted)
    lines: list[Line] = []
    for step in conversation.state_change:
        text = f"{step['op']} {step['path']}"
        if "value" in step:
            text += f" {one_line(to_json(step['value']), _LONGEST_PATCH_VALUE)}"
        lines += plain(text, width, ink.warning)
    return lines


def _call_line(call: ToolCall, ink: Ink) -> Line:
    name = span(f" {one_line(call.name, 40)} ")
    took = duration(call.ended - call.started) if call.ended else call.status
    return Line([status_mark(call.status, ink), name, Segment(took, ink.muted)])


def _describe_run(run: Run) -> str:
    facts = []
    if run.ended:
        facts.append(f"{run.status} in {duration(run.ended - run.started)}")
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
        return "no usage reported"
    return f"tokens: {', '.join(counts)}"
