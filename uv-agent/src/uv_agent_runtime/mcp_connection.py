"""JSON-RPC with an MCP server, whatever carries it."""

from __future__ import annotations

import abc
import itertools
import json
import queue
import threading
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from .mcp_secrets import Secrets

_METHOD_NOT_FOUND = -32601
_NOTIFICATION_SECONDS = 5
# These are never cancelled: an older server accepts no notification before its handshake.
_OPENING_METHODS = ("server/discover", "initialize")


class McpError(RuntimeError):
    """The server is not declared, cannot be reached, refused a request, exited or ran out of time."""


class McpTimeout(McpError):
    pass


class McpDisconnected(McpError):
    pass


class McpRefusal(McpError):
    """The server answered with a JSON-RPC error, an HTTP error status, or both."""

    def __init__(self, message: str, error: object = None, status: int | None = None) -> None:
        super().__init__(message)
        fields = error if isinstance(error, dict) else {}
        self.code = fields.get("code")
        self.data = fields.get("data")
        self.status = status


class McpSessionEnded(McpRefusal):
    """The server no longer knows the session, and did not carry out the request."""


class Connection(abc.ABC):
    """Sends requests, one at a time, and waits for their replies.

    A subclass reads and writes in threads, so that a stuck pipe or socket cannot outlast a timeout.
    """

    can_discover = True
    has_headers = False

    def __init__(self, name: str, secrets: Secrets) -> None:
        self.name = name
        self.secrets = secrets
        self.protocol_version: str | None = None
        self._closed = False
        self._ids = itertools.count(1)
        self._request_lock = threading.Lock()
        # A request's id with its reply or failure. None marks the end of the connection.
        self._replies: queue.SimpleQueue[tuple[object, dict[str, Any] | McpError] | None] = queue.SimpleQueue()

    def exchange(
        self, method: str, params: Mapping[str, Any], timeout_s: float, headers: Mapping[str, str] | None = None
    ) -> dict[str, Any]:
        """Send a request and return its result."""
        with self._request_lock:
            if self._closed:
                raise McpError(f"The connection to the MCP server {self.name} is closed")
            request_id = next(self._ids)
            deadline = time.monotonic() + timeout_s
            request = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
            if timeout_s > 0:
                self._send_request(request, headers or {}, timeout_s)
            reply = self._wait_for_reply(request_id, method, deadline)
        if reply is None:
            if method not in _OPENING_METHODS:
                self._cancel(request_id)
            what = f"did not answer {method} in time (timeout_s={max(timeout_s, 0):g})"
            raise McpTimeout(self.describe(what) + self._last_words())
        if "error" in reply:
            error = self.secrets.hide_in_values(reply["error"])
            raise McpRefusal(self.describe(f"refused {method}: {json.dumps(error)}"), error)
        result = reply.get("result") or {}
        if not isinstance(result, dict):
            raise McpRefusal(self.describe(f"answered {method} with a result that is not an object"))
        return result

    def notify(self, method: str, **params: Any) -> None:
        notification: dict[str, Any] = {"jsonrpc": "2.0", "method": method}
        if params:
            notification["params"] = params
        self._send_one_way(notification, _NOTIFICATION_SECONDS)

    def describe(self, what: str) -> str:
        return f"The MCP server {self.name} {what}"

    def fallback(self, error: McpError, timeout_s: float) -> Connection | None:
        """Return another connection to the server, if its age may be why this one failed to open with `error`."""
        return None

    def close(self) -> None:
        self._closed = True

    @abc.abstractmethod
    def _send_request(self, request: dict[str, Any], headers: Mapping[str, str], timeout_s: float) -> None:
        """Start to send a request. Its reply is to reach `_receive`."""

    @abc.abstractmethod
    def _send_one_way(self, message: dict[str, Any], timeout_s: float) -> None:
        """Send a message that gets no reply, ahead of any that is sent later."""

    def _cancel(self, request_id: int) -> None:
        self.notify("notifications/cancelled", requestId=request_id, reason="timeout")

    def _last_words(self) -> str:
        """Return what the server has said that may explain a timeout or its end, from a new line."""
        return ""

    def _describe_end(self, method: str) -> str:
        return self.describe(f"closed the connection before it answered {method}")

    def _wait_for_reply(self, request_id: int, method: str, deadline: float) -> dict[str, Any] | None:
        while (remaining := deadline - time.monotonic()) > 0:
            try:
                item = self._replies.get(timeout=remaining)
            except queue.Empty:
                break
            if item is None:
                self._replies.put(None)  # Later requests must find the end too.
                raise McpDisconnected(self._describe_end(method) + self._last_words())
            reply_id, reply = item
            if reply_id != request_id:  # The late answer to a request that timed out.
                continue
            if isinstance(reply, McpError):
                raise reply
            return reply
        return None

    def _receive(self, data: bytes) -> object:
        """Pass on a reply, and return its id; or answer a request of the server's own."""
        try:
            message = json.loads(data)
        except (ValueError, RecursionError):  # Many servers print a banner.
            return None
        if not isinstance(message, dict) or "id" not in message:
            return None
        if "method" not in message:
            self._replies.put((message["id"], message))
            return message["id"]
        answer = {"jsonrpc": "2.0", "id": message["id"]}
        if message["method"] == "ping":
            answer["result"] = {}
        else:
            answer["error"] = {"code": _METHOD_NOT_FOUND, "message": "Method not found"}
        self._send_one_way(answer, _NOTIFICATION_SECONDS)
        return None
