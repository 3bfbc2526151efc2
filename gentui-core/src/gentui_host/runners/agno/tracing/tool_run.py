"""The span of one execution of a tool."""

from __future__ import annotations

import inspect
from typing import Any

from gentui_host.runners.agno.tracing.activity import Activity
from gentui_host.runners.agno.tracing.cards import Cards, current_cards


class ToolRun(Activity):
    """Lasts until the tool has returned or, if it returns a generator, until that has ended. A delegation does so."""

    def __init__(self, function_call: Any) -> None:
        super().__init__("tool", function_call.function.name)
        self.caught: list[Exception] = []
        """What Agno has caught from the tool and its hooks."""
        self._call = function_call
        self._cards = current_cards.get() or Cards()
        run_context = getattr(function_call.function, "_run_context", None)
        self._cards.add_span(getattr(run_context, "run_id", None), function_call.call_id, self.span)
        if not self._cards.has_card(self.span):
            self.span.update(lambda: {"arguments": function_call.arguments})

    def _follow_result(self, result: Any) -> Any:
        value = getattr(result, "result", None)
        if inspect.isgenerator(value) or inspect.isasyncgen(value):
            # Agno reads it from the one place or the other.
            result.result = super()._follow_result(value)
            self._call.result = result.result
        elif getattr(result, "status", None) == "failure":
            raised = [error for error in self.caught if str(error) == result.error]
            self.span.end(error=raised[0] if raised else result.error or "")
        elif self._cards.has_card(self.span):
            self.span.end()
        else:
            self.span.end(lambda: {"result": str(getattr(value, "content", value))})
        return result
