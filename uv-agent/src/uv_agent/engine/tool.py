"""`run_python`: its definition, and the reading of a call to it."""

from __future__ import annotations

import dataclasses
import json
import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from uv_agent.config.schema import Runner, Seconds
from uv_agent.providers.wire import Tool
from uv_agent.runner.script import BadCall, Script
from uv_agent.runner.store import RunStore
from uv_agent.threads.records import Call

_STRINGS = {"type": "array", "items": {"type": "string"}}

RUN_PYTHON = Tool(
    name="run_python",
    description="Run a Python script through uv. Give code, or rerun an earlier script by script_id or run_id.",
    parameters={
        "type": "object",
        "properties": {
            "code": {"type": "string", "description": "The whole script, with any PEP 723 block."},
            "script_id": {"type": "string", "description": "A saved script to run again."},
            "run_id": {"type": "string", "description": "A run whose script to run again."},
            "rerun_mode": {
                "type": "string",
                "enum": ["rerun", "replay"],
                "description": "With run_id, replay also takes over that run's arguments and timeout.",
            },
            "uv_args": {**_STRINGS, "description": "Options for `uv run`, such as --python 3.12."},
            "script_args": {**_STRINGS, "description": "The script's sys.argv[1:]."},
            "timeout_s": {"type": "number", "description": "Seconds before the script is killed."},
        },
    },
)


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    code: str | None = None
    script_id: str | None = None
    run_id: str | None = None
    rerun_mode: Literal["rerun", "replay"] = "rerun"
    uv_args: tuple[str, ...] | None = None
    script_args: tuple[str, ...] | None = None
    timeout_s: Seconds | None = None


def read_call(call: Call, store: RunStore, settings: Runner) -> Script:
    """What the call asks to run. Nothing is installed or saved yet. Raises BadCall."""
    if call.name != RUN_PYTHON.name:
        raise BadCall(f"There is no tool named {call.name!r}. The only tool is run_python.")
    given = _arguments(call.arguments)
    script = Script("", tuple(settings.default_uv_args), (), settings.default_timeout_s)
    if given.code:
        script = dataclasses.replace(script, code=given.code)
    elif given.run_id:
        past = store.past_script(given.run_id)
        if given.script_id not in (None, past.id):
            raise BadCall(f"{given.run_id} ran {past.id}, not {given.script_id}. Pass one of the two ids.")
        script = past if given.rerun_mode == "replay" else dataclasses.replace(script, code=past.code)
    elif given.script_id:
        script = dataclasses.replace(script, code=store.script_code(given.script_id))
    else:
        raise BadCall("Pass code, script_id or run_id.")
    script = Script(
        script.code,
        (*settings.default_uv_args, *given.uv_args) if given.uv_args else script.uv_args,
        given.script_args or script.script_args,
        given.timeout_s or script.timeout_s,
    )
    if re.search("[\0\ud800-\udfff]", "".join([script.code, *script.uv_args, *script.script_args])):
        raise BadCall("The code or an argument holds a NUL or half of a surrogate pair. Write it as an escape.")
    script.metadata()
    return script


def _arguments(text: str) -> _Arguments:
    try:
        values = json.loads(text or "{}", strict=False)
    except (ValueError, RecursionError) as error:
        raise BadCall(
            f"The arguments are not valid JSON ({error}). If they were cut off, send a shorter script."
        ) from None
    if not isinstance(values, dict):
        raise BadCall('The arguments must be an object, like {"code": "print(1)"}.')
    try:
        # Some models fill every field, with a blank for those that they do not mean.
        return _Arguments.model_validate({key: value for key, value in values.items() if value not in (None, "", 0)})
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
        problems = problems.replace("valid tuple", "list of strings")
        raise BadCall(f"{problems}. run_python takes {', '.join(_Arguments.model_fields)}.") from None
