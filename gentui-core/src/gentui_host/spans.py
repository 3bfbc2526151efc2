"""Reports spans: the agents, model calls and tools of a run, with what each model was sent.

It is in this package because the child needs it, and core's Clients use the same code. A report is one JSON object
with the span's `id`. A span is reported when it starts, so that a call which hangs or crashes can be studied too, and
again when it ends, with only what is new. A report may have:

    parent, kind, name   `kind` is agent, model, tool, or step for anything else
    start, end           seconds since the epoch
    error, traceback     why it failed
    plumbing             true for a step that is only worth showing if it has no children, or has failed
    note                 what the reader should know about the report itself

A tool's report may also have:

    call_id              the id of its call in the AG-UI events
    arguments, result    any JSON, which a call that is in the events can leave out

A model call's report may also have:

    model, provider      such as claude-sonnet-4-5 and anthropic
    settings             an object, such as {"temperature": 0}
    system               the system prompt, as text
    messages             the rest of the input, each as {"role", "parts"}
    tools                each as {"name", "description", "parameters"}
    output               the reply, as a list of messages
    finish_reason        why the reply ended, in the provider's word
    first_token          when the reply began
    usage                input_tokens and output_tokens, which are the totals, and the parts of them that are
                         cached_tokens, cache_write_tokens and reasoning_tokens

Parts have the form of OpenTelemetry's GenAI conventions. `gentui_host.parts` makes them.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, Literal

from gentui_host.context import setting
from gentui_host.errors import sole_error, user_traceback
from gentui_host.json_text import to_json

Kind = Literal["agent", "model", "tool", "step"]
Sink = Callable[[str], None]
"""Takes each report as JSON text. Any thread may call it, during the run or after it."""
Describe = Callable[[], dict[str, Any]]
"""Returns fields of a report. It is called only if someone listens, and what it raises does not reach the agent."""

_sink: ContextVar[Sink | None] = ContextVar("gentui_span_sink", default=None)


def current_sink() -> Sink | None:
    """Return what takes the reports of the run that is going on, or None if no one listens."""
    return _sink.get()


def collecting_spans(sink: Sink | None) -> AbstractContextManager[None]:
    """Send to `sink` the spans of the runs that begin inside this block. With None, none are made."""
    return setting(_sink, sink)


class Tracer:
    """Reports the spans of the run in whose context it was made. Any thread may use it."""

    def __init__(self) -> None:
        self._sink = _sink.get()

    @property
    def is_enabled(self) -> bool:
        """Whether anyone listens. A server does not, since its callers must not see prompts."""
        return self._sink is not None

    def start(
        self, kind: Kind, name: str, *, parent: OpenSpan | None = None, describe: Describe | None = None
    ) -> OpenSpan:
        """Report that an agent, a model call, a tool or a step has begun."""
        span = OpenSpan(self, kind)
        parent_id = None if parent is None else parent.id
        self.report({"id": span.id, "parent": parent_id, "kind": kind, "name": name, "start": time.time()}, describe)
        return span

    def report(self, fields: dict[str, Any], describe: Describe | None = None) -> None:
        """Send one report as it is. It may be a whole span that has ended."""
        if self._sink is None:
            return
        try:
            described = describe() if describe else {}
            text = to_json({**fields, **described}, bytes_as_size=True)
        except Exception as error:
            note = f"Gentui could not read all of this span: {type(error).__name__}: {error}"
            timing = {key: value for key, value in fields.items() if isinstance(value, str | float)}
            text = to_json({**timing, "note": note})
        self._sink(text)


class OpenSpan:
    """A span that has started. One that is never ended is shown as unfinished once its run is over."""

    def __init__(self, tracer: Tracer, kind: Kind) -> None:
        self.id = os.urandom(8).hex()
        self.kind = kind
        self._tracer = tracer
        self._first_token: float | None = None
        self._has_ended = False

    def note_first_token(self) -> None:
        """Note that a model's reply has begun. Only the first call counts."""
        if self._first_token is None:
            self._first_token = time.time()

    def update(self, describe: Describe) -> None:
        """Report fields that were not known at the start."""
        self._tracer.report({"id": self.id}, describe)

    def end(self, describe: Describe | None = None, *, error: BaseException | str | None = None) -> None:
        """Report the end, and what it failed with. Only the first call counts.

        A cancellation is no failure, so it leaves the span unfinished.
        """
        is_cancellation = isinstance(error, BaseException) and not isinstance(error, Exception | SystemExit)
        if self._has_ended or is_cancellation or not self._tracer.is_enabled:
            return
        self._has_ended = True
        fields: dict[str, Any] = {"id": self.id, "end": time.time()}
        if self._first_token is not None:
            fields["first_token"] = self._first_token
        if isinstance(error, BaseException):
            cause = sole_error(error)
            fields["error"] = f"{type(cause).__name__}: {cause}"
            fields["traceback"] = user_traceback(error)
        elif error is not None:
            fields["error"] = error or "It failed."
        self._tracer.report(fields, describe)
