"""The transcript's own cards: a Python run, and the files that a turn changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, cast

from pydantic_core import from_json
from rich.cells import cell_len
from rich.segment import Segment
from textual.widget import Widget

from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.card import ToolCard
from gentui.tui.chat.transcript.views import Collapsible, NoticeView
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.data import data_lines, status_mark
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, indent, plain, span, spread, width_of, wrap
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.widgets.generic import GenericCard
from gentui_core.conversation.items import Item, Message, Notice, ToolCall
from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.text import duration, one_line
from uv_agent.engine.tool import RUN_PYTHON
from uv_agent.runner.script import gist
from uv_agent.threads.views import CHANGES_ACTIVITY
from uv_agent.tui.agent import Agent
from uv_agent.tui.approval import facts_of

if TYPE_CHECKING:
    from rich.style import Style

_OUTPUT_ROWS = 5
_EVENTS_SHOWN = 3
_FILES_SHOWN = 8


class AgentHost(Protocol):
    """The app that a RunCard is shown in."""

    agent: Agent


class StoppedNotice(NoticeView):
    """Core says that a backend cancelled the run. Here, only the user's stop makes the engine do that."""

    def words(self) -> str:
        return app_of(self).say("Stopped.")


def view_for(item: Item, settings: ViewSettings) -> Widget | None:
    if isinstance(item, ToolCall) and item.name == RUN_PYTHON.name:
        return ToolCard(item, settings, widget=RunCard)
    if isinstance(item, Message) and item.fields.get("activityType") == CHANGES_ACTIVITY:
        return ChangesCard(item, settings, "changes")
    if isinstance(item, Notice) and item.kind == "cancelled":
        return StoppedNotice(item, settings, "notice info")
    return None


def result_of(call: ToolCall) -> dict[str, Any]:
    result = parse_json(call.result_text or "")
    return result if isinstance(result, dict) else {}


def ending_of(call: ToolCall, app: SafeApp) -> tuple[str, str]:
    """A status for `status_mark`, and the words for it."""
    result = result_of(call)
    if result.get("interrupted"):
        return "stopped", app.say("stopped")
    if result.get("timed_out"):
        return "failed", app.say("timed out")
    if result.get("returncode") is not None:
        return "failed" if result["returncode"] else "done", app.say("exit {}", result["returncode"])
    if result and call.status != "rejected":
        return "failed", app.say("not run")
    return call.status, app.say("writing" if call.status == "streaming" else call.status)


def summary_of(call: ToolCall) -> str:
    arguments = _arguments(call)
    code = result_of(call).get("edited_by_user") or arguments.get("code")
    rerun = arguments.get("run_id") or arguments.get("script_id")
    return gist(code) if code and isinstance(code, str) else f"↻ {rerun}" if rerun else ""


def event_line(event: Mapping[str, Any], width: int, ink: Ink) -> Line:
    fields = {key: value for key, value in event.items() if key not in ("kind", "message")}
    text = f"{event.get('message', '')} {to_json(fields) if fields else ''}"
    row = [
        Segment("› ", ink.secondary),
        span(f"{event.get('kind')} ", ink.secondary),
        span(one_line(text, width), ink.muted),
    ]
    return Line(clip(row, width))


class RunCard(GenericCard):
    @property
    def status(self) -> str:
        return ending_of(self.call, app_of(self))[0]

    def title(self, width: int, ink: Ink) -> list[Segment]:
        brief = "" if self.asking or self.state.expanded else f"  {summary_of(self.call)}"
        return [Segment("python", BOLD), span(brief.rstrip(), ink.muted)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        if self.call.status == "streaming":
            newest = str(_arguments(self.call).get("code") or "").rstrip()[-4 * width :].split("\n")[-3:]
            return code_lines("\n".join(newest), "python", width, ink)[-3:] if len(newest) > 1 else []
        return self._outcome(width, ink, _OUTPUT_ROWS)

    def whole(self, width: int, ink: Ink) -> Sequence[Line]:
        arguments = {} if self.asking else _arguments(self.call)
        asked = arguments.pop("code", None)
        code = result_of(self.call).get("edited_by_user") or asked
        script = code_lines(str(code).rstrip("\n"), "python", width, ink) if code else []
        rest = {key: value for key, value in arguments.items() if value}
        return [*script, *(data_lines(rest, width, ink) if rest else ()), *self._outcome(width, ink, None)]

    def _status(self, ink: Ink) -> list[Segment]:
        call = self.call
        status, words = ending_of(call, app_of(self))
        ran = call.ended and "run_id" in result_of(call)
        took = f" · {duration((call.ended or 0) - call.started)}" if ran else ""
        return [Segment("  "), status_mark(status, ink), Segment(f" {words}{took}", ink.muted)]

    def _outcome(self, width: int, ink: Ink, rows: int | None) -> list[Line]:
        app, call, result = app_of(self), self.call, result_of(self.call)
        live = cast(AgentHost, app).agent.runs.get(call.id)
        events = result.get("events") or (live.events if live else [])
        lines = [event_line(event, width - 2, ink) for event in (events[-_EVENTS_SHOWN:] if rows else events)]
        streams = [(result.get("stdout", ""), ink.muted if rows else None), (result.get("stderr", ""), ink.warning)]
        if call.status == "failed":
            streams[1] = (streams[1][0], ink.error)
        for text, style in streams if result else [(call.output, ink.muted)]:
            lines += self._tail(text.rstrip(), rows, width - 2, ink, style)
        if "error" in result and call.status != "rejected":
            lines += plain(result["error"], width - 2, ink.error)
        bar = Segment("│ ", ink.faint)
        ids = (
            (result["script_id"], result["run_id"])
            if "run_id" in result
            else (live.script_id, live.run_id)
            if live
            else ()
        )
        facts = [Segment(" · ".join(ids), ink.muted)] if ids else []
        if result.get("truncated") or (call.output_cut and not result):
            facts.append(Segment(f" · {app.say('truncated')} · /runs", ink.warning))
        last = indent(wrap(facts, width - 2), Segment("└ ", ink.faint)) if facts else []
        return [*indent(lines, bar, bar), *last]

    def _tail(self, text: str, rows: int | None, width: int, ink: Ink, style: Style | None) -> list[Line]:
        """The end is where a traceback and a test run have their point."""
        if rows is None or not text:
            return plain(text, width, style) if text else []
        room = (rows + 2) * (width + 1)
        lines = plain(text[-room:], width, style)
        if len(lines) <= rows + 1 and len(text) <= room:
            return lines
        return [Line([Segment(app_of(self).say("… more above · click or enter to expand"), ink.muted)]), *lines[-rows:]]


class ChangesCard(Collapsible[Message]):
    def mark(self, ink: Ink) -> Segment:
        return Segment("± ", ink.accent + BOLD)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        tally, app = self.item.body, app_of(self)
        assert isinstance(tally, dict)
        title = [
            Segment(app.count(tally["count"], "{} file changed", "{} files changed"), BOLD),
            *line_counts(tally, ink),
        ]
        files = tally["files"] if self.expanded or tally["count"] <= _FILES_SHOWN + 1 else tally["files"][:_FILES_SHOWN]
        lines = [Line(clip([*title, Segment("  /diff · /undo", ink.muted)], width)), *file_rows(files, width, ink, app)]
        if more := tally["count"] - len(files):
            lines.append(Line([Segment(f"… {app.say('and {} more', more)}", ink.muted)]))
        return lines


def line_counts(counts: Mapping[str, Any], ink: Ink) -> list[Segment]:
    added, removed = counts.get("added"), counts.get("removed")
    return [
        *[Segment(f" +{added or 0:,}", ink.success)] * bool(added),
        *[Segment(f" −{removed or 0:,}", ink.error)] * bool(removed),
    ]


def file_rows(files: Sequence[Mapping[str, Any]], width: int, ink: Ink, app: SafeApp) -> list[Line]:
    colors = {"created": ink.success, "deleted": ink.error, "edited": ink.warning, "renamed": ink.secondary}
    names = [f"{file['source']} → {file['path']}" if file.get("source") else file["path"] for file in files]
    status_cells = max(cell_len(app.say(status)) for status in colors) + 1
    name_cells = min(max(map(cell_len, names), default=0), max(width - status_cells - 14, 10)) + 1
    lines = []
    for file, name in zip(files, names, strict=True):
        word = app.say(file["status"])
        left = [Segment(word + " " * (status_cells - cell_len(word)), colors[file["status"]]), span(name)]
        counts = line_counts(file, ink) if file.get("added") is not None else [span(f" {app.say('binary')}", ink.muted)]
        row = spread(left, counts, status_cells + name_cells + width_of(counts))
        lines.append(Line(clip(row.segments, width)))
    return lines


def _arguments(call: ToolCall) -> dict[str, Any]:
    """A call's arguments: those that the user was asked about, or else as much as has arrived."""
    facts = facts_of(call.question)
    if facts is not None:
        return dict(facts["arguments"])
    try:
        value = call.args or from_json(call.arguments, allow_partial="trailing-strings")
    except (ValueError, TypeError):
        return {"code": call.arguments} if call.status != "streaming" else {}
    return value if isinstance(value, dict) else {}
