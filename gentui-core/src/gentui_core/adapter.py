"""Helpers for a package that adds a Client, so that it reads and writes data as Gentui's own Clients do.

What only some Clients need is imported on first use, so that a Client with no network does not wait for httpx.
"""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterable
from contextlib import aclosing
from typing import Any

from gentui_core.protocol.wire import RequestEncoder, parse_json, to_json
from gentui_core.stopwatch import Stopwatch, stopwatch_for
from gentui_core.transport.traceparent import current_traceparent
from gentui_host.spans import OpenSpan, Tracer

__all__ = [
    "OpenSpan",
    "RequestEncoder",
    "Stopwatch",
    "Tracer",
    "current_traceparent",
    "is_loopback",
    "is_refusal",
    "is_this_machine",
    "parse_json",
    "read_sse_frames",
    "stopwatch_for",
    "to_json",
]


async def read_sse_frames(chunks: AsyncIterable[bytes]) -> AsyncGenerator[str, None]:
    """Yield the data of each server-sent event in a response body, as a frame that a Client can pass on.

    Raises ProtocolError for an event that is too large.
    """
    from gentui_core.transport.sse import read_sse

    async with aclosing(read_sse(chunks)) as events:
        async for event in events:
            yield event.data


def is_loopback(host: str) -> bool:
    """Return whether `host` is `localhost` or a loopback address. Only there may a credential go unencrypted."""
    from gentui_core.transport import guards

    return guards.is_loopback(host)


def is_this_machine(host: str) -> bool:
    """Return whether a request to `host` is meant for this machine, and so must not go through a proxy.

    Unlike `is_loopback`, it accepts `0.0.0.0`, `::` and names that end in `.localhost`.
    """
    from gentui_core.transport import connections

    return connections.is_this_machine(host)


def is_refusal(payload: Any, schema: dict[str, Any] | None) -> bool:
    """Return whether a resume entry's `payload` means no, for an interrupt with this response schema.

    It reads the schema as the app does when it offers Reject. With no schema, no is `{"approved": false}`.
    """
    from gentui_core.approvals.options import options_of

    return any(option.verdict == "no" and option.matches(payload) for option in options_of(schema))
