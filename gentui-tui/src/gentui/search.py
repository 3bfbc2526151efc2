"""Searches a conversation, for /find."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gentui.a2ui.words import words_in
from gentui.reading.results.writing import searchable
from gentui_core.contract import as_text
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.entries import Surface
from gentui_core.conversation.items import Item, Message, Notice, Question, Step, Subagent, ToolCall
from gentui_core.files.contents import readable_text

_EXCERPT_LENGTH = 300
_CONTEXT_BEFORE_MATCH = 30
# An underscore inside a word is part of that word.
_MARKDOWN_MARKS = re.compile(r"[*`~]|(?<!\w)_|_(?!\w)")


class Description(NamedTuple):
    label: str
    """What the item is."""
    text: str
    """All that it says."""


class SearchHit(NamedTuple):
    item: Item
    label: str
    excerpt: str
    """The text around the first match."""


def describe(item: Item) -> Description:
    """Return a label for an item of any kind, and its whole text."""
    if isinstance(item, Message):
        text = as_text(item.body) if item.role == "activity" else readable_text(item)
        return Description(item.role, text)
    if isinstance(item, ToolCall):
        asked = _question_text(item.question) if item.question else ""
        text = _join_present("\n", item.arguments, asked, readable_text(item) or item.output)
        return Description(f"{item.name}: {item.status}", text)
    if isinstance(item, Question):
        return Description("question", _question_text(item))
    if isinstance(item, Subagent):
        text = _join_present("\n", item.description, item.result)
        return Description(f"sub-agent {item.name}: {item.status}", text)
    if isinstance(item, Surface):
        return Description(f"surface {item.id}", words_in(item.messages))
    if isinstance(item, Step):
        return Description(f"step {item.name}", "")
    assert isinstance(item, Notice)
    return Description(item.level, str(item.error or item.text))


def search(conversation: Conversation, query: str) -> Iterator[SearchHit]:
    """Yield each item that holds `query` in any letter case, newest first."""
    pattern = re.compile(re.escape(query), re.IGNORECASE)
    for item in _newest_first(conversation):
        label, text = describe(item)
        if isinstance(item, Message | Surface) and not pattern.search(text):
            # People search for what they saw, which had no Markdown marks.
            text = _MARKDOWN_MARKS.sub("", text)
        elif isinstance(item, ToolCall):
            shown = searchable(text)
            text = shown if pattern.search(shown) else text
        if match := pattern.search(text):
            yield SearchHit(item, label, _excerpt(text, match.start()))
        elif not isinstance(item, Message) and pattern.search(label):
            yield SearchHit(item, label, label)


def _newest_first(conversation: Conversation) -> Iterator[Item]:
    """Yield the items, and ahead of each the surfaces that it has brought."""
    brought: dict[Item, list[Item]] = {}
    for entry in reversed(conversation.entries):
        if isinstance(entry, Surface) and not entry.deleted:
            brought.setdefault(entry.source, []).append(entry)
    for item in reversed(conversation.items):
        yield from brought.get(item, ())
        yield item


def _excerpt(text: str, position: int) -> str:
    """Return a part of `text` that starts a little before `position`, on the same line."""
    line_start = text.rfind("\n", 0, position) + 1
    start = max(position - _CONTEXT_BEFORE_MATCH, line_start)
    return text[start : start + _EXCERPT_LENGTH]


def _question_text(question: Question) -> str:
    answer = "not answered"
    if question.answer:
        answer = f"{question.answer.decision} {as_text(question.answer.value)}".strip()
    return _join_present(" ", question.message, as_text(question.details), f"→ {answer}")


def _join_present(separator: str, *parts: str | None) -> str:
    return separator.join(part for part in parts if part)
