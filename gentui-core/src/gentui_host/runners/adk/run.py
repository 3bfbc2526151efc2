"""Starts or resumes a turn through the adapter, and mends its events."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Any

from ag_ui.core import RunAgentInput
from google.adk.agents.run_config import ToolThreadPoolConfig

from gentui_host import events, history, inputs
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.runners.adk.adapter import Adapter
from gentui_host.runners.adk.app import declares_client_tools
from gentui_host.runners.adk.observer import Failure, Observer
from gentui_host.runners.adk.plugin import Plugin
from gentui_host.runners.adk.questions import ASK_CREDENTIAL, ASK_INPUT, interrupt_for
from gentui_host.runners.adk.state import RunState
from gentui_host.runners.adk.thread import Thread, parse_json

_MAX_TOOL_THREADS = 64


class Run:
    """One run through an adapter of its own. It prepares the request, and mends the events."""

    def __init__(self, app: Any, thread: Thread, request: Request, answers: dict[str, Any]) -> None:
        self._app = app
        self._thread = thread
        self._request = request
        self._answers = answers
        self._observer = Observer(app, thread, request)
        self._state = RunState(thread, request)

    async def stream(self) -> AsyncGenerator[Event, None]:
        self._thread.is_whole = False
        run_input = await self._input()
        adapter = self._new_adapter()
        try:
            async with aclosing(adapter.run(run_input)) as stream:
                async for event in stream:
                    for mended in self._mend(event.wire if event.type is None else events.to_wire(event)):
                        yield mended
        finally:
            # After a stop, the adapter would let the agent go on in its background task.
            if task := self._observer.task:
                task.cancel()
                await asyncio.gather(task, return_exceptions=True)
            await adapter.close()

    def _new_adapter(self) -> Any:
        # The first plugin to return a value hides the callback from the rest.
        plugins = [Plugin(self._observer), *self._app.plugins]
        adapter = Adapter.from_app(
            self._app.model_copy(update={"plugins": plugins}),
            **self._thread.services,
            user_id=self._thread.user_id,
            use_in_memory_services=False,
            use_thread_id_as_session_id=True,
            allow_scoped_state_keys=True,
            execution_timeout_seconds=sys.maxsize,
            session_timeout_seconds=sys.maxsize,
        )
        adapter.observer = self._observer
        adapter.tool_pool = ToolThreadPoolConfig(max_workers=_MAX_TOOL_THREADS)
        return adapter

    async def _input(self) -> Any:
        """Return what the session lacks. The adapter makes a new session from the messages before the last."""
        key = {"app_name": self._app.name, "user_id": self._thread.user_id, "session_id": self._request["threadId"]}
        session = await self._thread.services["session_service"].get_session(**key)
        messages = history.own_messages(self._request)
        if session is not None:
            instructions = [message for message in messages[:1] if message["role"] == "system"]
            messages = instructions + (self._thread.messages_for(self._answers) if self._answers else messages[-1:])
        messages = [inputs.with_files_as_text(message, _text_in_place_of) for message in messages]
        state = await self._state.take_edits(session)
        tools = self._request.get("tools") if declares_client_tools(self._app.root_agent) else None
        changes = {"messages": messages, "state": state, "tools": tools or [], "resume": None}
        return RunAgentInput.model_validate({**self._request, **changes})

    def _mend(self, event: Event) -> Iterator[Event]:
        waiting = self._thread.waiting.get(event.get("toolCallId", ""))
        if waiting is not None and waiting.call.name in (ASK_INPUT, ASK_CREDENTIAL):
            # No model made this call.
            return
        if event["type"] == "RUN_STARTED":
            yield event
            yield from self._notices()
        elif event["type"] == "TOOL_CALL_START" and event["toolCallId"] in self._observer.message_ids:
            # The adapter gives each call a message of its own, and a rebuilt session would then differ.
            yield {**event, "parentMessageId": self._observer.message_ids[event["toolCallId"]]}
        elif event["type"] == "TOOL_CALL_RESULT":
            result = events.with_status(event, failed=self._has_failed(event))
            if files := self._observer.result_files.pop(event["toolCallId"], None):
                texts = [] if event["content"] == "{}" else [events.text_part(event["content"])]
                result = events.with_parts(result, texts + files)
            yield result
        elif event["type"] == "STATE_SNAPSHOT":
            yield from self._state.mend_snapshot(event["snapshot"])
        elif event["type"] == "RUN_FINISHED":
            yield self._last_event()
        else:
            yield event

    def _notices(self) -> Iterator[Event]:
        """Say what the request has that does not reach the agent."""
        yield from inputs.shape_notices(self._request)
        yield from self._state.notices()
        yield from self._thread.user_notice(self._request)
        for file in inputs.user_files(self._request):
            if file.source == "file":
                yield from inputs.file_notice(self._request, file, "ADK's adapter takes a file's data or its URL.")

    def _has_failed(self, result: Event) -> bool:
        """Look for the ways in which ADK, its guide for tools and MCP each report a failure."""
        content = parse_json(result["content"])
        if not isinstance(content, dict):
            content = {}
        says_so = content.get("error") or content.get("status") == "error" or content.get("isError")
        return bool(says_so) or result["toolCallId"] in self._observer.failed_calls

    def _last_event(self) -> Event:
        observer = self._observer
        waiting = [call for call, _ in self._thread.waiting.values()]
        if failure := observer.failures.get(None) or self._dead_end(waiting):
            return events.run_error(failure.message, failure.code, observer.usage)
        self._thread.is_whole = True
        self._thread.client_state.mark_run_ended()
        interrupts = [interrupt_for(call) for call in waiting if call.id not in observer.client_calls]
        result = None if waiting else observer.result
        return events.run_finished(self._request, interrupts=interrupts, usage=observer.usage, result=result)

    def _dead_end(self, waiting: list[Any]) -> Failure | None:
        """Return why the turn cannot go on, although ADK has reported no error."""
        if any(call.name == ASK_CREDENTIAL for call in waiting):
            fix = "Give the tool a credential that needs no sign-in, such as an API key or a token."
            return Failure(f"A tool asks you to sign in, which Gentui cannot do.\n{fix}")
        skipped = [call.name for id, call in self._thread.open_calls.items() if id in self._observer.approved]
        if skipped and not waiting:
            return Failure(f"ADK ended the turn without running {', '.join(skipped)}, which you approved.")
        return None


def _text_in_place_of(file: inputs.File) -> str | None:
    """Return a text file as text. As a blob it would lose its name, and ADK's Claude would refuse it."""
    if file.source == "file":
        return file.as_missing()
    return file.as_text() if file.is_text else None
