"""Decides where a message is cut into passages, and keeps those true to it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from gentui_core.conversation.entries import Passage
from gentui_core.conversation.items import Item, Message, Question, Subagent, TextBuffer, ToolCall

# A line that starts with four spaces is drawn as code without our help.
_FENCE_LINE = re.compile(r"^( {0,3}(`{3,}(?!.*`)|~{3,})(.*))$", re.MULTILINE)
_SENTENCE_END = re.compile(r"""(\n|[.!?:…。！？：]["'”’)*_`]*)\s*\Z""")
_SENTENCE_END_CHARACTERS = 16
# How much of the text beside a cut is looked for in a message that has been rewritten.
_LANDMARK_CHARACTERS = 24


@dataclass(slots=True)
class _Writing:
    """What is known about a message that may go on."""

    seen: int
    """How much of its agent's log came before its newest words."""
    cut: int | None = None
    """Its length when it last went on after a pause, if only spaces have come since."""
    closed: bool = False
    """The backend has ended it since its newest words."""
    beside: set[Item] = field(default_factory=set)
    """What has been seen to go on at the same time."""


class Interruptions:
    """Logs what each agent does, to tell whether a message was interrupted or only ran beside something else.

    Only its own agent can interrupt a message, so parallel sub-agents never cut each other's text.
    """

    def __init__(self, is_below: Callable[[Item, Message], bool]) -> None:
        self._is_below = is_below
        self._logs: dict[Subagent | None, list[Item]] = {}
        self._writing: dict[Message, _Writing] = {}

    def log(self, item: Item) -> None:
        """Note that an item has appeared, or that a call has got its result."""
        log = self._logs.setdefault(item.owner, [])
        log.append(item)
        if isinstance(item, Message) and item.role in ("assistant", "reasoning"):
            self._writing[item] = _Writing(len(log))

    def close(self, message: Message) -> None:
        if writing := self._writing.get(message):
            writing.closed = True

    def look_again(self, message: Message) -> None:
        """Let all that lies below a message count against its next words."""
        if writing := self._writing.get(message):
            writing.seen = 0
            writing.cut = None

    def cut_before(self, message: Message, delta: str) -> int | None:
        """Return where a new passage begins if `delta`, which has not been added yet, is to be in one."""
        writing = self._writing.get(message)
        if writing is None or not message.shown:
            return None
        log = self._logs[message.owner]
        cut = None
        if writing.seen < len(log):
            assert isinstance(message.body, TextBuffer)
            if writing.cut is None:
                writing.cut = message.body.length - message.shown_from
            if not delta.strip():
                return None
            since = [item for item in dict.fromkeys(log[writing.seen :]) if item is not message]
            if any(self._interrupts(item, message, writing) and self._is_below(item, message) for item in since):
                cut = writing.cut
            else:
                writing.beside.update(since)
            log.append(message)
            writing.seen = len(log)
            writing.cut = None
        writing.closed = False
        return cut

    def _interrupts(self, item: Item, message: Message, writing: _Writing) -> bool:
        """Whether `item`, which was active since the newest words of `message`, stands between those and the next."""
        if isinstance(item, ToolCall):
            return item.status != "streaming"
        if isinstance(item, Question) or (isinstance(item, Message) and item.local):
            return True
        if isinstance(item, Subagent):
            return writing.closed or item.status != "running"
        other = self._writing.get(item) if isinstance(item, Message) else None
        if other is None:
            # A step, a notice or an activity.
            return writing.closed and _ends_a_sentence(message)
        assert isinstance(item, Message)
        if item in writing.beside or message in other.beside:
            return False
        if item.role == message.role:
            return other.closed
        # A model takes turns at thinking and speaking, and not every backend ends the one before the other.
        return other.closed or writing.closed or _ends_a_sentence(message)


def _ends_a_sentence(message: Message) -> bool:
    assert isinstance(message.body, TextBuffer)
    end = message.body.since(max(message.body.length - _SENTENCE_END_CHARACTERS, 0))
    return _SENTENCE_END.search(end) is not None


def new_passage(message: Message, start: int, started: float) -> Passage:
    return Passage(
        id=message.id,
        role=message.role,
        owner=message.owner,
        turn=message.turn,
        started=started,
        shown=True,
        whole=message,
        start=start,
    )


def follow(passage: Passage) -> None:
    """Bring a passage up to date with its message."""
    message = passage.whole
    passage.id = message.id
    passage.role = message.role
    passage.fields = message.fields
    passage.dropped = message.dropped
    passage.streaming = message.streaming and passage.stop is None
    if passage.stop is None:
        passage.ended = message.ended
    passage.revision += 1


def fence_left_open(passage: Passage) -> str:
    """Return the line that opened the code block in which a passage ends, or nothing if it ends outside one."""
    opening_line = ""
    opening_fence = ""
    for line, fence, rest in _FENCE_LINE.findall(passage.open_fence + passage.text):
        if not opening_line:
            opening_line = line + "\n"
            opening_fence = fence
        elif fence.startswith(opening_fence) and not rest.strip():
            opening_line = ""
    return opening_line


def move_cuts(passages: list[Passage], old_text: str) -> None:
    """Find the cuts again in a message that has been rewritten. A passage that cannot be found is left empty."""
    text = passages[0].whole.text
    old_parts = [old_text[passage.start : passage.stop] for passage in passages]
    for (before, after), (old_before, old_after) in zip(pairwise(passages), pairwise(old_parts), strict=True):
        before.stop = _find_cut(text, before.start, old_before, old_after)
        after.start = before.stop
        after.open_fence = fence_left_open(before)


def _find_cut(text: str, start: int, before: str, after: str) -> int:
    """Return the place in `text`, from `start` on, that lies between what were `before` and `after`."""
    if text.startswith(before, start):
        return start + len(before)
    for landmark in (before.strip(), before.strip()[-_LANDMARK_CHARACTERS:]):
        found = text.find(landmark, start)
        if found >= 0:
            return found + len(landmark)
    found = text.find(after.strip()[:_LANDMARK_CHARACTERS], start)
    return max(found, start)
