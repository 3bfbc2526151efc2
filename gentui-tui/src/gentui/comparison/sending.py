"""Sends each of the user's messages to every live side, as soon as that side can take it."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gentui.config.sides import without_secrets
from gentui_core.attachments import Attachment
from gentui_core.conversation.chat import Chat, ChatListener, QueuedMessage
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Item
from gentui_core.conversation.run import Run
from gentui_core.errors import UsageError


@dataclass
class _Waiting:
    message: QueuedMessage
    conversation: Conversation | None
    """The thread that it was typed for. None stands for the one that is still being opened."""


class Comparison:
    """Keeps a queue for each Chat, so that all get the same messages in the same order, and none waits for another.

    A side whose run has failed or was stopped holds its queue until the user sends or retries. A message that no side
    has sent goes to `give_back`, once, when every side holds or asks a question, or when its thread is left.
    """

    def __init__(
        self, chats: Sequence[Chat], give_back: Callable[[list[QueuedMessage]], None], changed: Callable[[], None]
    ) -> None:
        self._queues: dict[Chat, deque[_Waiting]] = {chat: deque() for chat in chats}
        self._give_back = give_back
        self._changed = changed
        self._last_typed = 0.0
        self._advance_is_due = False
        for chat in chats:
            chat.listen(_WhenIdle(chat, self._advance_soon))

    def waiting(self, chat: Chat) -> int:
        """Return how many messages a side has yet to be sent."""
        return len(self._queues.get(chat, ()))

    def is_holding(self, chat: Chat) -> bool:
        """Return whether a side's run has failed, or was stopped, since the user last sent a message."""
        run = failed_run(chat)
        return run is not None and (run.ended or 0) > self._last_typed

    @property
    def all_are_asking(self) -> bool:
        asking = [chat.open_question is not None and not chat.loading for chat in self._queues]
        return bool(asking) and all(asking)

    def send(self, text: str, props: Mapping[str, Any] | None = None, attachments: Sequence[Attachment] = ()) -> None:
        """Send a message to every side. Of `props`, those with secret-looking names go to the first side alone."""
        if not self._queues:
            raise UsageError("Both sides are recordings", fix="To send a message, compare a live target with one.")
        message = QueuedMessage(text, props, attachments)
        # A run may have failed a moment ago, which concerns only the messages before this one.
        self._advance()
        self._last_typed = time.time()
        for chat, queue in self._queues.items():
            queue.append(_Waiting(message, _open_conversation(chat)))
        self._advance()

    def new_thread(self) -> list[Awaitable[None]]:
        """Start over on every side. That happens whether or not the results are awaited."""
        return [chat.new_thread() for chat in self._queues]

    def _advance_soon(self) -> None:
        """Advance in the loop's next turn. A Session is still telling its observers, and must not be changed."""
        if not self._advance_is_due:
            self._advance_is_due = True
            asyncio.get_running_loop().call_soon(self._advance)

    def _advance(self) -> None:
        self._advance_is_due = False
        if not any(self._queues.values()):
            return
        self._note_opened_threads()
        self._withdraw(self._is_for_a_thread_that_was_left)
        if all(self._is_blocked(chat) for chat in self._queues):
            self._withdraw(lambda chat, waiting: self._is_unsent(waiting.message))
        for index, (chat, queue) in enumerate(self._queues.items()):
            if queue and not (chat.loading or chat.busy or chat.queued or self._is_blocked(chat)):
                message = queue.popleft().message
                props = without_secrets(message.props) if index else message.props
                chat.send(message.text, props, attachments=message.attachments)
        self._changed()

    def _note_opened_threads(self) -> None:
        """Tie each message that was typed while a thread was being opened to that thread, once it is open."""
        for chat, queue in self._queues.items():
            for waiting in queue:
                if waiting.conversation is None:
                    waiting.conversation = _open_conversation(chat)

    def _is_blocked(self, chat: Chat) -> bool:
        """Whether a side goes on only after the user has done something."""
        if chat.session is None or chat.loading or chat.busy:
            return False
        return bool(chat.session.questions) or self.is_holding(chat)

    def _is_for_a_thread_that_was_left(self, chat: Chat, waiting: _Waiting) -> bool:
        conversation = _open_conversation(chat)
        return None not in (conversation, waiting.conversation) and waiting.conversation is not conversation

    def _is_unsent(self, message: QueuedMessage) -> bool:
        return all(any(waiting.message is message for waiting in queue) for queue in self._queues.values())

    def _withdraw(self, is_chosen: Callable[[Chat, _Waiting], bool]) -> None:
        """Take messages out of the queues. One that no side has sent leaves every queue, and is given back."""
        chosen = [(chat, each) for chat, queue in self._queues.items() for each in queue if is_chosen(chat, each)]
        unsent = list(dict.fromkeys(each.message for _, each in chosen if self._is_unsent(each.message)))
        for chat, queue in self._queues.items():
            kept = [each for each in queue if each.message not in unsent and (chat, each) not in chosen]
            queue.clear()
            queue.extend(kept)
        if unsent:
            self._give_back(unsent)


class _WhenIdle(ChatListener):
    """Calls back whenever a Chat may have become able to take a message."""

    def __init__(self, chat: Chat, callback: Callable[[], None]) -> None:
        self._chat = chat
        self._callback = callback

    def changed(self, item: Item | None) -> None:
        if item is None and not self._chat.busy:
            self._callback()

    def queue_changed(self) -> None:
        self._callback()


def failed_run(chat: Chat) -> Run | None:
    """Return a Chat's last run if that has failed or was stopped."""
    run = None if chat.session is None else chat.session.last_run
    return run if run is not None and run.status in ("error", "stopped") else None


def _open_conversation(chat: Chat) -> Conversation | None:
    return None if chat.session is None or chat.loading else chat.session.conversation
