"""The launcher's command line: `METHOD KIND=PATH... -- COMMAND...`.

METHOD is `namespaces` or `landlock`. `layout.py` lists the kinds of rule for files, and with none, files are not
confined. `join=PATH` enters a namespace, and `network=off` refuses sockets. With no command, the launcher prints the
version of Landlock that it used.

Two words can stand alone. `wait` reads the arguments, a folder and the command's variables from stdin. `network` makes
a network, and holds it until stdin ends.
"""

from __future__ import annotations

import marshal
import os
import sys

from . import kernel, landlock, namespaces, seccomp

CANNOT_START = 125
# Python ignores SIGPIPE and SIGXFSZ, and a command would inherit that.
_IGNORED_SIGNALS = (13, 25)
_DEFAULT_ACTION = 0


def main(arguments: list[str]) -> None:
    """Do as the arguments say. If any step fails, the command does not run."""
    try:
        if arguments == ["network"]:
            _hold_network()
        elif arguments == ["wait"]:
            _wait_for_request()
        else:
            _launch(arguments, dict(os.environb))
    except OSError as error:
        reason = str(error).removeprefix(f"[Errno {error.errno}] ")
        print(f"The sandbox could not start: {reason}", file=sys.stderr)
        sys.exit(CANNOT_START)


def _hold_network() -> None:
    namespaces.make_network()
    print("ready", flush=True)
    sys.stdin.read()


def _wait_for_request() -> None:
    request = sys.stdin.buffer.read()
    if not request:  # The host has ended.
        return
    arguments, folder, env = marshal.loads(request)
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    os.chdir(folder)
    _launch([os.fsdecode(argument) for argument in arguments], env)


def _launch(arguments: list[str], env: dict[bytes, bytes]) -> None:
    end = arguments.index("--")
    _confine(arguments[0], arguments[1:end])
    _become(arguments[end + 1 :], env)


def _confine(method: str, words: list[str]) -> None:
    file_rules = []
    to_join = []
    for word in words:
        kind, _, path = word.partition("=")
        if kind == "join":
            to_join.append(path)
        elif kind != "network":
            file_rules.append((kind, path))
    namespaces.join(to_join)
    if file_rules and method == "namespaces":
        namespaces.restrict_files(file_rules)
    kernel.give_up_privileges()
    if method == "landlock" and not landlock.usable_version():
        raise OSError(f"the kernel has no Landlock of version {landlock.OLDEST_VERSION} or later")
    if file_rules and landlock.usable_version():
        landlock.restrict_files(file_rules, hide=method == "landlock")
    if "network=off" in words:
        seccomp.refuse_network()


def _become(command: list[str], env: dict[bytes, bytes]) -> None:
    if not command:
        print(landlock.usable_version())
        return
    for number in _IGNORED_SIGNALS:
        kernel.call("signal", number, _DEFAULT_ACTION)
    os.execve(command[0], command, env)
