"""Keeps Python's garbage collector, which stops every thread while it works, from being felt at the keyboard."""

from __future__ import annotations

import gc
import threading
import time
from collections.abc import Mapping
from queue import SimpleQueue

# A collection takes 5 to 15 ms for 10,000 objects. Only that of the oldest generation walks more than 12,000.
_YOUNG_OBJECTS = 4000
_YOUNG_COLLECTIONS = 1
# After this many collections of the middle generation, a full one is due: when the app is quiet, or at any time.
_DUE_WHEN_QUIET = 50
_DUE_AT_ANY_TIME = 750
_QUIET_SECONDS = 2
_QUIET_CPU_SECONDS = 0.01


def collect_in_short_pauses() -> None:
    """Collect new objects a few at a time, and all of them only when nothing has happened for a while."""
    # What has been imported lives for good, and need not be walked by each collection.
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS, _YOUNG_COLLECTIONS, _DUE_AT_ANY_TIME)
    # This kind of queue can be used inside a collection, where taking a lock could deadlock.
    requests: SimpleQueue[None] = SimpleQueue()

    def after_collection(phase: str, details: Mapping[str, int]) -> None:
        if phase == "stop" and _is_due() and requests.empty():
            requests.put(None)

    gc.callbacks.append(after_collection)
    threading.Thread(target=_collect_when_quiet, args=(requests,), daemon=True).start()


def _is_due() -> bool:
    return gc.get_count()[2] >= _DUE_WHEN_QUIET


def _collect_when_quiet(requests: SimpleQueue[None]) -> None:
    while True:
        requests.get()
        while _is_due():
            cpu_before = time.process_time()
            time.sleep(_QUIET_SECONDS)
            if time.process_time() - cpu_before < _QUIET_CPU_SECONDS:
                gc.collect()
