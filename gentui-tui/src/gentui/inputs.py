"""Reads the state, props, context and files that the user gives an agent, wherever they were typed."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from gentui.paths import user_path
from gentui_core.errors import UsageError
from gentui_core.protocol.wire import MAX_DEPTH, too_deep
from gentui_core.text import file_size, one_line

if TYPE_CHECKING:
    from gentui_core import Attachment, Session

MAX_INPUT_FILE_BYTES = 5_000_000
_JSON_FIX = (
    'Write it like {"tier": "gold"}: double quotes, no comments or code fence, and no comma after the last item.'
)


def text_or_file(value: str, what: str) -> str:
    """Return `value`, or the text of the file that it names as `@FILE`. A leading `@@` stands for one `@`."""
    if value.startswith("@@"):
        return value[1:]
    if not value.startswith("@"):
        return value
    path = user_path(value[1:])
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_INPUT_FILE_BYTES + 1)
    except UnicodeDecodeError:
        raise UsageError(f"{what}: {path} is not UTF-8", fix="Save it again with the UTF-8 encoding.") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise UsageError(f"{what}: cannot read {path}", reason, "Check the path.") from None
    if len(text) > MAX_INPUT_FILE_BYTES:
        raise UsageError(f"{what}: {path} is too large", fix=f"The limit is {file_size(MAX_INPUT_FILE_BYTES)}.")
    return text


def json_or_file(value: str, what: str) -> Any:
    """Return the JSON in `value`, or in the file that it names as `@FILE`."""
    if value.startswith("@"):
        return strict_json(text_or_file(value, what), f"{what}: {value[1:]}")
    if value.lower().endswith(".json"):
        raise UsageError(f"{what} is not valid JSON", fix=f"To read a file, write @{one_line(value)}.")
    return strict_json(value, what)


def strict_json(text: str, what: str) -> Any:
    """Return the value in `text`, or raise a UsageError that says where it is wrong. It never repeats a value."""
    if not text.strip():
        raise UsageError(f"{what} is empty", fix="For nothing at all, write {}.")
    too_deep_error = UsageError(f"{what} is nested too deeply", fix=f"The limit is {MAX_DEPTH} levels.")
    try:
        value = json.loads(text, parse_constant=_finite, parse_float=_finite, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}."
        raise UsageError(f"{what} is not valid JSON", place, _JSON_FIX) from None
    except ValueError as error:
        raise UsageError(f"{what} is not valid JSON", str(error), _JSON_FIX) from None
    except RecursionError:
        raise too_deep_error from None
    if too_deep(value, text):
        raise too_deep_error
    return value


def as_props(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UsageError(f"{what} must be a JSON object", fix=_JSON_FIX)
    return value


def context_from(entries: Iterable[str]) -> dict[str, str]:
    """Read entries of the form DESCRIPTION=VALUE."""
    context: dict[str, str] = {}
    for entry in entries:
        description, equals, value = entry.partition("=")
        description = description.strip()
        if not equals or not description:
            raise UsageError("A context entry has no description", fix="Write it like customer=u-42.")
        if description in context:
            raise UsageError(
                f"The context has {one_line(description)} twice", fix="Give each entry its own description."
            )
        context[description] = value.strip()
    return context


def read_attachments(paths: Iterable[str]) -> list[Attachment]:
    """Read the files for one message. Raises UsageError if one cannot be sent, or if together they are too large."""
    from gentui_core.attachments import Attachment, check_total_size

    attachments = []
    for path in paths:
        attachments.append(Attachment.from_file(user_path(path)))
        check_total_size(attachments)
    return attachments


def unsent_inputs_notice(session: Session) -> str | None:
    """Say which props and context a thread that was read back had, and would now go without."""
    names = [name for name in session.turn_props if name not in session.forwarded_props]
    names += [description for description in session.last_context if description not in session.context]
    if not names:
        return None
    return f"The last message had props or context that are not set now: {one_line(', '.join(names))}."


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{one_line(text)} is not a number that JSON can hold.")
    return number


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make an object. `json` would keep the last of two equal names, and lose the other in silence."""
    value: dict[str, Any] = {}
    for name, item in pairs:
        if name in value:
            raise ValueError(f'The name "{one_line(name)}" is there twice.')
        value[name] = item
    return value
