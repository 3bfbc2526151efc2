"""`/undo` and `/redo`: a plan for the user to confirm, and carrying it out. Both functions block."""

from __future__ import annotations

import contextlib
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from gentui_core.errors import UsageError
from gentui_core.text import first_names, one_line
from uv_agent.threads.change_records import FileChange, FileState, Gap, Reversal
from uv_agent.threads.history import close_abandoned_calls
from uv_agent.threads.records import Note
from uv_agent.threads.store import ThreadStore
from uv_agent.undo import restore
from uv_agent.undo.gaps import describe_gaps
from uv_agent.undo.ledger import FILE_GAPS, Ledger, TurnChanges
from uv_agent.undo.open_files import database_of, open_for_writing
from uv_agent.undo.restoration import Outcome, Restoration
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
    thread_length: int
    """The number of records in the thread, by which a plan is known to be out of date."""
    files: list[FileChange] = field(default_factory=list)
    """Each from what it is now to what it will be. `shared` marks one that is left alone unless the user says so:
    they have changed it, it is `moved_in`, or it is `in_use`."""
    folders: list[FileChange] = field(default_factory=list)
    in_use: set[str] = field(default_factory=set)
    """The files that a running program has open for writing."""
    blocked: dict[str, str] = field(default_factory=dict)
    """The paths that will have to stay as they are, each with the reason."""
    gaps: list[Gap] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing that it could change, even by overwriting."""
        return not (self.files or self.folders)

    @property
    def keeps_every_file(self) -> bool:
        """Whether it has files, and changes none of them unless the user has them overwritten."""
        return bool(self.files) and all(change.shared for change in self.files)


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
        files = _changes_to_undo(turn, ledger.redone.get(turn.id))
        folders = turn.folders
    elif direction == "redo" and ledger.undone:
        turn, undo = ledger.undone[-1]
        files = _changes_to_redo(turn, undo)
        folders = undo.folders or []
    else:
        return None
    plan = Plan(direction, turn, len(thread.records))
    for change in folders:
        _plan_folder(stores.workspace, plan, change)
    for change in files:
        _plan_file(stores.workspace, plan, change)
    plan.gaps = [gap for gap in turn.gaps if _stands(stores.workspace, gap, plan)]
    _set_apart_files_in_use(stores.workspace, plan)
    stores.snapshots.objects.require(change.new.blob for change in plan.files if change.new)
    return plan


def reverse(stores: Stores, thread_id: str, plan: Plan, *, overwrite: bool, skip: bool = False) -> Outcome:
    """Carry out a plan, and tell the model of it.

    With `overwrite`, the files that the user has changed are put back too. Their version is stored first, for the way
    back. A reversal that keeps every file does not count, so that a second try is not taken for the next turn's. With
    `skip` it does.
    """
    workspace = stores.workspace
    objects = stores.snapshots.objects
    with stores.threads.open(thread_id, title="", workspace=workspace) as thread, objects.locked():
        if len(thread.records) != plan.thread_length:
            raise UsageError(
                "The thread has changed since the preview", "Nothing was changed.", f"Run /{plan.direction} again."
            )
        outcome = Outcome(failed=dict(plan.blocked), gaps=plan.gaps)
        paths = [change.path for change in plan.files]
        if plan.keeps_every_file and not overwrite:
            outcome.kept = paths
        else:
            restoration = Restoration(workspace, objects, outcome, overwrite=overwrite)
            restoration.run(plan.files, plan.folders, knows_folders=plan.turn.knows_folders)
        kept_a_file = not set(paths).isdisjoint(outcome.kept)
        if kept_a_file and not (outcome.restored or outcome.folders or skip):
            outcome.counts = False
            return outcome
        close_abandoned_calls(thread)
        folders = outcome.folders or None
        thread.append(Reversal(type=plan.direction, turn=plan.turn.id, files=outcome.restored, folders=folders))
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


def _plan_file(workspace: Path, plan: Plan, change: FileChange) -> None:
    """Plan the step from a file's present state back to `change.old`, unless it is that way already."""
    try:
        now = restore.read_state(workspace, change.path)
    except OSError as error:
        plan.blocked[change.path] = error.strerror or str(error)
        return
    wanted = _wanted_state(change, now)
    if now == wanted:
        return
    step = FileChange(path=change.path, old=now, new=wanted, private=change.private)
    if change.shared or not restore.is_same(now, change.new):
        step.shared = True
    elif change.moved_in:
        step.shared = True
        step.moved_in = True
    plan.files.append(step)


def _wanted_state(change: FileChange, now: FileState | None) -> FileState | None:
    """Return `change.old`, but with the file's present permissions if the turn left those alone."""
    if now is None or change.old is None or change.new is None:
        return change.old
    is_ours = restore.is_same(now, change.new) or restore.is_same(now, change.old)
    if change.old.mode == change.new.mode and is_ours and stat.S_ISREG(now.mode):
        return FileState(mode=now.mode, blob=change.old.blob)
    return change.old


def _plan_folder(workspace: Path, plan: Plan, change: FileChange) -> None:
    """Plan the step from a folder's present state back to `change.old`, unless it is that way already."""
    try:
        now = restore.read_folder_state(workspace, change.path)
    except OSError as error:
        plan.blocked[f"{change.path}/"] = error.strerror or str(error)
        return
    # If the turn only changed its permissions and the user has removed it since, it stays removed.
    if now != change.old and (now or change.new is None):
        plan.folders.append(FileChange(path=change.path, old=now, new=change.old))


def _stands(workspace: Path, gap: Gap, plan: Plan) -> bool:
    """Say whether a gap keeps a reversal from being whole.

    An undo leaves the gaps as the turn left them, so a redo misses only those that are gone, or that it has to
    work in.
    """
    path = gap.path.removesuffix("/")
    is_missing = False
    if gap.kind in FILE_GAPS:
        with contextlib.suppress(OSError):
            is_missing = restore.read_mode(workspace, path) is None
    if plan.direction == "redo":
        steps = [*plan.files, *plan.folders] if gap.kind in FILE_GAPS else []
        is_worked_in = any(f"{step.path}/".startswith(f"{path}/") for step in steps)
        return is_worked_in or (is_missing and gap.new is not None)
    return not (is_missing and gap.old is None)


def _set_apart_files_in_use(workspace: Path, plan: Plan) -> None:
    """Mark the files that a running program is writing, and keep each SQLite database together with its side files.

    The program would go on with the file that was replaced, and half of a database is a corrupt one.
    """
    databases = {database_of(change.path) for change in plan.files}
    paths = databases | {change.path for change in plan.files}
    busy = {database_of(path) for path in open_for_writing(workspace, paths)}
    apart = busy | {database_of(change.path) for change in plan.files if change.shared}
    for change in plan.files:
        if database_of(change.path) in busy:
            plan.in_use.add(change.path)
        if database_of(change.path) in apart:
            change.shared = True


def _note(plan: Plan, outcome: Outcome) -> str:
    """Write what the model is told of a reversal."""
    verb = "undid" if plan.direction == "undo" else "redid"
    moment = "before" if plan.direction == "undo" else "after"
    extent = "the" if outcome.is_whole else "only part of the"
    request = one_line(plan.turn.request, _REQUEST_CHARACTERS)
    text = f'The user {verb} {extent} file changes of the turn "{request}".'
    beyond = {gap.path for gap in outcome.gaps}
    if restored := [change.path for change in outcome.restored if change.path not in beyond]:
        text += f" These are as they were {moment} it: {first_names(restored, _NAMED_PATHS)}."
    if left := [*outcome.kept, *outcome.failed]:
        text += f" These were left as they are: {first_names(left, _NAMED_PATHS)}."
    if outcome.gaps:
        lines = describe_gaps(outcome.gaps)
        if len(lines) > _NAMED_PATHS:
            lines = [*lines[:_NAMED_PATHS], f"and {len(lines) - _NAMED_PATHS:,} more"]
        text += f" This could not be put back: {'; '.join(lines)}."
    return text
