"""The card for a Python run: its script, its output, how it ended and what it changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, cast

from pydantic_core import from_json
from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.data import data_lines, status_mark
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lazy import indented, joined
from gentui.tui.kit.draw.lines import Line, clip, indent, plain, span, wrap
from gentui.tui.kit.draw.terminal import terminal_excerpt
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.kit.translations import Translate
from gentui.tui.widgets.generic import GenericCard
from gentui_core.conversation.items import ToolCall
from gentui_core.protocol.wire import to_json
from gentui_core.text import one_line
from uv_agent.english import in_english
from uv_agent.runner.script import gist
from uv_agent.tui.agent import Agent
from uv_agent.tui.approval import facts_of
from uv_agent.tui.call_result import result_of
from uv_agent.tui.language import Say
from uv_agent.tui.script_diff import loss_lines, request_patch, script_diff_lines
from uv_agent.tui.script_runs import ScriptRun, script_seconds

# How much a card shows until it is expanded.
_SCRIPT_ROWS = 3
_OUTPUT_ROWS = 5
_EVENTS_SHOWN = 3
_INSTALLING_CHARACTERS = 30
_REASON_CHARACTERS = 200
# The runner puts this line in stderr. The rest of a stream is not ours, and is never translated.
_NO_ENVIRONMENT = "The script did not run, because uv could not build its environment:"


class AgentHost(Protocol):
    """The app that a RunCard is shown in."""

    agent: Agent


class Ending(NamedTuple):
    status: str
    """One of those that `status_mark` draws."""
    words: str


class _Stream(NamedTuple):
    name: str
    text: str
    style: Style | None


class RunCard(GenericCard):
    @property
    def status(self) -> str:
        return ending_of(self.call, app_of(self).say).status

    @property
    def _agent(self) -> Agent:
        return cast(AgentHost, self.app).agent

    def title(self, width: int, ink: Ink) -> list[Segment]:
        return title_of(self.call, ink, script_is_shown=self.asking or self.state.expanded)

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
        options = {key: value for key, value in arguments.items() if key not in ("code", "description") and value}
        if options:
            lines += data_lines(options, width, ink)
        return joined(lines, self._run_lines(width, ink, whole=True))

    def status_segments(self, ink: Ink) -> list[Segment]:
        call = self.call
        app = app_of(self)
        status, words = ending_of(call, app.say)
        live = self._agent.runs.get(call.id)
        if live is not None and live.installing and status == "running":
            words = app.say("installing {}", one_line(", ".join(live.installing), _INSTALLING_CHARACTERS))
        elif (seconds := script_seconds(self._agent.runs, call)) is not None:
            words += f" · {app.duration(seconds)}"
        return [Segment("  "), status_mark(status, ink), Segment(f" {words}", ink.muted)]

    def _run_lines(self, width: int, ink: Ink, *, whole: bool) -> Sequence[Line]:
        """Draw the script's events, output and error behind a bar, and under them what it changed."""
        app = app_of(self)
        call = self.call
        result = result_of(call)
        live = self._agent.runs.get(call.id)
        inner = width - 2

        events = _events_of(result, live)
        if not whole:
            events = events[-_EVENTS_SHOWN:]
        printed: list[Sequence[Line]] = [[event_line(event, inner, ink, app.say) for event in events]]
        for stream in _streams_of(call, result, ink, app.translate, whole=whole):
            if not stream.text.strip():
                continue
            if whole:
                printed.append(self.output_lines(stream.name, stream.text, inner, ink, stream.style))
            else:
                printed.append(_tail_lines(stream, inner, ink, app.say))
        if "error" in result and call.status != "rejected":
            printed.append(plain(app.translate(result["error"]), inner, ink.error))

        lines = _sandbox_lines(result, width, ink, app.say)
        footer = _footer(call, result, live, ink, app.say, whole=whole)
        if footer:
            lines += indent(wrap(footer, inner), Segment("└ ", ink.faint))
        if live is not None and live.diff is not None:
            request_patch(live.diff, call, self._agent, app)
            lines += loss_lines(live.diff, width, ink, app, whole=whole)
            lines += script_diff_lines(live.diff, width, ink, app, whole=whole)
        return joined(indented(joined(*printed), Segment("│ ", ink.faint)), lines)


def ending_of(call: ToolCall, say: Say) -> Ending:
    """Say how a run ended or, if it has not, how far it has got."""
    return ending_in(result_of(call), call.status, say)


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


def title_of(call: ToolCall, ink: Ink, *, script_is_shown: bool) -> list[Segment]:
    """Draw a card's name and then the model's description, or else a gist of a script that is not shown."""
    name = Segment("python", BOLD)
    if description := _description_of(call):
        return [name, span(f"  {description}")]
    if script_is_shown:
        return [name]
    return [name, span(f"  {_gist_of(call)}".rstrip(), ink.muted)]


def summary_of(call: ToolCall) -> str:
    """One line that stands for a run."""
    return _description_of(call) or _gist_of(call)


def description_in(arguments: Mapping[str, Any], result: Mapping[str, Any]) -> str:
    """What the model says that its script does, on one line. That says nothing of a script which the user edited."""
    description = arguments.get("description")
    if not isinstance(description, str) or result.get("edited_by_user"):
        return ""
    return one_line(description)


def _description_of(call: ToolCall) -> str:
    answer = None if call.question is None else call.question.answer
    if answer is not None and answer.decision == "edit":
        return ""
    return description_in(_sent_arguments(call), result_of(call))


def _gist_of(call: ToolCall) -> str:
    """The gist of a call's script, or the id of what it runs again."""
    arguments = _arguments(call)
    code = _code_of(call, arguments)
    if code and isinstance(code, str):
        return gist(code)
    rerun_id = arguments.get("run_id") or arguments.get("script_id")
    return f"↻ {rerun_id}" if rerun_id else ""


def event_line(event: Mapping[str, Any], width: int, ink: Ink, say: Say = in_english) -> Line:
    """Draw an event that a script has reported, on one row."""
    fields = {key: value for key, value in event.items() if key not in ("kind", "message")}
    details = to_json(fields) if fields else ""
    text = one_line(f"{event.get('message', '')} {details}", width)
    kind = str(event.get("kind"))
    # Any other kind is the script's own word.
    labels = {"progress": say("progress"), "result": say("result")}
    row = [Segment("› ", ink.secondary), span(f"{labels.get(kind, kind)} ", ink.secondary), span(text, ink.muted)]
    return Line(clip(row, width))


def _arguments(call: ToolCall) -> dict[str, Any]:
    """A call's arguments: those that the user was asked about, or else as much as has arrived."""
    facts = facts_of(call.question)
    if facts is not None:
        return dict(facts["arguments"])
    return _sent_arguments(call)


def _sent_arguments(call: ToolCall) -> dict[str, Any]:
    try:
        value = call.args or from_json(call.arguments, allow_partial="trailing-strings")
    except (ValueError, TypeError):
        return {} if call.status == "streaming" else {"code": call.arguments}
    return value if isinstance(value, dict) else {}


def _code_of(call: ToolCall, arguments: Mapping[str, Any]) -> object:
    """The script as the user edited it, or else as the model sent it, which may not even be text."""
    return result_of(call).get("edited_by_user") or arguments.get("code")


def _events_of(result: Mapping[str, Any], live: ScriptRun | None) -> Sequence[Mapping[str, Any]]:
    if result.get("events"):
        return list(result["events"])
    return [] if live is None else live.events


def _streams_of(
    call: ToolCall, result: Mapping[str, Any], ink: Ink, translate: Translate, *, whole: bool
) -> list[_Stream]:
    """A result's stdout and stderr or, until it has come, what the script has printed so far."""
    if not result:
        return [_Stream("live", call.output, ink.muted)]
    stdout_style = None if whole else ink.muted
    stderr_style = ink.error if call.status == "failed" else ink.warning
    stderr = result.get("stderr", "").replace(_NO_ENVIRONMENT, translate(_NO_ENVIRONMENT), 1)
    return [_Stream("stdout", result.get("stdout", ""), stdout_style), _Stream("stderr", stderr, stderr_style)]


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


def _sandbox_lines(result: Mapping[str, Any], width: int, ink: Ink, say: Say) -> list[Line]:
    """Mark a script that ran outside the sandbox, and one that the sandbox seems to have refused something."""
    rows = []
    if result.get("unsandboxed"):
        reason = one_line(str(result["unsandboxed"]), _REASON_CHARACTERS)
        rows.append([Segment(say("ran outside the sandbox"), ink.warning), span(f" · {reason}", ink.muted)])
    if result.get("sandbox_denied"):
        words = say("the sandbox seems to have refused something")
        rows.append([Segment(words, ink.warning), Segment(" · /sandbox", ink.muted)])
    lines = []
    for row in rows:
        lines += indent(wrap(row, width - 2), Segment("! ", ink.warning + BOLD))
    return lines


def _footer(
    call: ToolCall, result: Mapping[str, Any], live: ScriptRun | None, ink: Ink, say: Say, *, whole: bool
) -> list[Segment]:
    """Draw a warning if some of the output is only in the log and, on an expanded card, the ids before it."""
    segments = []
    if whole and "run_id" in result:
        segments.append(Segment(f"{result['script_id']} · {result['run_id']}", ink.muted))
    elif whole and live is not None and live.run_id:
        segments.append(Segment(f"{live.script_id} · {live.run_id}", ink.muted))
    is_truncated = result.get("truncated") if result else call.output_cut
    if is_truncated and segments:
        segments.append(Segment(" · ", ink.muted))
    if is_truncated:
        segments.append(Segment(f"{say('truncated')} · /runs", ink.warning))
    return segments
