"""Follows one agent's updates."""

from __future__ import annotations

import copy
from typing import Any

from agent_framework import AgentResponse

from gentui_host import events
from gentui_host.events import Event
from gentui_host.runners.agent_framework.content import result_parts
from gentui_host.runners.agent_framework.run import Run

_USAGE_NAMES = {
    "input_token_count": "inputTokens",
    "output_token_count": "outputTokens",
    "total_token_count": "totalTokens",
    "cache_read_input_token_count": "cachedInputTokens",
    "cache_creation_input_token_count": "cacheWriteInputTokens",
    "reasoning_output_token_count": "reasoningTokens",
}


class Reply:
    """Reads the updates of one run of one agent, for what the adapter misses in them."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._updates: list[Any] = []
        self._streamed: set[str] = set()
        run.usage_readers.append(self._usage)

    def take(self, update: Any) -> Any:
        """Note an update's usage and failures, and return a copy for the adapter."""
        self._updates.append(update)
        for content in update.contents:
            if content.type == "function_result" and content.exception is not None:
                self._run.causes.setdefault(content.call_id, content.exception)
            elif content.type == "function_result":
                self._run.result_parts[content.call_id] = result_parts(content)
            elif content.type == "error":
                self._run.emit(events.notice(f"The model reported an error: {content.message}", "warning"))
        mended = copy.copy(update)
        mended.contents = [content for content in update.contents if not self._is_repeat(content)]
        return mended

    def _usage(self) -> Event:
        details = AgentResponse.from_updates(self._updates).usage_details or {}
        return {name: details[key] for key, name in _USAGE_NAMES.items() if details.get(key) is not None}

    def _is_repeat(self, content: Any) -> bool:
        """Return whether this is the whole of a passage again, with which OpenAI's client ends one."""
        if content.type not in ("text", "text_reasoning") or not content.text:
            return False
        if getattr(content, "merge_mode", None) != "replace":
            self._streamed.add(content.type)
            return False
        was_streamed = content.type in self._streamed
        self._streamed.discard(content.type)
        return was_streamed
