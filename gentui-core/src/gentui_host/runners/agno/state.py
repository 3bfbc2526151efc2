"""Passes the session's state to the client, and to a team's members."""

from __future__ import annotations

import json
from functools import partial
from typing import Any

from agno.run.base import RunContext

from gentui_host.json_text import to_json
from gentui_host.runners.agno.agents import members_of

# Agno keeps these in the session's state while a run lasts.
_RUN_IDS = ("current_session_id", "current_user_id", "current_run_id")


def shown_state(state: dict[str, Any] | None) -> Any:
    return json.loads(to_json({key: value for key, value in (state or {}).items() if key not in _RUN_IDS}))


def share_with_paused_members(team: Any, state: dict[str, Any]) -> None:
    """Let the members of our copy of a team go on with its state. After an answer, Agno would give them none."""
    for member in members_of(team):
        member.acontinue_run = partial(_continue_member, member, state)
        share_with_paused_members(member, state)


def _continue_member(member: Any, state: dict[str, Any], /, **options: Any) -> Any:
    run_id = options.get("run_id") or options["run_response"].run_id
    context = RunContext(run_id=run_id, session_id=options["session_id"], session_state=state)
    return type(member).acontinue_run(member, **{"run_context": context, **options})
