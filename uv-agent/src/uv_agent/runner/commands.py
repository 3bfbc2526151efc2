"""The commands that a script is waiting for, as `uv_agent_runtime.command_relay` reports them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from gentui_core.process import Capture, Stream
from gentui_core.redact import scrub
from gentui_core.text import one_line
from uv_agent.runner.output import STREAMS, LiveOutput, Scrubber, StreamRecorder

_KEPT_CHARACTERS = 1_000_000
_SHOWN_COMMAND_CHARACTERS = 80


class _Command:
    def __init__(self, line: str, secrets: Sequence[str]) -> None:
        self.line = one_line(scrub(line, secrets), _SHOWN_COMMAND_CHARACTERS)
        self.captures = {name: Capture(_KEPT_CHARACTERS) for name in STREAMS}
        self.scrubbers = {name: Scrubber(secrets) for name in STREAMS}
        self.last_shown = ""


class RunningCommands:
    """Shows the output of commands as it comes.

    A command's output is the script's to print or not. It joins the result only if the script ends first.
    """

    METHODS = ("command_started", "command_output", "command_ended")

    def __init__(self, live: LiveOutput, secrets: Sequence[str]) -> None:
        self._live = live
        self._secrets = secrets
        self._commands: dict[str, _Command] = {}

    def handle(self, method: str, params: dict[str, Any]) -> None:
        key = params["key"]
        if method == "command_started":
            self._commands[key] = _Command(str(params["command"]), self._secrets)
        elif method == "command_output":
            for name in STREAMS:
                self._add(self._commands[key], name, params[name])
        else:
            command = self._commands.pop(key)
            self._end_line(command)
            self._live.expect_repeat([command.captures[name].text for name in STREAMS])

    def record_unfinished(self, streams: Mapping[Stream, StreamRecorder]) -> None:
        """Add to the script's streams what each command that was cut off had printed."""
        for command in self._commands.values():
            self._end_line(command)
            for name in STREAMS:
                printed = command.captures[name].text + command.scrubbers[name].end()
                if printed:
                    report = f"[Unfinished: `{command.line}`]\n{printed}"
                    streams[name].add_on_new_line(report)
            if not command.last_shown:
                streams["stdout"].add_on_new_line(f"[Unfinished, with no output: `{command.line}`]\n")

    def _add(self, command: _Command, name: Stream, text: str) -> None:
        text = command.scrubbers[name].feed(text)
        if not text:
            return
        if not command.last_shown:
            self._live.add(f"$ {command.line}\n")
        command.captures[name].add(text)
        command.last_shown = text
        self._live.add(text)

    def _end_line(self, command: _Command) -> None:
        if command.last_shown and not command.last_shown.endswith("\n"):
            self._live.add("\n")
