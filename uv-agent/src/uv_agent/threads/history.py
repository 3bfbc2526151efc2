"""A thread as model input, in a form that each API's encoder can write without further checks."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from uv_agent.threads.records import Compaction, ContextUpdate, Image, Note, Pause, Record, Reply, Result, User
from uv_agent.threads.store import Thread

NO_RESULT = json.dumps(
    {"interrupted": True, "error": "uv-agent ended before this call had a result. The script may have run in part."}
)


@dataclass(frozen=True)
class Picture:
    media_type: str
    base64: str

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True)
class Said:
    """A message in the user's role."""

    text: str
    picture: Picture | None = None


@dataclass(frozen=True)
class Step:
    """A reply, with one result for each of its calls, in their order."""

    reply: Reply
    results: list[Result]


Item = Said | Step


def model_input(records: Sequence[Record], attachments: Path, *, images: bool) -> list[Item]:
    """Appending a record only appends items, which keeps the provider's prompt cache valid."""
    results = {record.call_id: record for record in records if isinstance(record, Result)}
    items: list[Item] = []
    for record in records:
        if isinstance(record, Reply) and (record.text.strip() or record.calls):
            # A damaged line can take a result with it, and every API refuses a call that has none.
            answers = [
                results.get(call.id) or Result(call_id=call.id, content=NO_RESULT, failed=True) for call in record.calls
            ]
            items.append(Step(record, answers))
            items += (_show(image, attachments, images) for result in answers for image in result.images)
        else:
            items += map(Said, spoken_text(record))
    return items


def close_abandoned_calls(thread: Thread) -> None:
    """Give a result to each call that a crash or an unanswered question has left without one."""
    paused = any(isinstance(last, Pause) for last in thread.records[-1:])
    content = json.dumps({"error": "Not run: the user moved on without approving it."}) if paused else NO_RESULT
    for call in thread.open_calls():
        thread.append(Result(call_id=call.id, content=content, failed=True))


def spoken_text(record: Record) -> Iterator[str]:
    """What the model reads, in the user's role, for a record: one text or none."""
    if isinstance(record, User | ContextUpdate):
        yield record.text
    elif isinstance(record, Note):
        yield f"<note>\n{record.text}\n</note>"
    elif isinstance(record, Compaction):
        yield f"<summary>\nThis stands for the earlier part of the conversation.\n\n{record.summary}\n</summary>"


def _show(image: Image, attachments: Path, supported: bool) -> Said:
    caption = f"Image from look_at: {image.source}\n{image.note}".strip()
    if not supported:
        return Said(f"{caption}\n(Left out: this model takes no images.)")
    try:
        data = (attachments / Path(image.file).name).read_bytes()
    except OSError:
        return Said(f"{caption}\n(Left out: the stored copy is gone.)")
    return Said(caption, Picture(image.media_type, base64.b64encode(data).decode()))
