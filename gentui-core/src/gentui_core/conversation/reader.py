"""Takes one response through decoding, mending and the fold, and works out how it ended."""

from __future__ import annotations

from collections.abc import Callable

import ag_ui.core as ag

from gentui_core.approvals.convention import Signals
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.fold import Fold
from gentui_core.conversation.records import End
from gentui_core.conversation.result import show_result
from gentui_core.conversation.run import Run, RunStatus
from gentui_core.errors import GentuiError, ProtocolError, TransportError
from gentui_core.protocol.conformance import Conformance
from gentui_core.protocol.decode import Decoder, EarlierMessages
from gentui_core.protocol.normalize import Normalizer
from gentui_core.protocol.rules import ProtocolWarning
from gentui_core.spans.tokens import ModelUse, Tokens
from gentui_core.text import count

# The first of these is a run's first token.
_TOKEN_EVENTS = {"TEXT_MESSAGE_CONTENT", "REASONING_MESSAGE_CONTENT", "TOOL_CALL_START"}
# Any of these shows that the agent took the request.
_WORK_EVENTS = {"TEXT_MESSAGE_CONTENT", "REASONING_MESSAGE_CONTENT", "TOOL_CALL_RESULT"}


class ResponseReader:
    """Reads the frames of one response into a conversation, and keeps the facts of its `run` up to date."""

    def __init__(
        self,
        run: Run,
        conversation: Conversation,
        earlier: EarlierMessages,
        on_event: Callable[[ag.BaseEvent], None],
        on_warning: Callable[[ProtocolWarning], None],
        on_skipped: Callable[[str, Exception], None],
    ) -> None:
        self.run = run
        self.broken = False
        """A frame could not be read, so nothing after it is."""
        self.took_request = False
        """The agent has said or done something, so it took the request."""
        self.signals = Signals()
        self._conversation = conversation
        self._on_event = on_event
        self._on_warning = on_warning
        self._on_skipped = on_skipped
        self._decoder = Decoder(run.id, self._warn, earlier)
        self._normalizer = Normalizer(run.id, self._warn)
        self._conformance = Conformance(self._warn)
        self._fold = Fold(conversation, self._warn)
        self._outcome: RunStatus = "success"

    def read(self, text: str) -> None:
        """Read one frame."""
        self.run.frames += 1
        if self.broken:
            return
        if self._normalizer.ended and text.strip() == "[DONE]":
            self._warn("after-run-end", "[DONE] came after the run had ended")
            return
        try:
            event = self._decoder.decode(text, self.run.frames)
            if event is None:
                return
            for mended in self._normalizer.feed(event):
                self._apply(mended, implied=mended is not event)
        except ProtocolError as error:
            self.broken = True
            self._fail(error)

    def _apply(self, event: ag.BaseEvent, *, implied: bool) -> None:
        """Check and fold one event.

        One that the fold cannot take is skipped alone, since its frame may hold others, such as the end of the run.
        """
        try:
            self._conformance.check(event)
            self._fold.apply(event, implied=implied)
        except Exception as error:
            self._on_skipped(event.type.value, error)
        self._track(event)
        self._on_event(event)

    def finish(self, end: End) -> None:
        """Give the run its final status, and end whatever the response left open."""
        run = self.run
        ended = self._normalizer.ended
        error = end.raised()
        if error and ended:
            self._warn("closed-badly", f"After the run had ended: {error.title}")
        elif error and not self.broken:
            self._fail(error)
        elif not (ended or end.stopped or self.broken):
            detail = f"It ended after {count(run.frames, 'event')}, with no RUN_FINISHED or RUN_ERROR."
            fix = "The backend may have crashed. See its log."
            self._fail(TransportError("The stream was cut short", detail, fix, kind="cut-short"))
        if run.error:
            run.status = "error"
        elif ended:
            run.status = self._outcome
        else:
            run.status = "stopped"
        run.ended = end.t
        self._fold.close(completed=run.status in ("success", "interrupt"))

    def _track(self, event: ag.BaseEvent) -> None:
        """Keep what an event tells about the run as a whole.

        The branches go by the type's name, which is quicker to test than the class.
        """
        kind = event.type.value
        if kind in _WORK_EVENTS:
            self.took_request = True
        if self.run.first_token is None and kind in _TOKEN_EVENTS:
            self.run.first_token = self._conversation.now
        if kind == "CUSTOM":
            assert isinstance(event, ag.CustomEvent)
            if event.name == "on_interrupt":
                self.signals.announcements.append(event)
        elif kind == "RAW":
            assert isinstance(event, ag.RawEvent)
            self.signals.raw_sources.add(event.source)
        elif kind == "MESSAGES_SNAPSHOT":
            assert isinstance(event, ag.MessagesSnapshotEvent)
            self.signals.snapshot = event
        elif kind == "RUN_STARTED":
            assert isinstance(event, ag.RunStartedEvent)
            self._run_started(event)
        elif kind == "RUN_FINISHED":
            assert isinstance(event, ag.RunFinishedEvent)
            self._run_finished(event)
        elif kind == "RUN_ERROR":
            assert isinstance(event, ag.RunErrorEvent)
            self._run_failed(event)

    def _run_started(self, event: ag.RunStartedEvent) -> None:
        if event.run_id == self.run.id:
            # This is the run that was asked for. A failure before it was replayed history.
            self.run.error = None
        # The next run of the same response takes over from the one before.
        self.run.interrupts = []
        self.signals = Signals()

    def _run_finished(self, event: ag.RunFinishedEvent) -> None:
        self._add_usage(event)
        self._outcome = event.outcome.type if event.outcome else "success"
        if isinstance(event.outcome, ag.RunFinishedInterruptOutcome):
            self.run.interrupts = event.outcome.interrupts
        elif isinstance(event.outcome, ag.RunFinishedSuccessOutcome):
            self.signals.pending = set(event.outcome.pending_tool_call_ids or ())
        self.run.result = event.result
        if event.result is not None:
            show_result(self._conversation, event.result, is_final=self._outcome == "success")

    def _run_failed(self, event: ag.RunErrorEvent) -> None:
        self._add_usage(event)
        title = "The agent failed"
        if event.code:
            title += f" ({event.code})"
        self._fail(GentuiError(title, event.message))

    def _add_usage(self, event: ag.RunFinishedEvent | ag.RunErrorEvent) -> None:
        for usage in event.usage or ():
            self.run.usage.add(usage.input_tokens, usage.output_tokens, usage.total_tokens)
            tokens = Tokens(
                input=usage.input_tokens,
                output=usage.output_tokens,
                cached=usage.cached_input_tokens,
                cache_write=usage.cache_write_input_tokens,
                reasoning=usage.reasoning_tokens,
            )
            use = ModelUse(usage.model or "", usage.provider or "", tokens, self.run.started, is_one_call=False)
            self.run.reported.append(use)

    def _fail(self, error: GentuiError) -> None:
        """Show an error. The run keeps the first one."""
        if self.run.error is None:
            self.run.error = error
        self._conversation.notice(error.title, "error", error)

    def _warn(self, rule: str, message: str) -> None:
        self.run.warnings += 1
        self._on_warning(ProtocolWarning(rule, message, self.run.id, self.run.frames))
