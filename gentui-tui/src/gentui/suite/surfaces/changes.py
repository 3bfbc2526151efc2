"""Tells which surfaces the agent has sent or changed."""

from __future__ import annotations

from typing import Any, NamedTuple

from gentui_core import Conversation, Item, Message
from gentui_core.conversation.entries import Surface


class Version(NamedTuple):
    """A surface's messages at one moment. Its list only grows, or is replaced, so this needs no copy."""

    all_messages: list[Any]
    length: int
    writer: Item | None

    @classmethod
    def of(cls, surface: Surface) -> Version:
        return cls(surface.messages, len(surface.messages), surface.written_by)

    @property
    def messages(self) -> list[Any]:
        return self.all_messages[: self.length]

    def is_current_in(self, surface: Surface) -> bool:
        """Whether nothing has been written since. A surface that was changed and put back has a new, equal list."""
        if self.length != len(surface.messages):
            return False
        return self.all_messages is surface.messages or (
            self.writer is surface.written_by and self.messages == surface.messages
        )


class Changes:
    """Remembers each surface as it was last seen."""

    def __init__(self) -> None:
        self._seen: dict[Surface, Version] = {}

    def take(self, surface: Surface) -> bool:
        """Return whether the agent has written to a surface since the last call. An action writes to it too."""
        seen = self._seen.get(surface)
        if seen is not None and seen.is_current_in(surface):
            return False
        self._seen[surface] = Version.of(surface)
        writer = surface.written_by
        return not (isinstance(writer, Message) and writer.action is not None)

    def take_all(self, conversation: Conversation) -> list[Surface]:
        """Do `take` for each surface that is in use, and return those that have changed."""
        return [surface for surface in conversation.surfaces.by_id.values() if self.take(surface)]
