"""A model's reply, and what the readers of all wire formats have in common."""

from __future__ import annotations

import json
import os
import time
from abc import ABC, abstractmethod
from typing import Any, Protocol

from pydantic import BaseModel, Field

from gentui_core.protocol.wire import parse_json

Json = dict[str, Any]

SHAPE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What reading JSON of an unexpected shape can raise."""


class Usage(BaseModel):
    """The tokens of one reply. The names of its fields are keys in uv-agent's stored threads."""

    input_tokens: int = 0
    """The whole prompt, cached or not."""
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0

    def total_input(self) -> int:
        return _total_including(self.input_tokens, self.cached_tokens)

    def total_output(self) -> int:
        return _total_including(self.output_tokens, self.reasoning_tokens)


def _total_including(total: int, part: int) -> int:
    """Return a total that includes `part`. A provider whose part is the larger has left it out."""
    return total + part if part > total else total


class Call(BaseModel):
    """A model's call of a tool. The names of its fields are keys in uv-agent's stored threads."""

    id: str = Field(default_factory=lambda: f"call_{os.urandom(8).hex()}")
    """Unique, and valid on every API, which a provider's own id need not be."""
    provider_id: str = ""
    name: str
    arguments: str = ""


class StreamFailure(Exception):
    """The provider reported an error inside a reply that had begun well."""

    def __init__(self, error: Any) -> None:
        self.error = error


class Listener(Protocol):
    """Is told of a reply as it streams."""

    def text(self, delta: str) -> None: ...
    def reasoning(self, delta: str) -> None: ...
    def call_started(self, call: Call) -> None: ...
    def call_arguments(self, call: Call, delta: str) -> None: ...


class ReplyReader(ABC):
    """Reads one reply in the format of one API, and passes each piece to a listener."""

    def __init__(self, listener: Listener) -> None:
        self.complete = False
        """The provider has said that the reply is whole. A stream that ends before that was dropped."""
        self.usage: Usage | None = None
        self.cut_short: str | None = None
        self.refused = False
        """The text is the model's refusal to answer."""
        self.explanation = ""
        """The provider's words on why it stopped the reply."""
        self.calls: list[Call] = []
        self.finish_reason: str | None = None
        self.first_token: float | None = None
        self.cache_write_tokens = 0
        self._listener = listener
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._arguments: dict[str, list[str]] = {}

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
