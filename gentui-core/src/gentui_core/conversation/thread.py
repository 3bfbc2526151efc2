"""A thread as a function of its records. It sends nothing, so a journal can drive it as well as a backend can."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from gentui_core.approvals.convention import Pause
from gentui_core.approvals.conventions import conclude, find_questions
from gentui_core.approvals.question import Answer, Question
from gentui_core.conversation.conversation import Conversation, index_from_end, message_key
from gentui_core.conversation.items import NOT_SENT, Item, Message, Subagent, ToolCall, ToolStatus, WorkStatus
from gentui_core.conversation.reader import ResponseReader
from gentui_core.conversation.records import Dismissal, End, NewThread, Received, Record, Request, Trace
from gentui_core.conversation.run import Observer, Run, Usage
from gentui_core.conversation.snapshot import merge
from gentui_core.errors import GentuiError
from gentui_core.protocol.rules import ProtocolWarning
from gentui_core.text import one_line

if TYPE_CHECKING:
    from ag_ui.core import BaseEvent

MAX_WARNINGS = 1000
MAX_RUNS = 1000
_UNFINISHED = ("streaming", "running", "waiting")
INTERRUPTED = ("The run was interrupted", "Gentui was closed while it was going on.", "")


class Thread:
    def __init__(self, thread_id: str) -> None:
        self._observers: list[Observer] = []
        self._mishap: tuple[str, Exception] | None = None
        """A title for what an observer has raised, and the exception, until that has been reported."""
        self._last_mishap = ""
        self._reset(thread_id)

    def _reset(self, thread_id: str) -> None:
        self.thread_id = thread_id
        self.conversation = Conversation(self._changed)
        self.questions: list[Question] = []
        """What the backend is waiting for, answered here or not."""
        self.runs: deque[Run] = deque(maxlen=MAX_RUNS)
        """The newest ones, oldest first."""
        self.usage = Usage()
        self.warnings: list[ProtocolWarning] = []
        """The first of each kind and text, up to `MAX_WARNINGS`."""
        self.warning_count = 0
        self._warned: set[str] = set()
        self._reader: ResponseReader | None = None
        self._request: Request | None = None
        self._asked: list[Question] = []
        self._replies: list[Message] = []
        self._said: Message | None = None
        self._state_before_turn: Any = {}
        self._calls: dict[ToolCall, None] = {}
        """Those that have no outcome yet, in order."""
        self._suspended: set[Subagent] = set()
        self._showed_something = False
        self._heard_on: str | None = None
        """The thread id under which the backend has the history."""
        self._recorded_props: dict[str, Any] = {}
        """The forwarded props that began this turn."""

    @property
    def last_run(self) -> Run | None:
        return self.runs[-1] if self.runs else None

    @property
    def running(self) -> bool:
        return self._reader is not None

    def observe(self, observer: Observer) -> Callable[[], None]:
        """Returns a function that ends it."""
        self._observers = [*self._observers, observer]

        def forget() -> None:
            self._observers = [other for other in self._observers if other is not observer]

        return forget

    def apply(self, record: Record) -> None:
        """A record that cannot be folded is skipped with a warning, so that no one record can spoil a thread."""
        if self._reader is not None and isinstance(record, Request):
            self.apply(End(t=self.conversation.now, error=INTERRUPTED))
        self._tell("record", record)
        self.conversation.now = record.t
        try:
            self._fold(record)
        except Exception as error:
            self._report_skipped(f"a {record.kind} record", error)
            if isinstance(record, End):
                self._abandon_run(record)
        self._changed(None)

    def _fold(self, record: Record) -> None:
        if isinstance(record, Received):
            if self._reader is not None:
                self._reader.read(record.data)
        elif isinstance(record, Trace):
            if record.source == "notice":
                self.conversation.notice(record.text, "warning")
        elif isinstance(record, NewThread):
            self._reset(record.thread_id)
        elif isinstance(record, Request):
            self._begin(record)
        elif isinstance(record, Dismissal):
            self._close_questions()
            self._settle("stopped")
        elif self._reader is not None:
            self._finish(self._reader, record)

    def _report_skipped(self, what: str, error: Exception) -> None:
        run = self.last_run
        text = f"Skipped {what}, which Gentui could not read: {one_line(f'{type(error).__name__}: {error}', 200)}"
        if text not in self._warned:
            self.conversation.notice(text, "warning")
        self._warning(ProtocolWarning("skipped-record", text, run.id if run else "", run.frames if run else 0))

    def _abandon_run(self, end: End) -> None:
        """What the run left open is unknown, so it must not pass for a success."""
        run = self.runs[-1]
        self._reader = None
        run.status = "error"
        run.ended = end.t
        run.error = run.error or GentuiError("Gentui could not read how the run ended", fix="Send the next message.")

    def _begin(self, request: Request) -> None:
        """The run is opened even if part of its request cannot be read, so that its frames are kept."""
        self.thread_id = request.thread_id
        self._request = request
        self._replies = []
        try:
            self._apply_request(request)
        finally:
            self._showed_something = False
            self.runs.append(Run(request.run_id, request.thread_id, request.t))
            self._reader = ResponseReader(
                self.runs[-1], self.conversation, self._event, self._warning, self._report_skipped
            )

    def _apply_request(self, request: Request) -> None:
        conversation = self.conversation
        if request.retry:
            self._take_back_turn()
        for question in self.questions:
            question.answer = _answer_sent(question, request)
        self._asked = self._close_questions()
        for wire in request.messages:
            if wire["role"] == "user":
                self._settle("no result")
                conversation.turn += 1
                self._state_before_turn = conversation.state
                self._recorded_props = request.props
                self._said = merge(conversation, wire, local=True)
            else:
                merge(conversation, wire, local=True)
        self._replies = [merge(conversation, wire, local=True) for wire in request.replies]

    def _finish(self, reader: ResponseReader, end: End) -> None:
        assert self._request is not None
        run, conversation = reader.run, self.conversation
        reader.finish(end)
        self._reader = None
        if run.frames:
            self._heard_on = run.thread_id
        self.usage.add(run.usage.input, run.usage.output, run.usage.total)
        if run.status in ("success", "interrupt"):
            waiting = dict.fromkeys(self._unanswered(hidden=True))
            self._ask(find_questions(Pause(conversation, run.interrupts, reader.signals, waiting, self._request.tools)))
            self._conclude_answers(self._request.tools)
            run.status = "interrupt" if self.questions else "success"
            self._settle("no result", self._request.tools)
            if not (self._showed_something or self._asked or self._request.replies or self._continued()):
                conversation.notice("The run finished without a reply.", "warning")
            return
        if run.status == "stopped":
            conversation.notice("Stopped.", kind="stopped")
        elif run.status == "cancelled":
            conversation.notice("The backend cancelled the run.", kind="cancelled")
        taken = reader.worked or any(question.call and _has_run(question.call) for question in self._asked)
        if self._asked and not taken and (run.status == "error" or not run.frames):
            self._reopen()
            return
        if reader.worked:
            self._conclude_answers(self._request.tools)
        self._settle("stopped")
        if run.status == "error" and not run.frames and self._said is not None and not self._continued():
            conversation.remove(self._said, NOT_SENT)

    def _continued(self) -> bool:
        """Whether this run only carried the last turn on."""
        return self._request is None or all(wire["role"] != "user" for wire in self._request.messages)

    def _unanswered(self, *, hidden: bool = False) -> list[ToolCall]:
        """A call that is still streaming was cut short, so its arguments are not whole."""
        calls = [call for call in self._calls if call.result is None and call.status != "streaming"]
        return calls if hidden else [call for call in calls if not call.hidden]

    def _conclude_answers(self, frontend_tools: Collection[str]) -> None:
        for question in self._asked:
            call = question.call
            if call is None or call.question is not question or question.answer is None:
                continue
            if call.result is None and (question.denied or call.name not in frontend_tools):
                conclude(question, self.conversation)

    def _ask(self, questions: list[Question]) -> None:
        self.questions = questions
        for question in questions:
            call = question.call
            if call is not None and (call.question is None or not call.question.open):
                call.question, call.status, call.ended = question, "waiting", None
                self.conversation.touch(call)
            else:
                self.conversation.show(question)

    def _close_questions(self) -> list[Question]:
        asked, self.questions = self.questions, []
        for question in asked:
            question.open = False
            # Of several questions about one call, any can reject it.
            if (call := question.call) is not None and (call.status == "waiting" or question.denied):
                call.status, call.started = "rejected" if question.denied else "running", self.conversation.now
            self._touch_question(question)
        return asked

    def _reopen(self) -> None:
        """The backend did not take the answers, so it is still waiting for them."""
        for reply in self._replies:
            self.conversation.remove(reply, NOT_SENT)
        self.questions = self._asked
        for question in self.questions:
            question.open, question.answer, question.refused = True, None, True
            if (call := question.call) is not None:
                call.status, call.ended = "waiting", None
                call.result = None if call.result in self._replies else call.result
            self._touch_question(question)

    def _touch_question(self, question: Question) -> None:
        self.conversation.touch(question)
        if question.call is not None:
            self.conversation.touch(question.call)

    def _settle(self, status: ToolStatus, frontend_tools: Collection[str] = ()) -> None:
        """Give an outcome to the calls and sub-agents that nothing will answer now."""
        spared = {question.call for question in self.questions}
        spared.update(call for call in self._unanswered() if call.name in frontend_tools)
        for call in [call for call in self._calls if call not in spared]:
            if self.questions and call.status != "streaming":
                # A call beside one that waits for the user runs after the answer.
                call.status = "waiting"
            elif call.result is None or (call.only_permitted and status == "stopped"):
                call.status = status
            else:
                call.status = "done"
            self.conversation.touch(call)
        ending: WorkStatus = "stopped" if status == "stopped" else "done"
        for agent in [] if self.questions else list(self._suspended):
            agent.status = ending
            self.conversation.touch(agent)

    def _take_back_turn(self) -> None:
        conversation, said = self.conversation, self._said
        self._close_questions()
        self._settle("stopped")
        if said is None or said.dropped == NOT_SENT:
            if said is not None:
                said.dropped = "sent again"
                conversation.touch(said)
            return
        start = index_from_end(conversation.messages, said)
        turn = [message for message in conversation.messages if message.turn == conversation.turn]
        for message in reversed(turn if start is None else conversation.messages[start:]):
            conversation.remove(message, "replaced by a retry")
            conversation.by_key.pop(message_key(message.role, message.id), None)
            for call in message.calls:
                conversation.calls.pop(call.id, None)
        conversation.set_state(self._state_before_turn)

    def _changed(self, item: Item | None) -> None:
        if isinstance(item, ToolCall):
            if item.status in _UNFINISHED:
                self._calls[item] = None
            else:
                self._calls.pop(item, None)
        elif isinstance(item, Subagent):
            (self._suspended.add if item.status == "waiting" else self._suspended.discard)(item)
        if item is not None and (not isinstance(item, Message) or item.shown):
            self._showed_something = True
        self._tell("changed", item)
        if item is None and self._mishap is not None and not self.running:
            title, error = self._mishap
            if title != self._last_mishap:
                self.conversation.notice(title, "error", GentuiError(title, str(error)))
            self._mishap, self._last_mishap = None, title

    def _event(self, event: BaseEvent) -> None:
        self._showed_something |= event.type.value.startswith("STATE_")
        self._tell("event", event)

    def _warning(self, warning: ProtocolWarning) -> None:
        self.warning_count += 1
        if warning.message not in self._warned and len(self.warnings) < MAX_WARNINGS:
            self._warned.add(warning.message)
            self.warnings.append(warning)
        self._tell("warning", warning)

    def _tell(self, method: str, value: object) -> None:
        """What an observer raises is kept for later, since it would leave a record half applied."""
        for observer in self._observers:
            try:
                getattr(observer, method)(value)
            except Exception as error:
                title = f"{type(observer).__name__}.{method} failed with {type(error).__name__}"
                self._mishap = self._mishap or (title, error)


def _answer_sent(question: Question, request: Request) -> Answer | None:
    """Release 1.0 sent some rejections as a cancel that meant yes. Those must not be shown as rejections."""
    if question.interrupt is not None and not question.can_cancel:
        cancel = {"interruptId": question.interrupt.id, "status": "cancelled"}
        if cancel in request.resume:
            return Answer("cancel")
    return request.answers.get(question.id)


def _has_run(call: ToolCall) -> bool:
    return call.status in ("done", "failed") and call.result is not None and not call.result.local
