"""Pairs the turns of two threads."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from gentui.comparison.diff import matches
from gentui_core.attachments import summary_of
from gentui_core.conversation.chat import Chat
from gentui_core.conversation.items import ToolCall
from gentui_core.conversation.records import Request
from gentui_core.spans.turn import Turn


class Sent(NamedTuple):
    """One of the user's messages, as one side had it."""

    number: int
    text: str
    turn: Turn
    """What its newest attempt led to."""
    is_action: bool = False


class Pair(NamedTuple):
    """One message on both sides. None stands for a side that has not had it."""

    a: Sent | None
    b: Sent | None

    @property
    def message(self) -> Sent:
        either = self.a or self.b
        assert either is not None
        return either


class Pairing:
    """Works the pairs out from the threads alone, so that they hold for threads that were saved, too.

    Two live sides are paired by the text of their messages, since one of them may lack some. A recording is paired in
    order, whatever it was sent then, except that the press of a button is only ever paired with another.
    """

    def __init__(self, first: Chat, second: Chat) -> None:
        self._chats = (first, second)
        self._pairs: list[Pair] = []
        self._last_turns: list[Turn | None] = []

    def pairs(self) -> list[Pair]:
        """Return every message of either side, oldest first."""
        last_turns = [_last_turn(chat) for chat in self._chats]
        if last_turns != self._last_turns:
            self._last_turns = last_turns
            first, second = map(_sent_in, self._chats)
            if any(chat.read_only for chat in self._chats):
                self._pairs = _pair_in_order(first, second)
            else:
                self._pairs = _pair_by_text(first, second)
        return self._pairs

    def is_over(self, pair: Pair) -> bool:
        """Return whether both sides have had this message, and have finished with it."""
        return all(
            sent is not None and has_ended(chat, sent.turn) for chat, sent in zip(self._chats, pair, strict=True)
        )

    def newest_that_is_over(self) -> Pair | None:
        return next((pair for pair in reversed(self.pairs()) if self.is_over(pair)), None)


def has_ended(chat: Chat, turn: Turn) -> bool:
    """Return whether nothing more will come of a turn. A question in a recording waits for no one."""
    if turn is not _last_turn(chat):
        return True
    if chat.read_only:
        return turn.runs[-1].status != "running"
    return not chat.busy and not turn.is_waiting


def calls_in(turn: Turn) -> list[ToolCall]:
    return [item for item in turn.items if isinstance(item, ToolCall) and not item.hidden]


def _last_turn(chat: Chat) -> Turn | None:
    turns = [] if chat.session is None else chat.session.spans.turns
    return turns[-1] if turns else None


def _sent_in(chat: Chat) -> list[Sent]:
    if chat.session is None:
        return []
    turn_of_run = {run.id: turn for turn in chat.session.spans.turns for run in turn.runs}
    sent = []
    for number, message in enumerate(chat.log.sent, 1):
        request = chat.log.records[message.last_attempt]
        assert isinstance(request, Request)
        sent.append(Sent(number, summary_of(message.content), turn_of_run[request.run_id], message.action is not None))
    return sent


def _pair_in_order(first: list[Sent], second: list[Sent]) -> list[Pair]:
    pairs = []
    rest_a = deque(first)
    rest_b = deque(second)
    while rest_a and rest_b:
        if rest_a[0].is_action == rest_b[0].is_action:
            pairs.append(Pair(rest_a.popleft(), rest_b.popleft()))
        elif rest_a[0].is_action:
            pairs.append(Pair(rest_a.popleft(), None))
        else:
            pairs.append(Pair(None, rest_b.popleft()))
    return pairs + _unpaired(list(rest_a), list(rest_b))


def _pair_by_text(first: list[Sent], second: list[Sent]) -> list[Pair]:
    pairs: list[Pair] = []
    next_a = 0
    next_b = 0
    for a, b in matches([sent.text for sent in first], [sent.text for sent in second]):
        pairs += _unpaired(first[next_a:a], second[next_b:b])
        pairs.append(Pair(first[a], second[b]))
        next_a = a + 1
        next_b = b + 1
    return pairs + _unpaired(first[next_a:], second[next_b:])


def _unpaired(first: list[Sent], second: list[Sent]) -> list[Pair]:
    return [*(Pair(sent, None) for sent in first), *(Pair(None, sent) for sent in second)]
