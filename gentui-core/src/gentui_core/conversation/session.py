"""Talks to a Client on behalf of one thread: runs, stops, answers and retries."""

from __future__ import annotations

import asyncio
import time
import traceback
from collections.abc import Iterable, Mapping
from contextlib import aclosing
from copy import deepcopy
from typing import Any

import ag_ui.core as ag

from gentui_core.approvals.conventions import build_reply
from gentui_core.approvals.question import Answer, Question
from gentui_core.client import Client, tracing
from gentui_core.conversation.conversation import message_key
from gentui_core.conversation.frontend import FrontendTool
from gentui_core.conversation.history import as_sent, history
from gentui_core.conversation.items import NOT_SENT, ToolCall
from gentui_core.conversation.records import Dismissal, End, NewThread, Received, Record, Request, Trace
from gentui_core.conversation.run import Run
from gentui_core.conversation.thread import INTERRUPTED, Thread
from gentui_core.errors import GentuiError, TransportError, UsageError
from gentui_core.protocol.wire import frame_text, new_id, to_json
from gentui_core.redact import REDACTED, redact

MAX_FRONTEND_ROUNDS = 25
# Frames that are already in memory never make us wait, so the loop is given up on purpose this often.
_BREATH_SECONDS = 0.004


class Session(Thread):
    """`send`, `resume` and `retry` start a run at once and return its task: await it, or carry on and observe.

    A failed run is a `Run` with an `error`, never an exception. They raise UsageError if the moment is wrong.
    """

    def __init__(
        self,
        client: Client,
        *,
        thread_id: str | None = None,
        send_history: bool = True,
        forwarded_props: Mapping[str, Any] | None = None,
        tools: Iterable[FrontendTool] = (),
    ) -> None:
        super().__init__(thread_id or new_id())
        self.client = client
        self.send_history = send_history
        self.forwarded_props = dict(forwarded_props or {})
        self.tools = {tool.name: tool for tool in tools}
        self._turn: asyncio.Task[Run] | None = None
        self._work: asyncio.Task[Any] | None = None
        self._stopping = False
        self._props: Mapping[str, Any] = {}

    @property
    def busy(self) -> bool:
        """Whether a run is going on, or a frontend tool between two."""
        return self._turn is not None

    @property
    def ready(self) -> bool:
        """Whether there are questions and each has its answer, so that `resume` may follow."""
        return bool(self.questions) and all(question.answer for question in self.questions)

    def send(self, text: str, props: Mapping[str, Any] | None = None) -> asyncio.Task[Run]:
        """Start a turn. `props` are added to `forwarded_props` for it."""
        self._require_idle()
        if self.questions:
            raise UsageError("The agent is waiting for your answer", fix="Answer it first, or start a new thread.")
        self._props = props or {}
        return self._start(self._open_run([_user_message(text)]))

    def retry(self) -> asyncio.Task[Run]:
        """Send the last message again, without what it led to."""
        self._require_idle()
        if self._said is None:
            raise UsageError("There is nothing to retry", fix="Send a message first.")
        # A backend that keeps its own history ignores a shortened one, so what it has seen needs a new thread.
        thread_id = self.thread_id if self._said.dropped == NOT_SENT else new_id()
        return self._start(self._open_run([_user_message(self._said.text)], retry_on=thread_id))

    def answer(self, question: Question, answer: Answer) -> None:
        """Note one answer. Nothing is sent until `resume`."""
        self._require_idle()
        if question not in self.questions or question.answer is not None:
            raise UsageError("That question has already been answered")
        question.answer = question.checked(answer)
        self._touch_question(question)
        self._changed(None)

    def resume(self) -> asyncio.Task[Run]:
        """Send the answers to all open questions as one run."""
        self._require_idle()
        if not self.ready:
            raise UsageError("Not every question has an answer", fix="Call answer() for each of session.questions.")
        for question in self.questions:
            if question.expired:
                question.answer = question.checked(Answer("cancel"))
        return self._start(None if self._frontend_calls() else self._open_run([]))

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
        """Until no run is going on."""
        while self._turn is not None:
            await asyncio.wait([self._turn])

    def new_thread(self, thread_id: str | None = None) -> None:
        self._require_idle()
        self.apply(NewThread(t=time.time(), thread_id=thread_id or new_id()))

    def restore(self, records: Iterable[Record]) -> None:
        """Become the thread that a journal holds. Nothing is sent, and no tool runs."""
        self._require_idle()
        for record in records:
            self.apply(record)
        if self.running:
            self.apply(End(t=self.conversation.now, error=INTERRUPTED))
        if self._unanswered() and not self.questions:
            # It was closed while a frontend tool ran.
            self.apply(Dismissal(t=self.conversation.now))
        self._props = {
            key: value
            for key, value in self._recorded_props.items()
            if key not in self.forwarded_props and REDACTED not in to_json(value)
        }

    async def aclose(self) -> None:
        self.stop()
        await self.wait()
        await self.client.aclose()

    def _require_idle(self) -> None:
        if self.busy:
            raise UsageError("The agent is still working", fix="Wait for it, or stop it.")

    def _start(self, input: ag.RunAgentInput | None) -> asyncio.Task[Run]:
        self._stopping = False
        self._turn = asyncio.create_task(self._drive(input))
        self._turn.add_done_callback(self._release)
        return self._turn

    def _release(self, turn: asyncio.Task[Run]) -> None:
        """A task that is cancelled before its first step never gets to clean up after itself."""
        if self._turn is turn:
            self._turn = self._work = None
            if self.running:
                self.apply(End(t=time.time(), stopped=True))
            self._changed(None)

    async def _drive(self, input: ag.RunAgentInput | None) -> Run:
        turn = self._turn
        try:
            for _ in range(MAX_FRONTEND_ROUNDS):
                input = input or await self._stoppable(self._answer_frontend_calls())
                if input is None:
                    break
                error = await self._stoppable(self._stream(input))
                self.apply(End.after(error, t=time.time(), stopped=self._stopping))
                input = None
                if self.questions or not self._frontend_calls():
                    break
            else:
                text = f"Stopped after {MAX_FRONTEND_ROUNDS} rounds of frontend tool calls in one turn."
                self._trace("notice", text)
            if self._frontend_calls() and (self._stopping or not self.questions):
                self.apply(Dismissal(t=time.time()))
        finally:
            assert turn is not None
            self._release(turn)
        assert self.last_run is not None
        return self.last_run

    async def _stoppable(self, work: Any) -> Any:
        """The result of a coroutine, or None if `stop` came first."""
        if self._stopping:
            work.close()
            return None
        self._work = asyncio.create_task(work)
        try:
            return await self._work
        except asyncio.CancelledError:
            current = asyncio.current_task()
            if current is not None and current.cancelling():
                raise
            return None

    async def _stream(self, input: ag.RunAgentInput) -> GentuiError | None:
        """Returns what the Client or an observer raised."""
        try:
            if self._mishap is None:
                await self._receive(input)
        except GentuiError as error:
            return error
        except (Exception, SystemExit) as error:
            return self._unexpected(f"The run failed with {type(error).__name__}", error)
        if self._mishap is None:
            return None
        self._last_mishap = self._mishap[0]
        return self._unexpected(*self._mishap)

    async def _receive(self, input: ag.RunAgentInput) -> None:
        reader, breath = self._reader, time.monotonic()
        assert reader is not None
        with tracing(self._trace):
            async with aclosing(self.client.run(input)) as frames:
                async for frame in frames:
                    self.apply(Received(t=time.time(), data=frame_text(frame)))
                    if reader.broken or self._stopping or self._mishap:
                        break
                    if time.monotonic() - breath > _BREATH_SECONDS:
                        await asyncio.sleep(0)
                        breath = time.monotonic()

    def _unexpected(self, title: str, error: BaseException) -> GentuiError:
        self._trace("traceback", "".join(traceback.format_exception(error)))
        error_class = TransportError if isinstance(error, ConnectionError) else GentuiError
        return error_class(title, str(error), "The traceback is in the app's inspector, or in a recording (--record).")

    def _trace(self, source: str, text: str) -> None:
        self.apply(Trace(t=time.time(), source=source, text=text))

    def _frontend_calls(self) -> list[ToolCall]:
        """A call waits for the answer to any question about it. A rejected one is no longer among these."""
        asked = {question.call for question in self.questions}
        return [call for call in self._unanswered() if call.name in self.tools and call not in asked]

    async def _answer_frontend_calls(self) -> ag.RunAgentInput:
        return self._open_run([await self.tools[call.name].answer(call) for call in self._frontend_calls()])

    def _open_run(self, messages: list[dict[str, Any]], retry_on: str | None = None) -> ag.RunAgentInput:
        questions = [] if retry_on else self.questions
        reply = build_reply(questions)
        props = {**self.forwarded_props, **self._props, **reply.props}
        request = Request(
            t=time.time(),
            thread_id=retry_on or self.thread_id,
            run_id=new_id(),
            messages=messages,
            answers={question.id: question.answer for question in questions if question.answer},
            replies=reply.messages,
            resume=reply.resume,
            tools=list(self.tools),
            props=redact(props),
            retry=retry_on is not None,
        )
        self.apply(request)
        new = [self.conversation.by_key[message_key(m["role"], m["id"])] for m in (*messages, *reply.messages)]
        whole = self.send_history or request.thread_id != self._heard_on
        input = ag.RunAgentInput.model_construct(
            thread_id=request.thread_id,
            run_id=request.run_id,
            protocol_version=ag.PROTOCOL_VERSION,
            state=deepcopy(self.conversation.state),
            messages=history(self.conversation, new) if whole else [as_sent(message) for message in new],
            tools=[
                ag.Tool(name=t.name, description=t.description, parameters=t.parameters) for t in self.tools.values()
            ],
            context=[],
            forwarded_props=props,
            resume=[ag.ResumeEntry(**entry) for entry in reply.resume] or None,
        )
        self._tell("request", input)
        return input


def _user_message(text: str) -> dict[str, Any]:
    return {"id": new_id(), "role": "user", "content": text}
