"""`run_python`: its definition, and the reading of a call to it."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from gentui_core.protocol.wire import parse_json
from uv_agent.config.schema import Runner, Seconds
from uv_agent.providers.wire import Tool
from uv_agent.runner.script import BadCall, Script
from uv_agent.runner.store import RunStore
from uv_agent.threads.records import Call

_STRINGS = {"type": "array", "items": {"type": "string"}}
_NUL_OR_SURROGATE = re.compile("[\0\ud800-\udfff]")
_LISTED_PROBLEMS = 5

RUN_PYTHON = Tool(
    name="run_python",
    description="Run a Python script through uv. Give code, or rerun an earlier script by script_id or run_id.",
    parameters={
        "type": "object",
        "properties": {
            "description": {
                "type": "string",
                "description": "What it does, in a few words. The user sees it as a title.",
            },
            "code": {"type": "string", "description": "The whole script, with any PEP 723 block."},
            "script_id": {"type": "string", "description": "A script from saved_scripts() to run again."},
            "run_id": {"type": "string", "description": "The id in an earlier result, such as run_1a2b3c4d."},
            "rerun_mode": {
                "type": "string",
                "enum": ["rerun", "replay"],
                "description": "With run_id, replay also takes over that run's arguments and timeout.",
            },
            "uv_args": {**_STRINGS, "description": "Options for `uv run`, such as --python 3.12."},
            "script_args": {**_STRINGS, "description": "The script's sys.argv[1:]."},
            "timeout_s": {"type": "number", "description": "Seconds before the script is killed."},
            "unsandboxed": {
                "type": "string",
                "description": "Only to leave a sandbox: your reason. The user is asked.",
            },
        },
    },
)


def _list_from_text(value: object) -> object:
    """Read a list that was sent as JSON text, as some models and gateways send every nested value."""
    return parse_json(value, default=value) if isinstance(value, str) else value


_Strings = Annotated[tuple[str, ...] | None, BeforeValidator(_list_from_text)]


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    code: str | None = None
    script_id: str | None = None
    run_id: str | None = None
    rerun_mode: Literal["rerun", "replay"] = "rerun"
    uv_args: _Strings = None
    script_args: _Strings = None
    timeout_s: Seconds | None = None
    unsandboxed: str | None = None
    description: str | None = None


def read_call(call: Call, store: RunStore, settings: Runner) -> Script:
    """Return the script that a call asks to run. Nothing is installed or saved yet. Raises BadCall."""
    if call.name != RUN_PYTHON.name:
        raise BadCall(f"There is no tool named {call.name!r}. The only tool is run_python.")
    given = _arguments(call.arguments)
    script = _named_script(given, store, settings)
    if given.uv_args:
        script = replace(script, uv_args=(*settings.default_uv_args, *given.uv_args))
    if given.script_args:
        script = replace(script, script_args=given.script_args)
    if given.timeout_s:
        script = replace(script, timeout_s=given.timeout_s)
    if given.unsandboxed:
        script = replace(script, unsandboxed=given.unsandboxed.strip())
    if any(
        _NUL_OR_SURROGATE.search(text)
        for text in [script.code, script.unsandboxed, *script.uv_args, *script.script_args]
    ):
        raise BadCall("The code or an argument holds a NUL or half of a surrogate pair. Write it as an escape.")
    script.metadata()  # A broken block is refused here, before the user is asked.
    return script


def _named_script(given: _Arguments, store: RunStore, settings: Runner) -> Script:
    """Find the code that the call gives or names. It has the default options, unless it is a replay."""
    if given.code:
        code = given.code
    elif given.run_id:
        past = store.past_script(given.run_id)
        if given.script_id not in (None, past.id):
            raise BadCall(f"{given.run_id} ran {past.id}, not {given.script_id}. Pass one of the two ids.")
        if given.rerun_mode == "replay":
            return past
        code = past.code
    elif given.script_id:
        code = store.script_code(given.script_id)
    else:
        raise BadCall("Pass code, script_id or run_id.")
    return Script(code, uv_args=tuple(settings.default_uv_args), script_args=(), timeout_s=settings.default_timeout_s)


def _arguments(text: str) -> _Arguments:
    try:
        values = json.loads(text or "{}", strict=False)
    except (ValueError, RecursionError) as error:
        raise BadCall(
            f"The arguments are not valid JSON ({error}). If they were cut off, send a shorter script."
        ) from None
    if not isinstance(values, dict):
        raise BadCall('The arguments must be an object, like {"code": "print(1)"}.')
    # Some models fill every field, with a blank for those that they do not mean.
    meant = {key: value for key, value in values.items() if value not in (None, "", 0)}
    try:
        return _Arguments.model_validate(meant)
    except ValidationError as error:
        raise BadCall(f"{_describe(error)}. run_python takes {', '.join(_Arguments.model_fields)}.") from None


def _describe(error: ValidationError) -> str:
    problems = []
    for finding in error.errors()[:_LISTED_PROBLEMS]:
        key = ".".join(str(part) for part in finding["loc"])
        # Pydantic would ask for a tuple, which JSON does not have.
        text = "Input should be a list of strings" if finding["type"] == "tuple_type" else finding["msg"]
        problems.append(f"{key}: {text}")
    return "; ".join(problems)
