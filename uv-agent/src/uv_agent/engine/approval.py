"""Asking the user about a script, before anything of it is installed, saved or run."""

from __future__ import annotations

from typing import Any, Literal

import ag_ui.core as ag

from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.text import visible
from uv_agent.config.schema import Runner
from uv_agent.engine.tool import RUN_PYTHON, read_call
from uv_agent.paths import digest
from uv_agent.runner.script import BadCall, Script
from uv_agent.runner.store import RunStore
from uv_agent.sandbox.status import SandboxStatus
from uv_agent.threads.records import Call, Pause

LaterScripts = Literal["ask", "auto", "approved"]
"""Whether a turn's scripts are asked about: always, as the approval mode says, or never, since the user has approved
the rest of the turn. One that would leave the sandbox is asked about in any case."""

_IN_SANDBOX = "_sandboxed"
_ANSWER_FIELDS = {"approved": {"type": "boolean"}, "editedArgs": {"type": "object"}, "reason": {"type": "string"}}


def question(call: Call, script: Script, settings: Runner, sandbox: SandboxStatus, later: LaterScripts) -> ag.Interrupt:
    """Make the interrupt that asks whether a script may run.

    Its id follows the script and whether it would be confined, so an answer counts only for what was shown.
    """
    dependencies = script.metadata()["dependencies"]
    if settings.runtime_dependency:
        dependencies.append(settings.runtime_dependency)
    arguments = _arguments(script, settings)
    shown = to_json([call.id, arguments, script.uv_args, dependencies])
    suffix = _IN_SANDBOX if sandbox.holds and not script.unsandboxed else ""
    metadata: dict[str, Any] = {"arguments": arguments, "dependencies": dependencies, "uvArgs": list(script.uv_args)}
    if script.unsandboxed and sandbox.holds:
        metadata["leavesSandbox"] = True
    if sandbox.asks_instead:
        metadata["noSandbox"] = True
    if later != "ask":
        metadata["laterScripts"] = later
    fields = dict(_ANSWER_FIELDS)
    if not script.unsandboxed:
        fields["restOfTurn"] = {"type": "boolean"}
    return ag.Interrupt(
        id=f"approve_{digest(shown)}{suffix}",
        reason="tool_call",
        message=visible(_message(call, script, dependencies, sandbox), strict=True),
        tool_call_id=call.id,
        response_schema={"type": "object", "properties": fields, "required": ["approved"]},
        metadata=metadata,
    )


def is_answered_by(question: ag.Interrupt, answer: ag.ResumeEntry) -> bool:
    """Say whether an answer was given to this question. A yes to running unconfined covers running confined."""
    return answer.interrupt_id in (question.id, question.id.removesuffix(_IN_SANDBOX))


def later_scripts(pause: Pause) -> LaterScripts:
    """Return how the turn was treating its scripts when it paused."""
    later: LaterScripts = pause.interrupt.get("metadata", {}).get("laterScripts", "ask")
    return later


def covers_rest_of_turn(script: Script, answer: ag.ResumeEntry) -> bool:
    """Say whether a yes to `script` also approves the turn's later scripts."""
    return not script.unsandboxed and isinstance(answer.payload, dict) and answer.payload.get("restOfTurn") is True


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
        return _no_freer_than(script, read_call(edited, store, settings))
    except BadCall as error:
        raise BadCall(f"Not run: the user edited this call, and the edit is not valid. {error}") from None


def _no_freer_than(asked: Script, edited: Script) -> Script:
    """Return an edited script, unless it would leave the sandbox, and the question did not say so. Raises BadCall."""
    if edited.unsandboxed and not asked.unsandboxed:
        raise BadCall("An edit cannot add unsandboxed.")
    return edited


def _message(call: Call, script: Script, dependencies: list[str], sandbox: SandboxStatus) -> str:
    lines = ["Run this script?"]
    if script.unsandboxed:
        lines = ["Run this script outside the sandbox?", f"The model's reason: {script.unsandboxed}"]
    if sandbox.asks_instead:
        lines.append("The sandbox cannot start here, so it would run with all your rights.")
    listed = ", ".join(dependencies) or "none"
    lines.append(f"Dependencies: {listed}")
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
