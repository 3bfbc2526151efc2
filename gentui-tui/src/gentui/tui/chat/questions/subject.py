"""Draws what a question is about, in full. No widget or plugin has a say in this."""

from __future__ import annotations

import json
from typing import Any

from gentui.reading.results.values import Object, parse_exactly
from gentui.tui.chat.settings import QuestionDisplay
from gentui.tui.kit.draw.data import data_lines
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.widgets.arguments import exact_field_lines
from gentui_core.conversation.items import Question

# The arguments that hold code, each with its language.
CODE_ARGUMENTS = {"command": "bash", "code": "python"}


def subject_lines(question: Question, shown: QuestionDisplay, width: int, ink: Ink) -> list[Line]:
    """Draw the arguments of a question's call, and whatever else the backend said about it."""
    lines = _call_lines(question, shown, width, ink)
    if question.details is not None:
        lines += data_lines(question.details, width, ink, strict=True)
    return lines


def argument_lines(arguments: str, width: int, ink: Ink, *, without: str | None = None) -> list[Line]:
    """Draw every argument in a JSON text: any code first and highlighted, and then the others as they are spelled."""
    args = _parse_unambiguous(arguments)
    if args is None:
        return plain(arguments, width, strict=True)
    others = {key: value for key, value in args.fields if key != without}
    lines: list[Line] = []
    for key, language in CODE_ARGUMENTS.items():
        code = others.get(key)
        # Blank code is left to be drawn as data, where it has quotes.
        if isinstance(code, str) and code.strip():
            lines += code_lines(code, language, width, ink, strict=True)
            del others[key]
            break
    return lines + exact_field_lines(others.items(), width, ink, strict=True)


def _call_lines(question: Question, shown: QuestionDisplay, width: int, ink: Ink) -> list[Line]:
    if question.call is None:
        return []
    is_frontend_tool = question.convention == "frontend"
    if is_frontend_tool and question.call.name == "show_form":
        # Its arguments are the form, which is on screen already.
        return []
    # A frontend tool's `message` is the question's own, which is on screen already.
    return argument_lines(shown.arguments, width, ink, without="message" if is_frontend_tool else None)


def _parse_unambiguous(arguments: str) -> Object | None:
    """Parse a JSON object. Returns None for anything else, and for one that repeats a key.

    Parsers differ on which of two equal keys counts, so such arguments must be shown as they came.
    """
    text = arguments.strip() or "{}"
    try:
        value = parse_exactly(text)
        json.loads(text, object_pairs_hook=_refuse_repeated_keys)
    except ValueError:
        return None
    return value if isinstance(value, Object) else None


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("a key is repeated")
    return members
