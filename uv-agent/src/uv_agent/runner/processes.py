"""The processes that scripts have left running."""

from __future__ import annotations

import itertools
import os
import re
import sys
from collections.abc import Callable, Sequence

from gentui_core.redact import scrub
from uv_agent.runner.process import BackgroundProcess, Command
from uv_agent.runner.script import BadCall
from uv_agent.sandbox.confinement import Confinement

MAX_RUNNING = 16
_KEPT_ENDED = 16
_NAME_CHARACTERS = 40
_DEFAULT_NAME = re.compile(r"[\w.+-]{1,30}")


class BackgroundProcesses:
    """Holds one host's processes by name. One that has ended keeps its output until its name is used again."""

    def __init__(self) -> None:
        self._by_name: dict[str, BackgroundProcess] = {}
        self._on_change: Callable[[], object] = lambda: None

    @property
    def all(self) -> list[BackgroundProcess]:
        """In the order in which they started."""
        return list(self._by_name.values())

    @property
    def running(self) -> list[BackgroundProcess]:
        return [process for process in self.all if process.running]

    @property
    def stopped_at_close(self) -> list[str]:
        """The names of those that were still running when `aclose` was called."""
        return [process.name for process in self.all if process.stopped_by == "host"]

    def watch(self, on_change: Callable[[], object]) -> None:
        """Call back whenever a process starts or ends, in place of any earlier watcher."""
        self._on_change = on_change

    def start(
        self, command: Command, name: str | None, confinement: Confinement, secrets: Sequence[str]
    ) -> BackgroundProcess:
        """Start a process, which is named after its program if `name` is None. Raises BadCall or OSError."""
        if sys.platform == "win32":
            raise BadCall("Background processes do not work on Windows.")
        if not command.line.strip():
            raise BadCall("The command is empty.")
        if name is None:
            name = self._free_name(scrub(command.line, secrets))
        self._check_room_for(name)
        if scrub(name, secrets) != name:
            raise BadCall("A process's name cannot hold a provider's key.")
        process = BackgroundProcess(name, command, confinement, secrets, lambda: self._on_change())
        self._by_name.pop(name, None)
        self._by_name[name] = process
        ended = [each for each in self.all if not each.running]
        for each in ended[:-_KEPT_ENDED]:
            del self._by_name[each.name]
        self._on_change()
        return process

    def find(self, name: str) -> BackgroundProcess:
        """Return the process of that name. Raises BadCall."""
        if name in self._by_name:
            return self._by_name[name]
        if not self._by_name:
            raise BadCall(f"There is no process named {name!r}: none has been started since uv-agent itself was.")
        raise BadCall(f"There is no process named {name!r}. The names are: {_names(self.all)}.")

    async def aclose(self) -> None:
        """Stop them all."""
        running = self.running
        for process in running:
            process.stop("host")
        for process in running:
            await process.wait()

    def _check_room_for(self, name: object) -> None:
        if not (isinstance(name, str) and name.strip() and name.isprintable() and len(name) <= _NAME_CHARACTERS):
            raise BadCall(f"A process's name must be one line of text, of at most {_NAME_CHARACTERS} characters.")
        if any(process.name == name for process in self.running):
            raise BadCall(f"{name!r} is running already. Call stop_process({name!r}) first, or choose another name.")
        if len(self.running) >= MAX_RUNNING:
            raise BadCall(f"At most {MAX_RUNNING} processes can run at once. Stop one of: {_names(self.running)}.")

    def _free_name(self, line: str) -> str:
        """Return the name of a command line's program, with a number if a process has that already."""
        program = os.path.basename(line.split()[0])
        if not _DEFAULT_NAME.fullmatch(program):
            program = "process"
        numbered = (f"{program}-{number}" for number in itertools.count(2))
        return next(name for name in itertools.chain([program], numbered) if name not in self._by_name)


def _names(processes: list[BackgroundProcess]) -> str:
    return ", ".join(process.name for process in processes)
