"""Makes a checkpointer fit for the adapter."""

from __future__ import annotations

import asyncio
import copy
from contextlib import suppress
from functools import partial
from typing import Any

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


async def mended_saver(saver: Any, thread_id: str) -> Any:
    """Return a copy of the saver that is asynchronous, as the adapter needs, and whose stored rejections stay false."""
    mended = copy.copy(saver)
    try:
        await saver.aget_tuple({"configurable": {"thread_id": thread_id, "checkpoint_id": events.new_id()}})
    except NotImplementedError:
        for name in ("get_tuple", "put", "put_writes", "get_delta_channel_history", "get_transcript"):
            if hasattr(saver, name):
                setattr(mended, f"a{name}", partial(asyncio.to_thread, getattr(saver, name)))
    read = mended.aget_tuple

    def restore(saved: Any) -> Any:
        for _, channel, answers in getattr(saved, "pending_writes", None) or ():
            if channel == "__resume__" and isinstance(answers, list):
                answers[:] = map(false_if_rejection, answers)
        return saved

    async def aget_tuple(config: Any) -> Any:
        return restore(await read(config))

    mended.get_tuple = lambda config: restore(saver.get_tuple(config))
    mended.aget_tuple = aget_tuple
    return mended
