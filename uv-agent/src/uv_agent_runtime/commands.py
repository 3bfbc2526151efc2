"""Subprocesses, in the project's own environment."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import tempfile

from .command_pipe import piped_to
from .command_relay import relayed
from .virtual_env import PROGRAMS_FOLDER, project_environment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import IO

    from .files import StrPath

_MAX_OUTPUT_BYTES = 32 * 1024 * 1024
_ERROR_TAIL_CHARACTERS = 4000


class CompletedProcess(subprocess.CompletedProcess):  # type: ignore[type-arg]
    def __str__(self) -> str:
        """Return the output and the exit status as plain lines, so that the result can simply be printed."""
        streams = [text.rstrip("\n") for text in (self.stdout, self.stderr) if text]
        return "\n".join([*streams, f"[command exited with {self.returncode}]"])


class CommandFailed(subprocess.CalledProcessError):
    def __str__(self) -> str:
        return super().__str__() + _output_tails(self.stdout, self.stderr)


class CommandTimedOut(subprocess.TimeoutExpired):
    def __str__(self) -> str:
        return super().__str__() + _output_tails(self.stdout, self.stderr)


def _output_tails(*streams: object) -> str:
    """Return the end of each stream that has any text.

    A traceback is all that the model sees of an uncaught failure, so it must say why.
    """
    return "".join(f"\n{_last_lines(str(text))}" for text in streams if text)


def _last_lines(output: str) -> str:
    """Return the whole lines that fit in an error's message. A progress bar counts as its last frame."""
    lines = [line.rstrip().rpartition("\r")[2] for line in output.rstrip().split("\n")]
    text = "\n".join(lines)
    if len(text) <= _ERROR_TAIL_CHARACTERS:
        return text
    tail = text[-_ERROR_TAIL_CHARACTERS:]
    tail = tail.partition("\n")[2] or tail
    first = len(lines) - tail.count("\n")
    return f"[The end of the output, from line {first} of {len(lines)}:]\n{tail}"


def user_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return the environment without uv's changes for the script, with `extra` added."""
    env = dict(os.environ)
    original_values = json.loads(env.get("UV_AGENT_USER_ENV", "{}"))
    for name, value in original_values.items():
        if value is None:
            env.pop(name, None)
        else:
            env[name] = value
    return {**env, **(extra or {})}


def _command_environment(cwd: StrPath | None, extra: Mapping[str, str] | None) -> dict[str, str]:
    """Return the user's environment with the project's own activated, so that `python` and `pytest` are its."""
    env = user_environment()
    # Python holds back output that goes to a pipe, and a command that is killed would lose it.
    env.setdefault("PYTHONUNBUFFERED", "1")
    if project := project_environment(os.fspath(cwd or "."), env.get("UV_AGENT_WORKSPACE") or os.getcwd()):
        env["VIRTUAL_ENV"] = project
        env["PATH"] = os.path.join(project, PROGRAMS_FOLDER) + os.pathsep + env.get("PATH", os.defpath)
    return {**env, **(extra or {})}


def run_command(
    args: str | Sequence[StrPath],
    *,
    cwd: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    timeout_s: float | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a list of arguments, or a string through the shell, in the project's environment. `env` adds to that."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        try:
            with relayed(_command_line(args), stdout, stderr), piped_to(stdout) as out, piped_to(stderr) as err:
                returncode = subprocess.call(
                    args,
                    shell=isinstance(args, str),
                    cwd=cwd,
                    env=_command_environment(cwd, env),
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    timeout=timeout_s,
                )
        except subprocess.TimeoutExpired:
            raise CommandTimedOut(args, timeout_s or 0, _read(stdout), _read(stderr)) from None
        return CompletedProcess(args, returncode, _read(stdout), _read(stderr))


def check_command(
    args: str | Sequence[StrPath],
    *,
    cwd: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    timeout_s: float | None = None,
) -> subprocess.CompletedProcess[str]:
    """Like `run_command`, but a failure raises `subprocess.CalledProcessError`."""
    result = run_command(args, cwd=cwd, env=env, timeout_s=timeout_s)
    if result.returncode:
        raise CommandFailed(result.returncode, args, result.stdout, result.stderr)
    return result


def _command_line(args: object) -> str:
    if isinstance(args, (list, tuple)):
        return shlex.join(map(str, args))
    return str(args)


def _read(file: IO[bytes]) -> str:
    """Read a command's output. If it is too long, leave out the middle."""
    size = file.seek(0, os.SEEK_END)
    omitted = size - _MAX_OUTPUT_BYTES
    file.seek(0)
    data = file.read(_MAX_OUTPUT_BYTES // 2)
    if omitted > 0:
        data += f"\n[... {omitted:,} bytes omitted ...]\n".encode()
        file.seek(omitted, os.SEEK_CUR)
    data += file.read(_MAX_OUTPUT_BYTES // 2)
    return data.decode(errors="replace")
