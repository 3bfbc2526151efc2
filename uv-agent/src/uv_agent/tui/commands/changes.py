"""/diff, /undo and /redo."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

from rich.segment import Segment

from gentui.background import in_background
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, clip, plain, span
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from gentui_core.text import one_line, visible_name
from uv_agent.engine.engine import Engine
from uv_agent.threads.records import FileChange, Record, Tally
from uv_agent.tui.changes_card import file_rows, tally_title
from uv_agent.tui.context import Context
from uv_agent.tui.diff import diff_lines
from uv_agent.tui.language import Say
from uv_agent.tui.panels import Confirm, FullPicker, Page
from uv_agent.undo import diff, reversal
from uv_agent.undo.gaps import describe_gaps
from uv_agent.undo.git import SnapshotGone, UndoOff
from uv_agent.undo.ledger import Ledger, TurnChanges
from uv_agent.undo.restoration import Outcome

_DIFF_CHARACTERS = 400_000
_FILES_LISTED = 200
_PATHS_IN_NOTICE = 20
_REQUEST_IN_TITLE = 60
_REQUEST_IN_NOTICE = 40
_GO_ON_KEY = "enter"
_OVERWRITE_KEY = "ctrl+f"
_SKIP_KEY = "s"


async def show_diff(context: Context, _: str) -> None:
    """Show what the last turn changed. Tab leads to a list of the other turns whose changes stand."""
    app = context.app
    say = app.say
    engine = context.agent.engine
    records = await _read_records(engine, context.agent.session.thread_id)
    turns = [turn for turn in reversed(Ledger(records).done) if turn.files]
    if not turns:
        if engine.snapshots.off is not None:
            raise engine.snapshots.off
        raise UsageError(say("There are no file changes to show in this thread."))
    choices = _turn_choices(turns, records)
    more = say("other turns") if len(turns) > 1 else ""
    turn: TurnChanges | None = turns[0]
    while turn is not None:
        with _translated_errors(say):
            tally = await in_background(partial(diff.tally, engine.snapshots.objects, turn.id, turn.files))
            patch = await in_background(partial(diff.patch, engine.snapshots.objects, turn.files))
        title = f"{say('Diff')} · {one_line(turn.request, _REQUEST_IN_TITLE)}"
        draw = partial(_draw_diff, app, tally, engine.scrub(patch))
        wants_more = await app.push_screen_wait(Page(title, draw, more))
        if not wants_more:
            return
        turn = await app.push_screen_wait(FullPicker(say("Turns"), choices))


async def reverse(context: Context, direction: reversal.Direction, argument: str) -> None:
    """Undo or redo a turn, once the user has seen what that would do to each file."""
    agent = context.agent
    say = context.app.say
    if argument:
        title = say("/{} takes no argument", direction)
        raise UsageError(
            title, say("Nothing was changed."), say("It goes one turn at a time. Repeat it to go further.")
        )
    thread_id = agent.session.thread_id
    agent.require_no_turn()
    plan = await _make_plan(say, agent.engine, thread_id, direction)
    key = await context.app.push_screen_wait(_confirmation(context.app, plan))
    if key is None:
        return
    agent.require_idle()
    carry_out = partial(reversal.reverse, overwrite=key == _OVERWRITE_KEY, skip=key == _SKIP_KEY)
    with agent.chat.paused(), _translated_errors(say):
        # Unlike our other threads, this one is waited for if the app quits, so that no undo is left half done.
        outcome = await asyncio.to_thread(carry_out, agent.engine, thread_id, plan)
    _report_outcome(context, plan, outcome)


@contextlib.contextmanager
def _translated_errors(say: Say) -> Iterator[None]:
    try:
        yield
    except UndoOff as off:
        raise UsageError(say("Undo is off"), off.detail, off.fix) from None
    except SnapshotGone:
        raise UsageError(say("That turn's snapshot was pruned or lost"), say("Nothing was changed.")) from None


async def _read_records(engine: Engine, thread_id: str) -> Sequence[Record]:
    """Read a thread's records. One in which nothing has been sent is not stored yet, and has none."""
    if not engine.threads.exists(thread_id):
        return []
    thread = await in_background(partial(engine.threads.read, thread_id))
    return thread.records


def _turn_choices(turns: list[TurnChanges], records: Sequence[Record]) -> list[Choice]:
    line_counts = {}
    for record in records:
        if isinstance(record, Tally):
            line_counts[record.turn] = f"+{record.added:,} −{record.removed:,}"
    return [Choice(turn.request, turn, line_counts.get(turn.id, "")) for turn in turns]


def _draw_diff(app: SafeApp, tally: Tally, patch: str, width: int, ink: Ink) -> Sequence[Line]:
    fields = tally.model_dump()
    lines = [Line(tally_title(fields, ink, app))]
    lines += file_rows(fields["files"], width, ink, app.say)
    if any(file.private for file in tally.files):
        lines += plain(
            app.say("Ignored files and their copies may hold secrets, so their content is not shown."), width, ink.muted
        )
    lines += diff_lines(patch[:_DIFF_CHARACTERS], width, ink, app.say)
    if len(patch) > _DIFF_CHARACTERS:
        warning = app.say("Only the first {} characters are shown.", f"{_DIFF_CHARACTERS:,}")
        lines += [BLANK, *plain(warning, width, ink.warning)]
    return lines


async def _make_plan(say: Say, engine: Engine, thread_id: str, direction: reversal.Direction) -> reversal.Plan:
    """Work out what an undo or a redo would do. Raises UsageError if there can be none."""
    with _translated_errors(say):
        plan = await in_background(partial(reversal.plan_reversal, engine, thread_id, direction))
    if plan is not None:
        return plan
    if direction == "undo":
        raise UsageError(say("There is nothing to undo in this thread."))
    raise UsageError(say("There is nothing to redo."))


def _confirmation(app: SafeApp, plan: reversal.Plan) -> Confirm:
    """Make the dialog for a plan. Files that may hold the user's work are overwritten only by a key of their own."""
    say = app.say
    if plan.direction == "undo":
        title = say("Undo this turn?")
        keys = {_GO_ON_KEY: say("Undo")}
        skip = say("Only skip this turn, to reach earlier ones")
    else:
        title = say("Redo this turn?")
        keys = {_GO_ON_KEY: say("Redo")}
        skip = say("Only skip this turn, to reach later ones")
    if plan.is_empty:
        keys[_GO_ON_KEY] = skip
    elif plan.keeps_every_file:
        keys[_GO_ON_KEY] = say("Keep the files, and leave this turn as it is")
        keys[_OVERWRITE_KEY] = say("Overwrite them")
        keys[_SKIP_KEY] = skip
    elif any(change.shared for change in plan.files):
        if plan.in_use or any(change.moved_in for change in plan.files):
            keys[_GO_ON_KEY] = say("Continue, but leave the files under a warning alone")
        else:
            keys[_GO_ON_KEY] = say("Continue, but keep the files that you have changed")
        keys[_OVERWRITE_KEY] = say("Overwrite those too")
    return Confirm(title, partial(_draw_plan, app, plan), keys)


def _draw_plan(app: SafeApp, plan: reversal.Plan, width: int, ink: Ink) -> Sequence[Line]:
    """Draw the turn's request and its files. What will stay, or may hold the user's work, comes first."""
    say = app.say
    request = [Segment("❯ ", ink.primary + BOLD), span(one_line(plan.turn.request, width), BOLD)]
    lines = [Line(clip(request, width))]
    warnings = _warning_rows(app, plan, width, ink)
    untouched = [change for change in plan.files if not change.shared] + _folders_worth_naming(plan)
    lines += warnings
    if untouched:
        lines.append(BLANK)
        if warnings:
            lines += plain(say("As the agent left them:"), width, BOLD)
        lines += _change_rows(say, untouched, width, ink)
    elif not warnings:
        lines += [BLANK, *plain(say("No file needs to change."), width)]
    return lines


def _warning_rows(app: SafeApp, plan: reversal.Plan, width: int, ink: Ink) -> list[Line]:
    say = app.say
    lines = []
    beyond_undo = describe_gaps(plan.gaps, say)
    beyond_undo += [f"{visible_name(path)}: {app.translate(reason)}" for path, reason in plan.blocked.items()]
    if beyond_undo:
        lines += [BLANK, *plain(say("This cannot be put back:"), width, ink.error + BOLD)]
        for text in _at_most(say, beyond_undo, _FILES_LISTED):
            lines += plain(text, width)
    in_use = [change for change in plan.files if change.path in plan.in_use]
    others = [change for change in plan.files if change.shared and change.path not in plan.in_use]
    groups = {
        say("A running program is writing these, so stop it first:"): in_use,
        say("You have changed these since that turn:"): [change for change in others if not change.moved_in],
        say("These were moved in from elsewhere, and may be the only copies:"): [
            change for change in others if change.moved_in
        ],
    }
    for warning, changes in groups.items():
        if changes:
            lines += [BLANK, *plain(warning, width, ink.warning + BOLD)]
            lines += _change_rows(say, changes, width, ink)
    return lines


def _folders_worth_naming(plan: reversal.Plan) -> list[FileChange]:
    """Return the folders that change, but for those that merely come or go with something in them."""
    paths = [change.path for change in [*plan.files, *plan.folders]]
    parents = {path.rpartition("/")[0] for path in paths}
    named = [change for change in plan.folders if change.path not in parents or (change.old and change.new)]
    return [change.model_copy(update={"path": f"{change.path}/"}) for change in named]


def _change_rows(say: Say, changes: list[FileChange], width: int, ink: Ink) -> list[Line]:
    restore = Segment(f"{say('restore')}  ", ink.success)
    delete = Segment(f"{say('delete ')}  ", ink.error)
    lines = []
    for change in changes[:_FILES_LISTED]:
        action = restore if change.new else delete
        lines.append(Line(clip([action, span(visible_name(change.path))], width)))
    hidden = len(changes) - _FILES_LISTED
    if hidden > 0:
        lines += plain(say("and {} more", hidden), width, ink.muted)
    return lines


def _at_most(say: Say, texts: list[str], limit: int) -> list[str]:
    if len(texts) <= limit:
        return texts
    return [*texts[:limit], say("and {} more", len(texts) - limit)]


def _what_was_done(app: SafeApp, outcome: Outcome) -> str:
    """Count the files that were put back and those that were deleted or, if there are none, the folders."""
    changes = outcome.restored or outcome.folders

    def counted(number: int) -> str:
        if outcome.restored:
            return app.count(number, "{} file", "{} files")
        return app.count(number, "{} folder", "{} folders")

    deleted = sum(change.new is None for change in changes)
    put_back = len(changes) - deleted
    if put_back and deleted:
        return app.say("{} put back, {} deleted", counted(put_back), counted(deleted))
    if deleted:
        return app.say("{} deleted", counted(deleted))
    if put_back:
        return app.say("{} put back", counted(put_back))
    return ""


def _report_outcome(context: Context, plan: reversal.Plan, outcome: Outcome) -> None:
    """Say in the chat how many files were put back, and name all that was not."""
    app = context.app
    say = app.say
    notice = context.agent.session.conversation.notice
    request = one_line(plan.turn.request, _REQUEST_IN_NOTICE)
    files = _what_was_done(app, outcome)
    if not outcome.counts:
        notice(say("Nothing was changed. The next /{} is still for “{}”.", plan.direction, request), "warning")
    elif not files:
        level: Literal["info", "warning"] = "info" if outcome.is_whole else "warning"
        notice(say("Skipped “{}”: nothing was changed. The next /{} goes past it.", request, plan.direction), level)
    elif plan.direction == "undo" and outcome.is_whole:
        notice(say("Undid “{}”: {}. /redo reverses it.", request, files))
    elif plan.direction == "undo":
        notice(say("Undid only part of “{}”: {}. /redo reverses it.", request, files), "warning")
    elif outcome.is_whole:
        notice(say("Redid “{}”: {}.", request, files))
    else:
        notice(say("Redid only part of “{}”: {}.", request, files), "warning")
    if outcome.kept:
        kept = _at_most(say, [visible_name(path) for path in outcome.kept], _PATHS_IN_NOTICE)
        notice(say("Kept as you have them: {}", ", ".join(kept)), "warning")
    missed = [say("Not put back: {}", line) for line in describe_gaps(outcome.gaps, say)]
    for path, why in outcome.failed.items():
        missed.append(say("Could not put back {}: {}", visible_name(path), app.translate(why)))
    for text in _at_most(say, missed, _PATHS_IN_NOTICE):
        notice(text, "warning")
    context.view.transcript.follow()
