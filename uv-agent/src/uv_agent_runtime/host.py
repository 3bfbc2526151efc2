"""Calls to the uv-agent process that runs this script.

They go over a socket of their own: on stdout they would collide with what the script prints, and a nested
agent needs a provider key, which only the host holds.
"""

from __future__ import annotations

import json
import os
import socket
import sys
from dataclasses import dataclass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .files import StrPath

MAX_CALL_BYTES = 1024 * 1024


@dataclass(frozen=True)
class AskResult:
    text: str
    returncode: int
    thread_id: str | None
    stderr: str


def call_host(method: str, **params: Any) -> Any:
    """Send one request to the host and return its result. Raises RuntimeError if the host reports an error."""
    address = os.environ.get("UV_AGENT_CHANNEL")
    if not address:
        raise RuntimeError(f"{method}() works only in a script that uv-agent runs")
    place, token = address.rsplit(":", 1)
    request = json.dumps({"token": token, "method": method, "params": params}, default=str).encode() + b"\n"
    if len(request) > MAX_CALL_BYTES:
        raise ValueError(f"{method}() takes at most 1 MiB. Write the data to a file and pass its path.")
    is_port = place.isdecimal()
    with socket.socket(socket.AF_INET if is_port else socket.AF_UNIX) as connection:
        connection.connect(("127.0.0.1", int(place)) if is_port else place)
        connection.sendall(request)
        with connection.makefile("rb") as replies:
            line = replies.readline()
    if not line:
        raise RuntimeError(f"uv-agent did not answer {method}()")
    reply = json.loads(line)
    if "error" in reply:
        raise RuntimeError(reply["error"])
    return reply["result"]


def emit_event(kind: str, **payload: Any) -> None:
    """Show a structured event to the user, and add it to the run's result and log."""
    event = {"kind": kind, **payload}
    if "UV_AGENT_CHANNEL" in os.environ:
        call_host("emit_event", event=event)
    else:  # A saved script still runs by hand.
        print(json.dumps(event, default=str), file=sys.stderr)


def emit_progress(message: str, **payload: Any) -> None:
    emit_event("progress", message=message, **payload)


def emit_result(**payload: Any) -> None:
    emit_event("result", **payload)


def look_at(path: StrPath, *, note: str = "") -> None:
    """Show a PNG, JPEG, GIF or WebP image to the model in its next step."""
    call_host("look_at", path=os.path.abspath(path), note=note)


def ask(
    prompt: str,
    *,
    level: str | None = None,
    cwd: StrPath | None = None,
    timeout_s: float | None = 300,
    check: bool = False,
) -> AskResult:
    """Give a task to a nested agent, in a thread of its own, and wait for its answer."""
    folder = os.path.abspath(cwd or ".")
    reply = call_host("ask", prompt=prompt, level=level, cwd=folder, timeout_s=timeout_s)
    result = AskResult(**reply)
    if check and result.returncode:
        raise RuntimeError(f"The nested agent failed: {result.stderr}")
    return result


def saved_scripts(limit: int = 32) -> list[dict[str, Any]]:
    """List this project's saved scripts, the most recently used first."""
    scripts: list[dict[str, Any]] = call_host("saved_scripts", limit=limit)
    return scripts


def thread_digest(thread_id: str) -> dict[str, Any]:
    """Return a thread's title, latest summary and last messages, without tool output."""
    digest: dict[str, Any] = call_host("thread_digest", thread_id=thread_id)
    return digest


def list_thread_digests(limit: int = 10) -> list[dict[str, Any]]:
    """List digests of this project's threads, the most recently used first."""
    digests: list[dict[str, Any]] = call_host("list_thread_digests", limit=limit)
    return digests
