"""How much of the model's context a thread takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from uv_agent.threads.history import spoken_text
from uv_agent.threads.records import Compaction, Record, Reply, Result
from uv_agent.threads.store import Thread

_IMAGE_TOKENS = 1500


@dataclass(frozen=True)
class ContextUse:
    used_tokens: int
    window_tokens: int
    estimated: bool
    """No figure from the provider is part of it."""


def estimate_text(text: str) -> int:
    """Bytes follow tokens more closely than characters do, once the text is not English."""
    return len(text.encode(errors="replace")) // 4 + 1


def estimate(records: Sequence[Record]) -> int:
    total = 0
    for record in records:
        if isinstance(record, Reply):
            total += sum(
                map(estimate_text, [record.text, record.reasoning, *(call.arguments for call in record.calls)])
            )
        elif isinstance(record, Result):
            total += estimate_text(record.content) + _IMAGE_TOKENS * len(record.images)
        else:
            total += sum(map(estimate_text, spoken_text(record)))
    return total


def context_use(thread: Thread, fixed_tokens: int, window_tokens: int) -> ContextUse:
    """The provider's last count plus an estimate of what came after. A count from before a compaction is void."""
    for index in range(len(thread.records) - 1, -1, -1):
        record = thread.records[index]
        if isinstance(record, Compaction):
            break
        if isinstance(record, Reply) and record.usage and record.usage.input_tokens:
            counted = record.usage.input_tokens + record.usage.output_tokens
            return ContextUse(counted + estimate(thread.records[index + 1 :]), window_tokens, False)
    return ContextUse(fixed_tokens + estimate(thread.active), window_tokens, True)
