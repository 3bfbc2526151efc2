"""Virtual environments, shared by every script with the same metadata.

`uv run script.py` would build one for each script's path, and never remove it.
"""

from __future__ import annotations

import asyncio
import compileall
import functools
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from uv import find_uv_bin

import uv_agent_runtime
from gentui_core.jsonl import private_folder
from gentui_core.locks import try_lock
from gentui_core.process import ProcessResult, run_process
from uv_agent.paths import digest, newest_first, state_home, write_private
from uv_agent.runner.pythons import explain_missing_python
from uv_agent.runner.script import BadCall, Script, write_block
from uv_agent.sandbox.confinement import Confinement
from uv_agent.sandbox.spare import OnOutput

_KEPT_ENVIRONMENTS = 16
_IDLE_SECONDS = 24 * 3600
_INSTALL_SECONDS = 600
_QUERY_SECONDS = 30
_ANSWER_CHARACTERS = 1_000_000
_LOCK_POLL_SECONDS = 0.05
RUNTIME = Path(uv_agent_runtime.__file__).parent
HALF_WRITTEN_BYTECODE = "*.pyc.*"
# uv refuses a flag that is given twice, and these are the runner's to give.
_OWN_FLAGS = ("--script", "--no-project", "--active", "--isolated")
_REFRESH_FLAGS = ("--upgrade", "-U", "-P", "--refresh", "--reinstall")
_PYTHON_FLAG = re.compile(r"--python(?:=(?P<long>.*))?|-p=?(?P<short>.*)")

uv_path = functools.cache(find_uv_bin)


class Environment:
    """The virtual environment for one script. Its folder is named after everything that decides its content."""

    _VENV = "venv"
    _INSTALL: tuple[str, ...] = ("run",)

    def __init__(
        self, script: Script, runtime_dependency: str | None, workspace: Path, confinement: Confinement
    ) -> None:
        metadata = script.metadata()
        if runtime_dependency:
            metadata["dependencies"].append(runtime_dependency)
        self._metadata = metadata
        self._block = write_block(metadata)
        self._asked_python, self._uv_args = _split_python(script.uv_args)
        self._python = self._asked_python
        self._requires_python = metadata.get("requires-python")
        if self._python is None and self._requires_python is None:
            self._python = sys.executable
        self._copies_runtime = not runtime_dependency
        self._workspace = workspace
        self._confinement = confinement
        key = [self._block, self._uv_args, self._python, sys.base_prefix, self._scope(script), _runtime_version()]
        self.folder = state_home() / "envs" / f"env_{digest(json.dumps(key))}"
        self._venv = self.folder / self._VENV
        self._interpreter = self._venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        self._ready = self.folder / "ready"

    def _scope(self, script: Script) -> str:
        """Name who may share this environment, or return "" for everyone."""
        # uv's arguments can hold relative paths, which mean something else in another workspace.
        return str(self._workspace) if script.uv_args else ""

    def variables(self, env: dict[str, str]) -> dict[str, str]:
        """Return the variables for `command`."""
        return env

    def command(self, path: Path, args: Sequence[str]) -> list[str]:
        """Return the command line that runs the script at `path` in this environment."""
        # Arguments such as --with install things, and then the user's index settings must apply.
        options = self._uv_args or ["--no-config"]
        uv_run = [uv_path(), "run", "-q", "--no-project", *options, "--python", str(self._interpreter)]
        return [*uv_run, "python", "-u", "-X", "utf8", str(path), *args]

    def to_install(self) -> list[str]:
        """List the dependencies that `prepare` would install now."""
        return self._metadata["dependencies"] if self.needs_build() else []

    async def prepare(self, env: dict[str, str], on_output: OnOutput) -> ProcessResult | None:
        """Build the environment unless it is there. Returns uv's result if that fails."""
        if self.needs_build():
            with (private_folder(self.folder) / "lock").open("ab") as lock:
                while not try_lock(lock.fileno()):
                    await asyncio.sleep(_LOCK_POLL_SECONDS)
                if self.needs_build():  # Whoever held the lock may have built it.
                    failure = await self._build(env, on_output)
                    if failure:
                        return failure
            await asyncio.to_thread(_evict, self.folder.parent)
        os.utime(self.folder)
        return None

    def needs_build(self) -> bool:
        refresh = any(arg.startswith(_REFRESH_FLAGS) for arg in self._uv_args)
        return refresh or not self._is_ready()

    def _is_ready(self) -> bool:
        return self._ready.exists() and self._interpreter.exists()

    async def _build(self, env: dict[str, str], on_output: OnOutput) -> ProcessResult | None:
        """Have uv make or update the environment. Returns uv's result if that fails."""
        if not self._is_ready():
            self._ready.unlink(missing_ok=True)
            await asyncio.to_thread(shutil.rmtree, self._venv, ignore_errors=True)
        # An empty script with the same block lets uv read all of it, [tool.uv] included.
        stub = self.folder / "metadata.py"
        write_private(stub, self._block.encode())
        options = ["--python", self._python] if self._python else []
        options += ["--active", *self._uv_args, "--script", str(stub)]
        env = self._build_variables(env)
        result = await self._run_uv([*self._INSTALL, *options], {**env, "VIRTUAL_ENV": str(self._venv)}, on_output)
        if result.returncode:
            return await self._explain_failure(result, env, on_output)
        if not self._interpreter.exists():
            raise BadCall("uv built no environment. uv_args takes only options of `uv run`, such as --python 3.12.")
        if failure := await self._finish(env):
            return failure
        self._ready.touch(0o600)
        return None

    def _build_variables(self, env: dict[str, str]) -> dict[str, str]:
        # With requires-python, uv chooses; the host's interpreter may be on no PATH, and is a fine first candidate.
        host_bin = os.path.dirname(os.path.realpath(sys.executable))
        return {**env, "PATH": os.pathsep.join([host_bin, env.get("PATH", os.defpath)])}

    async def _run_uv(self, args: list[str], env: dict[str, str], on_output: OnOutput | None = None) -> ProcessResult:
        return await run_install([uv_path(), *args], self._workspace, env, on_output)

    async def _finish(self, env: dict[str, str]) -> ProcessResult | None:
        """Add the runtime to what uv has installed. Returns the result of a step that fails."""
        if self._copies_runtime:
            await asyncio.to_thread(self._install_runtime, env)
        return None

    async def _explain_failure(self, failure: ProcessResult, env: dict[str, str], on_output: OnOutput) -> ProcessResult:
        """Return a failed build's result. If it lacked the Python that the script asks for, have it say so."""
        if self._interpreter.exists() or self._python == sys.executable:
            return failure
        request = self._python or str(self._requires_python)
        setting = f"--python {request}" if self._python else f'requires-python = "{request}"'
        env = {name: value for name, value in env.items() if name != "VIRTUAL_ENV"}
        explanation = await explain_missing_python(lambda args: self._run_uv(args, env), request, setting)
        if explanation is None:
            return failure
        on_output("stderr", f"{explanation}\n")
        # uv blames the environment that it has yet to make, which would send the model there.
        causes = [line for line in failure.stderr.splitlines() if self.folder.name not in line]
        return replace(failure, stderr="\n".join([explanation, *causes]) + "\n")

    def _install_runtime(self, env: dict[str, str]) -> None:
        """Copy `uv_agent_runtime` into the environment, with whatever bytecode it has.

        A copy needs no download, and unlike PYTHONPATH it does not leak into the script's children.
        """
        pattern = "Lib/site-packages" if sys.platform == "win32" else "lib/*/site-packages"
        site_packages = next(self._venv.glob(pattern))
        target = site_packages / RUNTIME.name
        shutil.copytree(RUNTIME, target, ignore=shutil.ignore_patterns(HALF_WRITTEN_BYTECODE), dirs_exist_ok=True)
        # Otherwise a script compiles the few modules that it uses, once.
        if env.get("PYTHONDONTWRITEBYTECODE"):
            compileall.compile_dir(target, quiet=2)


async def run_install(args: list[str], cwd: Path, env: dict[str, str], on_output: OnOutput | None) -> ProcessResult:
    """Run a step of an install. With no `on_output` it is a query, which has less time, and whose answer is kept."""
    if on_output is None:
        return await run_process(args, cwd=cwd, env=env, timeout=_QUERY_SECONDS, max_output=_ANSWER_CHARACTERS)
    return await run_process(args, cwd=cwd, env=env, timeout=_INSTALL_SECONDS, on_output=on_output)


def _split_python(uv_args: Sequence[str]) -> tuple[str | None, list[str]]:
    """Return the interpreter that `uv_args` asks for, and the other arguments without the runner's own flags."""
    python = None
    rest = []
    args = iter(uv_args)
    for arg in args:
        if match := _PYTHON_FLAG.fullmatch(arg):
            python = match["long"] or match["short"] or next(args, None)
        elif arg not in _OWN_FLAGS:
            rest.append(arg)
    return python, rest


@functools.cache
def _runtime_version() -> str:
    """Return a digest of the runtime's source, so that no environment with another version's copy is used."""
    return digest(b"".join(path.read_bytes() for path in sorted(RUNTIME.glob("*.py"))))


def _evict(folder: Path) -> None:
    """Remove the idle environments beyond the most recently used ones.

    Each use touches its environment, so one that has been idle for a day has no script running in it.
    """
    for path, used in newest_first(folder, "env_*")[_KEPT_ENVIRONMENTS:]:
        if time.time() - used > _IDLE_SECONDS:
            (path / "ready").unlink(missing_ok=True)
            shutil.rmtree(path, ignore_errors=True)
