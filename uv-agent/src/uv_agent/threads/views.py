"""A stored thread as people and scripts see it. Context updates are no part of either view."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import ag_ui.core as ag

from gentui_core.protocol.emitter import Emitter
from gentui_core.text import count, one_line
from uv_agent.threads.history import NO_RESULT
from uv_agent.threads.records import Compaction, Failure, LeftOut, Note, Record, Reply, Result, Tally, User
from uv_agent.threads.store import StoredThread

CHANGES_ACTIVITY = "uv_agent.changes"
COMPACTED = "Earlier messages were summarised to free up context. The whole thread is still on disk."
_SOURCES_CHARACTERS = 300
_DIGEST_MESSAGES = 12
_DIGEST_CHARACTERS = 1000


def thread_digest(thread: StoredThread) -> dict[str, Any]:
    """Sum a thread up for a script: its title, its latest summary and its last messages."""
    messages = [record for record in thread.records if isinstance(record, User | Reply) and record.text]
    requests = [record for record in thread.records if isinstance(record, User)]
    summaries = [record.summary for record in thread.active if isinstance(record, Compaction)]
    return {
        "thread_id": thread.id,
        "title": thread.header.title,
        "updated_at": thread.records[-1].at if thread.records else thread.header.at,
        "turns": len(requests),
        "summary": summaries[0] if summaries else None,
        "messages": [_digest_message(record) for record in messages[-_DIGEST_MESSAGES:]],
    }


def thread_events(thread: StoredThread) -> Iterator[ag.BaseEvent]:
    """Replay the whole thread as one AG-UI run, user messages included. It ends with the open interrupt, if any."""
    emit = Emitter(ag.RunAgentInput(thread_id=thread.id, run_id=f"stored-{len(thread.records)}", messages=[]))
    yield from emit.start()
    for record in thread.records:
        yield from record_events(emit, record)
    if pause := thread.open_pause:
        yield from emit.finish(interrupts=[ag.Interrupt.model_validate(pause.interrupt)])
        return
    for call in thread.open_calls():
        yield from emit.tool_result(call.id, NO_RESULT, failed=True)
    yield from emit.finish()


def record_events(emit: Emitter, record: Record) -> Iterator[ag.BaseEvent]:
    """Yield the events that show one record. Some kinds have none."""
    if isinstance(record, User):
        yield ag.TextMessageStartEvent(message_id=record.id, role="user")
        yield ag.TextMessageContentEvent(message_id=record.id, delta=record.text)
        yield ag.TextMessageEndEvent(message_id=record.id)
    elif isinstance(record, Reply):
        yield from emit.reasoning(record.reasoning)
        yield from emit.text(record.text, message_id=record.id)
        for call in record.calls:
            yield from emit.tool_call(call.id, call.name, call.arguments)
        yield from emit.end_message()
        if record.left_out:
            yield from emit.notice(left_out_notice(record.left_out), "warning")
        if record.cut_short and not record.paused:
            yield from emit.notice(cut_short_notice(record), "warning")
    elif isinstance(record, Result):
        yield from emit.tool_result(record.call_id, record.content, failed=record.failed)
    elif isinstance(record, Note):
        yield from emit.notice(record.text)
    elif isinstance(record, Compaction):
        yield from emit.notice(COMPACTED)
    elif isinstance(record, Tally) and record.count:
        content = record.model_dump(exclude={"type", "id", "at"}, exclude_none=True)
        yield from emit.activity(record.id, CHANGES_ACTIVITY, content)
    elif isinstance(record, Failure):
        yield from emit.notice(record.message, "warning")


def cut_short_notice(reply: Reply) -> str:
    return f"The reply was cut short ({reply.cut_short})."


def left_out_notice(left_out: LeftOut) -> str:
    """Say what the model no longer gets."""
    parts = []
    if left_out.images:
        sources = one_line(", ".join(dict.fromkeys(left_out.images.values())), _SOURCES_CHARACTERS)
        parts.append(f"{count(len(left_out.images), 'image')} ({sources})")
    if left_out.native or left_out.stale_thinking:
        parts.append("some of its earlier reasoning")
    kept = [characters for characters in left_out.texts.values() if characters]
    if kept:
        parts.append(f"the middle of {count(len(kept), 'long text')} ({max(kept):,} characters are kept)")
    if 0 in left_out.texts.values():
        parts.append("the latest messages or results that were refused")
    return f"Left out of what this model is sent: {'; '.join(parts)}. The thread on disk is whole."


def _digest_message(record: User | Reply) -> dict[str, str]:
    role = "user" if isinstance(record, User) else "assistant"
    text = record.text
    if len(text) > _DIGEST_CHARACTERS:
        text = text[:_DIGEST_CHARACTERS] + "…"
    return {"role": role, "text": text}
