"""The facts of one request and its response."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from gentui_core.errors import GentuiError

if TYPE_CHECKING:
    from ag_ui.core import BaseEvent, Interrupt, RunAgentInput

    from gentui_core.conversation.items import Item
    from gentui_core.conversation.records import Record
    from gentui_core.protocol.rules import ProtocolWarning
    from gentui_core.spans.tokens import ModelUse

RunStatus: TypeAlias = Literal["running", "success", "interrupt", "cancelled", "stopped", "error"]


@dataclass
class Usage:
    """Token counts. None means that the backend did not say."""

    input: int | None = None
    output: int | None = None
    total: int | None = None

    def add(self, input: int | None, output: int | None, total: int | None) -> None:
        """Add the counts of one model call or run. A missing total is worked out from the other two."""
        if total is None and (input is not None or output is not None):
            total = (input or 0) + (output or 0)
        self.input = _sum(self.input, input)
        self.output = _sum(self.output, output)
        self.total = _sum(self.total, total)


def _sum(known: int | None, more: int | None) -> int | None:
    if more is None:
        return known
    return (known or 0) + more


@dataclass(eq=False)
class Run:
    """One request to the backend, and how its response went."""

    id: str
    thread_id: str
    started: float
    status: RunStatus = "running"
    """`interrupt`: it left a question. `cancelled`: the backend gave up. `stopped`: we did."""
    error: GentuiError | None = None
    ended: float | None = None
    first_token: float | None = None
    frames: int = 0
    warnings: int = 0
    result: Any = None
    """What RUN_FINISHED returned."""
    usage: Usage = field(default_factory=Usage)
    interrupts: list[Interrupt] = field(default_factory=list, repr=False)
    reported: list[ModelUse] = field(default_factory=list, repr=False)
    """Its usage for each model, as its last event gave it."""
    is_answer: bool = field(default=False, repr=False)
    """Its request held the answers to the questions of the run before."""


class Observer:
    """Hears what happens in a Session. Override the methods that you need.

    They are called in the stream's path, so keep them quick. One that raises fails the run that is going on, or else
    leaves a notice.
    """

    def record(self, record: Record) -> None:
        """Something is about to be applied."""

    def request(self, input: RunAgentInput) -> None:
        """This is being sent. Not called when a journal is read back."""

    def event(self, event: BaseEvent) -> None:
        """An event has been folded. Chunks arrive as start, content and end."""

    def warning(self, warning: ProtocolWarning) -> None:
        """The newest frame had a slip."""

    def changed(self, item: Item | None) -> None:
        """An item has appeared or changed. None stands for anything else: the thread, its state, a run's status."""
