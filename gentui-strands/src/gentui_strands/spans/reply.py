"""Puts a model's reply together from its chunks. Strands does that too, but only for a reply that is whole."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from gentui_host import parts
from gentui_strands.usage import token_counts

_USAGE_NAMES = {
    "inputTokens": "input_tokens",
    "outputTokens": "output_tokens",
    "cacheReadInputTokens": "cached_tokens",
    "cacheWriteInputTokens": "cache_write_tokens",
}


@dataclass
class _Block:
    kind: str
    """`text`, `reasoningContent` or `toolUse`, as in a delta."""
    use: dict[str, Any] = field(default_factory=dict)
    """What began a call, with its name and id."""
    pieces: list[str] = field(default_factory=list)

    def to_part(self) -> parts.Part:
        text = "".join(self.pieces)
        if self.kind == "toolUse":
            return parts.tool_call(self.use.get("toolUseId"), self.use.get("name", ""), text or {})
        if self.kind == "reasoningContent":
            return parts.reasoning(text)
        return parts.text(text)


def describe_reply(chunks: list[Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {"output": []}
    reply = [block.to_part() for block in _blocks(chunks)]
    if reply:
        fields["output"].append(parts.message("assistant", reply))
    for chunk in chunks:
        if "messageStop" in chunk:
            fields["finish_reason"] = chunk["messageStop"].get("stopReason")
        elif "metadata" in chunk:
            counts = token_counts(chunk["metadata"].get("usage") or {})
            fields["usage"] = {ours: counts[theirs] for theirs, ours in _USAGE_NAMES.items() if theirs in counts}
    return fields


def _blocks(chunks: list[Any]) -> list[_Block]:
    blocks: list[_Block] = []
    open_blocks: dict[str, _Block] = {}
    for chunk in chunks:
        if "contentBlockDelta" in chunk:
            for kind, delta in chunk["contentBlockDelta"]["delta"].items():
                piece = _piece(kind, delta)
                if piece is None:
                    continue
                if kind not in open_blocks:
                    # Some providers name a call in its first delta.
                    open_blocks[kind] = _Block(kind, delta if kind == "toolUse" else {})
                    blocks.append(open_blocks[kind])
                open_blocks[kind].pieces.append(piece)
        elif "contentBlockStart" in chunk:
            if use := chunk["contentBlockStart"]["start"].get("toolUse"):
                open_blocks["toolUse"] = _Block("toolUse", use)
                blocks.append(open_blocks["toolUse"])
        elif "contentBlockStop" in chunk:
            open_blocks = {}
    return blocks


def _piece(kind: str, delta: Any) -> str | None:
    """Return the text that a delta adds to its block, or None if it belongs to no block that we show."""
    if kind == "text":
        return str(delta) if delta else None
    if kind == "reasoningContent":
        return str(delta.get("text") or "")
    if kind == "toolUse":
        return str(delta.get("input") or "")
    return None
