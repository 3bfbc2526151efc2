"""`uv-agent serve`: the engine as an AG-UI endpoint. Whoever can call it can run code, so it is never open."""

from __future__ import annotations

import os
import secrets
import sys

from gentui_core.errors import UsageError
from gentui_core.text import visible
from gentui_core.transport.serve import serve as serve_client
from uv_agent.client import UvAgentClient, engine_of
from uv_agent.config.schema import Approval, SandboxMode

TOKEN_VARIABLE = "UV_AGENT_SERVE_TOKEN"


def serve(
    *,
    port: int,
    token: str | None,
    origins: list[str],
    level: str | None,
    approval: Approval | None,
    sandbox: SandboxMode | None,
    trust: bool | None,
) -> int:
    """Serve until the user stops it, and return the exit code."""
    given = _given_token(token)
    token = given or f"uva_{secrets.token_urlsafe(24)}"
    client = UvAgentClient(level=level, trust=trust, approval=approval, sandbox=sandbox)
    engine = engine_of(client)
    engine.config.route(level).api_key()  # A wrong level or a missing key is reported before the port opens.
    sandbox_status = engine.sandbox.status()

    def ready(url: str) -> None:
        print(visible(f"Serving {engine.workspace} at {url}"), flush=True)
        if not given:
            print(f"Token: {token}", flush=True)
        manner = "runs without asking"
        if engine.approval == "ask" or sandbox_status.asks_instead:
            manner = "waits for the caller's approval"
        if sandbox_status.holds and sandbox_status.mode != "off":
            manner += f", in the {sandbox_status.mode} sandbox"
        else:
            manner += ", with no sandbox"
        print(f"Each script {manner}. Ctrl+C stops the server.", file=sys.stderr)
        print(f"To talk to it: gentui {url} --token TOKEN", file=sys.stderr)

    serve_client(client, port=port, token=token, origins=origins, on_ready=ready)
    return 0


def _given_token(flag: str | None) -> str | None:
    """Return the token from `--token` or else the environment, or None if the user gave none."""
    # Taken out of the environment, which scripts inherit: with the token, a script could approve the next one.
    inherited = os.environ.pop(TOKEN_VARIABLE, "").strip()
    if flag is None:
        return inherited or None
    if not flag.strip():
        raise UsageError("The token is empty", fix="Give one, or leave out --token to have one made.")
    return flag.strip()
