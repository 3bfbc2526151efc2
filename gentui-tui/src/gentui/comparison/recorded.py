"""The side of a comparison that is a recording."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from gentui_core.attachments import Content, summary_of
from gentui_core.conversation.branching import ThreadLog
from gentui_core.conversation.chat import Chat, ChatListener
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Item
from gentui_core.conversation.records import NewThread, Record, Request
from gentui_core.text import count

if TYPE_CHECKING:
    from gentui_core.journal.reader import Recording


class RecordedSide(ChatListener):
    """Shows as many of a recording's turns as the `live` side has been sent messages, or all if no side is live.

    The records are applied as they are to a read-only Chat, so that the times, the tokens, the prompts and the answers
    are the recorded ones. Of several threads in the recording, it takes the last, as `--from` does.
    """

    def __init__(self, recording: Recording, chat: Chat, live: Chat | None, on_rewind: Callable[[], None]) -> None:
        self._chat = chat
        self._live = live
        self._on_rewind = on_rewind
        self._damaged_lines = recording.damaged
        threads = _threads_in(recording.records)
        self._thread_count = len(threads)
        self._recorded = threads[-1]
        self._followed: Conversation | None = None
        self._shown = 0
        """How many of the live side's messages have had their turn here."""
        self._played = 0
        """How many of the recording's. A press that only one side has makes the two differ."""
        self._live_has_changed = asyncio.Event()
        if live is not None:
            live.listen(self)

    @property
    def length(self) -> int:
        """How many messages the recording has."""
        return len(self._recorded.sent)

    @property
    def next_message(self) -> Content | None:
        """The recorded message that the live side would be sent next. A press cannot be typed, so it is passed over."""
        if self._live is None or self._is_behind():
            return None
        index = self._next_typed()
        return self._recorded.sent[index].content if index < self.length else None

    def changed(self, item: Item | None) -> None:
        if item is None and self._is_behind():
            self._live_has_changed.set()

    def queue_changed(self) -> None:
        self.changed(None)

    async def follow(self) -> None:
        """Keep up with the live side, until this is cancelled."""
        session = await self._chat.started()
        session.observe(self._chat.log)
        self._say_what_is_left_out()
        if self._live is None:
            await self._apply(self._recorded.records)
            return
        self._followed = (await self._live.started()).conversation
        while True:
            while self._is_behind():
                await self._take_step(self._live)
                # A long thread that is reopened must leave the keys their turn.
                await asyncio.sleep(0)
            self._live_has_changed.clear()
            await self._live_has_changed.wait()

    def _is_behind(self) -> bool:
        live = self._live
        if live is None or live.session is None or live.loading:
            return False
        return live.session.conversation is not self._followed or len(live.log.sent) > self._shown

    async def _take_step(self, live: Chat) -> None:
        """Start over if the live side has opened another thread, and otherwise show one more turn."""
        assert live.session is not None and self._chat.session is not None
        if live.session.conversation is not self._followed:
            self._followed = live.session.conversation
            self._shown = 0
            self._played = 0
            self._chat.session.new_thread()
            self._on_rewind()
            return
        message = live.log.sent[self._shown]
        self._shown += 1
        number = self._shown
        index = self._next_typed() if message.action is None else self._played
        if index < self.length and message.action is not None and self._recorded.sent[index].action is None:
            self._notice("The recording has no press of a button here.")
            return
        turns = range(self._played, min(index + 1, self.length))
        self._played = turns.stop
        for turn in turns:
            await self._apply(self._records_of_turn(turn))
        if index >= self.length:
            self._notice(f"The recording has ended, so it has no reply to message {number}.")
            return
        typed = message.content
        recorded = self._recorded.sent[index].content
        if summary_of(typed) != summary_of(recorded):
            self._notice(f"Your message {number} differs from the recorded one. This is the reply to that one.")
        elif typed != recorded:
            self._notice(f"The files of your message {number} differ from the recorded ones.")
        if self._played == self.length:
            self._chat.session.conversation.notice("This was the recording's last message.")

    def _next_typed(self) -> int:
        """Return the index of the recording's next message that is no press, or its length."""
        rest = range(self._played, self.length)
        return next((index for index in rest if self._recorded.sent[index].action is None), self.length)

    def _records_of_turn(self, index: int) -> list[Record]:
        sent = self._recorded.sent
        start = sent[index].first_attempt if index else 0
        stop = sent[index + 1].first_attempt if index + 1 < len(sent) else None
        return self._recorded.records[start:stop]

    async def _apply(self, records: list[Record]) -> None:
        assert self._chat.session is not None
        await self._chat.apply_records(records)
        # This ends a run that the recording breaks off in.
        self._chat.session.restore([])

    def _say_what_is_left_out(self) -> None:
        if self._damaged_lines:
            self._notice(f"Skipped {count(self._damaged_lines, 'damaged line')} of the recording.")
        if self._thread_count > 1:
            self._notice(f"The recording has {self._thread_count} threads. This is the last one.")

    def _notice(self, text: str) -> None:
        assert self._chat.session is not None
        self._chat.session.conversation.notice(text, "warning")


def _threads_in(records: list[Record]) -> list[ThreadLog]:
    """Return the threads that have a run, each without the record that began it."""
    threads = [ThreadLog()]
    for record in records:
        if isinstance(record, NewThread):
            threads.append(ThreadLog())
        else:
            threads[-1].record(record)
    return [thread for thread in threads if any(isinstance(record, Request) for record in thread.records)]
