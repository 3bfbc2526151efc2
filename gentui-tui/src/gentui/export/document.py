"""One export, from the copies of its threads to its text."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from gentui.background import in_background
from gentui.export.cards import CardReader, card_of
from gentui.export.entries import ThreadCopy
from gentui.export.files import Destination, Format, Say, write_file
from gentui.export.secrets import without_secrets
from gentui_core.redact import redact_url

_ENTRIES_IN_A_SECOND = 800


@dataclass(frozen=True)
class Document:
    target: str
    """Whom the conversation was with."""
    threads: list[ThreadCopy]
    secrets: Sequence[str] = field(default=(), repr=False)
    inputs: Sequence[Any] = field(default=(), repr=False)
    """Records and settings, which are only searched for credentials."""
    read_card: CardReader = card_of

    @property
    def is_long(self) -> bool:
        """Whether writing it takes long enough to tell the user that it has begun."""
        return sum(len(thread.entries) for thread in self.threads) > _ENTRIES_IN_A_SECOND

    async def write(self, destination: Destination, say: Say = str.format) -> None:
        """Write a new file, without holding up the event loop. Raises UsageError if that cannot be done."""
        text = await in_background(lambda: self.text(destination.format))
        # This thread is waited for if the app quits, so that no half of a file is left.
        await asyncio.to_thread(write_file, destination.path, text, say=say)

    def text(self, format: Format) -> str:
        """Return the file's text. This is slow for a long thread, and any thread may call it."""
        target, threads = without_secrets((self.target, self.threads), self.secrets, self.inputs)
        title = f"Conversation with {redact_url(target)}" if target else "Conversation"
        if format == "md":
            from gentui.export.markdown.thread import to_markdown

            return to_markdown(title, threads, self.read_card)
        from gentui.export.page.thread import to_page

        return to_page(title, threads, self.read_card)
