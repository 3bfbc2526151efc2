"""Runs core's ASGI app with uvicorn."""

from __future__ import annotations

import errno
import os
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress

from gentui_core.client import Client
from gentui_core.errors import UsageError
from gentui_core.transport.asgi import MAX_REQUEST_BYTES, create_app
from gentui_core.transport.guards import MAX_PORT, is_loopback

try:
    import uvicorn
except ModuleNotFoundError:
    raise UsageError(
        "Serving needs uvicorn, which is not installed",
        fix="Install gentui-core with its `server` extra, or add the package: pip install uvicorn",
    ) from None

__all__ = ["serve"]

_SHUTDOWN_SECONDS = 10


def serve(
    client: Client,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    no_auth: bool = False,
    origins: Iterable[str] = (),
    max_request_bytes: int = MAX_REQUEST_BYTES,
    on_ready: Callable[[str], None] = lambda url: None,
) -> None:
    """Serve `client` until Ctrl+C or SIGTERM, then stop its runs and close it. `on_ready` gets the URL of /agent.

    A `host` other than loopback needs `token`, or `no_auth` where a gateway such as AgentCore checks the callers.
    Port 0 takes a free one. Raises UsageError if it may not or cannot listen.
    """
    # With `no_auth`, a gateway on this machine may also pass on its own callers' Host.
    public = no_auth or not is_loopback(host)
    if public and token is None and not no_auth:
        raise UsageError(
            f"Listening on {host or 'every interface'} would let other machines run this agent",
            fix="Give it a token. If a gateway such as AgentCore checks the callers, pass --no-auth.",
        )
    app = create_app(client, token=token, public=public, origins=origins, max_request_bytes=max_request_bytes)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            name = f"[{host}]" if ":" in host else host
            on_ready(f"http://{name}:{listener.getsockname()[1]}/agent")

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            # uvicorn waits for open responses, and a run may go on for minutes.
            for run in app.state.runs:
                run.shut_down()
            await super().shutdown(sockets)

    config = uvicorn.Config(
        app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=_SHUTDOWN_SECONDS
    )
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        Server(config).run([listener])


def listen(host: str, port: int) -> socket.socket:
    """Open the listening socket. Binding here, not in uvicorn, gives an error that can name its fix."""
    if not 0 <= port <= MAX_PORT:
        raise UsageError(f"{port} is not a port", fix="Give a number up to 65535, or 0 for any free one.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", None) or 0
        fix = "Choose another with --port." if code in (errno.EADDRINUSE, errno.EACCES) else "Check --host."
        reason = os.strerror(code) if code > 0 else str(error)
        raise UsageError(f"Cannot listen on {host}, port {port}", reason, fix) from None
    # asyncio sets this only on sockets of its own making. Without it, a token can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
