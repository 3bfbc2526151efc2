"""Calls a ToolWidget's hooks, to tell it what has become of its call."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Iterator
from typing import Any

from gentui.tui.widgets.base import ToolWidget
from gentui_core.contract import Misfit
from gentui_core.conversation.items import Question, ToolCall
from gentui_core.protocol.wire import parse_json, parse_partial_object


class HookDispatcher:
    """Calls each hook once for each thing that has happened, in order, however many changes one paint covers.

    With `strict`, arguments that are not a JSON object raise Misfit, where otherwise the widget is given none.
    """

    def __init__(self, call: ToolCall, widget: ToolWidget, *, strict: bool) -> None:
        self.widget = widget
        self.widget_question: Question | None = None
        """The question that the widget puts to the user itself."""
        self._call = call
        self._strict = strict
        self._last_seen: dict[str, object] = {}

    def dispatch(self) -> Iterator[Awaitable[Any]]:
        """Call the hooks that are due. What an async one returns is yielded, and must be awaited before going on."""
        self.widget.attach_call(self._call)
        for returned in self._call_due_hooks():
            if inspect.isawaitable(returned):
                yield returned

    def _call_due_hooks(self) -> Iterator[object]:
        """Call one hook at a time, and yield what it returns."""
        if self._has_changed("started", True):
            yield self.widget.on_start()
        if self._call.status == "streaming":
            yield from self._report_partial_arguments()
        else:
            yield from self._report_whole_arguments()
        yield from self._report_result()
        yield from self._report_question()

    def _report_partial_arguments(self) -> Iterator[object]:
        widget = self.widget
        if type(widget).on_args is ToolWidget.on_args:
            # No one would read what is parsed.
            return
        if self._has_changed("partial text", self._call.arguments):
            widget.args = parse_partial_object(self._call.arguments, unfinished_strings=True)
            yield widget.on_args(widget.args)

    def _report_whole_arguments(self) -> Iterator[object]:
        call = self._call
        widget = self.widget
        was_cut_off = call.status == "stopped" and call.args is None
        earlier_text = self._last_seen.get("whole text")
        if was_cut_off or not self._has_changed("whole text", call.arguments):
            return
        args = call.args
        if args is None and self._strict:
            raise Misfit("the arguments are not one JSON object")
        # The earlier arguments are parsed again, since the widget may have changed its copy of them.
        if not isinstance(earlier_text, str) or parse_json(earlier_text.strip() or "{}") != args:
            widget.args = args or {}
            yield widget.on_args(widget.args)
            yield widget.on_end(widget.args)

    def _report_result(self) -> Iterator[object]:
        call = self._call
        text = call.result_text
        if text is None or call.status == "running" or not self._has_changed("result", text):
            return
        if call.status == "done":
            yield self.widget.on_result(text)
        else:
            # A rejected call's "result" is the backend's word for that, not what the tool returns.
            yield self.widget.on_error(text)

    def _report_question(self) -> Iterator[object]:
        """Offer an open question to the widget, and again if its answer is taken back.

        Once the backend has refused an answer, we ask it ourselves.
        """
        question = self._call.question
        if question is None or not question.open or question.interrupt is None:
            return
        is_new = self._has_changed("question", (question, question.refused))
        was_withdrawn = self._has_changed("answer", question.answer) and question.answer is None
        if not (is_new or was_withdrawn):
            return
        self.widget_question = None
        if not question.for_widgets or question.refused:
            return
        will_ask = self.widget.on_interrupt(question.interrupt)
        if inspect.isawaitable(will_ask):
            yield self._await_will_ask(will_ask)
        elif will_ask is True:
            self.widget_question = self._call.question

    async def _await_will_ask(self, will_ask: Awaitable[Any]) -> None:
        if await will_ask is True:
            self.widget_question = self._call.question

    def _has_changed(self, key: str, value: object) -> bool:
        """Remember `value`, and return whether it differs from the last one under `key`."""
        changed = key not in self._last_seen or self._last_seen[key] != value
        self._last_seen[key] = value
        return changed
