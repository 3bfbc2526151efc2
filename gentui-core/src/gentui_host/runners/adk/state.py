"""Gives a session the request's state, context and props."""

from __future__ import annotations

from typing import Any

from ag_ui_adk.session_manager import CONTEXT_STATE_KEY
from google.adk.events import Event as AdkEvent
from google.adk.events import EventActions
from google.adk.sessions import InMemorySessionService, State

from gentui_host import events, inputs
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.runners.adk.thread import Thread

# The adapter ignores the props. ADK stores no `temp:` key, so a token among them stays out of the user's database.
_PROPS_KEY = "temp:forwarded_props"
_ADAPTER_KEYS = ("_ag_ui_", "pending_tool_calls", "lro_tool_call_id_remap")
_SHARED_BETWEEN_SESSIONS = (State.APP_PREFIX, State.USER_PREFIX)


class RunState:
    """The state of one run, on its way to the session and back."""

    def __init__(self, thread: Thread, request: Request) -> None:
        self._thread = thread
        self._request = request

    async def take_edits(self, session: Any) -> dict[str, Any]:
        """Remove from the session what the request no longer has, and return what the adapter is to add.

        The adapter never removes a key. What the user has not changed stays in the session, where it need not be JSON.
        """
        stored = {} if session is None else _without_adapter_keys(session.state)
        # Another conversation may have set a shared key, which this client has then never had.
        own = {key: value for key, value in stored.items() if not key.startswith(_SHARED_BETWEEN_SESSIONS)}
        edits = self._thread.client_state.take_edits(self._request, own)
        self._thread.emptied_keys -= edits.changed.keys()
        await self._remove(session, [key for key in edits.removed if key in stored])
        if session is not None and session.state.get(CONTEXT_STATE_KEY) and not self._request.get("context"):
            await self._update(session, {CONTEXT_STATE_KEY: []})
        added = inputs.state_edits(self._request.get("state"), stored).changed
        if props := inputs.props_of(self._request):
            added[_PROPS_KEY] = props
        return added

    def notices(self) -> list[Event]:
        found = []
        for key in sorted(self._thread.emptied_keys):
            line = f"The state's {key} is None for the agent, since ADK cannot remove a key from your Runner's store."
            found += inputs.notice_once(self._request, f"{line} A new thread starts without it.")
        return found

    def mend_snapshot(self, snapshot: dict[str, Any]) -> list[Event]:
        """Return the adapter's snapshot without the keys that are not the user's, or nothing if none is left."""
        state = _without_adapter_keys(snapshot)
        emptied = self._thread.emptied_keys
        shown = {key: value for key, value in state.items() if value is not None or key not in emptied}
        if not shown:
            return []
        self._thread.client_state.mark_sent(shown)
        return [events.state(shown)]

    async def _remove(self, session: Any, keys: list[str]) -> None:
        store = self._thread.services["session_service"]
        if isinstance(store, InMemorySessionService):
            for key in keys:
                _remove_from_memory(store, session, key)
        elif keys:
            self._thread.emptied_keys.update(keys)
            await self._update(session, dict.fromkeys(keys))

    async def _update(self, session: Any, changes: dict[str, Any]) -> None:
        event = AdkEvent(invocation_id=events.new_id(), author="user", actions=EventActions(state_delta=changes))
        await self._thread.services["session_service"].append_event(session, event)


def _remove_from_memory(store: Any, session: Any, key: str) -> None:
    if key.startswith(State.APP_PREFIX):
        del store.app_state[session.app_name][key.removeprefix(State.APP_PREFIX)]
    elif key.startswith(State.USER_PREFIX):
        del store.user_state[session.app_name][session.user_id][key.removeprefix(State.USER_PREFIX)]
    else:
        del store.sessions[session.app_name][session.user_id][session.id].state[key]


def _without_adapter_keys(state: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in state.items() if not key.startswith(_ADAPTER_KEYS)}
