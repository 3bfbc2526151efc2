"""A thread as model input, in a form that each API's encoder can write without further checks."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from uv_agent.threads.records import Compaction, ContextUpdate, FileChange, Image, Note, Record, Reply, Result, User
from uv_agent.threads.result_text import changes_by_call, result_text
from uv_agent.threads.store import StoredThread

NO_RESULT = json.dumps(
    {"interrupted": True, "error": "uv-agent ended before this call had a result. The script may have run in part."}
)
_NOT_APPROVED = json.dumps({"error": "Not run: the user moved on without approving it."})


@dataclass(frozen=True)
class InlineImage:
    media_type: str
    base64: str

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True)
class UserInput:
    """A message in the user's role."""

    text: str
    image: InlineImage | None = None


@dataclass(frozen=True)
class ModelStep:
    """A reply, with one result for each of its calls, in their order. Their content is the model's text."""

    reply: Reply
    results: list[Result]


InputItem = UserInput | ModelStep


def model_input(records: Sequence[Record], attachments: Path, *, images: bool) -> list[InputItem]:
    """Turn records into the model's input. With `images` false, each image is replaced by a note.

    Appending a record only appends items, which keeps the provider's prompt cache valid.
    """
    results = {record.call_id: record for record in records if isinstance(record, Result)}
    changed = changes_by_call(records)
    items: list[InputItem] = []
    for record in records:
        if isinstance(record, Reply) and (record.text.strip() or record.calls):
            step = _step(record, results, changed)
            items.append(step)
            for result in step.results:
                items += [_image_input(image, attachments, supported=images) for image in result.images]
        elif (text := user_role_text(record)) is not None:
            items.append(UserInput(text))
    return items


def close_abandoned_calls(thread: StoredThread) -> None:
    """Give a result to each call that a crash or an unanswered question has left without one."""
    content = _NOT_APPROVED if thread.open_pause else NO_RESULT
    for call in thread.open_calls():
        thread.append(Result(call_id=call.id, content=content, failed=True))


def user_role_text(record: Record) -> str | None:
    """Return what the model reads for a record in the user's role, if anything."""
    if isinstance(record, User | ContextUpdate):
        return record.text
    if isinstance(record, Note):
        return f"<note>\n{record.text}\n</note>"
    if isinstance(record, Compaction):
        return f"<summary>\nThis stands for the earlier part of the conversation.\n\n{record.summary}\n</summary>"
    return None


def _step(reply: Reply, results_by_call: dict[str, Result], changed: dict[str, list[FileChange]]) -> ModelStep:
    results = []
    for call in reply.calls:
        result = results_by_call.get(call.id)
        if result is None:
            # A damaged line can take a result with it, and every API refuses a call that has none.
            result = Result(call_id=call.id, content=NO_RESULT, failed=True)
        text = result_text(result, changed.get(call.id, []))
        results.append(result.model_copy(update={"content": text}))
    return ModelStep(reply, results)


def _image_input(image: Image, attachments: Path, *, supported: bool) -> UserInput:
    caption = f"Image from look_at: {image.source}\n{image.note}".strip()
    if not supported:
        return UserInput(f"{caption}\n(Left out: this model takes no images.)")
    try:
        data = (attachments / Path(image.file).name).read_bytes()
    except OSError:
        return UserInput(f"{caption}\n(Left out: the stored copy is gone.)")
    return UserInput(caption, InlineImage(image.media_type, base64.b64encode(data).decode()))
