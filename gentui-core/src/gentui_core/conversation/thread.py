"""A thread as a function of its records. It sends nothing, so a journal can drive it as well as a backend can."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from gentui_core.a2ui.action import ACTION_PROP, Action
from gentui_core.a2ui.open_calls import OpenCalls
from gentui_core.approvals.answer import Answer
from gentui_core.approvals.convention import Pause
from gentui_core.approvals.conventions import conclude_answer, find_questions
from gentui_core.attachments import Content
from gentui_core.conversation.conversation import Conversation, message_key
from gentui_core.conversation.items import (
    NOT_SENT,
    Item,
    Message,
    Question,
    Subagent,
    ToolCall,
    ToolStatus,
    WorkStatus,
    index_from_end,
)
from gentui_core.conversation.observers import Observers
from gentui_core.conversation.reader import ResponseReader
from gentui_core.conversation.records import (
    Branch,
    Dismissal,
    End,
    NewThread,
    Received,
    Record,
    Request,
    SpanReport,
    StateEdit,
    Trace,
)
from gentui_core.conversation.run import Observer, Run, Usage
from gentui_core.conversation.snapshot import merge_message
from gentui_core.errors import GentuiError
from gentui_core.protocol.decode import EarlierMessages
from gentui_core.protocol.rules import ProtocolWarning
from gentui_core.spans.store import SpanStore
from gentui_core.text import one_line

if TYPE_CHECKING:
    from ag_ui.core import BaseEvent

MAX_WARNINGS = 1000
MAX_RUNS = 1000
_UNFINISHED = ("streaming", "running", "waiting")
INTERRUPTED = ("The run was interrupted", "Gentui was closed before the agent had finished.", "")


class Thread:
    """The state of one conversation. `apply` changes it, and tells the observers."""

    def __init__(self, thread_id: str) -> None:
        self.observers = Observers()
        self._reset(thread_id)

    def _reset(self, thread_id: str) -> None:
        self.thread_id = thread_id
        self.conversation = Conversation(self._changed)
        self.questions: list[Question] = []
        """What the backend is waiting for, answered here or not."""
        self.runs: deque[Run] = deque(maxlen=MAX_RUNS)
        """The newest ones, oldest first."""
        self.usage = Usage()
        self.spans = SpanStore()
        self.warnings: list[ProtocolWarning] = []
        """The first of each kind and text, up to `MAX_WARNINGS`."""
        self.warning_count = 0
        self.last_user_message: Message | None = None
        self.last_user_content: Content = ""
        """That message as it was sent. A snapshot may since have changed it, or left out its files."""
        self.last_context: dict[str, str] = {}
        """The context of the newest request, with its secrets hidden."""
        self.turn_props: dict[str, Any] = {}
        """The forwarded props that began this turn."""
        self.backend_thread_id: str | None = None
        """The thread id under which the backend has the history."""
        self._warned: set[str] = set()
        self._reader: ResponseReader | None = None
        self._earlier = EarlierMessages()
        self._request: Request | None = None
        self._asked: list[Question] = []
        self._replies: list[Message] = []
        self._state_before_turn: Any = {}
        self._calls: dict[ToolCall, None] = {}
        """Those that have no outcome yet, in order."""
        self._suspended: dict[Subagent, None] = {}
        """Those that wait for an answer, in order."""
        self._open_renders: OpenCalls | None = None
        self._showed_something = False

    @property
    def last_run(self) -> Run | None:
        return self.runs[-1] if self.runs else None

    @property
    def running(self) -> bool:
        return self._reader is not None

    @property
    def response_broken(self) -> bool:
        """Whether a frame of the running response could not be read, so that the rest of it is ignored."""
        return self._reader is not None and self._reader.broken

    def observe(self, observer: Observer) -> Callable[[], None]:
        """Tell `observer` of every change from now on. Returns a function that ends it."""
        return self.observers.add(observer)

    def unanswered_calls(self, *, include_hidden: bool = False) -> list[ToolCall]:
        """The calls that have no result. One that is still streaming was cut short, so it is left out."""
        calls = [call for call in self._calls if call.result is None and call.status != "streaming"]
        if include_hidden:
            return calls
        return [call for call in calls if not call.hidden]

    def set_answer(self, question: Question, answer: Answer) -> None:
        """Keep an answer until the request that sends it. Raises UsageError if the question cannot take it."""
        question.answer = question.checked(answer)
        self._touch_question(question)
        self.announce_change()

    def clear_answer(self, question: Question) -> None:
        """Forget an answer that has not been sent."""
        question.answer = None
        self._touch_question(question)
        self.announce_change()

    def announce_change(self) -> None:
        """Tell the observers that something other than an item has changed."""
        self._changed(None)

    def end_interrupted_run(self) -> None:
        """End the run that the records so far have left open, if there is one."""
        if self.running:
            self.apply(End(t=self.conversation.now, error=INTERRUPTED))

    def apply(self, record: Record) -> None:
        """Fold one record into the thread.

        A record that cannot be folded is skipped with a warning, so that no one record can spoil a thread.
        """
        if isinstance(record, Request | Branch):
            self.end_interrupted_run()
        self.observers.tell("record", record)
        self.conversation.now = record.t
        try:
            self._fold(record)
        except Exception as error:
            self._report_skipped(f"a {record.kind} record", error)
            if isinstance(record, End):
                self._abandon_run(record)
        if isinstance(record, End | Dismissal | Branch):
            self.spans.set_waiting(bool(self.questions))
        if isinstance(record, SpanReport) and self.running and "usage" not in record.span:
            # A screen would be painted for nothing. What shows a running trace has a clock of its own.
            return
        self._changed(None)

    def _fold(self, record: Record) -> None:
        if isinstance(record, Received):
            if self._reader is not None:
                self._reader.read(record.data)
        elif isinstance(record, Trace):
            if record.source == "notice":
                self.conversation.notice(record.text, "warning")
        elif isinstance(record, SpanReport):
            self._apply_span(record)
        elif isinstance(record, NewThread):
            self._reset(record.thread_id)
        elif isinstance(record, Request):
            self._begin(record)
        elif isinstance(record, Dismissal):
            self._close_questions()
            self._settle("stopped")
        elif isinstance(record, StateEdit):
            self.conversation.state = record.state
            # A retry takes back what the agent did to the state, and not what the user did.
            self._state_before_turn = record.state
            if self.runs:
                self.conversation.notice("You changed the state.")
        elif isinstance(record, Branch):
            self._branch(record)
        elif self._reader is not None:
            self._finish(self._reader, record)

    def _branch(self, branch: Branch) -> None:
        """Go on under a new id. What the old thread left open is closed, so that no answer can run it here."""
        self.thread_id = branch.thread_id
        text = f"A branch starts here, in place of message {branch.message}."
        if branch.source:
            text = f"The conversation above is from {branch.source}."
        if self.questions:
            text += " It left a question open, which cannot be answered here."
        self._close_questions()
        self._settle("stopped")
        self.conversation.notice(text)

    def _apply_span(self, record: SpanReport) -> None:
        span = self.spans.apply(record)
        if span is None or not (span.call_id and span.traceback):
            return
        call = self.spans.turn_of(span).call_of(span)
        if call is None:
            self.spans.keep_traceback(span)
        else:
            call.traceback = span.traceback
            self.conversation.touch(call)

    def _report_skipped(self, what: str, error: Exception) -> None:
        run = self.last_run
        text = f"Skipped {what}, which Gentui could not read: {one_line(f'{type(error).__name__}: {error}', 200)}"
        if text not in self._warned:
            self.conversation.notice(text, "warning")
        run_id = run.id if run else ""
        frame = run.frames if run else 0
        self._warning(ProtocolWarning("skipped-record", text, run_id, frame))

    def _abandon_run(self, end: End) -> None:
        """Fail the run whose end could not be folded. What it left open is unknown, so it is no success."""
        run = self.runs[-1]
        self._reader = None
        self.conversation.surfaces.end_run()
        run.status = "error"
        run.ended = end.t
        run.error = run.error or GentuiError("Gentui could not read how the run ended", fix="Send the next message.")

    def _begin(self, request: Request) -> None:
        """Open a run, even if part of its request cannot be read, so that its frames are kept."""
        self.thread_id = request.thread_id
        self._request = request
        self._replies = []
        try:
            self._apply_request(request)
        finally:
            self._showed_something = False
            self.runs.append(Run(request.run_id, request.thread_id, request.t, is_answer=bool(request.answers)))
            message = self.last_user_message.text if self.last_user_message else ""
            self.spans.begin_run(self.runs[-1], self.conversation.turn, message)
            self._reader = ResponseReader(
                self.runs[-1], self.conversation, self._earlier, self._event, self._warning, self._report_skipped
            )

    def _apply_request(self, request: Request) -> None:
        conversation = self.conversation
        self.last_context = request.context
        if request.retry:
            self._take_back_turn()
        if self._open_renders is not None:
            self._ask(self._open_renders.questions_behind(request.answers))
            self._open_renders = None
        for question in self.questions:
            question.answer = _answer_sent(question, request)
        self._asked = self._close_questions()
        for wire in request.messages:
            if wire["role"] == "user":
                self._settle("no result")
                conversation.turn += 1
                conversation.surfaces.begin_turn(conversation.turn)
                self._state_before_turn = conversation.state
                self.turn_props = request.props
                self.last_user_content = wire["content"]
                self.last_user_message = merge_message(conversation, wire, local=True)
                if request.action is not None:
                    self._mark_as_action(self.last_user_message, request.action)
            else:
                merge_message(conversation, wire, local=True)
        self._replies = [merge_message(conversation, wire, local=True) for wire in request.replies]

    def _mark_as_action(self, message: Message, action: Action) -> None:
        self.turn_props = {key: value for key, value in self.turn_props.items() if key != ACTION_PROP}
        message.action = action
        message.sent_as = action.as_messages(message.id)
        self.conversation.surfaces.note_action(message, action)
        self.conversation.touch(message)

    def _finish(self, reader: ResponseReader, end: End) -> None:
        assert self._request is not None
        run = reader.run
        reader.finish(end)
        self._reader = None
        if run.frames:
            self.backend_thread_id = run.thread_id
        self.usage.add(run.usage.input, run.usage.output, run.usage.total)
        if run.status in ("success", "interrupt"):
            self._finish_completed(reader, self._request)
        else:
            self._finish_early(reader, self._request)
        self.conversation.surfaces.end_run()

    def _finish_completed(self, reader: ResponseReader, request: Request) -> None:
        """Find the questions that a completed run has left, and give every other call its outcome."""
        run = reader.run
        waiting = dict.fromkeys(self.unanswered_calls(include_hidden=True))
        pause = Pause(self.conversation, run.interrupts, reader.signals, waiting, request.tools)
        self._ask(find_questions(pause))
        self._conclude_answers(request.tools)
        run.status = "interrupt" if self.questions else "success"
        self._open_renders = OpenCalls(pause, self.questions)
        self._open_renders.acknowledge()
        self._settle("no result", request.tools)
        owed_a_reply = _begins_turn(request) and not self._asked and not request.replies
        if owed_a_reply and not self._showed_something:
            self.conversation.notice("The run finished without a reply.", "warning")

    def _finish_early(self, reader: ResponseReader, request: Request) -> None:
        """Deal with a run that failed, was stopped or was cancelled. What the backend never took is taken back."""
        run = reader.run
        if run.status == "stopped":
            self.conversation.notice("Stopped.", kind="stopped")
        elif run.status == "cancelled":
            self.conversation.notice("The backend cancelled the run.", kind="cancelled")
        answers_taken = reader.took_request or any(
            question.call and _has_run(question.call) for question in self._asked
        )
        if self._asked and not answers_taken and (run.status == "error" or not run.frames):
            self._reopen()
            return
        if reader.took_request:
            self._conclude_answers(request.tools)
        self._settle("stopped")
        never_arrived = run.status == "error" and not run.frames
        if never_arrived and _begins_turn(request) and self.last_user_message is not None:
            self.conversation.remove(self.last_user_message, NOT_SENT)

    def _conclude_answers(self, frontend_tools: Collection[str]) -> None:
        """Let each convention finish the calls that were answered, and for which the backend sent no result."""
        for question in self._asked:
            call = question.call
            if call is None or call.question is not question or question.answer is None:
                continue
            if call.result is None and (question.denied or call.name not in frontend_tools):
                conclude_answer(question, self.conversation)

    def _ask(self, questions: list[Question]) -> None:
        self.questions = [*self.questions, *questions]
        for question in questions:
            call = question.call
            if call is not None and (call.question is None or not call.question.open):
                call.question = question
                call.status = "waiting"
                call.ended = None
                self.conversation.touch(call)
            else:
                self.conversation.show(question)

    def _close_questions(self) -> list[Question]:
        """Close the open questions, and return them."""
        asked = self.questions
        self.questions = []
        for question in asked:
            question.open = False
            call = question.call
            # Of several questions about one call, any can reject it.
            if call is not None and (call.status == "waiting" or question.denied):
                call.status = "rejected" if question.denied else "running"
                call.started = self.conversation.now
            self._touch_question(question)
        return asked

    def _reopen(self) -> None:
        """Ask the last questions again. The backend did not take the answers, so it is still waiting for them."""
        for reply in self._replies:
            self.conversation.remove(reply, NOT_SENT)
        self.questions = self._asked
        for question in self.questions:
            question.open = True
            question.answer = None
            question.refused = True
            call = question.call
            if call is not None:
                call.status = "waiting"
                call.ended = None
                if call.result in self._replies:
                    call.result = None
            self._touch_question(question)

    def _touch_question(self, question: Question) -> None:
        self.conversation.touch(question)
        if question.call is not None:
            self.conversation.touch(question.call)

    def _settle(self, status: ToolStatus, frontend_tools: Collection[str] = ()) -> None:
        """Give an outcome to the calls and sub-agents that nothing will answer now."""
        spared = {question.call for question in self.questions}
        spared.update(call for call in self.unanswered_calls() if call.name in frontend_tools)
        for call in [call for call in self._calls if call not in spared]:
            if self.questions and call.status != "streaming":
                # A call beside one that waits for the user runs after the answer.
                call.status = "waiting"
            elif call.result is None or (call.only_permitted and status == "stopped"):
                call.status = status
            else:
                call.status = "done"
            self.conversation.touch(call)
        if self.questions:
            return
        ending: WorkStatus = "stopped" if status == "stopped" else "done"
        for agent in list(self._suspended):
            agent.status = ending
            self.conversation.touch(agent)

    def _take_back_turn(self) -> None:
        """Remove the last turn from the history, and undo its changes to the state, ahead of a retry."""
        conversation = self.conversation
        user_message = self.last_user_message
        self._close_questions()
        self._settle("stopped")
        if user_message is None:
            return
        conversation.surfaces.take_back_turn()
        if user_message.dropped == NOT_SENT:
            conversation.mark_dropped(user_message, "sent again")
            return
        start = index_from_end(conversation.messages, user_message)
        if start is None:
            turn = [message for message in conversation.messages if message.turn == conversation.turn]
        else:
            turn = conversation.messages[start:]
        conversation.echoed = []
        for message in reversed(turn):
            conversation.remove(message, "replaced by a retry")
            conversation.by_key.pop(message_key(message.role, message.id), None)
            for call in message.calls:
                conversation.calls.pop(call.id, None)
        conversation.state = self._state_before_turn

    def _changed(self, item: Item | None) -> None:
        if item is not None:
            self._track(item)
        self.observers.tell("changed", item)
        if item is None and self.observers.error is not None and not self.running:
            self._report_observer_error()

    def _track(self, item: Item) -> None:
        """Keep count of what is unfinished, and of whether this run has shown anything."""
        self.spans.note_item(item)
        if isinstance(item, ToolCall):
            if item.status in _UNFINISHED:
                self._calls[item] = None
            else:
                self._calls.pop(item, None)
        elif isinstance(item, Subagent):
            if item.status == "waiting":
                self._suspended[item] = None
            else:
                self._suspended.pop(item, None)
        if not isinstance(item, Message) or item.shown:
            self._showed_something = True

    def _report_observer_error(self) -> None:
        """Leave a notice of what an observer raised while there was no run for it to fail."""
        error = self.observers.error
        assert error is not None
        if self.observers.mark_reported():
            self.conversation.notice(error.title, "error", GentuiError(error.title, str(error.exception)))
        self.observers.clear_error()

    def _event(self, event: BaseEvent) -> None:
        if event.type.value in ("STATE_SNAPSHOT", "STATE_DELTA"):
            self._showed_something = True
        self.observers.tell("event", event)

    def _warning(self, warning: ProtocolWarning) -> None:
        self.warning_count += 1
        if warning.message not in self._warned and len(self.warnings) < MAX_WARNINGS:
            self._warned.add(warning.message)
            self.warnings.append(warning)
        self.observers.tell("warning", warning)


def _begins_turn(request: Request) -> bool:
    """Whether a request holds a new message of the user's. Any other carries the last turn on."""
    return any(wire["role"] == "user" for wire in request.messages)


def _answer_sent(question: Question, request: Request) -> Answer | None:
    """The answer that a request gave to a question.

    Release 1.0 sent some rejections as a cancel that meant yes. Those must not be shown as rejections.
    """
    if question.interrupt is not None and not question.can_cancel:
        cancel = {"interruptId": question.interrupt.id, "status": "cancelled"}
        if cancel in request.resume:
            return Answer("cancel")
    return request.answers.get(question.id)


def _has_run(call: ToolCall) -> bool:
    return call.status in ("done", "failed") and call.result is not None and not call.result.local
