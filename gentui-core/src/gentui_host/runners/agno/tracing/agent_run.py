"""The span of one run of an agent, a team or a workflow."""

from __future__ import annotations

from typing import Any

from gentui_host.runners.agno.failures import logged_error_with
from gentui_host.runners.agno.tracing.activity import Activity

_ERROR_EVENTS = {"agent": "RunError", "team": "TeamRunError", "workflow": "WorkflowError"}


class AgentRun(Activity):
    """Reads a failure from what the run gives, since Agno does not raise it. `kind` is agent, team or workflow."""

    def __init__(self, kind: str, agent: Any) -> None:
        super().__init__("agent", agent.name or type(agent).__name__)
        self._kind = kind
        self._agent = agent
        self._error_event = _ERROR_EVENTS[kind]

    def take(self, item: Any) -> None:
        if getattr(item, "event", None) != self._error_event:
            return
        # The events of the agents inside this one pass through it too.
        if getattr(item, f"{self._kind}_id", None) == self._agent.id:
            self._fail_with(getattr(item, "error", None) or getattr(item, "content", None))

    def finish(self, result: Any) -> None:
        if getattr(result, "status", None) == "ERROR":
            self._fail_with(result.content)
        else:
            self.span.end()

    def _fail_with(self, text: Any) -> None:
        self.span.end(error=logged_error_with(text) or str(text or ""))
