"""Tells a ToolWidget what has become of its call."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from gentui.tui.widgets.base import ToolWidget
from gentui_core.approvals.question import Question
from gentui_core.contract import Misfit
from gentui_core.conversation.items import ToolCall


class Hooks:
    """Calls each hook once for each thing that has happened, in order, however many changes one paint covers."""

    def __init__(self, call: ToolCall, widget: ToolWidget, *, strict: bool) -> None:
        self.widget = widget
        self.handled: Question | None = None
        """The question that the widget puts to the user itself."""
        self._call = call
        self._strict = strict
        self._told: dict[str, object] = {}

    def pending(self) -> Iterator[Any]:
        """Calls the hooks that are due, and yields what an async one returns, to be awaited before the next."""
        call, widget = self._call, self.widget
        widget.attach_call(call)
        for name, arguments in self._due():
            result = getattr(widget, name)(*arguments)
            if inspect.isawaitable(result):
                yield self._finish(name, result)
            elif name == "on_interrupt" and result is True:
                self.handled = call.question

    async def _finish(self, name: str, result: Any) -> None:
        if await result is True and name == "on_interrupt":
            self.handled = self._call.question

    def _due(self) -> Iterator[tuple[str, tuple[Any, ...]]]:
        call, widget = self._call, self.widget
        if self._is_new("start", None):
            yield "on_start", ()
        if call.status == "streaming":
            if type(widget).on_args is not ToolWidget.on_args and self._is_new("partial", call.arguments):
                widget.args = _partial(call.arguments)
                yield "on_args", (widget.args,)
        elif (call.status != "stopped" or call.args is not None) and self._is_new("arguments", call.arguments):
            args = call.args
            if args is None and self._strict:
                raise Misfit("the arguments are not one JSON object")
            if self._is_new("args", args):
                # A copy, since the widget may change it.
                widget.args = call.args or {}
                yield "on_args", (widget.args,)
                yield "on_end", (widget.args,)
        text = call.result_text
        if text is not None and call.status != "running" and self._is_new("result", text):
            # A rejected call's "result" is the backend's word for that, not what the tool returns.
            yield "on_result" if call.status == "done" else "on_error", (text,)
        question = call.question
        if question and question.open and question.interrupt and self._is_new("question", (question, question.refused)):
            self.handled = None
            if question.for_widgets and not question.refused:
                yield "on_interrupt", (question.interrupt,)

    def _is_new(self, key: str, value: object) -> bool:
        new = key not in self._told or self._told[key] != value
        self._told[key] = value
        return new


def _partial(text: str) -> dict[str, Any]:
    try:
        value = from_json(text, allow_partial="trailing-strings")
    except (ValueError, TypeError):
        return {}
    return value if isinstance(value, dict) else {}
