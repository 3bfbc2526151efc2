"""A snapshot on each side of a script, so that what the user edits between scripts is not counted as the turn's."""

from __future__ import annotations

import asyncio
import contextlib
import json
import time
from collections.abc import Callable

from uv_agent.paths import write_private
from uv_agent.threads.records import Changes, Tally
from uv_agent.threads.store import StoredThread
from uv_agent.undo.diff import tally
from uv_agent.undo.git import UndoOff
from uv_agent.undo.ledger import Ledger, current_turn
from uv_agent.undo.snapshots import MAX_FILE_BYTES, Snapshot, Snapshots

_NAMED_OVERSIZED_FILES = 5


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
        self._before: Snapshot | None = None
        self._began = 0.0
        self._pending = snapshots.objects.folder / f"pending-{thread.id}.json"
        """Holds the snapshot from before a script while it runs, in case the host is killed."""

    async def before_turn(self) -> None:
        if self._pending.exists():
            await self._run_in_thread(self.recover)

    async def before_script(self) -> None:
        await self._run_in_thread(self._begin)
        if self._before is None:
            return
        for path in self._before.oversized[:_NAMED_OVERSIZED_FILES]:
            self._warn(f"Undo leaves out {path}, which is larger than {MAX_FILE_BYTES // 10**6} MB.")

    async def after_script(self) -> Changes | None:
        """Store and return what the script changed, if anything."""
        if self._before is None:
            return None
        await self._run_in_thread(self._end)
        last = self._thread.records[-1]
        return last if isinstance(last, Changes) else None

    async def after_turn(self) -> Tally | None:
        """Store and return the turn's tally, if it changed files and has none yet."""
        await self.after_script()
        changes = self._untallied_changes()
        if changes is None:
            return None
        files = Ledger(self._thread.records).turns[changes.turn].files
        await self._run_in_thread(lambda: self._thread.append(tally(self._snapshots.objects, changes.turn, files)))
        last = self._thread.records[-1]
        return last if isinstance(last, Tally) else None

    def recover(self) -> None:
        """Record the changes of a script whose host was killed. The user may have had a hand in any of them."""
        with contextlib.suppress(FileNotFoundError, ValueError, TypeError):
            self._before = Snapshot(**json.loads(self._pending.read_bytes()))
            self._began = self._pending.stat().st_mtime
            self._end(shared=True)

    def _untallied_changes(self) -> Changes | None:
        """Return the thread's latest changes, unless a tally follows them."""
        for record in reversed(self._thread.records):
            if isinstance(record, Tally):
                return None
            if isinstance(record, Changes):
                return record
        return None

    def _begin(self) -> None:
        self._before = self._snapshots.take()
        self._began = time.time()
        write_private(self._pending, json.dumps(vars(self._before)).encode())

    def _end(self, *, shared: bool = False) -> None:
        """Take the second snapshot, and store how it differs from the first."""
        before = self._before
        assert before is not None
        self._before = None
        try:
            after = self._snapshots.take(same_rules=not shared)
            changes = self._snapshots.changes(before, after)
            moved_in = self._snapshots.moved_in(before, changes, self._began)
        finally:
            self._pending.unlink(missing_ok=True)
        files = [
            change.model_copy(update={"shared": shared, "moved_in": change.path in moved_in}) for change in changes
        ]
        if files:
            self._thread.append(Changes(turn=current_turn(self._thread.records), files=files))

    async def _run_in_thread(self, work: Callable[[], None]) -> None:
        """Run blocking work off the event loop, and turn UndoOff into a warning.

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
