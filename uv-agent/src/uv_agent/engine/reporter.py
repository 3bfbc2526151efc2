"""What a turn does, as AG-UI events."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import ag_ui.core as ag

from gentui_core.protocol.emitter import Emitter
from uv_agent.threads.records import Call, Changes, Record, Result
from uv_agent.threads.views import changes_events, record_events

RUN_EVENT = "uv_agent.run"
SCRIPT_EVENT = "uv_agent.event"
INSTALL_EVENT = "uv_agent.install"


class Reporter:
    """Sends a turn's events, and is the `Listener` of its model's replies.

    `agent` is set for a nested agent, whose events belong to its own group.
    """

    def __init__(self, emit: Emitter, send: Callable[[list[ag.BaseEvent]], None], agent: str | None = None) -> None:
        self._emit = emit
        self._send = send
        self._agent = agent
        self._text: list[str] = []
        self._calls: list[Call] = []

    def text(self, delta: str) -> None:
        self._send(self._emit.text(delta, agent=self._agent))
        self._text.append(delta)

    def reasoning(self, delta: str) -> None:
        self._send(self._emit.reasoning(delta, agent=self._agent))

    def call_started(self, call: Call) -> None:
        self._calls.append(call)
        self._send(self._emit.tool_start(call.id, call.name, agent=self._agent))

    def call_arguments(self, call: Call, delta: str) -> None:
        self._send(self._emit.tool_args(call.id, delta))

    def retrying(self, notice: str) -> None:
        self.end_reply([])
        self.notice(notice, "warning")

    def end_reply(self, kept: list[Call], *, goes_on: bool = False) -> str:
        """Close what was streaming, and return its text. A call that is not in `kept` will never run.

        With `goes_on`, the message stays open for the rest of a reply that the provider has paused.
        """
        if not goes_on:
            self._send(self._emit.end_message(agent=self._agent))
        for call in self._calls:
            self._send(self._emit.tool_end(call.id))
        for call in self._calls:
            if call not in kept:
                self.result(Result.of_error(call, "Not run: the reply broke off."))
        text = "".join(self._text)
        self._text = []
        self._calls = []
        return text

    def record_added(self, record: Record) -> None:
        """Show a queued message, a note or a tally that has reached the thread."""
        events = self._emit.end_message(agent=self._agent)
        self._send([*events, *record_events(self._emit, record)])

    def run_started(self, call: Call, run_id: str, script_id: str) -> None:
        self._send(self._emit.custom(RUN_EVENT, {"toolCallId": call.id, "runId": run_id, "scriptId": script_id}))

    def installing(self, call: Call, dependencies: list[str] | None) -> None:
        """Say what is being installed for a script, or with None, that the install has ended."""
        value = {"toolCallId": call.id, "dependencies": dependencies or [], "done": dependencies is None}
        self._send(self._emit.custom(INSTALL_EVENT, value))

    def script_changed(self, call: Call, changes: Changes) -> None:
        self._send(changes_events(self._emit, call.id, changes))

    def output(self, call: Call, text: str) -> None:
        self._send(self._emit.tool_output(call.id, text))

    def script_event(self, call: Call, event: dict[str, Any]) -> None:
        self._send(self._emit.custom(SCRIPT_EVENT, {"toolCallId": call.id, "event": event}))

    def result(self, result: Result) -> None:
        self._send(self._emit.tool_result(result.call_id, result.content, failed=result.failed, agent=self._agent))

    def notice(self, text: str, level: Literal["info", "warning"] = "info") -> None:
        self._send(self._emit.notice(text, level))

    def state(self, snapshot: dict[str, Any]) -> None:
        if self._agent is None:
            self._send(self._emit.state(snapshot))

    def start_nested(self, thread_id: str, task: str, call: Call) -> Reporter:
        """Open a nested agent's group under `call`, and return the reporter for it."""
        self._send(self._emit.subagent_start(thread_id, "ask", description=task, parent=self._agent, call_id=call.id))
        return Reporter(self._emit, self._send, thread_id)

    def end_nested(self, error: str | None) -> None:
        assert self._agent is not None
        self._send(self._emit.subagent_end(self._agent, error=error))
