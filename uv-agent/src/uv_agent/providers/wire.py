"""What the three wire formats have in common."""

from __future__ import annotations

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gentui_core.errors import ErrorKind, GentuiError
from gentui_core.protocol.wire import parse_json
from uv_agent.config.load import Route
from uv_agent.threads.history import InputItem
from uv_agent.threads.records import Call, Reply, Usage

Json = dict[str, Any]


class ProviderError(GentuiError):
    """The model's API failed, and trying again would not help, or has not.

    Its kind is `unreachable` if no connection was made.
    """

    def __init__(self, title: str, detail: str = "", fix: str = "", *, kind: ErrorKind = "other") -> None:
        super().__init__(title, detail, fix)
        self.kind = kind


class ContextOverflow(ProviderError):
    """The request is larger than the model's window."""


class StreamFailure(Exception):
    """The provider reported an error inside a reply that had begun well."""

    def __init__(self, error: Any) -> None:
        self.error = error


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


class Listener(Protocol):
    """Is told of a reply as it streams."""

    def text(self, delta: str) -> None: ...
    def reasoning(self, delta: str) -> None: ...
    def call_started(self, call: Call) -> None: ...
    def call_arguments(self, call: Call, delta: str) -> None: ...
    def retrying(self, notice: str) -> None:
        """Drop what has streamed so far, since the request will be sent again."""


class Exchange(ABC):
    """One request to one API, and the reading of its reply."""

    default_path: str

    def __init__(self, route: Route, listener: Listener) -> None:
        self.route = route
        self.complete = False
        """The provider has said that the reply is whole. A stream that ends before that was dropped."""
        self.usage: Usage | None = None
        self.cut_short: str | None = None
        self.calls: list[Call] = []
        # These three are only for the request's span, and are not stored.
        self.finish_reason: str | None = None
        self.first_token: float | None = None
        self.cache_write_tokens = 0
        self._listener = listener
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._arguments: dict[str, list[str]] = {}

    def headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def body(self, prompt: Prompt) -> Json:
        """Encode the request. A key whose value is None is left out of it."""

    @abstractmethod
    def read_event(self, event: Json) -> None:
        """Read one event of a streamed reply."""

    @abstractmethod
    def read_whole(self, document: Json) -> None:
        """Read a reply that was not streamed."""

    @abstractmethod
    def native(self) -> list[Json]:
        """Return the reply in the form in which this API wants it back."""

    def read_done(self) -> None:  # noqa: B027
        """Read a stream's `[DONE]`, which means something to only one of the APIs."""

    def reply(self) -> Reply:
        """Return all that was read, as a record."""
        for call in self.calls:
            call.arguments = self.arguments(call)
        return Reply(
            text=self.text,
            reasoning=self.reasoning,
            calls=self.calls,
            level=self.route.level,
            origin=self.route.origin,
            native=self.native(),
            usage=self.usage,
            cut_short=self.cut_short,
        )

    @property
    def text(self) -> str:
        return "".join(self._text)

    @property
    def reasoning(self) -> str:
        return "".join(self._reasoning)

    def arguments(self, call: Call) -> str:
        return "".join(self._arguments[call.id])

    def add_text(self, delta: str | None) -> None:
        if delta:
            self._note_first_token()
            self._listener.text(_checked(delta))
            self._text.append(delta)

    def add_reasoning(self, delta: str | None) -> None:
        if delta:
            self._note_first_token()
            self._listener.reasoning(_checked(delta))
            self._reasoning.append(delta)

    def add_call(self, provider_id: str | None, name: str | None) -> Call:
        self._note_first_token()
        call = Call(name=name or "unnamed")
        call.provider_id = str(provider_id or call.id)
        self.calls.append(call)
        self._arguments[call.id] = []
        self._listener.call_started(call)
        return call

    def add_arguments(self, call: Call, delta: Any) -> None:
        if delta:
            text = delta if isinstance(delta, str) else json.dumps(delta, ensure_ascii=False)
            self._arguments[call.id].append(text)
            self._listener.call_arguments(call, text)

    def is_own(self, reply: Reply) -> bool:
        """Say whether a stored reply came by this same route, and so can go back in its native form."""
        return reply.origin == self.route.origin and bool(reply.native)

    def call_id(self, reply: Reply, call: Call) -> str:
        """Return the id under which a stored call goes to this route."""
        return call.provider_id if self.is_own(reply) else call.id

    def _note_first_token(self) -> None:
        if self.first_token is None:
            self.first_token = time.time()


def _checked(delta: object) -> str:
    if not isinstance(delta, str):
        raise TypeError("a delta must be text")
    return delta


def sendable_arguments(text: str) -> str:
    """Return a call's arguments, or `{}` if they are not a JSON object.

    Several servers refuse a history that holds anything else, which would end the thread for good.
    """
    return text if isinstance(parse_json(text), dict) else "{}"


def token_count(usage: Json, *path: str) -> int:
    """Return the number at `path` in a provider's JSON, or 0 if there is no positive integer there."""
    value: Any = usage
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, int) and value > 0 else 0
