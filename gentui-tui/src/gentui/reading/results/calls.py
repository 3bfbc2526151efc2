"""The result of a tool call: exactly as it was sent, as the text to read it from, and what it says of the status."""

from __future__ import annotations

from gentui.reading.results.wrappers import read_result
from gentui_core.conversation.entries import AgentHeading
from gentui_core.conversation.items import ToolCall
from gentui_core.files.contents import contents_of
from gentui_core.files.file import File
from gentui_core.protocol.wire import to_json


def shown_status(status: str, result: str | None) -> str:
    """Return a call's status, or `failed` where MCP's flag in its result says so."""
    is_flagged = status == "done" and result is not None and "isError" in result and read_result(result).is_error
    return "failed" if is_flagged else status


def heading_status(heading: AgentHeading) -> str:
    return shown_status(heading.status, heading.call.result_text if heading.call else None)


def sent_text(call: ToolCall) -> str | None:
    """Return a result as it was sent, or None if there is none. Content parts other than one text give their JSON."""
    parts = call.result.body if call.result else None
    if isinstance(parts, list) and [sorted(part) for part in parts] != [["text", "type"]]:
        return to_json(parts)
    return call.result_text


def text_to_read(call: ToolCall) -> str:
    """Return the text of a result, with each file's label in the place of its data.

    `contents_of` writes JSON anew to do that, which respells numbers and drops a repeated key. So the labels are put
    into the text as it was sent, wherever that can be done.
    """
    named, files = contents_of(call)
    text = call.result_text or ""
    has_parts = call.result is not None and isinstance(call.result.body, list)
    if not files or has_parts or not text.lstrip().startswith(("{", "[{", "[\n", '["', '"')):
        return named
    for file in files:
        if file.is_base64 and file.encoded:
            if not _can_label(file, text):
                return named
            text = text.replace(file.encoded, file.label)
    return text


def _can_label(file: File, text: str) -> bool:
    needs_escapes = '"' in file.label or "\\" in file.label
    return not needs_escapes and text.count(file.encoded or "") == 1
