"""/diff, /undo and /redo."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from functools import partial

from rich.segment import Segment

from gentui.background import in_background
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, clip, plain, span
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from gentui_core.text import one_line
from uv_agent.threads.records import FileChange, Tally
from uv_agent.tui.cards import file_rows, line_counts
from uv_agent.tui.context import Context
from uv_agent.tui.diff import diff_lines
from uv_agent.tui.panels import Confirm, FullPicker, Page
from uv_agent.undo import diff, reversal
from uv_agent.undo.git import UndoOff
from uv_agent.undo.ledger import Ledger, TurnChanges

_DIFF_CHARACTERS = 400_000
_LISTED = 200


async def show_diff(context: Context, _: str) -> None:
    engine, thread_id = context.agent.engine, context.agent.session.thread_id
    records = (
        (await in_background(lambda: engine.threads.read(thread_id))).records
        if engine.threads.exists(thread_id)
        else []
    )
    turns = Ledger(records).done[::-1]
    if not turns:
        raise engine.snapshots.off or UsageError(context.app.say("No turn of this thread has changes that stand."))
    sizes = {record.turn: f"+{record.added:,} −{record.removed:,}" for record in records if isinstance(record, Tally)}
    choices = [Choice(turn.request, turn, sizes.get(turn.id, "")) for turn in turns]
    turn: TurnChanges | None = turns[0]
    while turn is not None:
        tally = await in_background(partial(diff.tally, engine.snapshots.objects, turn.id, turn.files))
        patch = engine.scrub(await in_background(partial(diff.patch, engine.snapshots.objects, turn.files)))
        title = f"{context.app.say('Diff')} · {one_line(turn.request, 60)}"
        page = Page(
            title, partial(_draw_diff, context, tally, patch), context.app.say("other turns") * (len(turns) > 1)
        )
        wants_more = await context.app.push_screen_wait(page)
        turn = await context.app.push_screen_wait(FullPicker(context.app.say("Turns"), choices)) if wants_more else None


def _draw_diff(context: Context, tally: Tally, patch: str, width: int, ink: Ink) -> Sequence[Line]:
    counts = tally.model_dump()
    title = [
        Segment(context.app.count(tally.count, "{} file changed", "{} files changed"), BOLD),
        *line_counts(counts, ink),
    ]
    lines = [Line(title), *file_rows(counts["files"], width, ink, context.app)]
    lines += diff_lines(patch[:_DIFF_CHARACTERS], width, ink, context.app.say)
    if len(patch) > _DIFF_CHARACTERS:
        lines += [
            BLANK,
            *plain(
                context.app.say("Only the first {} characters are shown.", f"{_DIFF_CHARACTERS:,}"), width, ink.warning
            ),
        ]
    return lines


async def reverse(context: Context, direction: reversal.Direction) -> None:
    agent, say, undoing = context.agent, context.app.say, direction == "undo"
    engine, thread_id = agent.engine, agent.session.thread_id
    agent.require_idle()
    if agent.session.questions:
        raise UsageError(say("A script is waiting for your answer"), fix=say("Press Ctrl+C twice to stop it."))
    try:
        plan = await in_background(lambda: reversal.plan_reversal(engine, thread_id, direction))
    except UndoOff as off:
        raise UsageError(say("Undo is off"), off.detail, off.fix) from None
    if plan is None:
        raise UsageError(say("There is nothing to undo in this thread." if undoing else "There is nothing to redo."))
    keys = {"enter": say("Undo" if undoing else "Redo")}
    if any(change.shared for change in plan.files):
        keep = "Go on, and keep the files that you have changed"
        if any(change.brought for change in plan.files):
            keep = "Go on, and keep the files that are listed apart"
        keys = {"enter": say(keep), "ctrl+f": say("Overwrite those too")}
    title = say("Undo this turn?" if undoing else "Redo this turn?")
    key = await context.app.push_screen_wait(Confirm(title, partial(_draw_plan, context, plan), keys))
    if key is None:
        return
    agent.require_idle()
    with agent.chat.paused():
        # Unlike our other threads, this one is waited for if the app quits, so that no undo is left half done.
        outcome = await asyncio.to_thread(reversal.reverse, engine, thread_id, plan, overwrite=key != "enter")
    notice, files = agent.session.conversation.notice, context.app.count(len(outcome.restored), "{} file", "{} files")
    words = "Undid “{}”: {} put back. /redo reverses it." if undoing else "Redid “{}”: {} put back."
    notice(say(words, one_line(plan.turn.request, 40), files))
    if outcome.kept:
        notice(say("Kept as you have them: {}", ", ".join(outcome.kept)), "warning")
    for path, why in outcome.failed.items():
        notice(say("Could not put back {}: {}", path, why), "warning")
    context.view.transcript.follow()


def _draw_plan(context: Context, plan: reversal.Plan, width: int, ink: Ink) -> Sequence[Line]:
    def rows(changes: list[FileChange]) -> list[Line]:
        lines = []
        for change in changes[:_LISTED]:
            word, color = (
                (context.app.say("restore"), ink.success) if change.new else (context.app.say("delete "), ink.error)
            )
            lines.append(Line(clip([Segment(f"{word}  ", color), span(change.path)], width)))
        more = len(changes) - _LISTED
        return lines + plain(context.app.say("and {} more", more), width, ink.muted) * (more > 0)

    lines = [Line(clip([Segment("❯ ", ink.primary + BOLD), span(one_line(plan.turn.request, width), BOLD)], width))]
    if shared := [change for change in plan.files if change.shared]:
        for brought, words in (
            (False, "You have changed these since:"),
            (True, "These came from where undo does not reach, and may be the only copies:"),
        ):
            if apart := [change for change in shared if change.brought == brought]:
                lines += [BLANK, *plain(context.app.say(words), width, ink.warning + BOLD), *rows(apart)]
    if others := [change for change in plan.files if not change.shared]:
        lines += [BLANK, *plain(context.app.say("As the agent left them:"), width, BOLD) * bool(shared), *rows(others)]
    return lines if plan.files else [*lines, BLANK, *plain(context.app.say("The files are that way already."), width)]
