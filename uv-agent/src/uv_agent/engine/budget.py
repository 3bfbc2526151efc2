"""How much of the model's context a thread takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from uv_agent.threads.history import user_role_text
from uv_agent.threads.records import Compaction, Record, Reply, Result
from uv_agent.threads.result_text import result_text
from uv_agent.threads.store import StoredThread

_IMAGE_TOKENS = 1500
_BYTES_PER_TOKEN = 4


@dataclass(frozen=True)
class ContextUse:
    used_tokens: int
    window_tokens: int
    estimated: bool
    """No figure from the provider is part of it."""


def estimate_text(text: str) -> int:
    """Estimate a text's tokens. Bytes follow tokens more closely than characters do, once the text is not English."""
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + 1


def estimate(records: Sequence[Record]) -> int:
    return sum(estimate_record(record) for record in records)


def estimate_record(record: Record) -> int:
    """Estimate the tokens that a record adds to the model's input."""
    if isinstance(record, Reply):
        arguments = sum(estimate_text(call.arguments) for call in record.calls)
        return estimate_text(record.text) + estimate_text(record.reasoning) + arguments
    if isinstance(record, Result):
        return estimate_text(result_text(record)) + _IMAGE_TOKENS * len(record.images)
    text = user_role_text(record)
    return 0 if text is None else estimate_text(text)


def context_use(thread: StoredThread, fixed_tokens: int, window_tokens: int) -> ContextUse:
    """Add an estimate of the newest records to the provider's last count. A count from before a compaction is void."""
    for index in reversed(range(len(thread.records))):
        record = thread.records[index]
        if isinstance(record, Compaction):
            break
        if isinstance(record, Reply) and record.usage and record.usage.input_tokens:
            counted = record.usage.input_tokens + record.usage.output_tokens
            added_since = estimate(thread.records[index + 1 :])
            return ContextUse(counted + added_since, window_tokens, estimated=False)
    return ContextUse(fixed_tokens + estimate(thread.active), window_tokens, estimated=True)
