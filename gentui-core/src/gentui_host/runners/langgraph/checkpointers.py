"""Makes a checkpointer fit for the adapter."""

from __future__ import annotations

import asyncio
import copy
from contextlib import suppress
from functools import partial
from typing import Any

from langgraph._internal._constants import NO_WRITES
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from gentui_host import events
from gentui_host.runners.langgraph.questions import Rejection, false_if_rejection


class AnyValueSerializer:
    """LangGraph's serializer, which here keeps a value that it cannot write. The user never asked for checkpoints."""

    def __init__(self) -> None:
        self._serializer = JsonPlusSerializer()

    def dumps_typed(self, value: Any) -> Any:
        if not isinstance(value, Rejection):
            with suppress(TypeError, ValueError):
                return self._serializer.dumps_typed(value)
        return ("object", value)

    def loads_typed(self, data: tuple[str, Any]) -> Any:
        kind, value = data
        return value if kind == "object" else self._serializer.loads_typed(data)


async def mended_saver(saver: Any, thread_id: str, replaced_writes: set[tuple[str, str]]) -> Any:
    """Return a copy of the saver that is asynchronous, as the adapter needs, and whose stored rejections stay false.

    It leaves out `replaced_writes`, each a task and a key, which would undo an edit of the user's.
    """
    mended = copy.copy(saver)
    try:
        await saver.aget_tuple({"configurable": {"thread_id": thread_id, "checkpoint_id": events.new_id()}})
    except NotImplementedError:
        for name in ("get_tuple", "put", "put_writes", "get_delta_channel_history", "get_transcript"):
            if hasattr(saver, name):
                setattr(mended, f"a{name}", partial(asyncio.to_thread, getattr(saver, name)))
    read = mended.aget_tuple

    def unless_replaced(write: Any) -> Any:
        task, key, _ = write
        # A task that had no write left would run again.
        return (task, NO_WRITES, None) if (task, key) in replaced_writes else write

    def restore(saved: Any) -> Any:
        for _, channel, answers in getattr(saved, "pending_writes", None) or ():
            if channel == "__resume__" and isinstance(answers, list):
                answers[:] = map(false_if_rejection, answers)
        if replaced_writes and saved and saved.pending_writes:
            return saved._replace(pending_writes=[unless_replaced(write) for write in saved.pending_writes])
        return saved

    async def aget_tuple(config: Any) -> Any:
        return restore(await read(config))

    mended.get_tuple = lambda config: restore(saver.get_tuple(config))
    mended.aget_tuple = aget_tuple
    return mended
