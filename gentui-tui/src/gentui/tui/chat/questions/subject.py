"""What a question is about, in full. No widget or plugin has a say in this."""

from __future__ import annotations

import json
from typing import Any

from gentui.tui.chat.settings import QuestionDisplay
from gentui.tui.kit.draw.data import data_lines
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.markdown.code import code_lines
from gentui_core.approvals.question import Question

_LANGUAGES = {"command": "bash", "code": "python"}


def subject_lines(question: Question, shown: QuestionDisplay, width: int, ink: Ink) -> list[Line]:
    call, lines = question.call, []
    if call is not None and not (question.convention == "frontend" and call.name == "show_form"):
        args = _unambiguous(shown.arguments)
        if question.convention == "frontend" and args is not None:
            args.pop("message", None)
        lines += plain(shown.arguments, width, strict=True) if args is None else argument_lines(args, width, ink)
    if question.details is not None:
        lines += data_lines(question.details, width, ink, strict=True)
    return lines


def argument_lines(args: dict[str, Any], width: int, ink: Ink) -> list[Line]:
    key = next((key for key in _LANGUAGES if isinstance(args.get(key), str) and "".join(args[key].split())), None)
    code = code_lines(args[key], _LANGUAGES[key], width, ink, strict=True) if key else []
    rest = {name: value for name, value in args.items() if name != key}
    return [*code, *(data_lines(rest, width, ink, strict=True) if rest else ())]


def _unambiguous(arguments: str) -> dict[str, Any] | None:
    """Parsers differ on which of two equal keys counts, so such arguments are shown as they came."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) != len(pairs):
            raise ValueError("a key is repeated")
        return dict(pairs)

    try:
        value = json.loads(arguments.strip() or "{}", object_pairs_hook=unique)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
