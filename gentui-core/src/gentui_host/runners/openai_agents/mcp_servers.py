"""Connects the MCP servers that the user's `main` would have connected."""

from __future__ import annotations

import asyncio
from contextvars import Context
from typing import Any, ClassVar

from gentui_host.errors import HostError, describe


class McpServers:
    """The servers that one agent uses. Each stays connected until the last agent that uses it is closed."""

    _connections: ClassVar[dict[int, _Connection]] = {}
    """By the server's identity. The agents that a factory makes may share one."""

    async def connect(self, server: Any) -> None:
        connection = self._connections.get(id(server))
        if connection is None and not _needs_connecting(server):
            return
        if connection is None or connection.has_ended:
            connection = _Connection(server)
            self._connections[id(server)] = connection
        connection.users.add(self)
        await connection.wait_until_open()

    async def disconnect(self, server: Any) -> None:
        connection = self._connections.get(id(server))
        if connection is not None:
            await connection.aclose()

    async def aclose(self) -> None:
        unused = []
        for key, connection in list(self._connections.items()):
            connection.users.discard(self)
            if not connection.users:
                del self._connections[key]
                unused.append(connection)
        await asyncio.gather(*(connection.aclose() for connection in unused))


class _Connection:
    """Keeps a server connected, in a task of its own. The MCP client must be closed by the task that opened it."""

    def __init__(self, server: Any) -> None:
        self.users: set[McpServers] = set()
        self._server = server
        self._has_tried = asyncio.Event()
        self._error: BaseException | None = None
        self._is_closing = False
        # It outlives the turn that starts it, so it takes none of that turn's context.
        self._task = Context().run(asyncio.create_task, self._keep_open())
        self._task.add_done_callback(lambda task: self._has_tried.set())

    @property
    def has_ended(self) -> bool:
        return self._task.done()

    async def wait_until_open(self) -> None:
        await self._has_tried.wait()
        if self._error is not None:
            # A server's default name is its URL, which may hold a key.
            raise HostError("One of the agent's MCP servers did not connect", describe(self._error)) from self._error

    async def aclose(self) -> None:
        if not self._is_closing:
            self._is_closing = True
            self._task.cancel()
        await asyncio.wait([self._task])

    async def _keep_open(self) -> None:
        try:
            await self._server.connect()
            self._has_tried.set()
            # Wait until the task is cancelled.
            await asyncio.Event().wait()
        except (Exception, asyncio.CancelledError) as error:
            self._error = error
        finally:
            await self._server.cleanup()


def _needs_connecting(server: Any) -> bool:
    """Return False for a server that the user has connected, and for one of a class that has no session."""
    return hasattr(server, "session") and server.session is None
