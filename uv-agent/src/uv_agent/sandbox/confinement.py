"""How one script, and what it starts, is confined."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gentui_core.process import ProcessResult, run_process
from uv_agent.sandbox.guards import Guards
from uv_agent.sandbox.launch import Support, launcher_line
from uv_agent.sandbox.layout import Layout
from uv_agent.sandbox.placeholders import placeholder
from uv_agent.sandbox.spare import Launchers, OnOutput
from uv_agent.sandbox.temp_folder import TempFolder

# These tools fail or warn if they cannot write their cache. The user's own holds code that runs later, outside.
_CACHES = {
    "UV_CACHE_DIR": "~/.cache/uv",
    "UV_TOOL_DIR": "~/.local/share/uv/tools",
    "PIP_CACHE_DIR": "~/.cache/pip",
    "npm_config_cache": "~/.npm",
    "MPLCONFIGDIR": "~/.config/matplotlib",
    "GOCACHE": "~/.cache/go-build",
}
_READ_ONLY = re.compile(r"Read-only file system|\.' already exists and is not an empty directory", re.IGNORECASE)
_NOT_ALLOWED = re.compile("Permission denied|Operation not permitted|cross-device link|resource busy", re.IGNORECASE)
_NO_NETWORK = re.compile(
    "Network is unreachable|Connection refused|name resolution|not resolve host|dns error|EAI_AGAIN", re.IGNORECASE
)


class Confinement:
    """Starts commands under one script's rules. This class has none, and is what an unconfined script gets."""

    confines = False
    socket_folder: Path | None = None
    """Where the host listens for the script's calls, if the script cannot reach the host's loopback."""

    @contextlib.contextmanager
    def command(self, args: Sequence[str], *, also_writable: Path | None = None) -> Iterator[list[str]]:
        """Yield the command line that runs `args` under the rules. Stay in the block until that has ended.

        `args` starts with a program's path. The line's first program starts unconfined, so its environment must never
        be one that a script chose.
        """
        yield list(args)

    async def run(
        self, args: Sequence[str], cwd: Path, env: Mapping[str, str], timeout: float, on_output: OnOutput
    ) -> ProcessResult:
        """Run `args` under the rules, as `run_process` would. The result keeps none of the output."""
        return await run_process(args, cwd=cwd, env=env, timeout=timeout, max_output=0, on_output=on_output)

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """Return `env`, changed so that tools write where they can."""
        return dict(env)

    def guards(self) -> Guards:
        """Begin to watch what the rules guard. Call it inside `command`'s block, and close the result."""
        return Guards()

    def is_writable(self, path: Path) -> bool:
        """Say whether a confined script may have put something at `path`."""
        return False

    def seems_to_have_refused(self, result: Mapping[str, Any]) -> bool:
        """Guess from a run's result whether the sandbox stood in its way. The kernel does not tell."""
        return False


class Confined(Confinement):
    """The rules of a sandbox. With no `layout`, it only switches the network off."""

    confines = True

    def __init__(
        self, support: Support, layout: Layout | None, private: TempFolder, launchers: Launchers, *, network: bool
    ) -> None:
        self._network = network
        self.socket_folder = None if network else private.path
        self._support = support
        self._launchers = launchers
        self._layout = layout
        self._temp = private.for_scripts

    @contextlib.contextmanager
    def command(self, args: Sequence[str], *, also_writable: Path | None = None) -> Iterator[list[str]]:
        with self._launcher_arguments(args, also_writable) as arguments:
            yield launcher_line(*arguments)

    async def run(
        self, args: Sequence[str], cwd: Path, env: Mapping[str, str], timeout: float, on_output: OnOutput
    ) -> ProcessResult:
        with self._launcher_arguments(args, None) as arguments:
            return await self._launchers.run(arguments, cwd, self.variables(env), timeout, on_output)

    @contextlib.contextmanager
    def _launcher_arguments(self, args: Sequence[str], also_writable: Path | None) -> Iterator[list[str]]:
        words = self._support.words(network=self._network)
        with contextlib.ExitStack() as stack:
            if layout := self._layout:
                if self._support.method == "namespaces":
                    for path in layout.placeholder_paths():
                        stack.enter_context(placeholder(path))
                words += layout.words()
                if also_writable:
                    words.append(f"write={os.path.realpath(also_writable)}")
            yield [*words, "--", *args]

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        if self._layout is None:
            return dict(env)
        # A hard link cannot cross from the cache to the workspace, and uv would warn of that each time.
        changed = {"UV_LINK_MODE": "copy", **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(self._temp))}
        for name, usual in _CACHES.items():
            if not self.is_writable(Path(env.get(name) or usual).expanduser()):
                changed[name] = str(self._temp / ".caches" / name.lower())
        return {**env, **changed}

    def guards(self) -> Guards:
        if self._layout is None or self._support.method != "namespaces":
            return Guards()
        return Guards(list(dict.fromkeys(self._layout.guarded_paths())))

    def is_writable(self, path: Path) -> bool:
        return self._layout is not None and self._layout.is_writable(Path(os.path.realpath(path)))

    def seems_to_have_refused(self, result: Mapping[str, Any]) -> bool:
        output = result["stdout"] + result["stderr"]
        if self._layout and _READ_ONLY.search(output):
            return True
        if not self._network and _NO_NETWORK.search(output):
            return True
        # These words are common, but they are all that Landlock has. A script may print a failure, and exit with 0.
        suspect = result["returncode"] != 0 or self._support.method == "landlock"
        return suspect and _NOT_ALLOWED.search(output) is not None
