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


def state_report(conversation: Conversation, width: int, ink: Ink) -> list[Line]:
    lines = [Line([Segment("Last change", BOLD)])]
    if conversation.state_change is None:
        lines += plain("a snapshot" if conversation.state_revision else "none yet", width, ink.muted)
    for step in conversation.state_change or ():
        value = f" {one_line(to_json(step['value']), 400)}" if "value" in step else ""
        lines += plain(f"{step['op']} {step['path']}{value}", width, ink.warning)
    return [*lines, BLANK, Line([Segment("State", BOLD)]), *plain(pretty(conversation.state), width)]


def run_report(session: Session, runs: Iterable[Run], width: int, ink: Ink) -> list[Line]:
    lines = [Line([Segment("Thread ", BOLD), span(session.thread_id, ink.muted)]), *plain(_usage(session.usage), width)]
    if session.warnings:
        lines += [BLANK, Line([Segment("Warnings", BOLD)])]
    for warning in session.warnings:
        lines += indent(plain(f"{warning} [{warning.rule}]", width - 2, ink.warning), Segment("! ", ink.warning))
        lines += indent(plain(warning.fix, width - 2, ink.muted), Segment("  "))
    lines += [BLANK, Line([Segment("Runs, newest first", BOLD)])]
    for run in reversed(list(runs)):
        facts = [run.status + (f" in {duration(run.ended - run.started)}" if run.ended else "")]
        facts += [f"first token {duration(run.first_token - run.started)}"] if run.first_token else []
        facts += [count(run.frames, "frame"), _usage(run.usage)]
        lines += indent(plain(" · ".join(facts), width - 2), Segment("› ", ink.primary))
    calls = [item for item in reversed(session.conversation.items) if isinstance(item, ToolCall)][:_CALLS_SHOWN]
    lines += [BLANK, Line([Segment("Tools, newest first", BOLD)])] * bool(calls)
    for call in calls:
        took = duration(call.ended - call.started) if call.ended else call.status
        lines.append(
            Line([status_mark(call.status, ink), span(f" {one_line(call.name, 40)} "), Segment(took, ink.muted)])
        )
    return lines


def _usage(usage: Usage) -> str:
    counts = [f"{number:,} {name}" for name, number in vars(usage).items() if number is not None]
    return f"tokens: {', '.join(counts)}" if counts else "no usage reported"
