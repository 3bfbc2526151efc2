"""The host's end of `uv_agent_runtime`'s calls: one JSON line each way, on a socket that lives for one run."""

from __future__ import annotations

import asyncio
import contextlib
import json
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

from gentui_core.errors import GentuiError

Handler = Callable[[str, dict[str, Any]], Awaitable[Any]]

_MAX_CALL_BYTES = 1024 * 1024


@contextlib.asynccontextmanager
async def open_channel(handle: Handler, socket_folder: Path | None = None) -> AsyncIterator[str]:
    """Yield the address for the script. Leaving the block cancels any call that is still being answered.

    It is a loopback port, or with `socket_folder`, a Unix socket there, which a script with no network can reach.
    """
    token = secrets.token_hex(16)
    calls: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(_answer(reader, writer, token, handle))
        calls.add(task)
        task.add_done_callback(calls.discard)

    if socket_folder is None:
        server = await asyncio.start_server(accept, "127.0.0.1", 0, limit=_MAX_CALL_BYTES)
        _, place = server.sockets[0].getsockname()
    else:
        place = socket_folder / secrets.token_hex(4)
        server = await asyncio.start_unix_server(accept, place, limit=_MAX_CALL_BYTES)
    try:
        yield f"{place}:{token}"
    finally:
        server.close()
        if isinstance(place, Path):
            place.unlink(missing_ok=True)
        for task in calls:
            task.cancel()
        await asyncio.gather(*calls, return_exceptions=True)


async def _answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, token: str, handle: Handler) -> None:
    """Answer one connection. Any local user can connect, so whatever is not a request with the token gets no reply."""
    with contextlib.closing(writer), contextlib.suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        request = json.loads(await reader.readline())
        if not secrets.compare_digest(request["token"], token):
            return
        try:
            reply = {"result": await handle(request["method"], request["params"])}
        except (GentuiError, OSError, ValueError, TypeError) as error:
            reply = {"error": str(error)}
        writer.write(json.dumps(reply).encode() + b"\n")
        await writer.drain()
