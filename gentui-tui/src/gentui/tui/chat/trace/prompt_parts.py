"""Splits what a model was sent into parts, each with its size and whether the call before it had it too."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from gentui_core.protocol.wire import to_json
from gentui_core.spans.contents import Content
from gentui_core.spans.span import Span

Change = Literal["", "new", "changed"]
Say = Callable[..., str]
"""The app's `say`."""


@dataclass(frozen=True, slots=True)
class Part:
    title: str
    value: Any
    """Text, or data."""
    size: int
    """In characters. An image or a file counts as none, since a provider counts those in its own way."""
    change: Change = ""
    number: int = 0
    """Which message it is in, from 1."""
    is_reasoning: bool = False
    is_output: bool = False
    """Whether its text is drawn as a terminal would draw it. What a model was sent never is."""
    schema: Any = None
    """A tool's parameters."""


@dataclass(frozen=True)
class PromptParts:
    system: list[Part] = field(default_factory=list)
    tools: list[Part] = field(default_factory=list)
    messages: list[Part] = field(default_factory=list)
    new_messages: int = 0
    dropped_messages: int = 0
    dropped_tools: list[str] = field(default_factory=list)

    @property
    def all(self) -> list[Part]:
        return [*self.system, *self.tools, *self.messages]


def prompt_parts(call: Span, previous: Span | None, say: Say) -> PromptParts:
    """Return the parts of a call's input. With no `previous` call, nothing is marked as new."""
    messages = call.messages or []
    # Equal messages are one object, since each is stored once.
    earlier = Counter(map(id, previous.messages or [])) if previous else Counter()
    changes: list[Change] = []
    for message in messages:
        is_repeated = previous is None or earlier[id(message)] > 0
        earlier[id(message)] -= 1
        changes.append("" if is_repeated else "new")
    offered = {tool["name"] for tool in call.tools or ()}
    earlier_tools = [tool["name"] for tool in previous.tools or ()] if previous else []
    return PromptParts(
        system=_system_parts(call, previous, say),
        tools=_tool_parts(call, previous),
        messages=message_parts(messages, changes, say),
        new_messages=changes.count("new"),
        dropped_messages=sum(left for left in earlier.values() if left > 0),
        dropped_tools=[name for name in earlier_tools if name not in offered],
    )


def _in_english(words: str, *values: object) -> str:
    return words.format(*values) if values else words


def message_parts(messages: list[Content], changes: list[Change] | None = None, say: Say = _in_english) -> list[Part]:
    parts = []
    tool_names: dict[str, str] = {}
    for index, message in enumerate(messages):
        change = changes[index] if changes else ""
        role = message["role"]
        for part in message["parts"] or [{"type": "text", "content": ""}]:
            if part.get("type") == "tool_call":
                tool_names[str(part.get("id"))] = str(part.get("name"))
            title, value = _title_and_value(say(role), part, tool_names, say)
            size = 0 if part.get("type") in ("blob", "uri") else size_of(value)
            parts.append(Part(title, value, size, change, index + 1, is_reasoning=part.get("type") == "reasoning"))
    return parts


def size_of(value: Any) -> int:
    return len(value if isinstance(value, str) else to_json(value))


def _title_and_value(role: str, part: dict[str, Any], tool_names: dict[str, str], say: Say) -> tuple[str, Any]:
    match part.get("type"):
        case "text":
            return role, part.get("content")
        case "reasoning":
            return say("{}'s reasoning", role), part.get("content")
        case "tool_call":
            return say("{} calls {}", role, part.get("name")), part.get("arguments")
        case "tool_call_response":
            name = tool_names.get(str(part.get("id")), say("a tool"))
            return say("result of {}", name), part.get("response")
        case "blob":
            size = part.get("size")
            mime_type = part.get("mime_type") or say("a file")
            about = say("{}, {} bytes", mime_type, f"{size:,}") if isinstance(size, int) else mime_type
            return say("{} attaches", role), about
        case "uri":
            return say("{} links to", role), part.get("uri")
        case other:
            return say("{}'s {}", role, other), {key: value for key, value in part.items() if key != "type"}


def _system_parts(call: Span, previous: Span | None, say: Say) -> list[Part]:
    if not call.system:
        return []
    change: Change = ""
    if previous is not None and previous.system != call.system:
        change = "changed" if previous.system else "new"
    return [Part(say("system prompt"), call.system, len(call.system), change)]


def _tool_parts(call: Span, previous: Span | None) -> list[Part]:
    earlier = {tool["name"]: tool for tool in previous.tools or ()} if previous else {}
    parts = []
    for tool in call.tools or ():
        change: Change = ""
        if previous is not None and tool["name"] not in earlier:
            change = "new"
        elif previous is not None and earlier[tool["name"]] != tool:
            change = "changed"
        others = {key: value for key, value in tool.items() if key not in ("name", "description", "parameters")}
        schema = {"parameters": tool.get("parameters"), **others} if others else tool.get("parameters")
        parts.append(Part(tool["name"], str(tool.get("description") or ""), size_of(tool), change, schema=schema))
    return parts
