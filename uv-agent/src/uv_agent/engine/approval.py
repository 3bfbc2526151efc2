"""Asking the user about a script, before anything of it is installed, saved or run."""

from __future__ import annotations

from typing import Any

import ag_ui.core as ag

from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.text import visible
from uv_agent.config.schema import Runner
from uv_agent.engine.tool import RUN_PYTHON, read_call
from uv_agent.paths import digest
from uv_agent.runner.script import BadCall, Script
from uv_agent.runner.store import RunStore
from uv_agent.threads.records import Call

_SCHEMA = {
    "type": "object",
    "properties": {
        "approved": {"type": "boolean"},
        "editedArgs": {"type": "object"},
        "reason": {"type": "string"},
        "restOfTurn": {"type": "boolean"},
    },
    "required": ["approved"],
}


def question(call: Call, script: Script, settings: Runner) -> ag.Interrupt:
    """Make the interrupt that asks whether a script may run.

    Its id follows the script, so an answer counts only for what was shown.
    """
    dependencies = script.metadata()["dependencies"]
    if settings.runtime_dependency:
        dependencies.append(settings.runtime_dependency)
    arguments = _arguments(script, settings)
    shown = to_json([call.id, arguments, script.uv_args, dependencies])
    return ag.Interrupt(
        id=f"approve_{digest(shown)}",
        reason="tool_call",
        message=visible(_message(call, script, dependencies), strict=True),
        tool_call_id=call.id,
        response_schema=_SCHEMA,
        metadata={"arguments": arguments, "dependencies": dependencies, "uvArgs": list(script.uv_args)},
    )


def approved(script: Script, answer: ag.ResumeEntry, store: RunStore, settings: Runner) -> Script:
    """Return what the answer allows to run. Anything but a plain yes raises BadCall, with what the model is told."""
    payload = answer.payload if answer.status == "resolved" and isinstance(answer.payload, dict) else {}
    if payload.get("approved") is not True:
        reason = f" Their reason: {payload['reason']}" if payload.get("reason") else " Ask what they want instead."
        raise BadCall(f"Not run: the user rejected this script.{reason}")
    if payload.get("editedArgs") is None:
        return script
    edited = Call(name=RUN_PYTHON.name, arguments=to_json(payload["editedArgs"]))
    try:
        return read_call(edited, store, settings)
    except BadCall as error:
        raise BadCall(f"Not run: the user edited this call, and the edit is not valid. {error}") from None


def _message(call: Call, script: Script, dependencies: list[str]) -> str:
    listed = ", ".join(dependencies) or "none"
    lines = ["Run this script?", f"Dependencies: {listed}"]
    if script.uv_args:
        lines.append(f"Options for uv: {' '.join(script.uv_args)}")
    # A client shows the call's arguments, which for a rerun are only an id.
    if not _holds_code(call, script):
        if script.script_args:
            lines.append(f"Arguments: {to_json(script.script_args)}")
        lines += ["", script.code]
    return "\n".join(lines)


def _holds_code(call: Call, script: Script) -> bool:
    given = parse_json(call.arguments)
    return isinstance(given, dict) and given.get("code") == script.code


def _arguments(script: Script, settings: Runner) -> dict[str, Any]:
    """Return the arguments of a call that would run this very script. Defaults are left out."""
    defaults = tuple(settings.default_uv_args)
    uv_args = script.uv_args
    if uv_args[: len(defaults)] == defaults:
        uv_args = uv_args[len(defaults) :]
    arguments: dict[str, Any] = {}
    if script.code:
        arguments["code"] = script.code
    if uv_args:
        arguments["uv_args"] = list(uv_args)
    if script.script_args:
        arguments["script_args"] = list(script.script_args)
    if script.timeout_s != settings.default_timeout_s:
        arguments["timeout_s"] = script.timeout_s
    if script.unsandboxed:
        arguments["unsandboxed"] = script.unsandboxed
    return arguments
