"""Choosing how a script's environment is built, so that an install is no way out of the sandbox.

A source build runs a package's code, so does starting Python once a package is in place, and uv's options and the
workspace's files can name a program for uv to run. None of that may happen outside the sandbox.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gentui_core.jsonl import private_folder
from gentui_core.process import ProcessResult
from uv_agent.runner.environments import HALF_WRITTEN_BYTECODE, RUNTIME, Environment, run_install, uv_path
from uv_agent.runner.script import Script
from uv_agent.sandbox.confinement import Confinement
from uv_agent.sandbox.spare import OnOutput
from uv_agent.search_paths import trusted_search_paths

# A name, extras, versions and a marker. With no `@`, `/` or `:`, it is neither a URL nor a path.
_FROM_AN_INDEX = re.compile(r"[a-z0-9][a-z0-9-]*(?:[\[(<>=!~; ][\w\s\[\](),.*+<>=!~;'\"-]*)?", re.ASCII)
_VERSION = re.compile(r"\d+(\.\d+){0,2}", re.ASCII)
_SECOND_TRY = "Trying again inside the sandbox, where source builds are allowed.\n"

# The environment is read-only to scripts, so what is not compiled now would be compiled at every import.
_FINISH = f"""\
import compileall, re, shutil, sys, sysconfig
packages = sysconfig.get_path("purelib")
for runtime in sys.argv[1:]:
    ignore = shutil.ignore_patterns("{HALF_WRITTEN_BYTECODE}")
    shutil.copytree(runtime, packages + "/uv_agent_runtime", ignore=ignore, dirs_exist_ok=True)
compileall.compile_dir(packages, quiet=2, rx=re.compile("site-packages/.*/tests/"))
"""


class ConfinedEnvironment(Environment):
    """An environment that is built inside the sandbox, with the sandbox's cache. No other workspace uses it."""

    _VENV = "files/venv"

    def _scope(self, script: Script) -> str:
        return f"built in the sandbox of {self._workspace}"

    def command(self, path: Path, args: Sequence[str]) -> list[str]:
        """Start the environment's Python directly, unless there are options for uv.

        `uv run` would only set the variables, and it is slower in the sandbox, whose cache starts empty.
        """
        if self._uv_args:
            return super().command(path, args)
        return [str(self._interpreter), "-u", "-X", "utf8", str(path), *args]

    def variables(self, env: dict[str, str]) -> dict[str, str]:
        if self._uv_args:
            return env
        path = os.pathsep.join([str(self._interpreter.parent), env.get("PATH", os.defpath)])
        return {**env, "PATH": path, "VIRTUAL_ENV": str(self._venv), "UV": uv_path()}

    def _build_variables(self, env: dict[str, str]) -> dict[str, str]:
        """Take the workspace off the search paths, since uv or the launcher starts unconfined with them."""
        env = {name: value for name, value in env.items() if name != "CONDA_PREFIX"}
        return super()._build_variables({**env, **trusted_search_paths(self._workspace)})

    async def _run_uv(self, args: list[str], env: dict[str, str], on_output: OnOutput | None = None) -> ProcessResult:
        return await self._run_confined([uv_path(), *args], env, on_output)

    async def _finish(self, env: dict[str, str]) -> ProcessResult | None:
        runtime = [str(RUNTIME)] if self._copies_runtime else []
        args = [str(self._interpreter), "-I", "-c", _FINISH, *runtime]
        result = await self._run_confined(args, env, lambda stream, text: None)
        return result if result.returncode else None

    async def _run_confined(self, args: list[str], env: dict[str, str], on_output: OnOutput | None) -> ProcessResult:
        # The lock and the mark that the environment is ready, which the host writes, are outside this folder.
        with self._confinement.command(args, also_writable=private_folder(self._venv.parent)) as command:
            return await run_install(command, self._workspace, self._confinement.variables(env), on_output)


class WheelEnvironment(ConfinedEnvironment):
    """An environment of wheels from the user's own index, which uv unpacks outside the sandbox.

    That runs none of their code. It has the user's cache and the network, and every workspace can share the result.
    """

    _INSTALL = ("sync", "--no-build", "--no-compile-bytecode")

    @property
    def is_possible(self) -> bool:
        """Whether the script asks for nothing but packages by name, and a Python by its version."""
        # uv reads its settings from the folders above the environment.
        if self.folder.is_relative_to(self._workspace) or self._confinement.is_writable(self.folder):
            return False
        return (
            not self._uv_args
            and set(self._metadata) <= {"dependencies", "requires-python"}
            and all(_FROM_AN_INDEX.fullmatch(each) for each in self._metadata["dependencies"])
            and (self._asked_python is None or _VERSION.fullmatch(self._asked_python) is not None)
        )

    def _scope(self, script: Script) -> str:
        return "wheels alone"

    async def _run_uv(self, args: list[str], env: dict[str, str], on_output: OnOutput | None = None) -> ProcessResult:
        """Run uv away from the workspace, since it starts each Python that it finds there."""
        # With nothing to install, uv's report of that is only noise.
        quiet = ["-q"] if args[0] == "sync" and not self._metadata["dependencies"] else []
        return await run_install([uv_path(), *quiet, *args], self.folder.parent, env, on_output)


def environments_for(
    script: Script, runtime_dependency: str | None, workspace: Path, confinement: Confinement
) -> list[Environment]:
    """List the environments that would do for a script, in the order in which to try them. Raises BadCall."""
    if not confinement.confines:
        return [Environment(script, runtime_dependency, workspace, confinement)]
    wheels = WheelEnvironment(script, runtime_dependency, workspace, confinement)
    if not wheels.needs_build():
        return [wheels]
    confined = ConfinedEnvironment(script, runtime_dependency, workspace, confinement)
    if wheels.is_possible and confined.needs_build():
        return [wheels, confined]
    return [confined]


async def prepare_one(
    choices: list[Environment], env: dict[str, str], on_output: OnOutput
) -> Environment | ProcessResult:
    """Return the first environment that is there or can be built, or else how the attempts failed."""
    failures: list[ProcessResult] = []
    for environment in choices:
        if failures:
            on_output("stderr", _SECOND_TRY)
        failure = await environment.prepare(env, on_output)
        if failure is None:
            return environment
        failures.append(failure)
    reports = dict.fromkeys(failure.stderr for failure in failures)
    return replace(failures[-1], stderr=_SECOND_TRY.join(reports))
