"""A Model Context Protocol client."""

from __future__ import annotations

import contextlib
import os
import shlex
import sys
import threading
import time

from .commands import user_environment
from .mcp_connection import McpError as McpError
from .mcp_connection import McpRefusal, McpSessionEnded
from .mcp_declarations import read_declarations, script_workspace
from .mcp_headers import has_valid_marks, routing_headers
from .mcp_opening import HEADER_MISMATCH, STATELESS_VERSION, negotiate, shake_hands, with_metadata
from .mcp_secrets import Secrets
from .mcp_settings import StdioSettings, UnusableServer, resolve
from .mcp_stdio import StdioConnection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from .files import StrPath
    from .mcp_connection import Connection

_RETRY_PAUSE_SECONDS = 0.1


class McpClient:
    """Talks to one server, in the revision of the protocol that it speaks."""

    def __init__(self, connection: Connection, timeout_s: float):
        self._connection = connection
        self._timeout_s = timeout_s
        self._description: dict[str, Any] | None = None
        self._opening_lock = threading.Lock()
        self._input_schemas: dict[object, object] = {}

    def __enter__(self) -> McpClient:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def initialize(self) -> dict[str, Any]:
        """Return the server's `protocolVersion`, `capabilities` and `serverInfo`. The other methods call this first.

        A server that has no handshake is described in the same form.
        """
        with self._opening_lock:
            if self._description is None:
                self._description = self._open()
            return self._description

    def list_tools(self) -> list[dict[str, Any]]:
        """List the tools of every page, within one timeout."""
        self.initialize()
        deadline = time.monotonic() + self._timeout_s
        page = self.request("tools/list")
        tools = list(page.get("tools", []))
        while page.get("nextCursor"):
            page = self.request("tools/list", {"cursor": page["nextCursor"]}, timeout_s=deadline - time.monotonic())
            tools += page.get("tools", [])
        if self._needs_routing_headers:
            tools = _routable(tools)
            self._input_schemas = {tool.get("name"): tool.get("inputSchema") for tool in tools}
        return tools

    def call_tool(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, timeout_s: float | None = None
    ) -> dict[str, Any]:
        """Call a tool and return the protocol's result: `content`, and perhaps `structuredContent` and `isError`."""
        return self.request("tools/call", {"name": name, "arguments": dict(arguments or {})}, timeout_s=timeout_s)

    def request(
        self, method: str, params: Mapping[str, Any] | None = None, *, timeout_s: float | None = None
    ) -> dict[str, Any]:
        """Send any request and return its result."""
        params = dict(params or {})
        if timeout_s is None:
            timeout_s = self._timeout_s
        if method == "initialize":
            return self._connection.exchange(method, params, timeout_s)
        self.initialize()
        if self._is_stateless:
            result = self._request_without_session(method, params, timeout_s)
        else:
            result = self._request_in_session(method, params, timeout_s)
        if result.get("isError"):  # A tool's failure often quotes the key that was refused.
            result = self._connection.secrets.hide_in_values(result)
        return result

    def close(self) -> None:
        """End the session, or the server's process."""
        self._connection.close()

    @property
    def _is_stateless(self) -> bool:
        return self._connection.protocol_version == STATELESS_VERSION

    @property
    def _needs_routing_headers(self) -> bool:
        return self._is_stateless and self._connection.has_headers

    def _open(self) -> dict[str, Any]:
        try:
            return negotiate(self._connection, self._timeout_s)
        except McpError as error:
            fallback = self._connection.fallback(error, self._timeout_s)
            if fallback is None:
                raise
        self._connection.close()
        self._connection = fallback
        return shake_hands(fallback, self._timeout_s)

    def _request_in_session(self, method: str, params: dict[str, Any], timeout_s: float) -> dict[str, Any]:
        with contextlib.suppress(McpSessionEnded):
            return self._connection.exchange(method, params, timeout_s)
        shake_hands(self._connection, timeout_s)
        return self._connection.exchange(method, params, timeout_s)

    def _request_without_session(self, method: str, params: dict[str, Any], timeout_s: float) -> dict[str, Any]:
        if method == "ping":  # This revision has none, and discovery shows as well that the server is alive.
            self._exchange_with_metadata("server/discover", {}, timeout_s)
            return {}
        deadline = time.monotonic() + timeout_s
        result = self._exchange_with_metadata(method, params, timeout_s)
        # A server that is not ready asks for the same request again, with a state of its own.
        while result.get("resultType") == "input_required":
            if result.get("inputRequests") or "requestState" not in result:
                raise McpError(self._connection.describe(f"wants input for {method}, which a script cannot give"))
            time.sleep(_RETRY_PAUSE_SECONDS)
            again = {**params, "requestState": result["requestState"]}
            result = self._exchange_with_metadata(method, again, deadline - time.monotonic())
        return result

    def _exchange_with_metadata(self, method: str, params: dict[str, Any], timeout_s: float) -> dict[str, Any]:
        params = with_metadata(params)
        if method != "tools/call" or not self._needs_routing_headers:
            return self._connection.exchange(method, params, timeout_s, routing_headers(method, params, None))
        # A tool's schema says which of its arguments must also be sent as headers.
        if params.get("name") not in self._input_schemas:
            with contextlib.suppress(McpRefusal):
                self.list_tools()
        try:
            return self._call_with_routing_headers(params, timeout_s)
        except McpRefusal as refusal:
            if refusal.code != HEADER_MISMATCH:
                raise
        self.list_tools()  # The schema has changed.
        return self._call_with_routing_headers(params, timeout_s)

    def _call_with_routing_headers(self, params: dict[str, Any], timeout_s: float) -> dict[str, Any]:
        headers = routing_headers("tools/call", params, self._input_schemas.get(params.get("name")))
        return self._connection.exchange("tools/call", params, timeout_s, headers)


def _routable(tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Leave out the tools that ask for headers which cannot be sent, as the specification requires."""
    kept = []
    for tool in tools:
        if has_valid_marks(tool.get("inputSchema")):
            kept.append(tool)
        else:
            print(f"The MCP tool {tool.get('name')} is left out: its x-mcp-header is not valid.", file=sys.stderr)
    return kept


def connect_stdio(
    command: str | Sequence[StrPath],
    *,
    cwd: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    timeout_s: float = 30,
) -> McpClient:
    """Start an MCP server. `timeout_s` bounds each request."""
    words = shlex.split(command) if isinstance(command, str) else [os.fspath(part) for part in command]
    return McpClient(StdioConnection(StdioSettings(words[0], words, cwd, env, Secrets())), timeout_s)


def connect_named(name: str, *, timeout_s: float = 30) -> McpClient:
    """Start, or connect to, a server that `.agents/mcp.json` declares."""
    warnings: list[str] = []
    declarations = read_declarations(script_workspace(), warnings)
    if name not in declarations:
        enabled = sorted(each.name for each in declarations.values() if not each.disabled)
        declared = ", ".join(enabled) or "none"
        raise McpError("\n".join([f"No MCP server is named {name!r}. Declared: {declared}", *warnings]))
    try:
        settings = resolve(declarations[name], user_environment())
    except UnusableServer as problem:
        raise McpError(f"The MCP server {name} in {declarations[name].path} cannot be used: {problem}") from None
    if isinstance(settings, StdioSettings):
        return McpClient(StdioConnection(settings), timeout_s)

    from .mcp_http import SseConnection, StreamableConnection  # urllib is slow to import.

    if settings.uses_sse:
        return McpClient(SseConnection(settings, timeout_s), timeout_s)
    return McpClient(StreamableConnection(settings), timeout_s)
