"""What uv-agent sends a model, and what it needs to know of each API."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from gentui_core.models.dialect import Dialect
from gentui_core.models.reply import Call, Json, Listener, ReplyReader
from uv_agent.config.load import Route
from uv_agent.threads.history import InputItem
from uv_agent.threads.records import Reply


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Json


@dataclass(frozen=True)
class Prompt:
    system: str
    items: Sequence[InputItem]
    tools: Sequence[Tool] = ()
    dialect: Dialect = field(default_factory=Dialect)
    """What a Chat Completions server is known to demand. `Models` fills it in."""
    drops_stale_thinking: bool = False
    """The provider has shown that it refuses thinking whose prefix has changed."""


class RetryListener(Listener, Protocol):
    """Is told of a reply as it streams, and of each retry."""

    def retrying(self, notice: str) -> None:
        """Drop what has streamed so far, since the request will be sent again."""


def bearer_headers(key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


@dataclass(frozen=True)
class Api:
    """One wire format."""

    default_path: str
    body: Callable[[Route, Prompt], Json]
    """Encodes a request. A key whose value is None is left out of it."""
    reader: Callable[[Listener], ReplyReader]
    headers: Callable[[str | None], dict[str, str]] = bearer_headers
    prefix: Callable[[Json], str] | None = None
    """Makes a digest of what, in a request's body, the reply's thinking is bound to."""


def is_own(route: Route, reply: Reply) -> bool:
    """Say whether a stored reply came by this same route, and so can go back in its native form."""
    return reply.origin == route.origin and bool(reply.native)


def call_id(route: Route, reply: Reply, call: Call) -> str:
    """Return the id under which a stored call goes to this route."""
    return call.provider_id if is_own(route, reply) else call.id
