"""Remembers who has spoken and what has been called in a turn."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from gentui_host.history import Message


@dataclass(eq=False)
class Speaker:
    """The main agent, whose id is None, or one run of a member."""

    id: str | None = None
    name: str = ""
    parent: Speaker | None = None
    delegation: Call | None = None
    """The call that started it."""
    is_paused: bool = False


@dataclass(eq=False)
class Call:
    id: str
    """Its id for the client. Some models give many calls one id, and a question must not go to another's card."""
    tool: Any
    speaker: Speaker
    requirement: Any = None
    """What it waits for, if the run has paused at it."""
    is_for_frontend: bool = False
    has_started: bool = False
    is_open: bool = True


@dataclass
class Turn:
    """What lasts through the pauses of one turn."""

    message_id: str = ""
    context: Any = None
    output: Any = None
    main: Speaker = field(default_factory=Speaker)
    members: dict[str, Speaker] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    questions: list[Call] = field(default_factory=list)
    shown_media: list[Any] = field(default_factory=list)
    is_complete: bool = False

    def has_answered(self, message: Message) -> bool:
        """Return whether this turn began with `message` and ended well. Agno leaves any other out of the history."""
        return self.is_complete and message["id"] == self.message_id

    def open_calls(self, speaker: Speaker) -> list[Call]:
        return [call for call in self.calls if call.is_open and call.speaker is speaker]

    def speaker_of(self, event: Any) -> Speaker:
        """Return whose event this is. A member's events do not name the call that started it."""
        if event.run_id in (self.context.run_id, None):
            return self.main
        if event.run_id not in self.members:
            parent = self.members.get(event.parent_run_id, self.main)
            member_id = getattr(event, "agent_id", None) or getattr(event, "team_id", "")
            name = getattr(event, "agent_name", None) or getattr(event, "team_name", None) or member_id
            calls = self.open_calls(parent)
            if len(calls) > 1:
                taken = [member.delegation for member in self.members.values()]
                calls = [call for call in calls if (call.tool.tool_args or {}).get("member_id") == member_id]
                calls = [call for call in calls if call not in taken]
            self.members[event.run_id] = Speaker(event.run_id, name, parent, calls[0] if calls else None)
        return self.members[event.run_id]
