"""What a message or a result says, apart from its files."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from gentui_core.conversation.items import Item, Message, ToolCall
from gentui_core.files.blocks import contents_of_text, file_of_part
from gentui_core.files.data_urls import Contents, DataUrlScanner
from gentui_core.files.file import File

# What is found in a text this long is remembered, since every paint and every letter of a search asks again.
_LONG_TEXT = 20_000
_REMEMBERED_TEXTS = 64


def contents_of(item: Item) -> Contents:
    """Return the text and the files of a message, or of a call's result. Any other item has neither.

    A file that was inside the text leaves its label there, and one that was a part of its own leaves nothing.
    """
    if isinstance(item, ToolCall) and item.result is not None:
        text, files = contents_of(item.result)
        return Contents(text or item.result.fields.get("error", ""), files)
    if not isinstance(item, Message):
        return Contents("")
    if isinstance(item.body, list):
        return _contents_of_parts(item.body, item)
    return _contents_of_text(item.text, item)


def readable_text(item: Item) -> str:
    """Return the text of a message or of a call's result, with the name, type and size of each of its files."""
    text, files = contents_of(item)
    labels = [file.label for file in files if file.label not in text]
    return "\n".join(line for line in (text, *labels) if line)


def _contents_of_parts(parts: list[dict[str, Any]], message: Message) -> Contents:
    texts = []
    files: list[File] = []
    for part in parts:
        if part["type"] == "text":
            inner = _contents_of_text(part["text"], message)
            texts.append(inner.text)
            files += inner.files
        else:
            files.append(file_of_part(part))
    return Contents("\n".join(texts), tuple(files))


def _contents_of_text(text: str, message: Message) -> Contents:
    if message.role == "tool" or message.structured:
        find = contents_of_text
    elif message.role == "assistant":
        find = _contents_of_markdown
    else:
        return Contents(text)
    return find(text) if len(text) < _LONG_TEXT else _remembered(find, text)


def _contents_of_markdown(text: str) -> Contents:
    return DataUrlScanner().scan(text)


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def _remembered(find: Callable[[str], Contents], text: str) -> Contents:
    return find(text)
