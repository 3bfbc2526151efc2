"""A thread as model input, in a form that each API's encoder can write without further checks."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gentui_core.process import Capture
from uv_agent.threads.records import (
    Compaction,
    ContextUpdate,
    FileChange,
    Image,
    LeftOut,
    Note,
    Record,
    Reply,
    Result,
    User,
)
from uv_agent.threads.result_text import changes_by_call, result_text
from uv_agent.threads.store import StoredThread

NO_RESULT = json.dumps(
    {"interrupted": True, "error": "uv-agent ended before this call had a result. The script may have run in part."}
)
_NOT_APPROVED = json.dumps({"error": "Not run: the user moved on without approving it."})
_CUT_SHORT = json.dumps({"error": "Not run: the reply was cut short."})
_ANSWER_AGAIN = "<note>\nYour last reply was cut short. Give it again, whole.\n</note>"
_REPLY_WITHHELD = "<note>\nThe provider refused a reply of yours, which is left out here with any results.\n</note>"
_TEXT_WITHHELD = "(Left out: the provider refused this text.)"
_IMAGE_LEFT_OUT = "(Left out: the provider refused it, or the request had no room for it.)"
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
"""What OpenAI and Anthropic both take. A model can call any name."""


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


class _Rendered(NamedTuple):
    stored: Result
    changed: list[FileChange]
    readable: Result


def model_input(
    thread: StoredThread, origin: str, left_out: LeftOut, images: Mapping[str, Sequence[UserInput]]
) -> list[InputItem]:
    """Turn a thread into the input of the model at `origin`. An image that `images` lacks is replaced by a note.

    Appending a record only appends items, which keeps the provider's prompt cache and its signed thinking valid.
    """
    records = thread.active
    results = {record.call_id: record for record in records if record.type == "result"}
    changed = changes_by_call(records)
    items: list[InputItem] = []
    for record in records:
        if record.type == "result":
            continue
        if record.type != "reply":
            text = user_role_text(record) or ""
            if text.strip():  # Anthropic refuses a blank text.
                items.append(UserInput(_shortened(text, record, left_out)))
        elif left_out.withholds(record):
            items.append(UserInput(_REPLY_WITHHELD))
        elif reply := _sendable(record, origin, left_out):
            _add_note_if_cut_short(items)
            step = _step(reply, results, changed, left_out, thread.rendered)
            items.append(step)
            shown = [result for result in step.results if result.images and not left_out.withholds(result)]
            for key, image in images_in(shown).items():
                items += images.get(key) or [UserInput(f"{image_caption(image)}\n{_IMAGE_LEFT_OUT}")]
    _add_note_if_cut_short(items)
    return items


def close_abandoned_calls(thread: StoredThread) -> None:
    """Give a result to each call that a crash or an unanswered question has left without one."""
    reply = thread.last_reply()
    content = NO_RESULT
    if thread.open_pause:
        content = _NOT_APPROVED
    elif reply and reply.cut_short:
        content = _CUT_SHORT
    for call in thread.open_calls():
        thread.append(Result(call_id=call.id, content=content, failed=True))


def since_last_answer(records: Sequence[Record]) -> Sequence[Record]:
    """Return the records after the last whole reply. No model has dealt with them yet."""
    for index in reversed(range(len(records))):
        record = records[index]
        if isinstance(record, Reply) and not record.cut_short:
            return records[index + 1 :]
    return records


def images_in(records: Sequence[Record]) -> dict[str, Image]:
    """Return the images of these records in order, each under a key that is unique in the thread."""
    images = {}
    for record in records:
        if record.type == "result":
            for index, image in enumerate(record.images):
                images[f"{record.id}:{index}"] = image
    return images


def image_caption(image: Image) -> str:
    return f"Image from look_at: {image.source}\n{image.note}".strip()


def model_text(record: Record) -> str | None:
    """Return what the model reads for a record that it did not write itself, if anything."""
    return result_text(record) if isinstance(record, Result) else user_role_text(record)


def user_role_text(record: Record) -> str | None:
    """Return what the model reads for a record in the user's role, if anything."""
    if isinstance(record, User | ContextUpdate):
        return record.text
    if isinstance(record, Note):
        return f"<note>\n{record.text}\n</note>"
    if isinstance(record, Compaction):
        return f"<summary>\nThis stands for the earlier part of the conversation.\n\n{record.summary}\n</summary>"
    return None


def _sendable(reply: Reply, origin: str, left_out: LeftOut) -> Reply | None:
    """Return a reply as it goes to `origin`, or None if nothing of it can go."""
    if reply.id in left_out.native:
        reply = reply.model_copy(update={"native": []})
    if any(not _TOOL_NAME.fullmatch(call.name) for call in reply.calls):
        calls = [call.model_copy(update={"name": _valid_name(call.name)}) for call in reply.calls]
        reply = reply.model_copy(update={"calls": calls})
    # A paused reply may hold nothing but the work of the provider's own tools.
    goes_on = reply.paused and reply.origin == origin and bool(reply.native)
    return reply if reply.text.strip() or reply.calls or goes_on else None


def _valid_name(name: str) -> str:
    return name if _TOOL_NAME.fullmatch(name) else "invalid_name"


def _add_note_if_cut_short(items: list[InputItem]) -> None:
    """Follow a reply that was cut short with a note. A request that ends in the model's own words is refused."""
    last = items[-1] if items else None
    if isinstance(last, ModelStep) and last.reply.cut_short and not last.reply.paused and not last.results:
        items.append(UserInput(_ANSWER_AGAIN))


def _step(
    reply: Reply,
    results_by_call: dict[str, Result],
    changed: dict[str, list[FileChange]],
    left_out: LeftOut,
    rendered: dict[str, _Rendered],
) -> ModelStep:
    results = []
    for call in reply.calls:
        result = results_by_call.get(call.id)
        if result is None:
            # A damaged line can take a result with it, and every API refuses a call that has none.
            result = Result(call_id=call.id, content=NO_RESULT, failed=True)
        readable = _readable(result, changed.get(call.id, []), rendered)
        if result.id in left_out.texts:
            readable = readable.model_copy(update={"content": _shortened(readable.content, result, left_out)})
        results.append(readable)
    return ModelStep(reply, results)


def _readable(result: Result, changed: list[FileChange], rendered: dict[str, _Rendered]) -> Result:
    """Return a result with the model's text as its content. Every request has it, so it is made only once."""
    known = rendered.get(result.call_id)
    if known is None or known.stored is not result or known.changed != changed:
        known = _Rendered(result, changed, result.model_copy(update={"content": result_text(result, changed)}))
        rendered[result.call_id] = known
    return known.readable


def _shortened(text: str, record: Record, left_out: LeftOut) -> str:
    """Return as much of a record's text as may be sent: its start and its end."""
    if record.id not in left_out.texts:
        return text
    if left_out.withholds(record):
        return _TEXT_WITHHELD
    capture = Capture(left_out.texts[record.id])
    capture.add(text)
    return capture.text
