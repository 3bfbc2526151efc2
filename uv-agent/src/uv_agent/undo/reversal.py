"""`/undo` and `/redo`: a plan for the user to confirm, and carrying it out. Both functions block."""

from __future__ import annotations

import stat
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from gentui_core.errors import UsageError
from gentui_core.text import one_line
from uv_agent.threads.history import close_abandoned_calls
from uv_agent.threads.records import FileChange, Note, Reversal
from uv_agent.undo import restore
from uv_agent.undo.ledger import Ledger, TurnChanges
from uv_agent.undo.tracker import Tracker

if TYPE_CHECKING:
    from uv_agent.engine.engine import Engine

Direction = Literal["undo", "redo"]

_NAMED = 30


@dataclass
class Plan:
    direction: Direction
    turn: TurnChanges
    files: list[FileChange]
    """Each from what it is now to what it will be. `shared` marks one that is left alone unless the user says so:
    they have changed it, or it is `brought`."""
    records: int
    """The thread's length, by which a plan is known to be out of date."""


@dataclass
class Outcome:
    restored: list[FileChange] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def plan_reversal(engine: Engine, thread_id: str, direction: Direction) -> Plan | None:
    """None if there is no such turn. Raises UsageError."""
    engine.snapshots.check()
    if not engine.threads.exists(thread_id):
        return None
    with engine.threads.open(thread_id, title="", workspace=engine.workspace) as thread:
        Tracker(engine.snapshots, thread).recover()
    ledger = Ledger(thread.records)
    if direction == "undo" and ledger.done:
        turn = ledger.done[-1]
        # A redo may have overwritten the user's version, which is then the one to go back to.
        redo = ledger.redone.get(turn.id)
        replaced = {change.path: change.old for change in redo.files if change.shared} if redo else {}
        changes = [each.model_copy(update={"old": replaced.get(each.path, each.old)}) for each in turn.files]
    elif direction == "redo" and ledger.undone:
        turn, undo = ledger.undone[-1]
        # What an undo put back is the user's own, if it is not what the turn began with.
        changes = [
            each.model_copy(update={"shared": not restore.is_same(each.new, turn.by_path[each.path].old)})
            for each in undo.files
        ]
    else:
        return None
    files = []
    for change in changes:
        try:
            now = restore.read_state(engine.workspace, change.path)
        except OSError as error:
            raise UsageError(f"Cannot read {change.path}", error.strerror or "", "Nothing was changed.") from None
        if restore.is_same(now, change.old):
            continue
        wanted = change.old
        if now and wanted and change.new and wanted.mode == change.new.mode and restore.is_same(now, change.new):
            # A snapshot misses a chmod that leaves the executable bit alone, so the file's own mode is the better one.
            wanted = wanted.model_copy(update={"mode": now.mode if stat.S_ISREG(now.mode) else wanted.mode})
        shared = change.shared or not restore.is_same(now, change.new)
        brought = change.brought and not shared
        files.append(FileChange(path=change.path, old=now, new=wanted, shared=shared or brought, brought=brought))
    return Plan(direction, turn, files, len(thread.records))


def reverse(engine: Engine, thread_id: str, plan: Plan, *, overwrite: bool) -> Outcome:
    """With `overwrite`, also the files that the user has changed. Their version is stored first, for the way back."""
    workspace, objects, outcome = engine.workspace, engine.snapshots.objects, Outcome()
    with engine.threads.open(thread_id, title="", workspace=workspace) as thread, objects.locked():
        if len(thread.records) != plan.records:
            raise UsageError("The thread has moved on", "Nothing was changed.", f"Run /{plan.direction} again.")
        contents = objects.read(change.new.blob for change in plan.files if change.new)
        # Deletions come first, since a file may stand where a folder has to go.
        for change in sorted(plan.files, key=lambda change: change.new is not None):
            try:
                now = restore.read_state(workspace, change.path)
                if (change.shared and not overwrite) or not restore.is_same(now, change.old):
                    outcome.kept.append(change.path)
                    continue
                if change.shared and now:
                    objects.write(restore.read_content(workspace, change.path))
                if change.new:
                    restore.write(workspace, change.path, contents[change.new.blob], change.new.mode)
                else:
                    restore.remove(workspace, change.path)
                outcome.restored.append(change.model_copy(update={"brought": False}))
            except OSError as error:
                outcome.failed[change.path] = error.strerror or str(error)
        close_abandoned_calls(thread)
        thread.append(Reversal(type=plan.direction, turn=plan.turn.id, files=outcome.restored))
        thread.append(Note(text=_note(plan, outcome)))
    return outcome


def _note(plan: Plan, outcome: Outcome) -> str:
    def some(paths: list[str]) -> str:
        return ", ".join(paths[:_NAMED]) + (f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else "")

    verb, moment = ("undid", "before") if plan.direction == "undo" else ("redid", "after")
    text = f'The user {verb} the file changes of the turn "{one_line(plan.turn.request, 80)}".'
    if outcome.restored:
        text += f" These are as they were {moment} it: {some([change.path for change in outcome.restored])}."
    if left := [*outcome.kept, *outcome.failed]:
        text += f" These were left as they are: {some(left)}."
    return text
