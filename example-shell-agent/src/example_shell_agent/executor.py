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
SHELL = "PowerShell" if WINDOWS else "bash"
_LAUNCH = ["powershell", "-NoProfile", "-NonInteractive", "-Command"] if WINDOWS else ["bash", "--norc", "-c", "--"]

# A list of what to pass on: one of what to hide would miss the next provider's key.
_INHERITED = {"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"}
_INHERITED |= {"SYSTEMROOT", "COMSPEC", "PATHEXT", "PSMODULEPATH", "TEMP", "TMP", "USERPROFILE", "APPDATA"}


class Blocked(Exception):
    """The message says why."""


def require_allowed(command: object, settings: Settings) -> None:
    if not isinstance(command, str) or not command.strip():
        raise Blocked("the command is empty, or is not text.")
    check = powershell_objection if WINDOWS else objection
    if reason := check(command, cwd=str(settings.shell_cwd), home=str(Path.home())):
        raise Blocked(f"{reason}.")


async def execute(command: str, settings: Settings) -> dict[str, Any]:
    """Core's runner closes stdin, and kills the whole process group at the timeout or when the run is stopped."""
    require_allowed(command, settings)
    output = Capture(settings.shell_max_output)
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
        result = None
    return {
        "command": command,
        "exit_code": result.returncode if result and not result.timed_out else None,
        "timed_out": bool(result and result.timed_out),
        "truncated": bool(output.omitted),
        "output": output.text,
    }
