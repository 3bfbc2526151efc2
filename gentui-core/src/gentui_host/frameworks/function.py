"""A function from the user's text to the reply, or a generator of the reply's pieces. Either may be async."""

from __future__ import annotations

import asyncio
import functools
import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Iterator
from contextlib import aclosing
from typing import Any

from gentui_host import events
from gentui_host.errors import HostError
from gentui_host.framework import Framework, Request
from gentui_host.history import text_of

_END = object()


class Function(Framework):
    name = "function"

    @classmethod
    def accepts(cls, value: object) -> bool:
        """Accept a function that needs exactly one argument. One that needs none is a factory."""
        is_function = inspect.isfunction(value) or inspect.ismethod(value) or isinstance(value, functools.partial)
        return is_function and takes(value, "text") and not takes(value)

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        yield events.run_started(request)
        texts = [text_of(message) for message in request["messages"] if message["role"] == "user"]
        if not texts:
            raise HostError("The request has no message from the user.")
        reply = await asyncio.to_thread(self.source.agent, texts[-1])
        if inspect.isawaitable(reply):
            reply = await reply
        if reply is None:
            raise HostError("The function returned None.", fix="Return the reply, or yield its pieces.")
        if not isinstance(reply, str | Iterator | AsyncIterable):
            yield events.run_finished(request, result=reply)
            return
        message_id = events.new_id()
        async with aclosing(_pieces(reply)) as pieces:
            async for piece in pieces:
                if not isinstance(piece, str):
                    raise HostError(f"The function yielded {type(piece).__name__}.", fix="Yield only text.")
                if piece:
                    yield events.text(message_id, piece)
        yield events.run_finished(request)


def takes(function: Any, *arguments: object) -> bool:
    """Return whether `function` can be called with just these arguments."""
    try:
        inspect.signature(function).bind(*arguments)
    except (TypeError, ValueError):
        return False
    return True


async def _pieces(reply: str | Iterator[Any] | AsyncIterable[Any]) -> AsyncGenerator[Any, None]:
    if isinstance(reply, str):
        yield reply
    elif isinstance(reply, AsyncIterable):
        async for piece in reply:
            yield piece
    else:
        while (piece := await asyncio.to_thread(next, reply, _END)) is not _END:
            yield piece
