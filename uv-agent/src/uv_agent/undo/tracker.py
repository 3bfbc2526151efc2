"""Takes a snapshot on each side of a script, so that what the user edits between scripts is not laid to the turn."""

from __future__ import annotations

import asyncio
import contextlib
import json
import time
from collections.abc import Callable

from uv_agent.paths import write_private
from uv_agent.threads.records import Changes, Tally
from uv_agent.threads.store import Thread
from uv_agent.undo.diff import tally
from uv_agent.undo.git import UndoOff
from uv_agent.undo.ledger import Ledger, current_turn
from uv_agent.undo.snapshots import MAX_FILE_BYTES, Snapshot, Snapshots


class Tracker:
    """For a thread whose lock is held. A failure here is a warning, and never ends the turn."""

    def __init__(self, snapshots: Snapshots, thread: Thread, warn: Callable[[str], None] = lambda text: None) -> None:
        self._snapshots = snapshots
        self._thread = thread
        self._warn = warn
        self._before: Snapshot | None = None
        self._began = 0.0
        self._pending = snapshots.objects.folder / f"pending-{thread.id}.json"

    async def before_turn(self) -> None:
        if self._pending.exists():
            await self._off_the_loop(self.recover)

    async def before_script(self) -> None:
        await self._off_the_loop(self._begin)
        for path in self._before.oversized[:5] if self._before else ():
            self._warn(f"Undo leaves out {path}, which is larger than {MAX_FILE_BYTES // 10**6} MB.")

    async def after_script(self) -> None:
        if self._before is not None:
            await self._off_the_loop(self._end)

    async def after_turn(self) -> Tally | None:
        """The turn's tally, if it changed files and has none yet."""
        await self.after_script()
        records = self._thread.records
        last = next((record for record in reversed(records) if isinstance(record, Changes | Tally)), None)
        if not isinstance(last, Changes):
            return None
        files = Ledger(records).turns[last.turn].files
        await self._off_the_loop(lambda: self._thread.append(tally(self._snapshots.objects, last.turn, files)))
        return records[-1] if isinstance(records[-1], Tally) else None

    def recover(self) -> None:
        """After a host was killed in mid-script. The user may have had a hand in any of what has changed since."""
        with contextlib.suppress(FileNotFoundError, ValueError, TypeError):
            self._before = Snapshot(**json.loads(self._pending.read_bytes()))
            self._began = self._pending.stat().st_mtime
            self._end(shared=True)

    def _begin(self) -> None:
        self._before = self._snapshots.take()
        self._began = time.time()
        write_private(self._pending, json.dumps(vars(self._before)).encode())

    def _end(self, *, shared: bool = False) -> None:
        before, self._before = self._before, None
        assert before is not None
        try:
            files = self._snapshots.changes(before, self._snapshots.take(same_rules=not shared))
            brought = self._snapshots.brought_in(before, files, self._began)
        finally:
            self._pending.unlink(missing_ok=True)
        if files:
            files = [
                change.model_copy(update={"shared": shared, "brought": change.path in brought}) for change in files
            ]
            self._thread.append(Changes(turn=current_turn(self._thread.records), files=files))

    async def _off_the_loop(self, work: Callable[[], None]) -> None:
        """A stop waits for it, since it writes to a thread that the stop is about to close."""
        task = asyncio.ensure_future(asyncio.to_thread(work))
        try:
            await asyncio.wait([task])
        finally:
            try:
                await task
            except UndoOff as off:
                self._warn(f"{off.title}. {off.detail} {off.fix}".strip())
