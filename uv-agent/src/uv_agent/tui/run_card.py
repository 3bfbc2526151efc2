"""The card for a Python run: its script, its output and how it ended."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, cast

from pydantic_core import from_json
from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.data import data_lines, status_mark
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, indent, plain, span, wrap
from gentui.tui.kit.draw.terminal import terminal_excerpt, terminal_lines
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.widgets.generic import GenericCard
from gentui_core.conversation.items import ToolCall
from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.text import duration, one_line
from uv_agent.runner.script import gist
from uv_agent.tui.agent import Agent
from uv_agent.tui.approval import facts_of
from uv_agent.tui.language import Say
from uv_agent.tui.script_runs import ScriptRun

# How much a card shows until it is expanded.
_SCRIPT_ROWS = 3
_OUTPUT_ROWS = 5
_EVENTS_SHOWN = 3


class AgentHost(Protocol):
    """The app that a RunCard is shown in."""

    agent: Agent


class Ending(NamedTuple):
    status: str
    """One of those that `status_mark` draws."""
    words: str


class _Stream(NamedTuple):
    text: str
    style: Style | None


class RunCard(GenericCard):
    @property
    def status(self) -> str:
        return ending_of(self.call, app_of(self).say).status

    def title(self, width: int, ink: Ink) -> list[Segment]:
        script_is_shown = self.asking or self.state.expanded
        summary = "" if script_is_shown else f"  {summary_of(self.call)}"
        return [Segment("python", BOLD), span(summary.rstrip(), ink.muted)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        if self.call.status == "streaming":
            return _newest_script_lines(self.call, width, ink)
        return self._run_lines(width, ink, whole=False)

    def whole(self, width: int, ink: Ink) -> Sequence[Line]:
        arguments = {} if self.asking else _arguments(self.call)
        lines: list[Line] = []
        code = _code_of(self.call, arguments)
        if code:
            lines += code_lines(str(code).rstrip("\n"), "python", width, ink)
        options = {key: value for key, value in arguments.items() if key != "code" and value}
        if options:
            lines += data_lines(options, width, ink)
        return [*lines, *self._run_lines(width, ink, whole=True)]

    def status_segments(self, ink: Ink) -> list[Segment]:
        call = self.call
        status, words = ending_of(call, app_of(self).say)
        if call.ended and "run_id" in _result_of(call):
            words += f" · {duration(call.ended - call.started)}"
        return [Segment("  "), status_mark(status, ink), Segment(f" {words}", ink.muted)]

    def _run_lines(self, width: int, ink: Ink, *, whole: bool) -> list[Line]:
        """Draw the script's events, output and error behind a bar, and under them its ids."""
        app = app_of(self)
        call = self.call
        result = _result_of(call)
        live = cast(AgentHost, app).agent.runs.get(call.id)
        inner = width - 2

        events = _events_of(result, live)
        if not whole:
            events = events[-_EVENTS_SHOWN:]
        lines = [event_line(event, inner, ink) for event in events]
        for stream in _streams_of(call, result, ink, whole=whole):
            if not stream.text.strip():
                continue
            if whole:
                lines += terminal_lines(stream.text, inner, ink, stream.style)
            else:
                lines += _tail_lines(stream, inner, ink, app.say)
        if "error" in result and call.status != "rejected":
            lines += plain(result["error"], inner, ink.error)
        bar = Segment("│ ", ink.faint)
        lines = indent(lines, bar, bar)

        footer = _footer(call, result, live, ink, app.say)
        if footer:
            lines += indent(wrap(footer, inner), Segment("└ ", ink.faint))
        return lines


def ending_of(call: ToolCall, say: Say) -> Ending:
    """Say how a run ended or, if it has not, how far it has got."""
    return ending_in(_result_of(call), call.status, say)


def ending_in(result: Mapping[str, Any], status: str, say: Say) -> Ending:
    """Like `ending_of`, for a call's result and status. The result is empty if there is none."""
    if result.get("interrupted"):
        return Ending("stopped", say("stopped"))
    if result.get("timed_out"):
        return Ending("failed", say("timed out"))
    exit_code = result.get("returncode")
    if exit_code is not None:
        return Ending("failed" if exit_code else "done", say("exit {}", exit_code))
    if result and status != "rejected":
        return Ending("failed", say("not run"))
    if status == "streaming":
        return Ending(status, say("writing"))
    return Ending(status, say(status))


def summary_of(call: ToolCall) -> str:
    """One line that stands for a run: the gist of its script, or the id of what it runs again."""
    arguments = _arguments(call)
    code = _code_of(call, arguments)
    if code and isinstance(code, str):
        return gist(code)
    rerun_id = arguments.get("run_id") or arguments.get("script_id")
    return f"↻ {rerun_id}" if rerun_id else ""


def event_line(event: Mapping[str, Any], width: int, ink: Ink) -> Line:
    """Draw an event that a script has reported, on one row."""
    fields = {key: value for key, value in event.items() if key not in ("kind", "message")}
    details = to_json(fields) if fields else ""
    text = one_line(f"{event.get('message', '')} {details}", width)
    row = [Segment("› ", ink.secondary), span(f"{event.get('kind')} ", ink.secondary), span(text, ink.muted)]
    return Line(clip(row, width))


def _arguments(call: ToolCall) -> dict[str, Any]:
    """A call's arguments: those that the user was asked about, or else as much as has arrived."""
    facts = facts_of(call.question)
    if facts is not None:
        return dict(facts["arguments"])
    try:
        value = call.args or from_json(call.arguments, allow_partial="trailing-strings")
    except (ValueError, TypeError):
        return {} if call.status == "streaming" else {"code": call.arguments}
    return value if isinstance(value, dict) else {}


def _result_of(call: ToolCall) -> dict[str, Any]:
    result = parse_json(call.result_text or "")
    return result if isinstance(result, dict) else {}


def _code_of(call: ToolCall, arguments: Mapping[str, Any]) -> object:
    """The script as the user edited it, or else as the model sent it, which may not even be text."""
    return _result_of(call).get("edited_by_user") or arguments.get("code")


def _events_of(result: Mapping[str, Any], live: ScriptRun | None) -> Sequence[Mapping[str, Any]]:
    if result.get("events"):
        return list(result["events"])
    return [] if live is None else live.events


def _streams_of(call: ToolCall, result: Mapping[str, Any], ink: Ink, *, whole: bool) -> list[_Stream]:
    """A result's stdout and stderr or, until it has come, what the script has printed so far."""
    if not result:
        return [_Stream(call.output, ink.muted)]
    stdout_style = None if whole else ink.muted
    stderr_style = ink.error if call.status == "failed" else ink.warning
    return [
        _Stream(result.get("stdout", ""), stdout_style),
        _Stream(result.get("stderr", ""), stderr_style),
    ]


def _newest_script_lines(call: ToolCall, width: int, ink: Ink) -> list[Line]:
    """Draw the end of a script that is being written. A single line is left to the title."""
    code = str(_arguments(call).get("code") or "").rstrip()
    characters = (_SCRIPT_ROWS + 1) * width
    newest = code[-characters:].split("\n")[-_SCRIPT_ROWS:]
    if len(newest) == 1:
        return []
    return code_lines("\n".join(newest), "python", width, ink)[-_SCRIPT_ROWS:]


def _tail_lines(stream: _Stream, width: int, ink: Ink, say: Say) -> list[Line]:
    """Draw the last rows of a stream, since the end is where a traceback and a test run have their point."""
    note = say("… more above · click or enter to expand")
    return terminal_excerpt(stream.text, _OUTPUT_ROWS, width, ink, stream.style, tail=True, note=note)


def _footer(call: ToolCall, result: Mapping[str, Any], live: ScriptRun | None, ink: Ink, say: Say) -> list[Segment]:
    """Draw the ids of the script and the run, and a warning if some of the output is only in the log."""
    segments = []
    if "run_id" in result:
        segments.append(Segment(f"{result['script_id']} · {result['run_id']}", ink.muted))
    elif live is not None:
        segments.append(Segment(f"{live.script_id} · {live.run_id}", ink.muted))
    is_truncated = result.get("truncated") if result else call.output_cut
    if is_truncated:
        segments.append(Segment(f" · {say('truncated')} · /runs", ink.warning))
    return segments
