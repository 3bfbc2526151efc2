"""A snapshot on each side of a script, so that what the user edits between scripts is not counted as the turn's."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Callable

from gentui_core.text import visible_name
from uv_agent.threads.change_records import Changes, FileChange, Gap, Tally
from uv_agent.threads.store import StoredThread
from uv_agent.undo.compare import Difference, compare
from uv_agent.undo.diff import tally
from uv_agent.undo.git import SnapshotGone, UndoOff, object_id
from uv_agent.undo.ledger import Ledger, current_turn
from uv_agent.undo.open_files import is_log, open_for_writing
from uv_agent.undo.pending import pending_file, read_pending, write_pending
from uv_agent.undo.repository import repository_gaps
from uv_agent.undo.snapshots import MAX_FILE_BYTES, Snapshot, Snapshots

_NAMED_OVERSIZED_FILES = 5
_STORED_GAPS = 500
_CLOCK_SLACK_SECONDS = 2  # The coarsest file systems keep times to this.
_EMPTY_BLOB = object_id(b"")


class Tracker:
    """Records what each script changes, in a thread whose lock is held.

    A failure here is a warning, and never ends the turn.
    """

    def __init__(
        self, snapshots: Snapshots, thread: StoredThread, warn: Callable[[str], None] = lambda text: None
    ) -> None:
        self._snapshots = snapshots
        self._thread = thread
        self._warn = warn
        self._script_is_open = False
        self._before: Snapshot | None = None
        self._began = 0.0
        self._pending = pending_file(snapshots.objects, thread.id)

    async def before_turn(self) -> None:
        if self._pending.exists():
            await self._run_in_thread(self.recover)

    async def before_script(self) -> None:
        await self._run_in_thread(self._begin)
        self._script_is_open = True
        if self._before is None:
            return
        for path in self._before.oversized[:_NAMED_OVERSIZED_FILES]:
            self._warn(f"Undo leaves out {visible_name(path)}, which is larger than {MAX_FILE_BYTES // 10**6} MB.")

    async def after_script(self) -> Changes | None:
        """Store what the script changed, and return that, if there is anything."""
        if not self._script_is_open and self._before is None:
            return None
        self._script_is_open = False
        length = len(self._thread.records)
        await self._run_in_thread(self._end)
        added = self._thread.records[length:]
        return next((record for record in added if isinstance(record, Changes)), None)

    async def after_turn(self) -> Tally | None:
        """Store and return the turn's tally, if it changed files and has none yet."""
        await self.after_script()
        changes = self._untallied_changes()
        if changes is None:
            return None
        files = Ledger(self._thread.records).turns[changes.turn].files
        # A turn that waited for an answer until its snapshots were pruned has no tally. /undo tells of that.
        with contextlib.suppress(SnapshotGone):
            await self._run_in_thread(lambda: self._thread.append(tally(self._snapshots.objects, changes.turn, files)))
        last = self._thread.records[-1]
        return last if isinstance(last, Tally) else None

    def recover(self) -> None:
        """Record the changes of a script whose host was killed. The user may have had a hand in any of them."""
        if not self._pending.exists():
            return
        with self._snapshots.objects.locked():
            self._began = self._pending.stat().st_mtime
            is_whole = True
            with contextlib.suppress(SnapshotGone):
                self._before, is_whole = read_pending(self._snapshots.objects, self._pending)
            self._end(shared=True, files_only=not is_whole)

    def _untallied_changes(self) -> Changes | None:
        """Return the thread's latest changes to files, unless a tally follows them."""
        for record in reversed(self._thread.records):
            # In a thread that changes no files this passes every record, and `isinstance` is slow on models.
            if record.type == "tally":
                return None
            if record.type == "changes" and record.files:
                return record
        return None

    def _begin(self) -> None:
        # Under one lock, so that a prune finds the pending file along with the snapshot.
        with self._snapshots.objects.locked():
            self._before = self._snapshots.take()
            self._began = time.time()
            write_pending(self._pending, self._before)

    def _end(self, *, shared: bool = False, files_only: bool = False) -> None:
        """Take the second snapshot, and store how it differs from the first, or else that this is not known."""
        before = self._before
        self._before = None
        changes = Changes(turn=current_turn(self._thread.records), files=[], gaps=[Gap(kind="unrecorded", new="")])
        with contextlib.ExitStack() as stack:
            try:
                if before:
                    stack.enter_context(self._snapshots.objects.locked())
                    with contextlib.suppress(SnapshotGone):
                        changes = self._changes_since(before, shared=shared)
                        if files_only:
                            changes = Changes(turn=changes.turn, files=changes.files)
            finally:
                if changes.files or changes.folders or changes.gaps:
                    self._thread.append(changes)
                with contextlib.suppress(OSError):
                    self._pending.unlink()

    def _changes_since(self, before: Snapshot, *, shared: bool) -> Changes:
        after = self._snapshots.take(follows=before)
        difference = compare(before.tree, after.tree)
        self._drop_running_logs(difference)
        self._trace_contents(before, difference.files)
        for change in [*difference.files, *difference.folders]:
            change.shared = shared
        gaps = difference.gaps
        if not any(gap.path == ".git/" for gap in gaps):
            gaps = repository_gaps(before.repository, after.repository) + gaps
        return Changes(
            turn=current_turn(self._thread.records),
            files=difference.files,
            folders=difference.folders,
            gaps=_at_most(gaps, _STORED_GAPS) or None,
        )

    def _drop_running_logs(self, difference: Difference) -> None:
        """Leave out the ignored logs that a running program is adding to. They would be in every turn."""
        running = open_for_writing(self._snapshots.workspace, [path for path in difference.grown if is_log(path)])
        difference.files = [change for change in difference.files if change.path not in running]
        difference.gaps = [gap for gap in difference.gaps if gap.path not in running]

    def _trace_contents(self, before: Snapshot, changes: list[FileChange]) -> None:
        """Mark the copies of ignored files as private, and the files that were moved in from beyond the snapshot.

        A move keeps a file's time, so it is older than the script, and yet the earlier snapshot lacks its content.
        """
        if not changes:
            return
        files = [file for folder in before.tree.walk() for file in folder.files.values()]
        known = {file.blob for file in files}
        private = {file.blob for file in files if file.ignored} - {file.blob for file in files if not file.ignored}
        for change in changes:
            if change.new is None:
                continue
            if change.new.blob in private and change.new.blob != _EMPTY_BLOB:
                change.private = True
            with contextlib.suppress(OSError):
                modified = (self._snapshots.workspace / change.path).lstat().st_mtime
                change.moved_in = change.new.blob not in known and modified < self._began - _CLOCK_SLACK_SECONDS

    async def _run_in_thread(self, work: Callable[[], None]) -> None:
        """Run blocking work off the event loop, and turn UndoOff, or a failure of the disk, into a warning.

        A stop waits for the work, since it writes to a stored thread that the stop is about to close.
        """
        task = asyncio.ensure_future(asyncio.to_thread(work))
        try:
            await asyncio.wait([task])
        finally:
            try:
                await task
            except UndoOff as off:
                self._warn(f"{off.title}. {off.detail} {off.fix}".strip())
            except OSError as error:
                self._warn(f"Undo is off. Cannot keep a snapshot in {self._snapshots.objects.folder}: {error}")


def _at_most(gaps: list[Gap], limit: int) -> list[Gap]:
    if len(gaps) <= limit:
        return gaps
    return [*gaps[:limit], Gap(kind="more", new="")]
