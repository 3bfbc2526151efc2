"""Turns what the agent was given in a conversation into the keys of a test."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from gentui.suite.write import replace_file
from gentui_core import Attachment, Conversation, Message
from gentui_core.attachments import Content, attachments_in, text_in
from gentui_core.conversation.conversation import message_key
from gentui_core.conversation.records import Record, Request, StateEdit
from gentui_core.journal.files import without_secrets
from gentui_core.protocol.wire import to_json
from gentui_core.redact import REDACTED, redact

_SHARED_KEYS = ("context", "props")


@dataclass
class Sent:
    """What began one turn."""

    content: Content
    state: Any = None
    """What the user had set it to since the turn before, if they had."""
    context: dict[str, str] = field(default_factory=dict)
    props: dict[str, Any] = field(default_factory=dict)
    lost_a_state: bool = False
    """Whether the user set the state while a question of this turn was open, which a test cannot do."""


def sent_by_message(records: Iterable[Record], conversation: Conversation) -> dict[Message, Sent]:
    found = {}
    state = None
    last = Sent("")
    for record in records:
        if isinstance(record, StateEdit):
            state = record.state
        if not isinstance(record, Request):
            continue
        if not record.messages or record.messages[0]["role"] != "user":
            last.lost_a_state = last.lost_a_state or state is not None
            state = None
            continue
        if record.retry and state is None:
            state = last.state
        wire = record.messages[0]
        last = Sent(wire["content"], state, record.context, record.props)
        state = None
        if message := conversation.by_key.get(message_key("user", wire["id"])):
            found[message] = last
    return found


def notes_on(sent: Collection[Sent]) -> list[str]:
    """Say which inputs a test of these turns lacks."""
    notes = []
    if any(REDACTED in to_json([turn.context, turn.props]) for turn in sent):
        notes.append("A secret in the props or the context was left out: put it in the config.")
    if any(turn.lost_a_state for turn in sent):
        notes.append("A change of the state while a question was open was left out.")
    return notes


def opening_keys(sent: Sent, suite: Path, secrets: list[str]) -> dict[str, Any]:
    """Return the keys of a turn that say what it sends, and put its files beside the suite."""
    keys: dict[str, Any] = {}
    if text := text_in(sent.content):
        keys["say"] = text
    if attachments := attachments_in(sent.content):
        keys["attach"] = [_store(attachment, suite, secrets) for attachment in attachments]
    if isinstance(sent.state, dict):
        keys["state"] = redact(sent.state)
    # A secret is left out, so that the config can supply it.
    if context := {name: value for name, value in sent.context.items() if value.strip() and REDACTED not in value}:
        keys["context"] = context
    if props := {name: value for name, value in sent.props.items() if REDACTED not in to_json(value)}:
        keys["props"] = props
    return keys


def move_shared_inputs(turns: list[dict[str, Any]]) -> dict[str, Any]:
    """Take out of the turns what holds for the whole test, and return it."""
    shared = {}
    if "state" in turns[0]:
        shared["state"] = turns[0].pop("state")
    for key in _SHARED_KEYS:
        if key in turns[0] and all(turn.get(key) == turns[0][key] for turn in turns):
            shared[key] = turns[0][key]
            for turn in turns:
                del turn[key]
    return shared


def _store(attachment: Attachment, suite: Path, secrets: list[str]) -> str:
    """Put a file in a folder beside the suite, and return its path from there. Another of its name is left alone."""
    data = without_secrets(attachment.data, attachment.mime_type, secrets)
    # The name may come from someone else's recording.
    name = Path(attachment.name.replace("\\", "/")).name.lstrip(".") or "file"
    folder = Path(f"{suite.stem}-files")
    relative = folder / name
    for number in count(2):
        path = suite.parent / relative
        if not path.exists():
            replace_file(path, data)
        if path.is_file() and path.read_bytes() == data:
            break
        relative = folder / str(number) / name
    return relative.as_posix()
