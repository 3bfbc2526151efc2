"""Recordings of the `gentui` 0.1 on PyPI: one JSON document with a list of timed items."""

from __future__ import annotations

from typing import Any

from gentui_core.approvals.answer import Answer
from gentui_core.contract import as_number, as_text
from gentui_core.conversation.records import End, NewThread, Received, Record, Request
from gentui_core.protocol.wire import to_json


def is_recording(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    has_the_format = document.get("format") == "gentui-session" and document.get("version") == 1
    return has_the_format and isinstance(document.get("items"), list)


def convert(items: list[Any]) -> tuple[list[Record], int]:
    """Return the records, and how many items made no sense.

    The format has no mark for the end of a response, so a run ends at the next item that is not an event.
    """
    records: list[Record] = []
    damaged = 0
    running = False
    t = 0.0
    for number, item in enumerate(items):
        kind = item.get("kind") if isinstance(item, dict) else None
        if kind not in ("user", "submit", "resume", "event", "new"):
            damaged += 1
            continue
        if running and kind != "event":
            records.append(End(t=t))
            running = False
        t = as_number(item.get("t")) or t
        if kind == "new":
            records.append(NewThread(t=t, thread_id="recording"))
            continue
        if not running:
            records.append(_request(item, t, f"run-{number}"))
            running = True
        if kind == "event":
            records.append(Received(t=t, data=to_json(item.get("event"))))
    if running:
        records.append(End(t=t))
    return records, damaged


def _request(item: dict[str, Any], t: float, run_id: str) -> Request:
    request = Request(t=t, thread_id="recording", run_id=run_id)
    if item["kind"] in ("user", "submit"):
        request.messages = [{"id": f"{run_id}-user", "role": "user", "content": as_text(item.get("text"))}]
    entries = item.get("entries")
    if not isinstance(entries, list):
        return request
    for entry in entries:
        if isinstance(entry, dict):
            interrupt_id = entry.get("interruptId", entry.get("interrupt_id"))
            request.resume.append(entry)
            request.answers[str(interrupt_id)] = _answer(entry)
    return request


def _answer(entry: dict[str, Any]) -> Answer:
    payload = entry.get("payload")
    if entry.get("status") == "cancelled":
        return Answer("cancel")
    if payload == {"approved": True}:
        return Answer("approve")
    if payload == {"approved": False}:
        return Answer("reject")
    return Answer("custom", payload)
