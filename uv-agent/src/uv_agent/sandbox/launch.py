"""The host's side of the launcher: its command line, and finding out what this machine allows."""

from __future__ import annotations

import os
import subprocess
import sys
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Method = Literal["namespaces", "landlock"]

_FOLDER = str(Path(__file__).parent)
_START = f"import sys; sys.path.append({_FOLDER!a}); from launcher.main import main; main(sys.argv[1:])"
_PROBE_SECONDS = 20
_FAILURE_PREFIX = "The sandbox could not start: "


class NoSandbox(Exception):
    """This machine allows no sandbox. The message says why."""


def launcher_line(*arguments: str) -> list[str]:
    # -I and -S: the launcher starts unconfined, so it imports nothing from the workspace or the environment.
    return [os.path.realpath(sys.executable), "-I", "-S", "-c", _START, *arguments]


class PrivateNetwork:
    """A network with loopback alone. Scripts share it, so that one can reach the server that another started."""

    def __init__(self, env: Mapping[str, str]) -> None:
        """Make the network. It lasts for as long as this object or a process in it. Raises NoSandbox."""
        self.words: list[str] = []
        """What tells the launcher to join it."""
        pipe = subprocess.PIPE
        line = launcher_line("network")
        with subprocess.Popen(line, env=env, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as holder:
            assert holder.stdout is not None
            if not holder.stdout.readline():
                raise NoSandbox(_reason(holder.communicate()[1]))
            for name in ("user", "net"):
                self._keep(f"/proc/{holder.pid}/ns/{name}", f"/proc/self/ns/{name}")

    def _keep(self, namespace: str, ours: str) -> None:
        if os.path.samefile(namespace, ours):
            return
        handle = os.open(namespace, os.O_RDONLY)
        weakref.finalize(self, os.close, handle)
        self.words.append(f"join=/proc/{os.getpid()}/fd/{handle}")


@dataclass(frozen=True)
class Support:
    """A way of confining scripts that has been seen to work here."""

    method: Method
    landlock_version: int
    """0 if Landlock is not used."""
    network: PrivateNetwork | None

    def words(self, *, network: bool) -> list[str]:
        """Return the launcher's first arguments."""
        return _first_words(self.method, self.network, network)


def probe(rules: Sequence[str], env: Mapping[str, str], *, network: bool) -> Support:
    """Find the best method by starting a sandbox with each. It blocks. Raises NoSandbox.

    Nothing less will do: AppArmor, for one, lets a namespace be made, and then refuses its mounts.
    """
    if sys.platform != "linux":
        raise NoSandbox("the sandbox needs Linux")
    methods: list[Method] = ["namespaces", "landlock"]
    reasons = []
    for method in methods:
        try:
            return _try(method, rules, env, network)
        except (NoSandbox, OSError, subprocess.TimeoutExpired) as error:
            reasons.append(str(error))
    raise NoSandbox("; ".join(reasons))


def _try(method: Method, rules: Sequence[str], env: Mapping[str, str], network: bool) -> Support:
    private = None
    if method == "namespaces" and not network:
        private = PrivateNetwork(env)
    line = launcher_line(*_first_words(method, private, network), *rules, "--")
    tried = subprocess.run(line, env=env, input="", capture_output=True, text=True, timeout=_PROBE_SECONDS)
    if tried.returncode:
        raise NoSandbox(_reason(tried.stderr))
    return Support(method, int(tried.stdout), private)


def _first_words(method: Method, private: PrivateNetwork | None, network: bool) -> list[str]:
    if network:
        return [method]
    if private is None:
        return [method, "network=off"]
    return [method, *private.words]


def _reason(stderr: str) -> str:
    last_line = stderr.strip().rpartition("\n")[2]
    return last_line.removeprefix(_FAILURE_PREFIX) or "the launcher was killed"
