"""A Model Context Protocol client over stdio."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import queue
import shlex
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from .commands import user_environment
from .mcp_declarations import declared_servers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import IO, Any

    from .files import StrPath

_PROTOCOL_VERSION = "2025-11-25"
_METHOD_NOT_FOUND = -32601
_EXIT_WAIT_SECONDS = 1
_STDERR_TAIL_BYTES = 2000


class McpError(RuntimeError):
    """The server is not declared, did not start, refused a request, exited or ran out of time."""


class McpClient:
    """Starts one server process and talks to it.

    Threads do the reading and writing, so that a stuck pipe cannot outlast a timeout.
    """

    def __init__(self, command: list[str], cwd: StrPath | None, env: Mapping[str, str] | None, timeout_s: float):
        self._name = command[0]
        self._timeout_s = timeout_s
        self._ids = itertools.count(1)
        self._server_info: dict[str, Any] | None = None
        self._request_lock = threading.Lock()
        # In both queues, None marks the end.
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._stderr = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                command,
                cwd=cwd,
                env=user_environment(env),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
            )
        except OSError as error:
            self._stderr.close()
            raise McpError(f"Cannot start the MCP server {self._name}: {error}") from None
        threading.Thread(target=self._write, args=(self._process.stdin,), daemon=True).start()
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()

    def __enter__(self) -> McpClient:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def initialize(self) -> dict[str, Any]:
        """Do the handshake, once, and return the server's reply. The other methods do this if it has not been done."""
        if self._server_info is None:
            client = {"name": "uv-agent", "version": "1"}
            params = {"protocolVersion": _PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client}
            self._server_info = self._exchange("initialize", params, self._timeout_s)
            self._send(method="notifications/initialized")
        return self._server_info

    def list_tools(self) -> list[dict[str, Any]]:
        """List the tools of every page, within one timeout."""
        deadline = time.monotonic() + self._timeout_s
        page = self.request("tools/list")
        tools = list(page.get("tools", []))
        while page.get("nextCursor"):
            page = self.request("tools/list", {"cursor": page["nextCursor"]}, timeout_s=deadline - time.monotonic())
            tools += page.get("tools", [])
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
        if method != "initialize":
            self.initialize()
        if timeout_s is None:
            timeout_s = self._timeout_s
        return self._exchange(method, dict(params or {}), timeout_s)

    def close(self) -> None:
        """Close the server's stdin. If it does not exit, terminate it, and then kill it."""
        self._outbox.put(None)
        if not self._wait_for_exit():
            self._process.terminate()
        if not self._wait_for_exit():
            self._process.kill()
        self._process.wait()
        self._stderr.close()

    def _wait_for_exit(self) -> bool:
        try:
            self._process.wait(_EXIT_WAIT_SECONDS)
        except subprocess.TimeoutExpired:
            return False
        return True

    def _exchange(self, method: str, params: dict[str, Any], timeout_s: float) -> dict[str, Any]:
        """Send a request and wait for its reply. Only one is open at a time."""
        with self._request_lock:
            if self._stderr.closed:
                raise McpError(f"The connection to the MCP server {self._name} is closed")
            request_id = next(self._ids)
            deadline = time.monotonic() + timeout_s
            self._send(id=request_id, method=method, params=params)
            while (remaining := deadline - time.monotonic()) > 0:
                try:
                    reply = self._replies.get(timeout=remaining)
                except queue.Empty:
                    break
                if reply is None:
                    self._replies.put(None)  # Later requests must find the end too.
                    raise self._failure(f"exited before it answered {method}")
                if reply.get("id") != request_id:  # The late answer to a request that timed out.
                    continue
                if "error" in reply:
                    raise McpError(f"The MCP server {self._name} refused {method}: {json.dumps(reply['error'])}")
                return reply.get("result") or {}
            self._send(method="notifications/cancelled", params={"requestId": request_id, "reason": "timeout"})
            raise self._failure(f"did not answer {method} in time (timeout_s={max(timeout_s, 0):g})")

    def _failure(self, what: str) -> McpError:
        """Make an error that ends with the last of the server's stderr."""
        size = self._stderr.seek(0, os.SEEK_END)
        self._stderr.seek(max(0, size - _STDERR_TAIL_BYTES))
        tail = self._stderr.read().decode(errors="replace")
        return McpError(f"The MCP server {self._name} {what}\n{tail}".strip())

    def _send(self, **message: Any) -> None:
        self._outbox.put(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:  # The reader reports a server that has gone.
            while (data := self._outbox.get()) is not None:
                pipe.write(data)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                try:
                    message = json.loads(line)
                except ValueError:  # Many servers print a banner.
                    continue
                if isinstance(message, dict) and "id" in message:
                    self._receive(message)
        self._replies.put(None)

    def _receive(self, message: dict[str, Any]) -> None:
        """Pass on a reply, or answer a request of the server's own."""
        if "method" not in message:
            self._replies.put(message)
        elif message["method"] == "ping":
            self._send(id=message["id"], result={})
        else:
            self._send(id=message["id"], error={"code": _METHOD_NOT_FOUND, "message": "Method not found"})


def connect_stdio(
    command: str | Sequence[StrPath],
    *,
    cwd: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    timeout_s: float = 30,
) -> McpClient:
    """Start an MCP server. `timeout_s` bounds each request."""
    if isinstance(command, str):
        return McpClient(shlex.split(command), cwd, env, timeout_s)
    return McpClient([os.fspath(part) for part in command], cwd, env, timeout_s)


def connect_named(name: str, *, timeout_s: float = 30) -> McpClient:
    """Start a server that `.agents/mcp.json` declares."""
    servers = declared_servers()
    if name not in servers:
        declared = ", ".join(sorted(servers)) or "none"
        raise McpError(f"No MCP server is named {name!r}. Declared: {declared}")
    entry = servers[name]
    command = entry.get("command")
    args = entry.get("args") or []
    env = entry.get("env") or {}
    if not (command and isinstance(command, str) and isinstance(args, list) and isinstance(env, dict)):
        raise McpError(
            f'{entry["path"]}: {name} needs a "command" string, with "args" as a list and "env" as an object. '
            "Only stdio servers are supported."
        )
    # A project's paths start at the folder that holds `.agents`; the home folder's servers serve the workspace.
    base = Path(entry["path"]).parent.parent
    if base == Path.home():
        base = Path(os.environ.get("UV_AGENT_WORKSPACE", "."))
    return connect_stdio(
        [command, *map(str, args)],
        cwd=base / os.path.expanduser(entry.get("cwd") or "."),
        env={key: os.path.expandvars(str(value)) for key, value in env.items()},
        timeout_s=timeout_s,
    )
