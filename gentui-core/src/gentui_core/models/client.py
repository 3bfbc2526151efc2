"""The Client for a bare model."""

from __future__ import annotations

import math
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field

import ag_ui.core as ag

from gentui_core.client import Frame, trace
from gentui_core.errors import TransportError, TransportKind
from gentui_core.models import chat
from gentui_core.models.address import endpoint_for, split_address
from gentui_core.models.chat_messages import ChatMessages
from gentui_core.models.describe import describe_reply, describe_request, known_provider
from gentui_core.models.dialect import Dialect
from gentui_core.models.ending import failure_of
from gentui_core.models.failures import ProviderError, TransientFailure, scrubbed
from gentui_core.models.history import HistoryEncoder, ReplyKey, system_messages
from gentui_core.models.ollama import ignored_file_notices
from gentui_core.models.parameters import split_props
from gentui_core.models.reply import Call, Json
from gentui_core.models.request import send
from gentui_core.models.variables import secrets_in_environment
from gentui_core.protocol.emitter import Emitter, Events
from gentui_core.redact import redact, redact_url, scrub, secrets_in
from gentui_core.spans.privacy import scrub_fields
from gentui_core.stopwatch import Stopwatch, stopwatch_for
from gentui_core.target import Target
from gentui_core.transport.connections import Connections
from gentui_host.a2ui import input_for_model
from gentui_host.recent import RecentThreads
from gentui_host.spans import Tracer

# Under the 5 s of common servers, so that a request never meets a connection that the server is closing.
_KEEP_ALIVE_SECONDS = 2
_NO_PARAMETERS = {"type": "object", "properties": {}}


class ModelClient:
    """Sends each run to a model, as one Chat Completions request. `address` is `openai://MODEL` or `ollama://MODEL`.

    `system` is the system prompt. `token` is sent in place of OPENAI_API_KEY, and `timeout` is how many seconds of
    silence end a run. A run's forwarded props set parameters such as `temperature`. Raises UsageError if the address,
    a credential or an environment variable cannot be used.
    """

    def __init__(
        self,
        address: str,
        *,
        system: str | None = None,
        token: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> None:
        scheme, self._model = split_address(address)
        self._is_ollama = scheme == "ollama"
        self._system = system
        self._endpoint = endpoint_for(scheme, self._model, token=token, headers=headers or {}, timeout=timeout)
        self._secrets = [*secrets_in(token=token, headers=headers), *secrets_in_environment(scheme)]
        # Many servers speak OpenAI's API, so that scheme says nothing of whose prices apply.
        self._provider = "ollama" if self._is_ollama else known_provider(self._endpoint.url.host, "")
        self._connections = Connections(_KEEP_ALIVE_SECONDS)
        self._threads: RecentThreads[_Thread] = RecentThreads()
        self._dialect = Dialect()

    async def run(self, input: ag.RunAgentInput) -> AsyncGenerator[Frame, None]:
        stopwatch = stopwatch_for(self)
        if stopwatch is not None:
            stopwatch.hold()
        thread = self._threads.get(input.thread_id) or _Thread()
        self._threads.put(input.thread_id, thread)
        while True:
            try:
                async with aclosing(self._request(input, thread, stopwatch)) as events:
                    async for event in events:
                        yield event
                return
            except _WrongDialect as refusal:
                trace("notice", str(refusal))

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _request(
        self, input: ag.RunAgentInput, thread: _Thread, stopwatch: Stopwatch | None
    ) -> AsyncGenerator[Frame, None]:
        """Send one request, and yield the run's events."""
        dialect = self._dialect.copy()
        body = self._body(input_for_model(input), thread, dialect)
        if self._is_ollama:
            for notice in await ignored_file_notices(self._connections, self._endpoint, body):
                thread.notify_once(notice)
        emit = Emitter(input)
        pending = _PendingEvents(emit)
        reader = chat.ChatReader(pending)
        self._trace_request()
        span = Tracer().start("model", self._model, describe=lambda: self._describe_request(body))

        def describe_end() -> Json:
            return self._without_secrets(describe_reply(reader))

        has_begun = False
        try:
            async with aclosing(send(self._connections, self._endpoint, body, reader, stopwatch)) as steps:
                async for _ in steps:
                    has_begun = True
                    for event in pending.take():
                        yield event
        except (ProviderError, TransientFailure) as failure:
            error = self._transport_error(failure, has_begun)
            span.end(describe_end, error=str(error))
            refused = isinstance(failure, ProviderError) and not has_begun
            if refused and (new_rule := self._dialect.learn(error, dialect)):
                raise _WrongDialect(new_rule) from None
            raise error from None

        problem = failure_of(reader, input)
        span.end(describe_end, error=problem.message if problem else None)
        usage = self._usage(reader)
        if problem:
            ending = emit.error(problem.message, code=problem.code, usage=usage)
        else:
            thread.keep_reply(reader, pending.message_ids, has_tools=bool(input.tools))
            ending = emit.finish(usage=usage)
        for event in ending:
            yield event

    def _body(self, input: ag.RunAgentInput, thread: _Thread, dialect: Dialect) -> Json:
        """Encode the request, and tell the user of whatever in the input cannot go in it."""
        parameters, notices = split_props(input.forwarded_props)
        if input.state:
            notices.append("The state was not sent, since a bare model has none. Give it facts as context.")
        if input.resume:
            notices.append("Your answer was not sent: a bare model cannot carry on another agent's question or tool.")
        for notice in notices:
            thread.notify_once(notice)
        messages = system_messages(self._system, input.context or [])
        messages += HistoryEncoder(thread.own_replies, thread.notify_once).encode(input.messages)
        history = ChatMessages(dialect)
        for message in messages:
            history.add(message)
        functions = [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters or _NO_PARAMETERS}
            for tool in input.tools or []
        ]
        body = chat.request_body(self._model, history.messages, functions) | parameters
        return {key: value for key, value in body.items() if value is not None}

    def _trace_request(self) -> None:
        lines = [f"POST {redact_url(str(self._endpoint.url))}"]
        lines += [f"{name}: {value}" for name, value in redact(self._endpoint.headers).items()]
        trace("request", scrub("\n".join(lines), self._secrets))

    def _describe_request(self, body: Json) -> Json:
        fields = describe_request("chat_completions", self._provider, body)
        fields["settings"] = redact(fields["settings"])
        return self._without_secrets(fields)

    def _without_secrets(self, fields: Json) -> Json:
        scrubbed_fields: Json = scrub_fields(fields, self._secrets)
        return scrubbed_fields

    def _transport_error(self, failure: ProviderError | TransientFailure, has_begun: bool) -> TransportError:
        """Return the error to show. The request is not tried again, so that the user sees what the provider did."""
        cause = failure.error if isinstance(failure, TransientFailure) else failure
        # A provider repeats the key that it was sent, even one that is too short to hide everywhere else.
        error = scrubbed(cause, [*self._secrets, *secrets_in(headers=self._endpoint.headers)])
        fix = error.fix or "Send it again."
        if isinstance(failure, TransientFailure) and failure.wait:
            fix = f"It asks you to wait {math.ceil(failure.wait)} s before you send it again."
        kind: TransportKind = "transport"
        if error.kind == "unreachable":
            kind = "unreachable"
        elif has_begun:
            kind = "cut-short"
        return TransportError(error.title, error.detail, fix, kind=kind)

    def _usage(self, reader: chat.ChatReader) -> list[ag.TokenUsage]:
        usage = reader.usage
        if usage is None:
            return []
        tokens = ag.TokenUsage(
            provider=self._provider,
            model=self._model,
            input_tokens=usage.total_input(),
            output_tokens=usage.total_output(),
            total_tokens=usage.total_input() + usage.total_output(),
            reasoning_tokens=usage.reasoning_tokens,
            cached_input_tokens=usage.cached_tokens,
        )
        return [tokens]


@dataclass
class _Thread:
    """What is remembered of a thread between its runs."""

    notices: set[str] = field(default_factory=set)
    own_replies: dict[ReplyKey, Json] = field(default_factory=dict)

    def notify_once(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.add(notice)
            trace("notice", notice)

    def keep_reply(self, reader: chat.ChatReader, message_ids: list[str], *, has_tools: bool) -> None:
        """Keep a reply, to send it back as it came. With no tools in use, its text is all that a server wants."""
        if reader.calls:
            self.own_replies[tuple(call.id for call in reader.calls)] = reader.native()[0]
        elif has_tools:
            self.own_replies[tuple(message_ids)] = reader.native()[0]


class _WrongDialect(Exception):
    """The server refused the form of the history, and said which form it takes. The text is a notice for the user."""


class _PendingEvents:
    """Listens to a reply, and holds its events until they are yielded.

    The run starts only with the first piece of the reply. A message that the provider refuses, such as one with a file
    that the model cannot read, then stays out of the history.
    """

    def __init__(self, emit: Emitter) -> None:
        self.message_ids: list[str] = []
        self._emit = emit
        self._events = emit.start()

    def take(self) -> Events:
        events = self._events
        self._events = []
        return events

    def text(self, delta: str) -> None:
        events = self._emit.text(delta)
        self.message_ids += [event.message_id for event in events if isinstance(event, ag.TextMessageStartEvent)]
        self._events += events

    def reasoning(self, delta: str) -> None:
        self._events += self._emit.reasoning(delta)

    def call_started(self, call: Call) -> None:
        self._events += self._emit.tool_start(call.id, call.name)

    def call_arguments(self, call: Call, delta: str) -> None:
        self._events += self._emit.tool_args(call.id, delta)


def connect(target: Target) -> ModelClient:
    """Make the Client for the target's model. This is the `openai` and `ollama` entry points of `gentui.targets`."""
    return ModelClient(
        target.address, system=target.system, token=target.token, headers=target.headers, timeout=target.timeout
    )
