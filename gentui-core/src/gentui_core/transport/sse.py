"""Server-sent events from any source of bytes."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterable
from contextlib import aclosing

import httpx
from httpx_sse import EventSource, ServerSentEvent

from gentui_core.client import trace
from gentui_core.errors import ProtocolError
from gentui_core.protocol.wire import parse_json
from gentui_core.text import count

MAX_EVENT_BYTES = 32 * 1024 * 1024


async def read_sse(chunks: AsyncIterable[bytes], limit: int = MAX_EVENT_BYTES) -> AsyncGenerator[ServerSentEvent, None]:
    """Yield each event that has data. Raises ProtocolError once one has grown past `limit` bytes."""
    size = 0
    body_ended = False

    async def counted() -> AsyncGenerator[bytes, None]:
        """Pass the chunks on, and count their bytes since the last whole event."""
        nonlocal size, body_ended
        async for chunk in chunks:
            size += len(chunk)
            yield chunk
            if size > limit:
                raise ProtocolError(
                    f"An event is larger than {limit / 2**20:g} MB",
                    "The run was stopped there.",
                    "Have the backend send a reference to large data, or split it over several events.",
                )
        body_ended = True
        # httpx-sse drops a last event that no blank line follows.
        yield b"\n\n"

    async with aclosing(counted()) as body:
        # httpx-sse reads only from a response. The encoding takes off a byte order mark.
        response = httpx.Response(200, headers={"content-type": "text/event-stream"}, content=body)
        response.encoding = "utf-8-sig"
        async with aclosing(EventSource(response).aiter_sse()) as events:
            async for event in events:
                size = 0
                if body_ended and event.data.startswith("{") and parse_json(event.data) is None:
                    # The fault is that the stream ended, which the caller will report, and not the JSON.
                    trace("http", f"The body ended {count(len(event.data), 'character')} into an event")
                elif event.data and not event.data.isspace():
                    yield event
