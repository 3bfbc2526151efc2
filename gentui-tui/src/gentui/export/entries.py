"""A conversation as plain values that never change, so that another thread may read them while the run goes on."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from gentui_core.files.file import File


@dataclass(frozen=True, kw_only=True)
class Entry:
    turn: int
    agent: str = ""
    """The sub-agent that it belongs to."""
    depth: int = 0
    dropped: str = ""
    """Why it is no longer in the history."""


@dataclass(frozen=True, kw_only=True)
class Said(Entry):
    role: str
    text: str
    files: tuple[File | str, ...] = ()
    """Of some files, only the label is known."""
    is_markdown: bool = False
    is_json: bool = False


@dataclass(frozen=True, kw_only=True)
class Pressed(Said):
    """The press of a button on a surface, as the user's turn. Its `text` is what the button says for the user."""

    button: str
    name: str
    """That of the action."""
    surface: str
    values: dict[str, Any]
    data: Any = None
    """All the surface's data, if that was sent too."""


@dataclass(frozen=True, kw_only=True)
class SurfaceCopy(Entry):
    name: str
    messages: list[Any]
    building: bool
    deleted: bool


@dataclass(frozen=True, kw_only=True)
class Activity(Entry):
    name: str
    data: Any


@dataclass(frozen=True, kw_only=True)
class Call(Entry):
    name: str
    arguments: str
    result: str | None
    status: str
    output: str = ""
    """What the tool has printed, if it has no result."""
    traceback: str = ""
    asked: str = ""
    """The arguments as the question above it shows them, if there is one."""
    seconds: float | None = None
    files: tuple[File | str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Decision(Entry):
    """A question, and what became of it."""

    message: str
    tool: str = ""
    arguments: str = ""
    details: str = ""
    """What else the backend said about it."""
    verdict: str
    """In words, such as "Approved"."""
    status: str
    """`done` for a yes, `rejected` for a no, `waiting` for no answer, and empty where that is not known."""
    answer: str = ""
    """What the user wrote or chose."""


@dataclass(frozen=True, kw_only=True)
class Note(Entry):
    level: str
    text: str
    detail: str = ""
    fix: str = ""


@dataclass(frozen=True, kw_only=True)
class Work(Entry):
    """A step, some quick steps, or the top of a sub-agent's card."""

    kind: str
    name: str
    status: str
    description: str = ""
    tool: str = ""
    arguments: str = ""
    """Those of the call that ran the sub-agent."""
    seconds: float | None = None


@dataclass(frozen=True, kw_only=True)
class Returned(Entry):
    """The end of a sub-agent's card."""

    name: str
    status: str
    text: str
    """Why it failed, or what it returned, unless the call's result says the same."""
    call: Call | None


@dataclass(frozen=True)
class History:
    """What a model was sent: the first `keep` messages of the history at the index `earlier`, and then `added`.

    Every call repeats the conversation, so whole lists would grow with the square of its length.
    """

    earlier: int | None
    keep: int
    added: list[Any]


@dataclass(frozen=True)
class ThreadCopy:
    entries: list[Entry]
    state: Any = None
    spans: list[dict[str, Any]] = field(default_factory=list)
    """As `gentui run --json` gives them, but with the index of a `history` in place of the messages."""
    histories: list[History] = field(default_factory=list)
    usage: dict[str, Any] = field(default_factory=dict)
    started: float = 0
    """In seconds since the epoch, or 0 if that is not known."""
