"""The span of one run of an agent, a team or a workflow."""

from __future__ import annotations

from typing import Any

from gentui_host.framework import is_instance
from gentui_host.runners.agno.failures import logged_error_with
from gentui_host.runners.agno.tracing.activity import Activity

_ERROR_EVENTS = {"agent": "RunError", "team": "TeamRunError", "workflow": "WorkflowError"}
_OUTPUTS = {
    "agent": "agno.run.agent.RunOutput",
    "team": "agno.run.team.TeamRunOutput",
    "workflow": "agno.run.workflow.WorkflowRunOutput",
}


class AgentRun(Activity):
    """Reads a failure from what the run gives, since Agno does not raise it. `kind` is agent, team or workflow."""

    def __init__(self, kind: str, agent: Any) -> None:
        super().__init__("agent", agent.name or type(agent).__name__)
        self._kind = kind
        self._agent = agent
        self._error_event = _ERROR_EVENTS[kind]

    def take(self, item: Any) -> None:
        event = getattr(item, "event", None)
        if event == self._error_event and self._is_own(item):
            self._fail_with(getattr(item, "error", None) or getattr(item, "content", None))
        elif event is None and is_instance(item, (_OUTPUTS[self._kind],)) and self._is_own(item):
            # A workflow's step stops reading here.
            self.finish(item)

    def finish(self, result: Any) -> None:
        status = getattr(result, "status", None)
        if status == "ERROR":
            self._fail_with(result.content)
        elif status != "CANCELLED":
            self.span.end()

    def _is_own(self, item: Any) -> bool:
        """Return whether an item is this run's. Those of the agents inside it pass through it too."""
        return bool(getattr(item, f"{self._kind}_id", None) == self._agent.id)

    def _fail_with(self, text: Any) -> None:
        self.span.end(error=logged_error_with(text) or str(text or ""))
