"""Subprocesses, in the user's own environment."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import IO

    from .files import StrPath

_MAX_OUTPUT_BYTES = 32 * 1024 * 1024
_ERROR_TAIL_CHARACTERS = 4000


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
    tails = [str(text)[-_ERROR_TAIL_CHARACTERS:].rstrip() for text in streams if text]
    return "".join(f"\n{tail}" for tail in tails)


def user_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return the environment without uv's changes, with `extra` added.

    `python` and `pytest` are then the project's, not the script's.
    """
    env = dict(os.environ)
    original_values = json.loads(env.get("UV_AGENT_USER_ENV", "{}"))
    for name, value in original_values.items():
        if value is None:
            env.pop(name, None)
        else:
            env[name] = value
    return {**env, **(extra or {})}


def run_command(
    args: str | Sequence[StrPath],
    *,
    cwd: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    timeout_s: float | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a list of arguments, or a string through the shell. `env` adds to the user's environment."""
    # Files, not pipes: a background child that keeps a pipe open would hold this call past its timeout.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        try:
            returncode = subprocess.call(
                args,
                shell=isinstance(args, str),
                cwd=cwd,
                env=user_environment(env),
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                timeout=timeout_s,
            )
        except subprocess.TimeoutExpired:
            raise CommandTimedOut(args, timeout_s or 0, _read(stdout), _read(stderr)) from None
        return subprocess.CompletedProcess(args, returncode, _read(stdout), _read(stderr))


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
