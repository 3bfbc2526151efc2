"""Processes that outlive the script. The host starts them and owns them."""

from __future__ import annotations

import os
import shutil
import socket
import time
from collections import deque

from .commands import _command_environment, _last_lines
from .echo import print_if_unused
from .host import call_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from .files import StrPath

_POLL_SECONDS = 0.05
_FIRST_WAIT_SECONDS = 1
"""How long a new process is watched if there is nothing to wait for. Most that fail do so in this time."""
_PORTS = range(1, 65536)


class ProcessOutput(str):
    """What a process has printed, as plain text. Printing it gives the end of that, and the process's state."""

    name = ""
    running = False
    returncode: int | None = None
    """None while it runs, and negative if a signal ended it."""
    state = ""

    def __str__(self) -> str:
        status = f"[{self.name} {self.state}]"
        if not self.strip():
            return f"{status} No output."
        return f"{_last_lines(self)}\n{status}"


def start_process(
    args: str | Sequence[StrPath],
    name: str | None = None,
    *,
    cwd: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    wait_for: int | str | None = None,
    timeout_s: float = 30,
) -> ProcessOutput:
    """Start a command as `run_command` would, and leave it running until it is stopped or uv-agent ends.

    `wait_for` is a local port that it will open, or a text that it will print. Raises RuntimeError if it ends first, or
    fails at once, and TimeoutError after `timeout_s`. The result is printed if it goes unused.
    """
    folder = os.path.abspath(cwd or ".")
    variables = {key: str(value) for key, value in _command_environment(cwd, env).items()}
    variables.pop("UV_AGENT_CHANNEL", None)  # It closes when this script ends.
    command = args if isinstance(args, str) else [str(each) for each in args]
    _check_command(command, folder, variables)
    if wait_for is not None and not isinstance(wait_for, str):
        _check_port(wait_for, name)

    name = call_host("start_process", args=command, name=name, cwd=folder, env=variables)
    assert name is not None
    if wait_for is None:
        output = _wait_for_end(name, _FIRST_WAIT_SECONDS)
    else:
        output = _wait_until_ready(name, wait_for, timeout_s)
    if output.returncode:
        raise RuntimeError(f"The process failed at once.\n{output}")
    print_if_unused(str(output))
    return output


def process_output(name: str | ProcessOutput, *, wait_s: float = 0) -> ProcessOutput:
    """Return a process's output and state, after waiting up to `wait_s` for its end. Print them if they go unused."""
    output = _wait_for_end(_name_of(name), wait_s)
    print_if_unused(str(output))
    return output


def stop_process(name: str | ProcessOutput) -> ProcessOutput:
    """End a process and all that it started, and return its output. If that goes unused, print its state alone."""
    output = _ask_host("stop_process", _name_of(name))
    print_if_unused(f"[{output.name} {output.state}]")
    return output


def _name_of(process: str | ProcessOutput) -> str:
    return process.name if isinstance(process, ProcessOutput) else process


def _ask_host(method: str, name: str) -> ProcessOutput:
    reply = call_host(method, name=name)
    output = ProcessOutput(reply.pop("output"))
    vars(output).update(reply)
    return output


def _check_command(command: str | list[str], folder: str, variables: Mapping[str, str]) -> None:
    """Raise what `run_command` would for a folder or a program that is missing."""
    if not os.path.isdir(folder):
        raise FileNotFoundError(f"{folder}: no such folder.")
    if isinstance(command, str) or not command:
        return
    program = command[0]
    if os.sep in program:
        found = os.path.exists(os.path.join(folder, program))
    else:
        places = [os.path.join(folder, place) for place in os.get_exec_path(variables)]
        found = shutil.which(program, path=os.pathsep.join(places)) is not None
    if not found:
        raise FileNotFoundError(f"{program}: no such program.")


def _check_port(port: int, name: str | None) -> None:
    """Refuse a port that is open already, since the new process would then pass for ready."""
    if port not in _PORTS:
        raise ValueError(f"wait_for takes a port number or a text, not {port!r}.")
    if _is_open(port):
        own = f"stop_process({name!r})" if name else "stop_process"
        raise RuntimeError(f"Port {port} is in use, so nothing was started. If that is yours, call {own} first.")


def _is_open(port: int) -> bool:
    """Say whether a local port takes connections. The script tries it, since a sandbox can have its own network."""
    for address in ("127.0.0.1", "::1"):
        try:
            socket.create_connection((address, port), timeout=1).close()
        except OSError:
            continue
        return True
    return False


def _wait_until_ready(name: str, sign: int | str, seconds: float) -> ProcessOutput:
    """Return a process's output once it has printed the text or opened the port."""
    for output in _poll(name, seconds):
        is_ready = sign in output if isinstance(sign, str) else _is_open(sign)
        if is_ready:
            return output
    awaited = f"printed {sign!r}" if isinstance(sign, str) else f"opened port {sign}"
    if output.running:
        raise TimeoutError(f"The process has not {awaited} after {seconds:g} s.\n{output}")
    raise RuntimeError(f"The process ended before it {awaited}.\n{output}")


def _wait_for_end(name: str, seconds: float) -> ProcessOutput:
    """Return a process's output once it has ended, or else after `seconds`."""
    [last] = deque(_poll(name, seconds), maxlen=1)
    return last


def _poll(name: str, seconds: float) -> Iterator[ProcessOutput]:
    """Yield a process's output at least once, and again until it has ended or `seconds` have passed."""
    deadline = time.monotonic() + seconds
    while True:
        output = _ask_host("process_output", name)
        yield output
        if not output.running or time.monotonic() >= deadline:
            return
        time.sleep(_POLL_SECONDS)
