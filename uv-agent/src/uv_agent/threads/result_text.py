"""A stored result as the plain text that the model reads.

The thread and the events keep the JSON. In JSON, code would reach the model escaped and on one line.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.text import first_names
from uv_agent.paths import SHORT_RUN_ID_CHARACTERS
from uv_agent.threads.plain_output import plain_output
from uv_agent.threads.records import FileChange, Record, Result

_NAMED_FILES = 20
_SANDBOX_ADVICE = (
    "[The sandbox may have refused this. If the task needs it, run just that part again with unsandboxed set to your"
    " reason, and the user will be asked.]"
)
# A frame of the runtime, and all that follows it in its traceback: the library code that the runtime called.
_RUNTIME_FRAMES = re.compile(r'^  File "[^"\n]*[/\\]uv_agent_runtime[/\\]\w+\.py", line .*\n(?:  .*\n)*', re.MULTILINE)
_RUNTIME_ERROR_MODULE = re.compile(r"^uv_agent_runtime\.\w+\.", re.MULTILINE)
_SCRIPT_PATH = re.compile(r'(?<=  File ")[^"\n]*[/\\]scripts[/\\]scr_[0-9a-f]+\.py(?=")')


def result_text(result: Result, changed: Sequence[FileChange] = ()) -> str:
    """Write how a call ended and what it printed. Everything else appears only when it applies."""
    outcome = parse_json(result.content)
    if not isinstance(outcome, dict):
        return result.content
    if "run_id" not in outcome:
        return str(outcome.get("error", result.content))
    stdout = _stream(result, outcome, "stdout")
    stderr = _without_our_frames(_stream(result, outcome, "stderr"))
    parts = [f"{_ending(outcome)} ({outcome['run_id'][:SHORT_RUN_ID_CHARACTERS]})"]
    if stdout:
        parts.append(stdout)
    if stderr:
        parts.append(f"[stderr]\n{stderr}")
    if not stdout and not stderr:
        parts.append("[no output]")
    if outcome.get("truncated") and result.excerpts is None:
        parts.append(f"[The whole output is in {outcome.get('log')}]")
    if outcome.get("events"):
        parts += ["[events]", *map(to_json, outcome["events"])]
    parts += _changed_files(changed)
    if outcome.get("sandbox_denied"):
        parts.append(_SANDBOX_ADVICE)
    if "edited_by_user" in outcome:
        parts.append(f"[The user edited your script. This is what ran:]\n{outcome['edited_by_user']}")
    return "\n".join(parts)


def changes_by_call(records: Sequence[Record]) -> dict[str, list[FileChange]]:
    """Find the files that each call's script changed. They are stored after its result."""
    changed: dict[str, list[FileChange]] = {}
    since_reply: list[Result] = []
    for record in records:
        if record.type == "reply":
            since_reply = []
        elif record.type == "result":
            since_reply.append(record)
        elif record.type == "changes" and (result := _last_that_ran(since_reply)):
            # What is found after a crash may be the user's work, and belongs to no result.
            changed.setdefault(result.call_id, [file for file in record.files if not file.shared])
    return changed


def _last_that_ran(results: list[Result]) -> Result | None:
    for result in reversed(results):
        outcome = parse_json(result.content)
        if isinstance(outcome, dict) and "run_id" in outcome:
            return result
    return None


def _ending(outcome: dict[str, Any]) -> str:
    if "error" in outcome:
        return f"Failed: {outcome['error']}"
    if outcome.get("interrupted"):
        return "Stopped by the user"
    if outcome.get("timed_out"):
        return "Killed when its timeout_s ran out"
    return f"Exit {outcome.get('returncode')}"


def _stream(result: Result, outcome: dict[str, Any], name: str) -> str:
    excerpts = result.excerpts or {}
    text = excerpts[name] if name in excerpts else plain_output(outcome.get(name, ""))
    return text.removesuffix("\n")


def _without_our_frames(stderr: str) -> str:
    """Shorten tracebacks to the frames that the model can do something about."""
    stderr = _RUNTIME_FRAMES.sub("", stderr)
    stderr = _RUNTIME_ERROR_MODULE.sub("", stderr)
    return _SCRIPT_PATH.sub("<script>", stderr)


def _changed_files(changed: Sequence[FileChange]) -> list[str]:
    """Write a line each for the files that were edited, created and deleted."""
    paths_by_verb = defaultdict(list)
    for change in changed:
        paths_by_verb[_verb(change)].append(change.path)
    return [f"[The script {verb} {first_names(paths, _NAMED_FILES)}]" for verb, paths in paths_by_verb.items()]


def _verb(change: FileChange) -> str:
    if change.old is None:
        return "created"
    if change.new is None:
        return "deleted"
    return "edited"
