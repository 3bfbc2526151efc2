"""Turns a conversation into text: Markdown for a file, and excerpts for a search."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gentui_core.contract import as_text
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Item, Message, Notice, Question, Step, Subagent, ToolCall
from gentui_core.files.contents import readable_text
from gentui_core.text import one_line, visible

_LONGEST_HEADING = 200
_EXCERPT_LENGTH = 300
_CONTEXT_BEFORE_MATCH = 30
_SHORTEST_FENCE = 3
_FENCE_LINE = re.compile(r"^ {0,3}(`{3,}|~{3,})(.*)$", re.MULTILINE)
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


def to_markdown(conversation: Conversation, title: str) -> str:
    blocks = [f"# {one_line(title, _LONGEST_HEADING)}"]
    for item in conversation.items:
        blocks += _markdown_blocks(item)
    return visible("\n\n".join(blocks)) + "\n"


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
    if isinstance(item, Step):
        return Description(f"step {item.name}", "")
    assert isinstance(item, Notice)
    return Description(item.level, str(item.error or item.text))


def search(conversation: Conversation, query: str) -> Iterator[SearchHit]:
    """Yield each item that holds `query` in any letter case, newest first."""
    pattern = re.compile(re.escape(query), re.IGNORECASE)
    for item in reversed(conversation.items):
        label, text = describe(item)
        if isinstance(item, Message) and not pattern.search(text):
            # People search for what they saw, which had no Markdown marks.
            text = _MARKDOWN_MARKS.sub("", text)
        if match := pattern.search(text):
            yield SearchHit(item, label, _excerpt(text, match.start()))
        elif not isinstance(item, Message) and pattern.search(label):
            yield SearchHit(item, label, label)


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


def _markdown_blocks(item: Item) -> list[str]:
    """Return an item's heading and its body. Only what the user and the agent say is left as Markdown."""
    label, text = describe(item)
    if item.owner:
        label += f" ({item.owner.name})"
    if item.dropped:
        label += f", {item.dropped}"
    if isinstance(item, Message) and item.role in ("user", "assistant"):
        body = _code_block(text) if item.structured else _with_code_block_closed(text)
        return [f"## {one_line(label.capitalize(), _LONGEST_HEADING)}", body]
    blocks = [f"**{one_line(label, _LONGEST_HEADING)}**"]
    if text:
        blocks.append(_code_block(text))
    return blocks


def _code_block(text: str) -> str:
    """Put `text` between fences that are longer than any run of backticks in it."""
    longest_run = max((len(run) for run in re.findall("`+", text)), default=0)
    fence = "`" * max(_SHORTEST_FENCE, longest_run + 1)
    return f"{fence}\n{text}\n{fence}"


def _with_code_block_closed(text: str) -> str:
    """Close the code block in which a reply was cut off. It would swallow the rest of the file."""
    open_fence = ""
    for fence, rest_of_line in _FENCE_LINE.findall(text):
        if not open_fence:
            open_fence = fence
        elif fence.startswith(open_fence) and not rest_of_line.strip():
            open_fence = ""
    return f"{text}\n{open_fence}" if open_fence else text
