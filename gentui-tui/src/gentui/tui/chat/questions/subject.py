"""Draws what a question is about, in full. No widget or plugin has a say in this."""

from __future__ import annotations

from gentui.reading.arguments import CODE_ARGUMENTS, parse_arguments
from gentui.reading.results.values import Object, Value
from gentui.tui.chat.settings import QuestionDisplay
from gentui.tui.kit.draw.data import data_lines
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.widgets.arguments import exact_field_lines
from gentui_core.conversation.items import Question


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
    args = parse_arguments(arguments)
    return None if args is None or _repeats_a_key(args) else args


def _repeats_a_key(value: Value) -> bool:
    if isinstance(value, list):
        return any(map(_repeats_a_key, value))
    if not isinstance(value, Object):
        return False
    members = dict(value.fields)
    return len(members) != len(value.fields) or any(map(_repeats_a_key, members.values()))
