"""What one script changed, on its card."""

from __future__ import annotations

from functools import partial

from gentui.background import in_background
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, indent, plain, span
from gentui_core.conversation.items import ToolCall
from gentui_core.errors import GentuiError
from uv_agent.engine.engine import Engine
from uv_agent.threads.change_records import Gap
from uv_agent.threads.records import FileChange
from uv_agent.tui.agent import Agent
from uv_agent.tui.diff import card_diff_lines, short_diff_lines
from uv_agent.tui.script_runs import ScriptDiff
from uv_agent.undo.diff import patch
from uv_agent.undo.gaps import describe_gaps

_MOST_FILES = 200
_MOST_CHARACTERS = 400_000
_NAMES_SHOWN = 3
_LOSSES_SHOWN = 5


def script_diff_lines(diff: ScriptDiff, width: int, ink: Ink, app: SafeApp, *, whole: bool) -> list[Line]:
    """Draw the patch or, where there is none, the names of the files."""
    if not diff.patch:
        return _name_lines(diff, width, ink, app, whole=whole)
    if not whole:
        return short_diff_lines(diff.patch, width, ink, app, is_whole=diff.is_whole)
    lines = card_diff_lines(diff.patch, width, ink, app.say)
    if not diff.is_whole:
        note = app.say("The rest is too long to show. Files changed in all: {}", f"{len(diff.files):,}")
        lines += plain(note, width, ink.warning)
    return lines


def loss_lines(diff: ScriptDiff, width: int, ink: Ink, app: SafeApp, *, whole: bool) -> list[Line]:
    """Name what the script deleted or overwrote that undo cannot put back."""
    if not diff.lost:
        return []
    inner = width - 2
    shown = diff.lost[: _MOST_FILES if whole else _LOSSES_SHOWN]
    lines = plain(app.say("/undo cannot put this back:"), inner, ink.warning)
    for text in describe_gaps([Gap.model_validate(gap) for gap in shown], app.say):
        lines += plain(text, inner)
    if len(shown) < len(diff.lost):
        lines += plain(f"… {app.say('and {} more', len(diff.lost) - len(shown))}", inner, ink.muted)
    return indent(lines, span("! ", ink.warning + BOLD))


def request_patch(diff: ScriptDiff, call: ToolCall, agent: Agent, app: SafeApp) -> None:
    """Have the patch made in a thread, unless that has been asked for, and then the call's card drawn again."""
    if not diff.is_requested:
        diff.is_requested = True
        app.run_worker(_load(diff, call, agent))


async def _load(diff: ScriptDiff, call: ToolCall, agent: Agent) -> None:
    try:
        text = await in_background(partial(_make_patch, diff, agent.engine))
    except (GentuiError, OSError):
        diff.is_unavailable = True
    else:
        diff.is_whole = len(diff.files) <= _MOST_FILES and len(text) <= _MOST_CHARACTERS
        diff.patch = text[:_MOST_CHARACTERS]
    # The thread may have been left, or opened again, meanwhile.
    conversation = agent.session.conversation
    conversation.touch(conversation.calls.get(call.id, call))


def _make_patch(diff: ScriptDiff, engine: Engine) -> str:
    changes = [FileChange.model_validate(file) for file in diff.files[:_MOST_FILES]]
    return engine.scrub(patch(engine.snapshots.objects, changes))


def _name_lines(diff: ScriptDiff, width: int, ink: Ink, app: SafeApp, *, whole: bool) -> list[Line]:
    shown = diff.files[: _MOST_FILES if whole else _NAMES_SHOWN]
    lines = [Line(clip([span("± ", ink.accent), span(file["path"])], width)) for file in shown]
    if len(shown) < len(diff.files):
        lines += plain(f"… {app.say('and {} more', len(diff.files) - len(shown))}", width, ink.muted)
    if diff.is_unavailable:
        lines += plain(app.say("The diff cannot be shown: its snapshot is gone or cannot be read."), width, ink.muted)
    return lines
