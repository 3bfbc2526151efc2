"""`/undo` and `/redo`: a plan for the user to confirm, and carrying it out. Both functions block."""

from __future__ import annotations

import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from gentui_core.errors import UsageError
from gentui_core.text import one_line
from uv_agent.threads.history import close_abandoned_calls
from uv_agent.threads.records import FileChange, FileState, Note, Reversal
from uv_agent.threads.store import ThreadStore
from uv_agent.undo import restore
from uv_agent.undo.git import ObjectStore
from uv_agent.undo.ledger import Ledger, TurnChanges
from uv_agent.undo.snapshots import Snapshots
from uv_agent.undo.tracker import Tracker

Direction = Literal["undo", "redo"]

_NAMED_PATHS = 30
_REQUEST_CHARACTERS = 80


class Stores(Protocol):
    """The parts of the engine that an undo needs."""

    workspace: Path
    threads: ThreadStore
    snapshots: Snapshots


@dataclass
class Plan:
    """What an undo or a redo would do."""

    direction: Direction
    turn: TurnChanges
    files: list[FileChange]
    """Each from what it is now to what it will be. `shared` marks one that is left alone unless the user says so:
    they have changed it, or it is `moved_in`."""
    thread_length: int
    """The number of records in the thread, by which a plan is known to be out of date."""


@dataclass
class Outcome:
    """What became of each file of a plan. `failed` gives the reason for each of its paths."""

    restored: list[FileChange] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def plan_reversal(stores: Stores, thread_id: str, direction: Direction) -> Plan | None:
    """Plan the thread's next undo or redo, or return None if there is no such turn. Raises UsageError."""
    stores.snapshots.check()
    if not stores.threads.exists(thread_id):
        return None
    with stores.threads.open(thread_id, title="", workspace=stores.workspace) as thread:
        Tracker(stores.snapshots, thread).recover()
    ledger = Ledger(thread.records)
    if direction == "undo" and ledger.done:
        turn = ledger.done[-1]
        changes = _changes_to_undo(turn, ledger.redone.get(turn.id))
    elif direction == "redo" and ledger.undone:
        turn, undo = ledger.undone[-1]
        changes = _changes_to_redo(turn, undo)
    else:
        return None
    files = []
    for change in changes:
        if planned := _plan_file(stores.workspace, change):
            files.append(planned)
    return Plan(direction, turn, files, len(thread.records))


def reverse(stores: Stores, thread_id: str, plan: Plan, *, overwrite: bool) -> Outcome:
    """Carry out a plan, and tell the model of it.

    With `overwrite`, the files that the user has changed are put back too. Their version is stored first, for the way
    back.
    """
    workspace = stores.workspace
    objects = stores.snapshots.objects
    with stores.threads.open(thread_id, title="", workspace=workspace) as thread, objects.locked():
        if len(thread.records) != plan.thread_length:
            raise UsageError("The thread has moved on", "Nothing was changed.", f"Run /{plan.direction} again.")
        outcome = _restore_files(workspace, objects, plan.files, overwrite=overwrite)
        close_abandoned_calls(thread)
        thread.append(Reversal(type=plan.direction, turn=plan.turn.id, files=outcome.restored))
        thread.append(Note(text=_note(plan, outcome)))
    return outcome


def _changes_to_undo(turn: TurnChanges, redo: Reversal | None) -> list[FileChange]:
    """Return the turn's changes. Where a redo overwrote the user's version, that is the one to go back to."""
    if redo is None:
        return turn.files
    overwritten = {change.path: change.old for change in redo.files if change.shared}
    changes = []
    for change in turn.files:
        old = overwritten.get(change.path, change.old)
        changes.append(change.model_copy(update={"old": old}))
    return changes


def _changes_to_redo(turn: TurnChanges, undo: Reversal) -> list[FileChange]:
    """Return the undo's own changes. What it put back is the user's, if it is not what the turn began with."""
    changes = []
    for change in undo.files:
        shared = not restore.is_same(change.new, turn.by_path[change.path].old)
        changes.append(change.model_copy(update={"shared": shared}))
    return changes


def _plan_file(workspace: Path, change: FileChange) -> FileChange | None:
    """Return the step from a file's present state back to `change.old`, or None if it is that way already."""
    try:
        now = restore.read_state(workspace, change.path)
    except OSError as error:
        raise UsageError(f"Cannot read {change.path}", error.strerror or "", "Nothing was changed.") from None
    if restore.is_same(now, change.old):
        return None
    wanted = _wanted_state(change, now)
    if change.shared or not restore.is_same(now, change.new):
        return FileChange(path=change.path, old=now, new=wanted, shared=True)
    return FileChange(path=change.path, old=now, new=wanted, shared=change.moved_in, moved_in=change.moved_in)


def _wanted_state(change: FileChange, now: FileState | None) -> FileState | None:
    """Return `change.old`, but with the file's present mode if only its content has to go back.

    A snapshot misses a chmod that leaves the executable bit alone, so the file's own mode is the better one.
    """
    if now is None or change.old is None or change.new is None:
        return change.old
    if change.old.mode == change.new.mode and restore.is_same(now, change.new) and stat.S_ISREG(now.mode):
        return FileState(mode=now.mode, blob=change.old.blob)
    return change.old


def _restore_files(workspace: Path, objects: ObjectStore, files: list[FileChange], *, overwrite: bool) -> Outcome:
    """Give each file its `new` state. One that has changed since it was planned is kept."""
    outcome = Outcome()
    contents = objects.read(change.new.blob for change in files if change.new)
    deletions = [change for change in files if change.new is None]
    writes = [change for change in files if change.new is not None]
    # Deletions come first, since a file may stand where a folder has to go.
    for change in deletions + writes:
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
            outcome.restored.append(change.model_copy(update={"moved_in": False}))
        except OSError as error:
            outcome.failed[change.path] = error.strerror or str(error)
    return outcome


def _note(plan: Plan, outcome: Outcome) -> str:
    """Write what the model is told of a reversal."""
    verb = "undid" if plan.direction == "undo" else "redid"
    moment = "before" if plan.direction == "undo" else "after"
    text = f'The user {verb} the file changes of the turn "{one_line(plan.turn.request, _REQUEST_CHARACTERS)}".'
    if restored := [change.path for change in outcome.restored]:
        text += f" These are as they were {moment} it: {_name_some(restored)}."
    if left := [*outcome.kept, *outcome.failed]:
        text += f" These were left as they are: {_name_some(left)}."
    return text


def _name_some(paths: list[str]) -> str:
    text = ", ".join(paths[:_NAMED_PATHS])
    if len(paths) > _NAMED_PATHS:
        text += f" and {len(paths) - _NAMED_PATHS} more"
    return text
