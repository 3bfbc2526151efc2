"""Finding out which revision of MCP a server speaks.

From 2026-07-28 on there is no handshake: each request names its revision, and `server/discover` describes the server.
Earlier revisions begin with `initialize`. As the specification advises, discovery is tried first.
"""

from __future__ import annotations

from .mcp_connection import McpError, McpRefusal, McpTimeout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from .mcp_connection import Connection

STATELESS_VERSION = "2026-07-28"
HEADER_MISMATCH = -32020
_MISSING_CAPABILITY = -32021
_UNSUPPORTED_VERSION = -32022
_HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_CLIENT = {"name": "uv-agent", "version": "1"}
_META = "io.modelcontextprotocol/"
# Some older servers never answer a request that they do not know. One that is only slow is asked again.
_PROBE_SECONDS = 1


def with_metadata(params: Mapping[str, Any]) -> dict[str, Any]:
    """Add what each request must say of the client where there is no handshake."""
    meta = {
        f"{_META}protocolVersion": STATELESS_VERSION,
        f"{_META}clientInfo": _CLIENT,
        f"{_META}clientCapabilities": {},
    }
    return {**params, "_meta": {**meta, **params.get("_meta", {})}}


def negotiate(connection: Connection, timeout_s: float) -> dict[str, Any]:
    """Settle the connection's revision, and describe the server as a reply to `initialize` does."""
    if not connection.can_discover:
        return shake_hands(connection, timeout_s)
    try:
        description = _discover(connection, min(timeout_s, _PROBE_SECONDS))
    except McpTimeout:
        return _negotiate_after_silence(connection, timeout_s)
    return description or shake_hands(connection, timeout_s)


def _negotiate_after_silence(connection: Connection, timeout_s: float) -> dict[str, Any]:
    try:
        return shake_hands(connection, timeout_s)
    except McpRefusal:
        # The server was slow to start, not old.
        if description := _discover(connection, timeout_s):
            return description
        raise


def shake_hands(connection: Connection, timeout_s: float) -> dict[str, Any]:
    params = {"protocolVersion": _HANDSHAKE_VERSIONS[0], "capabilities": {}, "clientInfo": _CLIENT}
    connection.protocol_version = None
    description = connection.exchange("initialize", params, timeout_s)
    version = description.get("protocolVersion")
    connection.protocol_version = version if version in _HANDSHAKE_VERSIONS else _HANDSHAKE_VERSIONS[0]
    connection.notify("notifications/initialized")
    return description


def _discover(connection: Connection, timeout_s: float) -> dict[str, Any] | None:
    """Describe a server that needs no handshake. Returns None for one that does."""
    headers = {"MCP-Protocol-Version": STATELESS_VERSION, "Mcp-Method": "server/discover"}
    try:
        result = connection.exchange("server/discover", with_metadata({}), timeout_s, headers)
    except McpRefusal as refusal:
        if refusal.code in (HEADER_MISMATCH, _MISSING_CAPABILITY):
            raise
        if refusal.code == _UNSUPPORTED_VERSION and isinstance(refusal.data, dict):
            _require_a_handshake_version(connection, refusal.data.get("supported"))
        return None
    versions = result.get("supportedVersions")
    if not isinstance(versions, list) or STATELESS_VERSION not in versions:
        _require_a_handshake_version(connection, versions)
        return None
    connection.protocol_version = STATELESS_VERSION
    meta = result.get("_meta") or {}
    server = meta.get(f"{_META}serverInfo") or {"name": connection.name, "version": ""}
    return {"capabilities": {}, "serverInfo": server, **result, "protocolVersion": STATELESS_VERSION}


def _require_a_handshake_version(connection: Connection, versions: object) -> None:
    """Raise if a server lists its revisions, and a handshake can reach none of them."""
    if isinstance(versions, list) and versions and not any(version in _HANDSHAKE_VERSIONS for version in versions):
        theirs = ", ".join(map(str, versions))
        ours = f"{_HANDSHAKE_VERSIONS[-1]} to {STATELESS_VERSION}"
        raise McpError(connection.describe(f"speaks only MCP {theirs}, and uv-agent speaks {ours}"))
