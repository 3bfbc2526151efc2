"""Turns what the agent was given in a conversation into the keys of a test."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from ag_ui.core import RunAgentInput

from gentui.credentials import Credentials, is_credential
from gentui.suite.saving.notes import Notes
from gentui_core import Attachment, Conversation, Message
from gentui_core.a2ui.action import ACTION_PROP
from gentui_core.attachments import Content, attachments_in, text_in
from gentui_core.conversation.conversation import message_key
from gentui_core.conversation.records import Record, Request, StateEdit
from gentui_core.protocol.wire import to_json
from gentui_core.redact import REDACTED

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

    @property
    def file_texts(self) -> list[str]:
        files = [file for file in attachments_in(self.content) if _is_text(file)]
        return [file.data.decode(errors="replace") for file in files]


def sent_by_message(
    records: Iterable[Record], requests: Iterable[RunAgentInput], conversation: Conversation
) -> dict[Message, Sent]:
    """Return what went with each of the user's messages.

    A record hides every prop and context entry with a suspect name, so those come from `requests` where it has the run.
    """
    whole_requests = {request.run_id: request for request in requests}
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
        if request := whole_requests.get(record.run_id):
            # A frontend tool may add entries of its own, which the record does not have.
            entries = [entry for entry in request.context or () if entry.description in record.context]
            last.context = {entry.description: entry.value for entry in entries}
            last.props = request.forwarded_props or {}
        if record.action is not None:
            last.content = ""
            last.props = {key: value for key, value in last.props.items() if key != ACTION_PROP}
        state = None
        if message := conversation.by_key.get(message_key("user", wire["id"])):
            found[message] = last
    return found


class InputWriter:
    """Spells what each turn sends. Attached files are only collected, since the user may yet drop the test."""

    def __init__(self, suite: Path, credentials: Credentials, notes: Notes) -> None:
        self._suite = suite
        self._credentials = credentials
        self._notes = notes
        self.files: dict[str, bytes] = {}
        """By their paths from the suite's folder."""
        self.altered_a_file = False

    def keys(self, sent: Sent) -> dict[str, Any]:
        """Return the keys of a turn that say what it sends."""
        keys: dict[str, Any] = {}
        if text := text_in(sent.content):
            keys["say"] = self._credentials.scrub(text)
        if attachments := attachments_in(sent.content):
            keys["attach"] = [self._add_file(attachment) for attachment in attachments]
        if isinstance(sent.state, dict):
            keys["state"] = self._state(sent.state, "state")
        elif sent.state is not None:
            self._notes.warn("The state was left out, since a test can only set it to an object.")
        if sent.lost_a_state:
            self._notes.warn("A change of the state while a question was open was left out.")
        entries = {name: value for name, value in sent.context.items() if value.strip()}
        if context := self._without_secret_entries(entries, "context"):
            keys["context"] = context
        if props := self._without_secret_entries(sent.props, "props"):
            keys["props"] = props
        return keys

    def _state(self, state: dict[str, Any], path: str) -> dict[str, Any]:
        """Return the state without the fields that are credentials."""
        kept = {}
        for key, value in state.items():
            if is_credential(key, value) or self._credentials.hidden(value) == REDACTED:
                self._notes.warn(f"{path}.{key} is a credential, so the test runs without it.")
            elif isinstance(value, dict):
                kept[key] = self._state(value, f"{path}.{key}")
            else:
                kept[key] = value
        hidden: dict[str, Any] = self._credentials.hidden(kept)
        return hidden

    def _without_secret_entries(self, entries: dict[str, Any], what: str) -> dict[str, Any]:
        """Leave out each entry that holds a credential anywhere, so that the config can supply the whole of it."""
        kept = {}
        for key, value in entries.items():
            if REDACTED in to_json(value):
                self._notes.left_out(f"{what}.{key}", "not kept with a saved thread, so put it in the config")
            elif self._credentials.hidden(value, key) != value:
                self._notes.left_out(f"{what}.{key}", "holds a credential, so put it in the config")
            else:
                kept[key] = value
        return kept

    def _add_file(self, attachment: Attachment) -> str:
        """Choose a place in a folder beside the suite, and return it. Another file of that name is left alone."""
        data = attachment.data
        if _is_text(attachment):
            data = self._credentials.scrub(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        if data != attachment.data:
            self.altered_a_file = True
            self._notes.warn(f"The test sends {REDACTED} in place of a credential, in {attachment.name}.")
        # The name may come from someone else's recording.
        name = Path(attachment.name.replace("\\", "/")).name.lstrip(".") or "file"
        folder = Path(f"{self._suite.stem}-files")
        place = (folder / name).as_posix()
        for number in count(2):
            if self.files.get(place, data) == data and can_hold(self._suite.parent / place, data):
                break
            place = (folder / str(number) / name).as_posix()
        self.files[place] = data
        return place


def can_hold(path: Path, data: bytes) -> bool:
    """Say whether nothing is at `path`, or a file with this very data."""
    return not path.exists() or (path.is_file() and path.read_bytes() == data)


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


def _is_text(attachment: Attachment) -> bool:
    return attachment.mime_type.startswith("text/") or attachment.mime_type == "application/json"
