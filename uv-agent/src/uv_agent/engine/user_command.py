"""Running a command that the user has typed. It is theirs, so it has their environment, no sandbox and no timeout."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from gentui_core.process import Capture, run_process
from uv_agent.engine.engine import Engine
from uv_agent.engine.reporter import Reporter
from uv_agent.runner.output import LiveOutput, Scrubber, scrub_behind_colours
from uv_agent.threads.history import close_abandoned_calls
from uv_agent.threads.plain_output import plain_output
from uv_agent.threads.records import UserCommand
from uv_agent.threads.store import StoredThread
from uv_agent.threads.user_commands import call_of, note_of, result_of

# What a shell answers for a program that it cannot find.
_CANNOT_START = 127


async def run_user_command(engine: Engine, thread: StoredThread, report: Reporter, line: str) -> None:
    """Run a command in a thread whose lock is held. What it printed is stored for the model, also after a stop."""
    close_abandoned_calls(thread)
    shown_line = engine.scrub(line)
    call = call_of(shown_line)
    report.call_started(call)
    report.call_arguments(call, call.arguments)
    report.end_reply([call])
    output = _Output(engine, LiveOutput(lambda text: report.output(call, text)))
    exit_code = None
    try:
        exit_code = await _run_in_shell(line, engine.workspace, output)
    finally:
        command = UserCommand(line=shown_line, output=output.end(), exit_code=exit_code)
        report.result(result_of(call, command))
        thread.append(note_of(command, plain_output(command.output)))


class _Output:
    """Takes a command's output, without the providers' keys, to the screen and to the thread."""

    def __init__(self, engine: Engine, live: LiveOutput) -> None:
        self._engine = engine
        self._live = live
        self._scrubber = Scrubber(engine.config.secrets())
        self._kept = Capture(engine.config.settings.runner.max_output_bytes)

    def add(self, text: str) -> None:
        self._pass_on(self._scrubber.feed(text))

    def end(self) -> str:
        """Return the start and the end of the output."""
        self._pass_on(self._scrubber.end())
        self._live.flush()
        return scrub_behind_colours(self._kept.text, self._engine.config.secrets())

    def _pass_on(self, text: str) -> None:
        self._kept.add(text)
        self._live.add(text)


async def _run_in_shell(line: str, folder: Path, output: _Output) -> int:
    try:
        result = await run_process(_shell(line), cwd=folder, max_output=0, on_output=lambda _, text: output.add(text))
    except OSError as error:
        output.add(f"{error}\n")
        return _CANNOT_START
    return result.returncode


def _shell(line: str) -> list[str]:
    """Return the arguments that run a line in the user's shell, with both streams in one pipe to keep their order."""
    if sys.platform == "win32":
        return [os.environ.get("COMSPEC", "cmd.exe"), "/c", f"({line}) 2>&1"]
    return ["/bin/sh", "-c", 'exec "$0" -c "$1" 2>&1', os.environ.get("SHELL") or "/bin/sh", line]
