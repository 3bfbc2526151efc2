"""Reads what the user gives beside text: files, context, props and edits to the state.

Whatever a framework cannot take is told to the user, once, by the functions at the end.
"""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gentui_host import events
from gentui_host.a2ui import repeats_a_tool
from gentui_host.errors import HostError
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.history import Message
from gentui_host.json_text import to_json
from gentui_host.recent import RecentThreads

_UNKNOWN_TYPE = "application/octet-stream"
_ABSENT = object()

_notices_shown = RecentThreads[set[bytes]]()


@dataclass(frozen=True)
class File:
    """A part of a message that is not text."""

    kind: str
    """image, audio, video or document."""
    name: str
    """The file's name, or its kind if the client gave none."""
    mime_type: str
    source: str
    """What `value` is: `data` in base64, a `url`, which we never fetch, or a provider's id for a `file`."""
    value: str = field(repr=False)

    @classmethod
    def of(cls, part: Mapping[str, Any]) -> File:
        """Read a content part. A data URL holds the file itself, so it counts as data."""
        source = part["source"]
        source_type = source["type"]
        value = source["value"]
        mime_type = source.get("mimeType")
        if source_type == "url" and value.startswith("data:"):
            header, separator, data = value.removeprefix("data:").partition(";base64,")
            if separator:
                source_type = "data"
                value = data
                mime_type = mime_type or header
        metadata = part.get("metadata")
        name = metadata.get("filename") if isinstance(metadata, dict) else None
        bare_type = (mime_type or _UNKNOWN_TYPE).partition(";")[0].strip().lower()
        return cls(part["type"], str(name or part["type"]), bare_type, source_type, value)

    @property
    def has_data(self) -> bool:
        return self.source == "data"

    @property
    def is_text(self) -> bool:
        return self.has_data and self.mime_type.startswith("text/")

    def data(self) -> bytes:
        """Return the bytes of a file that `has_data`."""
        try:
            return base64.b64decode(self.value)
        except ValueError as error:
            raise HostError(f"The data of {self.name} is not base64", str(error), "Attach the file again.") from None

    def address(self) -> str:
        """Return the file's URL. For a file that `has_data`, that is a data URL."""
        return f"data:{self.mime_type};base64,{self.value}" if self.has_data else self.value

    def as_text(self) -> str:
        """Return a text file under its name, for a framework that has no fitting type."""
        text = self.data().decode("utf-8-sig", errors="replace")
        return f"<file name={json.dumps(self.name, ensure_ascii=False)}>\n{text}\n</file>"

    def as_missing(self) -> str:
        """Return what a model reads in place of a file that cannot reach it."""
        return f"[The user attached {self.name} ({self.mime_type}), but it could not be passed on.]"


def content_of(message: Message) -> list[str | File]:
    """Return a message's texts and files, in order. An empty text is left out."""
    content = message.get("content") or []
    if isinstance(content, str):
        return [content]
    pieces = [part["text"] if part["type"] == "text" else File.of(part) for part in content]
    return [piece for piece in pieces if piece]


def files_of(message: Message) -> list[File]:
    return [piece for piece in content_of(message) if isinstance(piece, File)]


def as_plain_text(message: Message) -> str:
    """Return a message for an agent that takes only text. A text file is a part of it, and any other is left out."""
    texts = []
    for piece in content_of(message):
        if isinstance(piece, str):
            texts.append(piece)
        elif piece.is_text:
            texts.append(piece.as_text())
    return "\n".join(texts)


def user_files(request: Request) -> list[File]:
    """Return the files of all the user's messages, oldest first."""
    return [file for message in request["messages"] if message["role"] == "user" for file in files_of(message)]


def with_files_as_text(message: Message, text_for: Callable[[File], str | None]) -> Message:
    """Return the message with a text in place of each file that `text_for` gives one for."""
    if not isinstance(message.get("content"), list):
        return message
    content = []
    for part in message["content"]:
        text = None if part["type"] == "text" else text_for(File.of(part))
        content.append(part if text is None else {"type": "text", "text": text})
    return {**message, "content": content}


def context_of(request: Request) -> list[dict[str, str]]:
    """Return the context's entries, each with a `description` and a `value`, but for one that `repeats_a_tool`."""
    entries = [entry for entry in request.get("context") or () if not repeats_a_tool(entry, request.get("tools") or ())]
    return [{"description": entry["description"], "value": entry["value"]} for entry in entries]


def context_by_description(request: Request) -> dict[str, str]:
    """Return the context's values. Those that share a description are joined, a line to each."""
    values: dict[str, list[str]] = {}
    for entry in context_of(request):
        values.setdefault(entry["description"], []).append(entry["value"])
    return {description: "\n".join(lines) for description, lines in values.items()}


def props_of(request: Request) -> dict[str, Any]:
    """Return the forwarded props, without the one in which a client answers a question."""
    props = request.get("forwardedProps")
    if not isinstance(props, dict):
        return {}
    command = props.get("command")
    if isinstance(command, dict) and "resume" in command:
        return {name: value for name, value in props.items() if name != "command"}
    return dict(props)


class StateEdits(NamedTuple):
    changed: dict[str, Any]
    """The keys that are new or have another value."""
    removed: list[str]


def state_edits(given: Any, *known: Any) -> StateEdits:
    """Return what the user has changed in the state that a request has `given`.

    `known` are the states that the client may have had: the last one that it was shown or, after a stop, any since
    its last request. Applying only the edits keeps the agent's own objects, of which the client has just the JSON.
    """
    if not isinstance(given, dict):
        return StateEdits({}, [])
    states = [state if isinstance(state, dict) else {} for state in known] or [{}]
    changed = {}
    for key, value in given.items():
        if not any(_is_same(value, state.get(key, _ABSENT)) for state in states):
            changed[key] = value
    removed = [key for key in states[0] if key not in given and all(key in state for state in states)]
    return StateEdits(changed, removed)


class ClientState:
    """What one thread's client has of the state, so that the user's edits can be told from the agent's changes."""

    def __init__(self) -> None:
        self._possible: list[Any] = []

    def take_edits(self, request: Request, stored: Any = None) -> StateEdits:
        """Return the edits in the request that starts a run.

        A first state only adds to what the agent has. One that comes with a history replaces `stored`.
        """
        given = request.get("state")
        # A request that is written by hand has an empty state because the field is required.
        if given is None or (not given and not request.get("protocolVersion")):
            return StateEdits({}, [])
        known = self._possible
        if not known and given and stored is not None and len(request["messages"]) > 1:
            known = [stored]
        self._possible = [deepcopy(given)]
        return state_edits(deepcopy(given), *known)

    def mark_sent(self, state: Any) -> None:
        self._possible.append(state)

    def mark_run_ended(self) -> None:
        """Record that the client has read the whole run, which it does not after a stop."""
        del self._possible[:-1]


def notice_once(request: Request, text: str, value: Any = None) -> list[Event]:
    """Return a warning that `value` was not delivered, or nothing if this thread has had it.

    `text` says what was not delivered, why, and how the user's code can take it.
    """
    shown = _notices_shown.get(request["threadId"]) or set()
    _notices_shown.put(request["threadId"], shown)
    key = hashlib.sha256(json.dumps([text, value], sort_keys=True, default=str).encode()).digest()
    if key in shown:
        return []
    shown.add(key)
    return [events.notice(text, "warning")]


def file_notice(request: Request, file: File, reason: str) -> list[Event]:
    """Return `notice_once` for a file. `reason` is one or more whole sentences."""
    return notice_once(request, f"{file.name} ({file.mime_type}) did not reach the agent. {reason}", file.value)


def keys_notice(request: Request, what: str, values: Mapping[str, Any], reason: str) -> list[Event]:
    """Return `notice_once` for the `values` of the state, the context or the props, if there are any."""
    if not values:
        return []
    names = ", ".join(f'"{name}"' for name in values)
    return notice_once(request, f"{names} in the {what} did not reach the agent. {reason}", values)


def shape_notices(request: Request) -> list[Event]:
    """Return `notice_once` for a state or props that are no JSON object, where a framework needs their keys."""
    notices = []
    for key, name in (("state", "state"), ("forwardedProps", "props")):
        value = request.get(key)
        if value is not None and not isinstance(value, dict):
            notices += notice_once(request, f"The {name} did not reach the agent. Give a JSON object.", value)
    return notices


def _is_same(value: Any, other: Any) -> bool:
    """Compare two values as the JSON that they travel as, in which true is not 1."""
    if other is _ABSENT:
        return False
    return json.dumps(value, sort_keys=True) == json.dumps(json.loads(to_json(other)), sort_keys=True)
