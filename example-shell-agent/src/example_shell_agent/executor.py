"""Runs one approved command."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

from example_shell_agent.policy import objection, powershell_objection
from example_shell_agent.settings import Settings
from gentui_core.process import Capture, run_process

WINDOWS = sys.platform == "win32"
if WINDOWS:
    SHELL = "PowerShell"
    _LAUNCH = ["powershell", "-NoProfile", "-NonInteractive", "-Command"]
else:
    SHELL = "bash"
    _LAUNCH = ["bash", "--norc", "-c", "--"]

# These list the variables to pass on. A list of those to hide would miss the next provider's key.
_POSIX_VARIABLES = {"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"}
_WINDOWS_VARIABLES = {"SYSTEMROOT", "COMSPEC", "PATHEXT", "PSMODULEPATH", "TEMP", "TMP", "USERPROFILE", "APPDATA"}
_INHERITED = _POSIX_VARIABLES | _WINDOWS_VARIABLES


class Blocked(Exception):
    """A command may not run. The message says why."""


def require_allowed(command: object, settings: Settings) -> None:
    """Raise Blocked unless `command` is text that the denylist lets through."""
    if not isinstance(command, str) or not command.strip():
        raise Blocked("the command is empty, or is not text.")
    check = powershell_objection if WINDOWS else objection
    if reason := check(command, cwd=str(settings.shell_cwd), home=str(Path.home())):
        raise Blocked(f"{reason}.")


async def execute(command: str, settings: Settings) -> dict[str, Any]:
    """Run the command, and return its outcome for the card and the model.

    Core's runner closes stdin, and kills the whole process group at the timeout or when the run is stopped.
    """
    require_allowed(command, settings)
    output = Capture(settings.shell_max_output)
    exit_code = None
    timed_out = False
    try:
        result = await run_process(
            [*_LAUNCH, command],
            cwd=settings.shell_cwd,
            env={name: value for name, value in os.environ.items() if name.upper() in _INHERITED},
            timeout=settings.shell_timeout,
            on_output=lambda stream, text: output.add(text),
        )
    except OSError as error:
        output.add(f"The command could not start: {error}")
    else:
        timed_out = result.timed_out
        if not timed_out:
            exit_code = result.returncode
    return {
        "command": command,
        "exit_code": exit_code,
        "timed_out": timed_out,
        "truncated": bool(output.omitted),
        "output": output.text,
    }
