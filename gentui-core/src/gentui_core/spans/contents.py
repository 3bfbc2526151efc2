"""Stores each message, system prompt and list of tools once, however many model calls repeat it.

In a record, each is a number, and the first record to use a number also has its content. Every call repeats the
history, so even a number for each message would grow with the square of a thread's length. A call's messages are
therefore written as {"after": ID, "keep": N, "add": [numbers]}: the first N of the call ID, and then these.
"""

from __future__ import annotations

from dataclasses import dataclass
from operator import eq, indexOf
from typing import Any

from gentui_core.protocol.wire import MAX_DEPTH, depth, same_objects_at_start, to_json, too_deep

Content = dict[str, Any]
"""A message or a tool's definition."""

_CONTENT_FIELDS = ("system", "messages", "tools", "output")
_TOO_DEEP = f"[This is left out, since it is nested more than {MAX_DEPTH} levels deep.]"
_MISSING = "[This is missing, since a line of the journal is damaged.]"
_MISSING_MESSAGE: Content = {"role": "missing", "parts": [{"type": "text", "content": _MISSING}]}
# How many agents' latest calls are kept for the next call to be compared with.
_REMEMBERED_CALLS = 32


@dataclass(frozen=True, slots=True, eq=False)
class MessageList:
    """The first `keep` messages of `base`, and then `added`. It takes no memory for the ones that it keeps."""

    base: MessageList | None
    keep: int
    added: list[Content]

    def __len__(self) -> int:
        return self.keep + len(self.added)

    def to_list(self) -> list[Content]:
        pieces = []
        wanted = len(self)
        link: MessageList | None = self
        while link is not None and wanted:
            if wanted > link.keep:
                pieces.append(link.added[: wanted - link.keep])
                wanted = link.keep
            link = link.base
        return [message for piece in reversed(pieces) for message in piece]


@dataclass(frozen=True, slots=True)
class _Call:
    span_id: str
    messages: list[Any]


class Contents:
    """The numbered contents of one thread. `pack` makes a record's fields, and `add` and `unpack` read them."""

    def __init__(self) -> None:
        self._by_number: dict[int, Any] = {}
        self._numbers: dict[str, int] = {}
        """By the content's JSON."""
        self._not_indexed: list[int] = []
        """The numbers that came from a journal. Their JSON is only needed if the thread goes on."""
        self._next_number = 1
        self._latest_calls: dict[int, _Call] = {}
        """By the number of their first message, which tells one agent's history from another's."""
        self._lists: dict[str, MessageList] = {}

    def pack(self, report: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return a report with numbers in place of its contents, and the contents that have a new number."""
        self._index()
        packed = {}
        for key, value in report.items():
            if key not in _CONTENT_FIELDS and value is not None:
                is_too_deep = isinstance(value, dict | list) and depth(value) > MAX_DEPTH
                packed[key] = _TOO_DEEP if is_too_deep else value
        new: dict[str, Any] = {}
        if isinstance(report.get("system"), str):
            packed["system"] = self._number(report["system"], new)
        if isinstance(report.get("tools"), list):
            packed["tools"] = self._number(report["tools"], new)
        if isinstance(report.get("messages"), list):
            packed["messages"] = self._pack_messages(report["id"], report["messages"], new)
        if isinstance(report.get("output"), list):
            packed["output"] = [self._number(message, new) for message in report["output"]]
        return packed, new

    def add(self, contents: dict[str, Any]) -> None:
        """Take in the contents of a record."""
        for key, content in contents.items():
            number = int(key)
            if number >= self._next_number:
                self._not_indexed.append(number)
                self._next_number = number + 1
            self._by_number[number] = content

    def unpack(self, packed: dict[str, Any]) -> dict[str, Any]:
        """Return the content fields that a record's span has, in place of their numbers."""
        fields: dict[str, Any] = {}
        if "system" in packed:
            fields["system"] = str(self._by_number.get(packed["system"], _MISSING))
        if "tools" in packed:
            fields["tools"] = self._tools(packed["tools"])
        if "messages" in packed:
            fields["messages"] = self._message_list(str(packed["id"]), packed["messages"])
        if "output" in packed:
            fields["output"] = self._messages(packed["output"])
        return fields

    def _tools(self, number: int) -> list[Content]:
        tools = self._by_number.get(number)
        if not isinstance(tools, list):
            return [{"name": "missing", "description": tools or _MISSING, "parameters": None}]
        return [_as_tool(tool) for tool in tools]

    def _messages(self, numbers: list[int]) -> list[Content]:
        return [_as_message(self._by_number.get(number, _MISSING_MESSAGE)) for number in numbers]

    def _message_list(self, span_id: str, packed: dict[str, Any]) -> MessageList:
        """Read the messages of a call, and keep them for the calls that come after it."""
        added = self._messages(packed.get("add", []))
        keep = int(packed.get("keep", 0))
        base = self._lists.get(packed.get("after", ""))
        if base is not None and 0 <= keep <= len(base):
            messages = MessageList(base, keep, added)
        elif keep:
            messages = MessageList(None, 0, [_MISSING_MESSAGE, *added])
        else:
            messages = MessageList(None, 0, added)
        self._lists[span_id] = messages
        return messages

    def _pack_messages(self, span_id: str, messages: list[Any], new: dict[str, Any]) -> dict[str, Any]:
        if not messages:
            return {"add": []}
        first = self._number(messages[0], new)
        earlier = self._latest_calls.pop(first, None)
        self._latest_calls[first] = _Call(span_id, messages)
        if len(self._latest_calls) > _REMEMBERED_CALLS:
            del self._latest_calls[next(iter(self._latest_calls))]
        if earlier is None:
            return {"add": [self._number(message, new) for message in messages]}
        keep = shared_start(earlier.messages, messages)
        added = [self._number(message, new) for message in messages[keep:]]
        return {"after": earlier.span_id, "keep": keep, "add": added}

    def _number(self, content: Any, new: dict[str, Any]) -> int:
        text = to_json(content)
        number = self._numbers.get(text)
        if number is None:
            number = self._next_number
            self._next_number += 1
            self._numbers[text] = number
            new[str(number)] = _TOO_DEEP if too_deep(content, text) else content
        return number

    def _index(self) -> None:
        for number in self._not_indexed:
            self._numbers[to_json(self._by_number[number])] = number
        self._not_indexed = []


def shared_start(old: list[Any], new: list[Any]) -> int:
    """Return how many items at the start of two lists are equal."""
    same = same_objects_at_start(old, new)
    try:
        return same + indexOf(map(eq, old[same:], new[same:]), False)
    except ValueError:
        return min(len(old), len(new))


def _as_message(value: Any) -> Content:
    """Return a message as it is if it has a role and a list of parts, and else with all of it in one part."""
    has_shape = isinstance(value, dict) and isinstance(value.get("role"), str) and isinstance(value.get("parts"), list)
    if has_shape and all(isinstance(part, dict) for part in value["parts"]):
        message: Content = value
        return message
    return {"role": "unknown", "parts": [{"type": "data", "content": value}]}


def _as_tool(value: Any) -> Content:
    if isinstance(value, dict) and isinstance(value.get("name"), str):
        return value
    return {"name": "unnamed", "description": "", "parameters": value}
