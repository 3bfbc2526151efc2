"""Writes a turn's reply, and what a model was sent, as the texts that are compared."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from gentui.comparison.turns import calls_in
from gentui.tui.chat.trace.prompt_parts import message_parts
from gentui.tui.kit.draw.data import pretty
from gentui_core.conversation.items import Message, ToolCall
from gentui_core.files.contents import readable_text
from gentui_core.protocol.wire import parse_json
from gentui_core.spans.span import Span
from gentui_core.spans.turn import Turn

_WIDEST_JSON_ON_A_LINE = 70


class Section(NamedTuple):
    """One text as each side has it. None means that a side did not report it, which is not the same as empty."""

    title: str
    a: str | None
    b: str | None


def reply_sections(a: Turn | None, b: Turn | None) -> list[Section]:
    """Return the replies and, where a side has any, the tool calls and the failures."""
    sections = []
    for title, write in (("Reply", _reply), ("Tool calls", _calls), ("Failure", _failures)):
        section = Section(title, None if a is None else write(a), None if b is None else write(b))
        if write is _reply or section.a or section.b:
            sections.append(section)
    return sections


def prompt_sections(a: Span | None, b: Span | None) -> list[Section]:
    """Return the parts of two model calls. Ids are left out, since they always differ."""
    parts = (("System prompt", _system), ("Tools", _tools), ("Messages", _messages), ("Model", _model))
    sections = [
        Section(title, None if a is None else write(a), None if b is None else write(b)) for title, write in parts
    ]
    return [section for section in sections if section.a or section.b]


def _reply(turn: Turn) -> str:
    messages = [item for item in turn.items if isinstance(item, Message) and item.role == "assistant"]
    texts = [readable_text(message).strip() for message in messages if message.shown]
    return "\n\n".join(text for text in texts if text)


def _calls(turn: Turn) -> str:
    return "\n".join(_call(call) for call in calls_in(turn))


def _call(call: ToolCall) -> str:
    status = "" if call.status == "done" else f"({call.status}) "
    return f"{call.name} {_as_text(call.arguments)}\n→ {status}{_as_text(readable_text(call))}"


def _failures(turn: Turn) -> str:
    return "\n".join(str(run.error) for run in turn.runs if run.error is not None)


def _system(call: Span) -> str | None:
    # A call that reports its messages and no system prompt has none.
    return "" if call.system is None and call.sent is not None else call.system


def _tools(call: Span) -> str | None:
    if call.tools is None:
        return None
    lines = []
    for tool in call.tools:
        lines.append(f"{tool['name']}: {tool.get('description') or ''}")
        lines += [f"  {key}: {_json_line(value)}" for key, value in tool.items() if key not in ("name", "description")]
    return "\n".join(lines)


def _messages(call: Span) -> str | None:
    if call.messages is None:
        return None
    return "\n".join(f"{part.title}: {_as_text(part.value)}" for part in message_parts(call.messages))


def _model(call: Span) -> str:
    settings = [f"{name}: {_as_text(value)}" for name, value in sorted(call.settings.items())]
    return "\n".join([call.model, *settings]).strip()


def _as_text(value: Any) -> str:
    """Return text as it is, and JSON in one layout, so that spacing makes no difference."""
    if isinstance(value, str):
        parsed = parse_json(value)
        if not isinstance(parsed, dict | list):
            return value
        value = parsed
    line = _json_line(value)
    return line if len(line) <= _WIDEST_JSON_ON_A_LINE else pretty(value)


def _json_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
