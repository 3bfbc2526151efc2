"""A conversation as a user has it, with no screen: the queue, the open thread, and what follows a run."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from gentui_core.a2ui.action import Action, Press
from gentui_core.approvals.answer import Answer
from gentui_core.attachments import Attachment, check_total_size
from gentui_core.conversation.branching import ThreadLog
from gentui_core.conversation.items import Item, Question
from gentui_core.conversation.records import NewThread, Record
from gentui_core.conversation.run import Observer, Run
from gentui_core.errors import GentuiError, UsageError
from gentui_core.protocol.wire import new_id
from gentui_core.timeslice import TimeSlice

if TYPE_CHECKING:
    # It imports the protocol's models, which a prompt should not wait for.
    from gentui_core.conversation.session import Session

_LOADING_SLICE_SECONDS = 0.02


class QueuedMessage:
    """A message that waits to be sent. Two with the same text are still two."""

    def __init__(
        self, text: str, props: Mapping[str, Any] | None = None, attachments: Sequence[Attachment] = ()
    ) -> None:
        check_total_size(attachments)
        self.text = text
        self.props = props
        self.attachments = attachments


class QueuedAction(QueuedMessage):
    """The press of a button on a surface, which waits for its turn as a message does."""

    def __init__(self, press: Press) -> None:
        super().__init__(press.action.label)
        self.press = press


class LoadedThread(NamedTuple):
    """A thread that has been read back, and is ready to be opened."""

    thread_id: str
    records: Iterable[Record]
    on_switch: Callable[[], None] = lambda: None
    """Called when the thread before it is over, and before the first of these records is applied."""


BranchLoader = Callable[[list[Record]], Awaitable[LoadedThread]]


async def _load_unsaved(records: list[Record]) -> LoadedThread:
    return LoadedThread(new_id(), records)


class Inbox(Protocol):
    """Where messages wait for an agent that can read them in the middle of a turn."""

    def deliver(self, text: str) -> None: ...

    def unread(self) -> list[str]: ...

    def take_unread(self) -> list[str]: ...


class ChatListener:
    """Override what you want to hear of."""

    def changed(self, item: Item | None) -> None:
        """The Session has changed, as `Observer.changed` describes. This is called in the stream's path."""

    def queue_changed(self) -> None:
        """There are other messages in `queued`, or `loading` has ended."""

    def sent(self) -> None:
        """A message, a retry or the answers have begun a run."""

    def returned(self, texts: list[str]) -> None:
        """These queued messages will not be sent, since they may no longer be what the user would say."""

    def files_returned(self, attachments: list[Attachment]) -> None:
        """These files went with messages that were returned."""

    def action_returned(self, label: str) -> None:
        """The queued press of the button with this label will not be sent."""

    def run_ended(self, run: Run) -> None:
        """A run is over, and the next queued message has not been sent yet."""


class Chat:
    """Sends the user's messages through a Session one turn at a time, and moves between threads.

    It may be made before its Session, so that a prompt can take messages while the rest loads: call `attach` and then
    `start`. A `read_only` one shows a thread, and sends nothing. One that `can_branch` keeps the open thread's records,
    so give it a Session that has had no run. Use it on an event loop.
    """

    def __init__(self, session: Session | None = None, *, read_only: bool = False, can_branch: bool = True) -> None:
        self.session: Session | None = None
        self.read_only = read_only
        self.live_since = 0.0
        """Items from before this time were read back from a stored thread."""
        self.log = ThreadLog()
        self._can_branch = can_branch and not read_only
        self._inbox: Inbox | None = None
        self._queue: deque[QueuedMessage] = deque()
        self._listeners: list[ChatListener] = []
        self._live_observers: dict[Observer, Callable[[], None]] = {}
        """Each with the function that takes it off the Session."""
        self._started = asyncio.Event()
        self._switching = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._pauses = 0
        self._advance_is_due = False
        self._handled_run: Run | None = None
        if session is not None:
            self.attach(session)
            self.start()

    @property
    def has_started(self) -> bool:
        return self._started.is_set()

    @property
    def loading(self) -> bool:
        """Whether messages must wait for something other than a run: the start, a thread that opens, or a pause."""
        return not self.has_started or self._pauses > 0

    @property
    def busy(self) -> bool:
        return self.session is not None and self.session.busy

    @property
    def queued(self) -> list[str]:
        """The messages that the agent has not read yet, oldest first."""
        delivered = self._inbox.unread() if self._inbox else []
        return [*delivered, *(message.text for message in self._queue)]

    @property
    def open_question(self) -> Question | None:
        """The first question that the user can answer now."""
        if self.session is None or self.read_only:
            return None
        return next((question for question in self.session.questions if question.answer is None), None)

    def attach(self, session: Session, inbox: Inbox | None = None) -> None:
        """Take a Session. With an `inbox`, a message that is sent during a turn goes there, and does not wait."""
        self.session = session
        self._inbox = inbox
        session.observe(_SessionChanges(self._session_changed))
        if self._can_branch:
            session.observe(self.log)

    def start(self) -> None:
        """Begin to send. Whatever waits in `started` goes first, so that a command typed ahead applies to the queue."""
        assert self.session is not None
        self._handled_run = self.session.last_run
        self._started.set()
        self._carry_on()

    async def started(self) -> Session:
        """Wait for `start`, and return the Session."""
        await self._started.wait()
        assert self.session is not None
        return self.session

    def listen(self, listener: ChatListener) -> Callable[[], None]:
        """Add a listener, and return a function that removes it."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def observe_live(self, observer: Observer) -> None:
        """Let `observer` see what happens in the Session, but not the past of a thread that is being opened."""
        assert self.session is not None
        self._live_observers[observer] = self.session.observe(observer)

    def send(
        self, text: str, props: Mapping[str, Any] | None = None, *, attachments: Sequence[Attachment] = ()
    ) -> None:
        """Send a message now, or queue it behind what is going on."""
        self._require_writable()
        # A run may have failed a moment ago, which concerns only the messages before this one.
        self._advance()
        self._queue.append(QueuedMessage(text, props, attachments))
        self._advance()
        self._tell_queue_changed()

    def act(self, press: Press) -> None:
        """Send an action now, or queue it behind what is going on. Raises UsageError if it would go twice."""
        self._require_writable()
        assert self.session is not None
        self._advance()
        self.session.require_no_question()
        if self._inbox is not None and self.busy:
            raise UsageError("The agent is still working", fix="Wait for it, or stop it.")
        if any(press.action.repeats(action) for action in self._actions_under_way()):
            raise UsageError("That is already on its way to the agent")
        self._queue.append(QueuedAction(press))
        self._advance()
        self._tell_queue_changed()

    async def retry(self) -> None:
        """Send the last message again, without what it led to."""
        self._require_writable()
        session = await self.started()
        session.retry()
        self._tell_sent()

    def answer(self, question: Question, answer: Answer) -> None:
        """Note an answer, and resume the run once every question has one. Raises UsageError for a wrong one."""
        self._require_writable()
        assert self.session is not None
        self.session.answer(question, answer)
        if self.session.ready:
            self.session.resume()
            self._tell_sent()

    def withdraw_answer(self, question: Question) -> None:
        """Take back an answer that waits for the others. Raises UsageError if it has been sent."""
        self._require_writable()
        assert self.session is not None
        self.session.withdraw_answer(question)

    def stop(self) -> None:
        """End the run, if there is one."""
        if self.session is not None:
            self.session.stop()

    async def wait(self) -> None:
        """Wait until every queued message has had its turn or been returned. An open question ends the wait too."""
        session = await self.started()
        self._advance()
        while session.busy or self._tasks:
            await session.wait()
            await asyncio.gather(*self._tasks)
            self._advance()

    def new_thread(self, thread_id: str | None = None) -> Awaitable[None]:
        """Stop the run, and start over with an empty history. That happens whether or not the result is awaited."""
        self._return_unsent()
        if self.session is not None and not self.busy and not self.loading:
            self.session.new_thread(thread_id)
            done: asyncio.Future[None] = asyncio.Future()
            done.set_result(None)
            return done
        # The pause begins here, so that a message which is sent right after this call goes to the new thread.
        self._pauses += 1
        task = asyncio.create_task(self._new_thread_when_idle(thread_id))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def open_thread(self, reading: Awaitable[LoadedThread]) -> None:
        """Stop the run, and go on with a stored thread. If reading it raises, the open thread and its queue stay.

        It may be called between `attach` and `start`. What is sent while it loads goes to the stored thread.
        """
        session = self.session
        assert session is not None
        for_old_thread = [] if self.loading else list(self._queue)
        with self.paused():
            async with self._switching:
                stored = await reading
                session.stop()
                await session.wait()
                self._return_unsent(for_old_thread)
                stored.on_switch()
                self.live_since = time.time()
                with self._live_observers_away(session):
                    session.apply(NewThread(t=time.time(), thread_id=stored.thread_id))
                    await self.apply_records(stored.records)
                session.restore([])
                self._handled_run = session.last_run

    async def branch(self, number: int, load: BranchLoader | None = None) -> None:
        """Stop the run, and go on in a new thread that is as this one was before the user's message `number`.

        `load` is given the new thread's records first, so that it can save them.
        """
        self._require_writable()
        session = await self.started()
        records = self.log.branch_before(number)
        context = session.context
        await self.open_thread((load or _load_unsaved)(records))
        if context != session.context:
            session.context = context

    async def edit(
        self, number: int, text: str, attachments: Sequence[Attachment] = (), load: BranchLoader | None = None
    ) -> None:
        """Send a message in place of the user's message `number`, on a branch. It goes before any that follows."""
        message = QueuedMessage(text, None, attachments)
        self.log.message(number)
        with self.paused():
            self._return_unsent()
            await self.branch(number, load)
            self._queue.appendleft(message)

    async def apply_records(self, records: Iterable[Record]) -> None:
        """Apply records from the past. Keys still get their turn, however many there are."""
        assert self.session is not None
        time_slice = TimeSlice(_LOADING_SLICE_SECONDS)
        for record in records:
            self.session.apply(record)
            await time_slice.yield_if_due()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Send nothing inside this block. Messages queue up, and go when it ends."""
        self._pauses += 1
        try:
            yield
        finally:
            self._end_pause()

    async def aclose(self, seconds: float | None = None) -> None:
        """Stop the run and close the Client, giving up after `seconds`. Nothing that is queued is sent."""
        self._pauses += 1
        if self.session is not None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.session.aclose(), seconds)

    def _require_writable(self) -> None:
        if self.read_only:
            raise UsageError("A replay sends nothing.")

    def _actions_under_way(self) -> list[Action]:
        assert self.session is not None
        actions = [message.press.action for message in self._queue if isinstance(message, QueuedAction)]
        last = self.session.last_user_message
        if self.busy and last is not None and last.action is not None:
            actions.append(last.action)
        return actions

    async def _new_thread_when_idle(self, thread_id: str | None) -> None:
        try:
            session = await self.started()
            async with self._switching:
                session.stop()
                await session.wait()
                session.new_thread(thread_id)
        finally:
            self._end_pause()

    @contextmanager
    def _live_observers_away(self, session: Session) -> Iterator[None]:
        for remove in self._live_observers.values():
            remove()
        try:
            yield
        finally:
            self._live_observers = {observer: session.observe(observer) for observer in self._live_observers}

    def _end_pause(self) -> None:
        self._pauses -= 1
        self._carry_on()

    def _carry_on(self) -> None:
        self._advance_soon()
        self._tell_queue_changed()

    def _session_changed(self, item: Item | None) -> None:
        if item is None and not self.busy:
            self._advance_soon()
        for listener in self._listeners:
            listener.changed(item)

    def _advance_soon(self) -> None:
        """Advance in the loop's next turn. The Session is still telling its observers, and must not be changed."""
        if not self._advance_is_due and not self.loading:
            self._advance_is_due = True
            asyncio.get_running_loop().call_soon(self._advance)

    def _advance(self) -> None:
        """Pass the queued messages on: to a new turn, to the turn that is going on, or back to the user."""
        self._advance_is_due = False
        session = self.session
        if session is None or self.loading:
            return
        if not session.busy:
            self._handle_end_of_run(session.last_run)
            if not session.questions:
                self._reclaim_unread(session.last_run)
                self._send_next(session)
            elif self._inbox is None:
                self._return_unsent()
        while self._inbox is not None and self._queue:
            self._inbox.deliver(self._queue.popleft().text)

    def _handle_end_of_run(self, run: Run | None) -> None:
        if run is None or run is self._handled_run:
            return
        self._handled_run = run
        if run.status in ("error", "stopped"):
            self._return_unsent()
        for listener in self._listeners:
            listener.run_ended(run)

    def _reclaim_unread(self, run: Run | None) -> None:
        """Take back what the turn left in the inbox. It begins the next turn only if this one went well."""
        if self._inbox is None:
            return
        unread = self._inbox.take_unread()
        if run is None or run.status == "success":
            self._queue.extendleft(QueuedMessage(text) for text in reversed(unread))
        else:
            self._tell_returned(unread)

    def _send_next(self, session: Session) -> None:
        if not self._queue:
            return
        message = self._queue.popleft()
        try:
            if isinstance(message, QueuedAction):
                session.act(message.press)
            else:
                session.send(message.text, message.props, attachments=message.attachments)
        except Exception as error:
            # Whoever queued the message is no longer there to catch this.
            failure = GentuiError("The message could not be sent", f"{type(error).__name__}: {error}")
            session.conversation.notice(failure.title, "error", failure)
            self._queue.appendleft(message)
            self._return_unsent()
            return
        self._tell_sent()

    def _return_unsent(self, only: list[QueuedMessage] | None = None) -> None:
        """Give the user what is unread in the inbox, and the whole queue or `only` some of it."""
        texts = self._inbox.take_unread() if self._inbox else []
        attachments: list[Attachment] = []
        for message in list(self._queue):
            if only is not None and message not in only:
                continue
            self._queue.remove(message)
            if isinstance(message, QueuedAction):
                self._tell_action_returned(message)
            else:
                texts.append(message.text)
                attachments += message.attachments
        if attachments:
            for listener in self._listeners:
                listener.files_returned(attachments)
        self._tell_returned(texts)

    def _tell_queue_changed(self) -> None:
        for listener in self._listeners:
            listener.queue_changed()

    def _tell_sent(self) -> None:
        for listener in self._listeners:
            listener.sent()

    def _tell_action_returned(self, action: QueuedAction) -> None:
        for listener in self._listeners:
            listener.action_returned(action.text)
        self._tell_queue_changed()

    def _tell_returned(self, texts: list[str]) -> None:
        if not texts:
            return
        for listener in self._listeners:
            listener.returned(texts)
        self._tell_queue_changed()


class _SessionChanges(Observer):
    def __init__(self, callback: Callable[[Item | None], None]) -> None:
        self._callback = callback

    def changed(self, item: Item | None) -> None:
        self._callback(item)
