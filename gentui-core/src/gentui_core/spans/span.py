"""One agent, model call, tool or step of a run."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from gentui_core.conversation.items import Item
from gentui_core.spans.contents import Content, MessageList
from gentui_core.spans.tokens import Tokens

KINDS = ("agent", "model", "tool", "step")
"""Those that are reported. A timeline adds `wait` and `gap`."""


@dataclass(eq=False, slots=True, kw_only=True)
class Span:
    """What the reports on one span add up to. `gentui_host.spans` says what each field means."""

    id: str
    run_id: str
    start: float
    kind: str = "step"
    name: str = ""
    parent: str | None = None
    end: float | None = None
    error: str = ""
    traceback: str = ""
    note: str = ""
    call_id: str = ""
    arguments: Any = None
    result: Any = None
    model: str = ""
    provider: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    system: str | None = None
    sent: MessageList | None = field(default=None, repr=False)
    tools: list[Content] | None = field(default=None, repr=False)
    output: list[Content] | None = field(default=None, repr=False)
    """Like the three above, it is None if it was not reported, which is not the same as empty."""
    finish_reason: str = ""
    first_token: float | None = None
    tokens: Tokens | None = None
    is_plumbing: bool = False
    """It is a server's own bookkeeping, which a timeline leaves out if it only holds other spans."""
    from_events: bool = False
    """No one reported it: it was worked out from the events."""
    item: Item | None = field(default=None, repr=False)
    """What stands for it in the transcript. Only a timeline's spans have that."""

    @property
    def messages(self) -> list[Content] | None:
        """The messages that the model was sent, without the system prompt."""
        return None if self.sent is None else self.sent.to_list()
