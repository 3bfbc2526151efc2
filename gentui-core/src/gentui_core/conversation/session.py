"""Talks to a Client on behalf of one thread: runs, stops, answers and retries."""

from __future__ import annotations

import asyncio
import os
import threading
import time
import traceback
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from contextlib import aclosing, suppress
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import ag_ui.core as ag

from gentui_core.a2ui.action import Action, Press
from gentui_core.approvals.answer import Answer
from gentui_core.approvals.conventions import build_reply
from gentui_core.attachments import Attachment, Content, content_of
from gentui_core.client import Client, tracing
from gentui_core.conversation.conversation import message_key
from gentui_core.conversation.frontend import FrontendTool
from gentui_core.conversation.history import alone, history
from gentui_core.conversation.items import NOT_SENT, Question, ToolCall
from gentui_core.conversation.records import Dismissal, End, NewThread, Received, Record, Request, StateEdit, Trace
from gentui_core.conversation.run import Run
from gentui_core.conversation.thread import Thread
from gentui_core.errors import GentuiError, TransportError, UsageError
from gentui_core.protocol.secret_input import InputWithSecrets
from gentui_core.protocol.wire import frame_text, new_id, to_json
from gentui_core.redact import REDACTED, redact, secrets_among
from gentui_core.spans.privacy import scrub_report
from gentui_core.timeslice import TimeSlice
from gentui_host.spans import Sink, collecting_spans

MAX_FRONTEND_ROUNDS = 25

Result = TypeVar("Result")


class Session(Thread):
    """A thread that can send: it passes each request to a Client, and applies what comes back.

    `send`, `resume` and `retry` start a run at once and return its task: await it, or carry on and observe.
    A failed run is a `Run` with an `error`, never an exception. They raise UsageError if the moment is wrong.

    Each new thread begins with `state`. `context` holds a value for each description.
    """

    def __init__(
        self,
        client: Client,
        *,
        thread_id: str | None = None,
        send_history: bool = True,
        forwarded_props: Mapping[str, Any] | None = None,
        tools: Iterable[FrontendTool] = (),
        state: Any = None,
        context: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(thread_id or new_id())
        self.client = client
        self.send_history = send_history
        self.forwarded_props = dict(forwarded_props or {})
        self.tools = {tool.name: tool for tool in tools}
        self.may_have_middleware = True
        """False for an agent that we run ourselves. An activity that it sends does not come from A2UI's middleware."""
        self._turn: asyncio.Task[Run] | None = None
        self._work: asyncio.Task[Any] | None = None
        self._stopping = False
        self._props: Mapping[str, Any] = {}
        self._last_press: Press | None = None
        self.entered_secrets: list[str] = []
        """What the user has sent from a surface that must not be shown or stored, in any thread."""
        self._context = None if context is None else dict(context)
        self._first_state = deepcopy(state)
        self._state_is_unrecorded = False
        self._use_first_state()

    @property
    def context(self) -> dict[str, str]:
        """The context of the next run. Until one is given, a thread that was read back goes on with its own."""
        if self._context is not None:
            return self._context
        return {description: value for description, value in self.last_context.items() if REDACTED not in value}

    @context.setter
    def context(self, context: Mapping[str, str]) -> None:
        self._context = dict(context)

    @property
    def busy(self) -> bool:
        """Whether a run is going on, or a frontend tool between two."""
        return self._turn is not None

    @property
    def ready(self) -> bool:
        """Whether there are questions and each has its answer, so that `resume` may follow."""
        return bool(self.questions) and all(question.answer for question in self.questions)

    def send(
        self, text: str, props: Mapping[str, Any] | None = None, *, attachments: Sequence[Attachment] = ()
    ) -> asyncio.Task[Run]:
        """Start a turn. `props` are added to `forwarded_props` for it."""
        self._require_idle()
        self.require_no_question()
        message = _user_message(content_of(text, attachments))
        self._props = props or {}
        return self._start(self._open_run([message]))

    def act(self, press: Press) -> asyncio.Task[Run]:
        """Start a turn with what the user did on a surface."""
        self._require_idle()
        self.require_no_question()
        has_middleware = self.may_have_middleware and self.conversation.surfaces.has_middleware
        action = replace(press.action, middleware=has_middleware)
        self._props = {}
        return self._send_action(press._replace(action=action))

    def require_no_question(self) -> None:
        """Raise UsageError if the agent waits for an answer, so that no turn can begin."""
        if self.questions:
            raise UsageError("The agent is waiting for your answer", fix="Answer it first, or start a new thread.")

    def retry(self) -> asyncio.Task[Run]:
        """Send the last message again, without what it led to."""
        self._require_idle()
        message = self.last_user_message
        if message is None:
            raise UsageError("There is nothing to retry", fix="Send a message first.")
        # A backend that keeps its own history ignores a shortened one, so what it has seen needs a new thread.
        thread_id = self.thread_id if message.dropped == NOT_SENT else new_id()
        if message.action is not None:
            return self._send_action(self._press_behind(message.action), retry_on=thread_id)
        return self._start(self._open_run([_user_message(self.last_user_content)], retry_on=thread_id))

    def answer(self, question: Question, answer: Answer) -> None:
        """Note one answer. Nothing is sent until `resume`."""
        self._require_idle()
        if question not in self.questions or question.answer is not None:
            raise UsageError("That question has already been answered")
        self.set_answer(question, answer)

    def withdraw_answer(self, question: Question) -> None:
        """Take back an answer that has not been sent, so that the question can be answered again."""
        self._require_idle()
        if question not in self.questions:
            raise UsageError("That answer has already been sent")
        self.clear_answer(question)

    def set_state(self, state: Any) -> None:
        """Replace the shared state. The next run is sent it, also if that is a retry."""
        self._require_idle()
        self._state_is_unrecorded = False
        self.apply(StateEdit(t=time.time(), state=deepcopy(state)))

    def resume(self) -> asyncio.Task[Run]:
        """Send the answers to all open questions as one run."""
        self._require_idle()
        if not self.ready:
            raise UsageError("Not every question has an answer", fix="Call answer() for each of session.questions.")
        for question in self.questions:
            if question.expired:
                question.answer = question.checked(Answer("cancel"))
        if self._frontend_calls():
            # Their results go in the same request as the answers.
            return self._start(None)
        return self._start(self._open_run([]))

    def dismiss(self) -> None:
        """Give up the open questions without telling the backend: the way out when it refuses every answer."""
        self._require_idle()
        self.apply(Dismissal(t=time.time()))

    def stop(self) -> None:
        """End the run. What has arrived stays."""
        if self._turn is not None and not self._stopping:
            self._stopping = True
            if self._work is not None:
                self._work.cancel()

    async def wait(self) -> None:
        """Wait until no run is going on."""
        while self._turn is not None:
            await asyncio.wait([self._turn])

    def new_thread(self, thread_id: str | None = None) -> None:
        self._require_idle()
        self.apply(NewThread(t=time.time(), thread_id=thread_id or new_id()))
        self._use_first_state()

    def restore(self, records: Iterable[Record]) -> None:
        """Become the thread that a journal holds. Nothing is sent, and no tool runs."""
        self._require_idle()
        for record in records:
            self.apply(record)
        self._state_is_unrecorded = self._state_is_unrecorded and self.conversation.state is self._first_state
        self.end_interrupted_run()
        if self.unanswered_calls() and not self.questions:
            # It was closed while a frontend tool ran.
            self.apply(Dismissal(t=self.conversation.now))
        self._props = {
            key: value
            for key, value in self.turn_props.items()
            if key not in self.forwarded_props and REDACTED not in to_json(value)
        }

    async def aclose(self) -> None:
        self.stop()
        await self.wait()
        await self.client.aclose()

    def _send_action(self, press: Press, retry_on: str | None = None) -> asyncio.Task[Run]:
        self._last_press = press
        self.entered_secrets += [secret for secret in press.secrets_to_find if secret not in self.entered_secrets]
        message = _user_message(press.without_secrets().wording)
        return self._start(self._open_run([message], retry_on, press))

    def _press_behind(self, action: Action) -> Press:
        """Return a recorded action with its secrets, which only the Session that sent it has."""
        if self._last_press is not None and self._last_press.without_secrets() == action:
            return self._last_press
        if REDACTED in action.wording:
            raise UsageError("That action held a secret, which was not saved", fix="Fill it in and press again.")
        return Press(action)

    def _use_first_state(self) -> None:
        """Show the first state. Its record waits for the first run, since a journal may not be observing yet."""
        if self._first_state is not None:
            self.conversation.state = self._first_state
            self._state_is_unrecorded = True

    def _require_idle(self) -> None:
        if self.busy:
            raise UsageError("The agent is still working", fix="Wait for it, or stop it.")

    def _start(self, input: ag.RunAgentInput | None) -> asyncio.Task[Run]:
        self._stopping = False
        # In a loop with eager tasks, `create_task` would run the turn before it is stored.
        self._turn = asyncio.Task(self._drive(input))
        self._turn.add_done_callback(self._release)
        return self._turn

    def _release(self, turn: asyncio.Task[Run]) -> None:
        """Become idle after a turn. This is also its done callback, since a task can be cancelled before it starts."""
        if self._turn is not turn:
            return
        self._turn = None
        self._work = None
        if self.running:
            self.apply(End(t=time.time(), stopped=True))
        self.announce_change()

    async def _drive(self, input: ag.RunAgentInput | None) -> Run:
        """Take one turn. With no `input`, it begins by answering the frontend tool calls."""
        turn = self._turn
        assert turn is not None
        try:
            await self._run_rounds(input)
            if self._frontend_calls() and (self._stopping or not self.questions):
                self.apply(Dismissal(t=time.time()))
        finally:
            self._release(turn)
        assert self.last_run is not None
        return self.last_run

    async def _run_rounds(self, input: ag.RunAgentInput | None) -> None:
        """Run, and run again with the results for as long as the agent calls frontend tools."""
        for _ in range(MAX_FRONTEND_ROUNDS):
            if input is None:
                input = await self._unless_stopped(self._answer_frontend_calls())
            if input is None:
                return
            error = await self._unless_stopped(self._stream(input))
            self.apply(End.after(error, t=time.time(), stopped=self._stopping))
            if self.questions or not self._frontend_calls():
                return
            input = None
        self._trace("notice", f"Stopped after {MAX_FRONTEND_ROUNDS} rounds of frontend tool calls in one turn.")

    async def _unless_stopped(self, work: Coroutine[Any, Any, Result]) -> Result | None:
        """The result of a coroutine, or None if `stop` came first."""
        if self._stopping:
            work.close()
            return None
        task = asyncio.Task(work)
        self._work = task
        try:
            return await task
        except asyncio.CancelledError:
            current = asyncio.current_task()
            if current is not None and current.cancelling():
                raise
            return None

    async def _stream(self, input: ag.RunAgentInput) -> GentuiError | None:
        """Apply one response. Returns what the Client or an observer raised."""
        try:
            if self.observers.error is None:
                await self._receive(input)
        except GentuiError as error:
            return error
        except (Exception, SystemExit) as error:
            return self._unexpected(f"The run failed with {type(error).__name__}", error)
        observer_error = self.observers.error
        if observer_error is None:
            return None
        self.observers.mark_reported()
        return self._unexpected(observer_error.title, observer_error.exception)

    async def _receive(self, input: ag.RunAgentInput) -> None:
        time_slice = TimeSlice()
        with tracing(self._trace), collecting_spans(self._span_sink(input.run_id)):
            async with aclosing(self.client.run(input)) as frames:
                async for frame in frames:
                    self.apply(Received(t=time.time(), data=frame_text(frame)))
                    if self.response_broken or self._stopping or self.observers.error:
                        break
                    await time_slice.yield_if_due()

    def _span_sink(self, run_id: str) -> Sink:
        """Return the function that takes the reports on a run's spans, from any thread and at any time."""
        loop = asyncio.get_running_loop()
        loop_thread = threading.get_ident()

        def take(report: str) -> None:
            if threading.get_ident() == loop_thread:
                self._take_span(run_id, report)
                return
            # The loop may have closed.
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(self._take_span, run_id, report)

        return take

    @cached_property
    def _own_secrets(self) -> tuple[str, ...]:
        """The credentials of this process, which an agent that runs in it may put in a prompt."""
        return tuple(secrets_among(os.environ))

    def _take_span(self, run_id: str, report: str) -> None:
        if not self.spans.has_run(run_id):
            # It came late, and another thread is open.
            return
        secrets = (*self._own_secrets, *self.entered_secrets)
        try:
            record = self.spans.record_for(scrub_report(report, secrets), run_id, time.time())
        except (ValueError, RecursionError) as error:
            self._trace("notice", f"A span is missing from the trace, since its report cannot be read: {error}")
            return
        self.apply(record)

    def _unexpected(self, title: str, error: BaseException) -> GentuiError:
        """Trace an exception that is not ours, and return the error to show for it."""
        self._trace("traceback", "".join(traceback.format_exception(error)))
        error_class = TransportError if isinstance(error, ConnectionError) else GentuiError
        return error_class(title, str(error), "The traceback is in the app's inspector, or in a recording (--record).")

    def _trace(self, source: str, text: str) -> None:
        self.apply(Trace(t=time.time(), source=source, text=text))

    def _frontend_calls(self) -> list[ToolCall]:
        """The calls of frontend tools that may run now. One with an open question waits, and a rejected one is over."""
        asked = {question.call for question in self.questions}
        return [call for call in self.unanswered_calls() if call.name in self.tools and call not in asked]

    async def _answer_frontend_calls(self) -> ag.RunAgentInput:
        results = [await self.tools[call.name].answer(call) for call in self._frontend_calls()]
        return self._open_run(results)

    def _open_run(
        self, messages: list[dict[str, Any]], retry_on: str | None = None, press: Press | None = None
    ) -> ag.RunAgentInput:
        """Record a request with these new messages and the answers, and return it as the Client takes it.

        `retry_on` makes it a retry, under that thread id. With `press`, the user's message stands for that.
        """
        if self._state_is_unrecorded:
            self.set_state(self.conversation.state)
        context = dict(self.context)
        questions = [] if retry_on else self.questions
        reply = build_reply(questions)
        props = {**self.forwarded_props, **self._props, **reply.props}
        action = None if press is None else press.without_secrets()
        request = Request(
            t=time.time(),
            thread_id=retry_on or self.thread_id,
            run_id=new_id(),
            messages=messages,
            answers={question.id: question.answer for question in questions if question.answer},
            replies=reply.messages,
            resume=reply.resume,
            tools=list(self.tools),
            props=redact(props if action is None else props | action.as_props()),
            context=redact(context),
            retry=retry_on is not None,
            action=action,
        )
        self.spans.secrets = self.entered_secrets
        self.apply(request)
        if press is not None:
            assert self.last_user_message is not None
            self.last_user_message.sent_as = press.action.as_messages(self.last_user_message.id)
            props |= press.action.as_props()
        input = self._input_for(request, props, context)
        self.observers.tell("request", input)
        return input

    def _input_for(self, request: Request, props: dict[str, Any], context: dict[str, str]) -> ag.RunAgentInput:
        """The protocol's form of a request that has been applied. Its own props and context have secrets hidden."""
        wires = [*request.messages, *request.replies]
        new = [self.conversation.by_key[message_key(wire["role"], wire["id"])] for wire in wires]
        if self.send_history or request.thread_id != self.backend_thread_id:
            messages = history(self.conversation, new)
        else:
            messages = [sent for message in new for sent in alone(message)]
        tools = [
            ag.Tool(name=tool.name, description=tool.description, parameters=tool.parameters)
            for tool in self.tools.values()
        ]
        for tool in self.tools.values():
            if tool.context is not None:
                context = {**tool.context(), **context}
        input = ag.RunAgentInput.model_construct(
            thread_id=request.thread_id,
            run_id=request.run_id,
            protocol_version=ag.PROTOCOL_VERSION,
            state=deepcopy(self.conversation.state),
            messages=messages,
            tools=tools,
            context=[ag.Context(description=description, value=value) for description, value in context.items()],
            forwarded_props=props,
            resume=[ag.ResumeEntry(**entry) for entry in request.resume] or None,
        )
        return InputWithSecrets.of(input, self.entered_secrets) if self.entered_secrets else input


def _user_message(content: Content) -> dict[str, Any]:
    return {"id": new_id(), "role": "user", "content": content}
