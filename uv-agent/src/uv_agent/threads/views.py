"""A stored thread as people and scripts see it. Context updates are no part of either view."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import ag_ui.core as ag

from gentui_core.protocol.emitter import Emitter
from gentui_core.protocol.wire import parse_json
from gentui_core.text import count, one_line
from uv_agent.threads.history import NO_RESULT
from uv_agent.threads.records import Changes, Compaction, Failure, LeftOut, Note, Record, Reply, Result, Tally, User
from uv_agent.threads.store import StoredThread
from uv_agent.undo.gaps import losses_among

CHANGES_ACTIVITY = "uv_agent.changes"
CHANGES_EVENT = "uv_agent.script_changes"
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
        "title": thread.title,
        "updated_at": thread.records[-1].at if thread.records else thread.header.at,
        "turns": len(requests),
        "summary": summaries[0] if summaries else None,
        "messages": [_digest_message(record) for record in messages[-_DIGEST_MESSAGES:]],
    }


def thread_events(thread: StoredThread) -> Iterator[ag.BaseEvent]:
    """Replay the whole thread as one AG-UI run, user messages included. It ends with the open interrupt, if any."""
    emit = Emitter(ag.RunAgentInput(thread_id=thread.id, run_id=f"stored-{len(thread.records)}", messages=[]))
    yield from emit.start()
    records = thread.records
    for index, record in enumerate(records):
        yield from record_events(emit, record)
        if isinstance(record, Changes) and (call_id := _call_that_changed(records, index)):
            yield from changes_events(emit, call_id, record)
        elif isinstance(record, Reply) and _needs_cut_short_notice(records, index):
            yield from emit.notice(cut_short_notice(record), "warning")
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


def changes_events(emit: Emitter, call_id: str, changes: Changes) -> list[ag.BaseEvent]:
    """Name the files that a call's script changed, their snapshots, and what is lost. No content is in it."""
    files = [file.model_dump(mode="json") for file in changes.files]
    lost = [gap.model_dump(exclude_none=True) for gap in losses_among(changes.gaps or [])]
    if not files and not lost:
        return []
    value = {"toolCallId": call_id, "files": files}
    if lost:
        value["lost"] = lost
    return emit.custom(CHANGES_EVENT, value)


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


def _call_that_changed(records: Sequence[Record], index: int) -> str | None:
    """Return the id of the call whose script made the changes at `index`: the last that ran.

    Changes that were found after a crash are no call's. Its script has no result, and the user may have made some.
    """
    for earlier in reversed(range(index)):
        record = records[earlier]
        if not isinstance(record, Result) or record.content == NO_RESULT:
            return None
        result = parse_json(record.content)
        if isinstance(result, dict) and "run_id" in result:
            return record.call_id
    return None


def _needs_cut_short_notice(records: Sequence[Record], index: int) -> bool:
    """Whether the reply at `index` was cut short, and no failure that says more of it follows."""
    reply = records[index]
    assert isinstance(reply, Reply)
    if not reply.cut_short or reply.paused:
        return False
    for later in range(index + 1, len(records)):
        if not isinstance(records[later], Result):
            return not isinstance(records[later], Failure)
    return True


def _digest_message(record: User | Reply) -> dict[str, str]:
    role = "user" if isinstance(record, User) else "assistant"
    text = record.text
    if len(text) > _DIGEST_CHARACTERS:
        text = text[:_DIGEST_CHARACTERS] + "…"
    return {"role": role, "text": text}
