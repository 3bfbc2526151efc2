"""Run one background process, and end all that it started when the host asks or dies.

This program runs outside the sandbox, with the standard library alone: `process_supervisor.py DESCRIPTOR COMMAND...`.
The descriptor becomes the command's stdin, and both of its output streams go to our stdout. The end of our own stdin is
the order to stop, so the kernel gives it however the host dies. On stderr we report the command's pid, and then its
return code, each on a line.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict

_GRACE_SECONDS = 3
_KILLING_SECONDS = 2
_POLL_SECONDS = 0.02
_PR_SET_CHILD_SUBREAPER = 36


class Supervisor:
    def __init__(self, stdin: int, command: list[str]) -> None:
        self._must_stop = threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: self._must_stop.set())
        self._sees_descendants = _adopt_orphans()
        self._child = subprocess.Popen(command, stdin=stdin, stderr=subprocess.STDOUT, start_new_session=True)
        os.close(stdin)
        _report(self._child.pid)
        self._reaper = threading.Thread(target=self._reap, daemon=True)

    def run(self) -> None:
        self._reaper.start()
        threading.Thread(target=self._wait_for_host, daemon=True).start()
        self._must_stop.wait()
        self._signal_all(signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._any_left() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        deadline += _KILLING_SECONDS
        # One round can miss a process that is being forked.
        while self._any_left() and time.monotonic() < deadline:
            self._signal_all(signal.SIGKILL)
            time.sleep(_POLL_SECONDS)
        if self._any_left():
            print("\n[Part of this process could not be killed. It may belong to another user.]")

    def _wait_for_host(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        self._must_stop.set()

    def _reap(self) -> None:
        """Wait until no child is left. A command that succeeds may leave a daemon, which then stands for it."""
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status = os.wait()
                if pid == self._child.pid and self._child.returncode is None:
                    self._child.returncode = os.waitstatus_to_exitcode(status)
                    _report(self._child.returncode)
                    if self._child.returncode != 0:
                        self._must_stop.set()
        self._must_stop.set()

    def _any_left(self) -> bool:
        if self._reaper.is_alive():
            return True
        return not self._sees_descendants and _send(-self._child.pid, 0)

    def _signal_all(self, number: int) -> None:
        if not self._sees_descendants:
            _send(-self._child.pid, number)
        elif self._reaper.is_alive():
            for pid in _descendants():
                _send(pid, number)


def _adopt_orphans() -> bool:
    """Make ourselves the parent of each descendant whose own parent ends, and say whether that is possible here."""
    if sys.platform != "linux" or not os.path.exists("/proc/self/stat"):
        return False
    try:
        import ctypes
    except ImportError:
        return False
    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def _descendants() -> list[int]:
    children = defaultdict(list)
    for name in filter(str.isdecimal, os.listdir("/proc")):
        # The process may have ended since the listing.
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            fields_after_name = file.read().rpartition(b")")[2].split()
            parent = int(fields_after_name[1])
            children[parent].append(int(name))
    found = children.pop(os.getpid(), [])
    for pid in found:
        found.extend(children.pop(pid, []))
    return found


def _send(pid: int, number: int) -> bool:
    """Signal a process, or with a negative number a group. Say whether it was reached."""
    try:
        os.kill(pid, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _report(number: int) -> None:
    with contextlib.suppress(BrokenPipeError):  # The host has died.
        os.write(sys.stderr.fileno(), b"%d\n" % number)


if __name__ == "__main__":
    Supervisor(int(sys.argv[1]), sys.argv[2:]).run()
