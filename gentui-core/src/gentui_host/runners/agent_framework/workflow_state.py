"""Moves a workflow's state to and from the client. The adapter ignores it."""

from __future__ import annotations

import copy
import json
from contextlib import suppress
from typing import Any

from gentui_host import events, inputs
from gentui_host.events import Event
from gentui_host.framework import Request, is_instance
from gentui_host.runners.agent_framework import private_api
from gentui_host.runners.agent_framework.thread import is_reserved, reserved_key_notices


class WorkflowState:
    """What executors read with `ctx.get_state`. Each agent's session gets a copy, since a tool can read only that."""

    def __init__(self, workflow: Any) -> None:
        self._store = private_api.state_of(workflow) if is_instance(workflow, (private_api.WORKFLOW,)) else None
        self._client_state = inputs.ClientState()
        self._shown: Event = {}
        self._copies: dict[str, Event] = {}
        """What each session was last given, by its id."""

    def take(self, request: Request) -> list[Event]:
        """Apply the user's edits, and return the notices for what cannot be applied."""
        given = request.get("state")
        if not isinstance(given, dict):
            return []
        if self._store is None:
            reason = "A functional workflow starts each run with none. Give its agents context or props instead."
            line = f"The state did not reach the workflow. {reason}"
            return inputs.notice_once(request, line, given) if given else []
        state = {key: value for key, value in given.items() if not is_reserved(key)}
        edits = self._client_state.take_edits({**request, "state": state})
        for key, value in edits.changed.items():
            self._store.set(key, value)
        for key in filter(self._store.has, edits.removed):
            self._store.delete(key)
        self._store.commit()
        self._shown = state
        return reserved_key_notices(request, state)

    def copy_to(self, session: Any) -> None:
        """Give an agent's session what has changed since it last ran."""
        state = self._json_values()
        edits = inputs.state_edits(state, self._copies.get(session.session_id))
        session.state.update(copy.deepcopy(edits.changed))
        for key in edits.removed:
            session.state.pop(key, None)
        self._copies[session.session_id] = state

    def changes(self) -> list[Event]:
        """Return a snapshot, if the client does not have this state."""
        state = self._json_values()
        if state == self._shown:
            return []
        self._shown = state
        self._client_state.mark_sent(state)
        # A thread whose run is stopped is rebuilt, so the client has read this one.
        self._client_state.mark_run_ended()
        return [events.state(state)]

    def _json_values(self) -> Event:
        values = {}
        for key, value in ({} if self._store is None else private_api.values_in(self._store)).items():
            if not is_reserved(key):
                with suppress(TypeError, ValueError):
                    values[key] = json.loads(json.dumps(value, allow_nan=False))
        return values
