"""Everything that can happen to a thread. A journal is a list of these, and reading one back repeats it exactly.

`t` is the time in seconds since the epoch.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from gentui_core.a2ui.action import Action
from gentui_core.approvals.answer import Answer
from gentui_core.errors import GentuiError, ProtocolError, TransportError, UsageError


@dataclass(kw_only=True)
class NewThread:
    """The conversation starts afresh under another id."""

    kind: Literal["thread"] = "thread"
    t: float
    thread_id: str


@dataclass(kw_only=True)
class Request:
    """A run begins. The history that went with it is left out, since the earlier records give it."""

    kind: Literal["request"] = "request"
    t: float
    thread_id: str
    run_id: str
    messages: list[dict[str, Any]] = field(default_factory=list)
    """The new ones: the user's, and the results of frontend tools."""
    answers: dict[str, Answer] = field(default_factory=dict)
    """By question id."""
    replies: list[dict[str, Any]] = field(default_factory=list)
    """The tool messages that carry answers. They are taken back if the backend refuses them."""
    resume: list[dict[str, Any]] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    props: dict[str, Any] = field(default_factory=dict)
    context: dict[str, str] = field(default_factory=dict)
    """Each value by its description."""
    retry: bool = False
    """The last turn is taken out of the history first."""
    action: Action | None = None
    """What the user did on a surface, if the user's message stands for that."""


@dataclass(kw_only=True)
class Received:
    """One frame of the response has arrived. `data` is its text, unchecked."""

    kind: Literal["frame"] = "frame"
    t: float
    data: str


@dataclass(kw_only=True)
class Trace:
    """A Client has reported a line that is not an event."""

    kind: Literal["trace"] = "trace"
    t: float
    source: str
    text: str


@dataclass(kw_only=True)
class SpanReport:
    """A span has started, ended or become known. It may come after its run has ended."""

    kind: Literal["span"] = "span"
    t: float
    run_id: str
    span: dict[str, Any]
    """What is new about it. Messages, tools and the system prompt are numbers: `gentui_core.spans.contents`."""
    contents: dict[str, Any] = field(default_factory=dict)
    """By number, those that no earlier record has."""


@dataclass(kw_only=True)
class End:
    """The response is over."""

    kind: Literal["end"] = "end"
    t: float
    stopped: bool = False
    error: tuple[str, str, str] | None = None
    """The title, detail and fix of what the Client raised."""
    error_kind: str | None = None
    """Its `kind`. A journal that has none holds a plain TransportError."""

    @classmethod
    def after(cls, error: GentuiError | None, *, t: float, stopped: bool) -> End:
        """Make the record for a response that ended with `error`, or with none."""
        if error is None:
            return cls(t=t, stopped=stopped)
        return cls(t=t, stopped=stopped, error=(error.title, error.detail, error.fix), error_kind=error.kind)

    def raised(self) -> GentuiError | None:
        """Return what the Client raised, in its own class."""
        if self.error is None:
            return None
        match self.error_kind:
            case None:
                return TransportError(*self.error)
            case "transport" | "unreachable" | "cut-short" as kind:
                return TransportError(*self.error, kind=kind)
            case "usage":
                return UsageError(*self.error)
            case "protocol":
                return ProtocolError(*self.error)
            case _:
                return GentuiError(*self.error)


@dataclass(kw_only=True)
class Dismissal:
    """The user has given up the open questions, and the backend is not told."""

    kind: Literal["dismiss"] = "dismiss"
    t: float


@dataclass(kw_only=True)
class StateEdit:
    """The user has replaced the shared state, between two runs."""

    kind: Literal["state"] = "state"
    t: float
    state: Any


@dataclass(kw_only=True)
class Branch:
    """The records so far came from another thread. This one goes on from them under its own id."""

    kind: Literal["branch"] = "branch"
    t: float
    thread_id: str
    message: int = 0
    """Which of the user's messages it replaces, counting from 1."""
    source: str = ""
    """The name of the recording that it carries on, if it replaces no message."""


Record: TypeAlias = NewThread | Request | Received | Trace | SpanReport | End | Dismissal | StateEdit | Branch
