"""The reasoning of a Chat Completions reply, which each vendor sends in a form of its own and wants back in it."""

from __future__ import annotations

from typing import Any

from gentui_core.models.reply import Json, ReplyReader

REASONING_CONTENT = "reasoning_content"
"""DeepSeek's field. Many other servers have taken it up, and some refuse it."""
_REASONING = "reasoning"
_DETAILS = "reasoning_details"
"""OpenRouter's field: a list of blocks, some signed or encrypted."""
_THINKING = "thinking"
"""Mistral's kind of content part."""
_TEXT_KEYS = {"reasoning.text": "text", "reasoning.summary": "summary", _THINKING: _THINKING}
"""The key that holds the text, for each kind of block that has any."""


class ChatReasoning:
    """Passes a reply's reasoning on to a reader, and keeps it to be sent back."""

    def __init__(self, reader: ReplyReader) -> None:
        self._reader = reader
        self._shown_from: str | None = None
        self._details = _Blocks()
        self._thinking = _Blocks()

    def read(self, message: Json, *, streamed: bool) -> None:
        """Read the reasoning of a message, or of a delta."""
        for key in (REASONING_CONTENT, _REASONING):
            self._show(key, message.get(key))
        for detail in message.get(_DETAILS) or ():
            self._show(_DETAILS, _text_of(detail))
            self._details.add(detail, may_continue=streamed)
        for part in _thinking_parts(message):
            self._show(_THINKING, _text_of(part))
            self._thinking.add(part, may_continue=streamed)

    def add_to(self, message: Json) -> None:
        """Put the reasoning in the message that goes back to the server."""
        # Only DeepSeek's is wanted back on a reply that has no calls.
        if self._shown_from == REASONING_CONTENT or (self._shown_from == _REASONING and message.get("tool_calls")):
            message[self._shown_from] = self._reader.reasoning
        if details := self._details.whole():
            message[_DETAILS] = details
        if parts := self._thinking.whole():
            if message["content"]:
                parts.append({"type": "text", "text": message["content"]})
            message["content"] = parts

    def _show(self, source: str, text: Any) -> None:
        """Show text from the first form that had any. OpenRouter and vLLM send the same text in two."""
        if text and self._shown_from in (None, source):
            self._shown_from = source
            self._reader.add_reasoning(text)


def reasoning_in(message: Json) -> str:
    """Return the readable reasoning in the fields of a whole message."""
    text = message.get(REASONING_CONTENT) or message.get(_REASONING)
    return text or "".join(_text_of(detail) for detail in message.get(_DETAILS) or ())


def thinking_text(thinking: Any) -> str:
    """Return the text of a `thinking` part's content. Mistral makes that a list of parts."""
    if isinstance(thinking, list):
        return "".join(part.get("text") or "" for part in thinking)
    return str(thinking or "")


class _Blocks:
    """Joins streamed pieces into blocks. A signature covers a block's whole text, so the pieces cannot go back."""

    def __init__(self) -> None:
        self._blocks: list[Json] = []
        self._texts: list[list[str]] = []

    def add(self, piece: Json, *, may_continue: bool) -> None:
        if may_continue and self._blocks and _continues(self._blocks[-1], piece):
            self._blocks[-1] |= {key: value for key, value in piece.items() if value not in (None, "")}
        else:
            self._blocks.append(dict(piece))
            self._texts.append([])
        self._texts[-1].append(_text_of(piece))

    def whole(self) -> list[Json]:
        blocks = [dict(block) for block in self._blocks]
        for block, pieces in zip(blocks, self._texts, strict=True):
            if text := "".join(pieces):
                key = _TEXT_KEYS[block["type"]]
                # Mistral's API wants a list of parts, and its library for other servers wants a string.
                block[key] = [{"type": "text", "text": text}] if isinstance(block[key], list) else text
        return blocks


def _continues(block: Json, piece: Json) -> bool:
    """Say whether a piece belongs to the block before it. An encrypted block always comes whole."""
    if piece.get("type") not in _TEXT_KEYS or piece["type"] != block.get("type"):
        return False
    for key in ("index", "id"):
        if None not in (block.get(key), piece.get(key)) and block[key] != piece[key]:
            return False
    # A signature ends its block, and some servers give every block the same index.
    return not (block.get("signature") and _text_of(piece))


def _text_of(block: Json) -> str:
    key = _TEXT_KEYS.get(block.get("type", ""))
    return thinking_text(block.get(key)) if key else ""


def _thinking_parts(message: Json) -> list[Json]:
    content = message.get("content")
    if not isinstance(content, list):
        return []
    return [part for part in content if part.get("type") == _THINKING]
