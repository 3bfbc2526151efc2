"""A conversation as text: as Markdown for a file, and line by line for a search."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gentui_core.approvals.question import Question
from gentui_core.contract import as_text
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Item, Message, Notice, Step, Subagent, ToolCall
from gentui_core.text import one_line, visible


def to_markdown(conversation: Conversation, title: str) -> str:
    parts = [f"# {one_line(title, 200)}"]
    for item in conversation.items:
        label, text = describe(item)
        label += f" ({item.owner.name})" if item.owner else ""
        label += f", {item.dropped}" if item.dropped else ""
        if isinstance(item, Message) and item.role in ("user", "assistant"):
            parts += [f"## {one_line(label.capitalize(), 200)}", _fenced(text) if item.structured else _closed(text)]
        else:
            parts += [f"**{one_line(label, 200)}**", *[_fenced(text)] * bool(text)]
    return visible("\n\n".join(parts)) + "\n"


def describe(item: Item) -> tuple[str, str]:
    """What an item is, and all that it says."""
    if isinstance(item, Message):
        return item.role, as_text(item.body) if item.role == "activity" else item.text
    if isinstance(item, ToolCall):
        asked = describe(item.question)[1] if item.question else ""
        return f"{item.name}: {item.status}", "\n".join(
            filter(None, [item.arguments, asked, item.result_text or item.output])
        )
    if isinstance(item, Question):
        answer = f"{item.answer.decision} {as_text(item.answer.value)}".strip() if item.answer else "not answered"
        return "question", " ".join(filter(None, [item.message, as_text(item.details), f"→ {answer}"]))
    if isinstance(item, Subagent):
        return f"sub-agent {item.name}: {item.status}", "\n".join(filter(None, [item.description, item.result]))
    if isinstance(item, Step):
        return f"step {item.name}", ""
    assert isinstance(item, Notice)
    return item.level, str(item.error or item.text)


def search(conversation: Conversation, query: str) -> Iterator[tuple[Item, str, str]]:
    """Each item that holds `query`, newest first, with its label and the text around the first match."""
    pattern = re.compile(re.escape(query), re.IGNORECASE)
    for item in reversed(conversation.items):
        label, text = describe(item)
        if isinstance(item, Message) and not pattern.search(text):
            # People search for what they saw, which had no Markdown marks.
            text = re.sub(r"[*`~]|(?<!\w)_|_(?!\w)", "", text)
        if match := pattern.search(text):
            start = max(match.start() - 30, text.rfind("\n", 0, match.start()) + 1)
            yield item, label, text[start : start + 300]
        elif not isinstance(item, Message) and pattern.search(label):
            yield item, label, label


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _closed(text: str) -> str:
    """A reply that was cut off inside a code block would swallow the rest of the file."""
    fence = ""
    for mark, rest in re.findall(r"^ {0,3}(`{3,}|~{3,})(.*)$", text, re.MULTILINE):
        fence = mark if not fence else "" if mark.startswith(fence) and not rest.strip() else fence
    return f"{text}\n{fence}" if fence else text
