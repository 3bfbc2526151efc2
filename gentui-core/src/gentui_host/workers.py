"""Finds the synchronous work that worker threads are doing. A cancellation does not reach it."""

from __future__ import annotations

import os
import sys
import threading
import traceback
from types import FrameType

from gentui_host.user_files import is_user_file

_POOL_FILES = (os.path.join("concurrent", "futures", "thread.py"), os.path.join("anyio", "_backends", "_asyncio.py"))


def running_jobs() -> set[FrameType]:
    """Return a frame for each job that a thread is working on. It stays the same for as long as the job lasts."""
    jobs = set()
    for thread_id, innermost in sys._current_frames().items():  # noqa: SLF001 (it is documented)
        if thread_id == threading.main_thread().ident:
            continue
        frames = [frame for frame, _ in traceback.walk_stack(innermost)]
        frames = [frame for frame in reversed(frames) if frame.f_code.co_filename != threading.__file__]
        job = _job_among(frames)
        if job is not None:
            jobs.add(job)
    return jobs


def _job_among(frames: list[FrameType]) -> FrameType | None:
    """Return the frame that a pool has called or, in another library's thread, the first of the user's."""
    if not frames or is_user_file(frames[0].f_code.co_filename):
        # The user's code started this thread, and may mean it to last.
        return None
    in_pool = frames[0].f_code.co_filename.endswith(_POOL_FILES)
    for frame in frames:
        file = frame.f_code.co_filename
        if is_user_file(file):
            return frame
        is_waiting_for_work = os.path.basename(file) == "queue.py"
        if in_pool and not file.endswith(_POOL_FILES):
            return None if is_waiting_for_work else frame
    return None
