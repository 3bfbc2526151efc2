"""Draws what a question is about, in full. No widget or plugin has a say in this."""

from __future__ import annotations

import json
from typing import Any

from gentui.tui.chat.settings import QuestionDisplay
from gentui.tui.kit.draw.data import data_lines
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.markdown.code import code_lines
from gentui_core.conversation.items import Question

# The arguments that hold code, each with its language.
CODE_ARGUMENTS = {"command": "bash", "code": "python"}


def subject_lines(question: Question, shown: QuestionDisplay, width: int, ink: Ink) -> list[Line]:
    """Draw the arguments of a question's call, and whatever else the backend said about it."""
    lines = _call_lines(question, shown, width, ink)
    if question.details is not None:
        lines += data_lines(question.details, width, ink, strict=True)
    return lines


def argument_lines(args: dict[str, Any], width: int, ink: Ink) -> list[Line]:
    """Draw every argument: any code first and highlighted, and then the others as data."""
    others = dict(args)
    lines: list[Line] = []
    code_key = _code_key(args)
    if code_key is not None:
        code = others.pop(code_key)
        lines += code_lines(code, CODE_ARGUMENTS[code_key], width, ink, strict=True)
    if others:
        lines += data_lines(others, width, ink, strict=True)
    return lines


def _call_lines(question: Question, shown: QuestionDisplay, width: int, ink: Ink) -> list[Line]:
    if question.call is None:
        return []
    is_frontend_tool = question.convention == "frontend"
    if is_frontend_tool and question.call.name == "show_form":
        # Its arguments are the form, which is on screen already.
        return []
    args = _parse_unambiguous(shown.arguments)
    if args is None:
        return plain(shown.arguments, width, strict=True)
    if is_frontend_tool:
        # This is the question's own message, which is on screen already.
        args.pop("message", None)
    return argument_lines(args, width, ink)


def _code_key(args: dict[str, Any]) -> str | None:
    """The name of the argument to draw as code. A blank one is left to be drawn as data, where it has quotes."""
    for key in CODE_ARGUMENTS:
        value = args.get(key)
        if isinstance(value, str) and value.strip():
            return key
    return None


def _parse_unambiguous(arguments: str) -> dict[str, Any] | None:
    """Parse a JSON object. Returns None for anything else, and for one that repeats a key.

    Parsers differ on which of two equal keys counts, so such arguments must be shown as they came.
    """
    try:
        value = json.loads(arguments.strip() or "{}", object_pairs_hook=_refuse_repeated_keys)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("a key is repeated")
    return members
