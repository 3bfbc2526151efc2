"""Which of Claude's thinking blocks can go back.

Anthropic signs each block against the system prompt, the tools, the messages and the blocks before it, and answers 400
if any of them has changed. So each reply stores a digest of the request that it answered, and its thinking is sent only
after that very request. Anthropic's other remedy, `drop_block`, needs a beta header that a gateway may not pass on.
"""

from __future__ import annotations

import hashlib
import json

from gentui_core.models.reply import Json
from uv_agent.config.load import Route

_DIGEST_CHARACTERS = 16


class Prefix:
    """A running digest of a request."""

    def __init__(self, body: Json) -> None:
        self._hash = hashlib.sha256()
        self.add({"system": body.get("system"), "tools": body.get("tools")})

    def add(self, message: Json) -> None:
        self._hash.update(json.dumps(message, sort_keys=True).encode())

    def digest(self) -> str:
        return self._hash.hexdigest()[:_DIGEST_CHARACTERS]


def prefix_of(body: Json) -> str:
    """Return the digest of a whole request."""
    prefix = Prefix(body)
    for message in body.get("messages", []):
        prefix.add(message)
    return prefix.digest()


def binds_thinking(route: Route) -> bool:
    """Say whether the model is expected to check. One that does not can use, or even needs, all of its thinking.

    Other vendors' models on this API do not check, nor do the older Claude models that take a thinking budget.
    """
    thinking = route.params.get("thinking")
    has_budget = isinstance(thinking, dict) and thinking.get("type") == "enabled"
    return "claude" in route.model.model.lower() and not has_budget


def without_thinking(blocks: list[Json]) -> list[Json]:
    return [block for block in blocks if block.get("type") not in ("thinking", "redacted_thinking")]
