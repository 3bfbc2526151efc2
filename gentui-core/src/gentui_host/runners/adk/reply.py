"""Follows a model's responses, and ends the span of its call."""

from __future__ import annotations

import time
from typing import Any

from gentui_host import parts
from gentui_host.errors import user_traceback
from gentui_host.parts import Part
from gentui_host.runners.adk.model_call import describe_outcome
from gentui_host.runners.adk.span_messages import reply_parts
from gentui_host.spans import OpenSpan


class Reply:
    """The span ends at the first whole response, since ADK runs its tools before it reads on. Later ones add to it."""

    def __init__(self, span: OpenSpan) -> None:
        self.span = span
        self._parts: list[Part] = []
        self._pieces: list[Any] = []
        """The partial responses that no whole one has repeated yet."""
        self._has_ended = False

    def add(self, response: Any) -> None:
        self.span.note_first_token()
        if getattr(response, "partial", False):
            self._pieces.append(response)
            return
        has_content = getattr(response, "content", None) is not None
        if has_content:
            self._pieces.clear()
        self._report([*self._pieces, response], _error_in(response), is_longer=has_content)

    def finish(self) -> None:
        if self._pieces or not self._has_ended:
            self._report(self._pieces, None, is_longer=True)

    def fail(self, error: BaseException) -> None:
        self._report(self._pieces, error, is_longer=True)

    def _report(self, responses: list[Any], error: BaseException | str | None, *, is_longer: bool) -> None:
        """Report responses at once, before a callback can change them."""
        self._pieces = []
        if not self._has_ended:
            self._has_ended = True
            self.span.end(lambda: self._describe(responses), error=error)
            return
        end = time.time() if is_longer else None
        self.span.update(lambda: {**self._describe(responses), **_describe_error(error), "end": end})

    def _describe(self, responses: list[Any]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for response in responses:
            fields.update(describe_outcome(response))
            for part in reply_parts(response.content):
                self._append(part, is_piece=bool(response.partial))
        fields["output"] = [parts.message("assistant", self._parts)] if self._parts else []
        return fields

    def _append(self, part: Part, *, is_piece: bool) -> None:
        continues_last = is_piece and self._parts and self._parts[-1]["type"] == part["type"]
        if continues_last and part["type"] in ("text", "reasoning"):
            self._parts[-1]["content"] += part["content"]
        else:
            self._parts.append(part)


def _error_in(response: Any) -> str | None:
    code = getattr(response, "error_code", None)
    words = (getattr(code, "value", code), getattr(response, "error_message", None))
    return ": ".join(str(word) for word in words if word) or None


def _describe_error(error: BaseException | str | None) -> dict[str, Any]:
    if isinstance(error, BaseException):
        return {"error": f"{type(error).__name__}: {error}", "traceback": user_traceback(error)}
    return {"error": error}
