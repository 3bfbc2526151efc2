"""Keeps credentials out of spans, and prompts off the disk when the user asks for that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.redact import scrub, scrub_keyed

if TYPE_CHECKING:
    from gentui_core.conversation.records import SpanReport

# What the code reads, as against what a person does. A secret such as `assistant` must leave these as they are.
_STRUCTURE = frozenset(("kind", "role", "type"))
_STRUCTURAL_WORDS = frozenset(
    (
        *("agent", "model", "tool", "step", "system", "user", "assistant"),
        *("text", "reasoning", "tool_call", "tool_call_response", "blob", "uri"),
    )
)
_FIELDS_WITHOUT_CONTENT = (
    *("id", "parent", "kind", "name", "start", "end", "first_token", "error", "traceback", "note"),
    *("call_id", "model", "provider", "finish_reason", "usage", "plumbing"),
)
_KEYS = frozenset(
    (
        *_FIELDS_WITHOUT_CONTENT,
        *("settings", "system", "messages", "tools", "output", "arguments", "result"),
        *("content", "response", "description", "parameters", "mime_type"),
        *("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens", "reasoning_tokens"),
    )
)
_NOT_STORED = "What the model was sent was not stored, since `trace` was false."


def scrub_report(report: str, secrets: Sequence[str]) -> str:
    """Return the JSON text of a report without these secrets."""
    scrubbed = scrub(report, secrets)
    if scrubbed == report:
        return report
    fields = parse_json(scrub_keyed(report, secrets))
    if not isinstance(fields, dict):
        return scrubbed
    return to_json(scrub_fields(fields, secrets))


def scrub_fields(value: Any, secrets: Sequence[str]) -> Any:
    """Return a report, or a part of one, without these secrets in its text."""
    if not any(secrets):
        return value
    if isinstance(value, dict):
        return {_scrub_key(key, secrets): _scrub_entry(key, item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [scrub_fields(item, secrets) for item in value]
    if isinstance(value, str):
        return scrub(value, secrets)
    return value


def without_content(record: SpanReport) -> SpanReport:
    """Return a record with only its times, names, tokens and failure."""
    span = {key: value for key, value in record.span.items() if key in _FIELDS_WITHOUT_CONTENT}
    if "messages" in record.span:
        span["note"] = _NOT_STORED
    return replace(record, span=span, contents={})


def _scrub_key(key: str, secrets: Sequence[str]) -> str:
    return key if key in _KEYS else scrub(key, secrets)


def _scrub_entry(key: str, value: Any, secrets: Sequence[str]) -> Any:
    if key in _STRUCTURE and isinstance(value, str) and value in _STRUCTURAL_WORDS:
        return value
    return scrub_fields(value, secrets)
