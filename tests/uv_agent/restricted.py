"""Run uv-agent as another machine or user would have it: `python restricted.py [--block NAME]... [--as-user] ARGS`.

Calls are blocked by a real seccomp filter, as a container does it. All of this holds for this process alone.
"""

import argparse
import ctypes
import os
import struct
import sys
from pathlib import Path

USER = 54321
UNSHARE = {"x86_64": 272, "aarch64": 97}
libc = ctypes.CDLL(None, use_errno=True)


def checked(result):
    if result == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def block(number):
    steps = [(0x20, 0, 0, 0), (0x15, 0, 1, number), (0x06, 0, 0, 0x50001), (0x06, 0, 0, 0x7FFF0000)]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    checked(libc.prctl(38, 1, 0, 0, 0))
    checked(libc.prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0))


def become_user(needed):
    """Python or the test's files may lie in a folder that only root can enter, so give the user a view past it."""
    checked(libc.unshare(0x20000))
    checked(libc.mount(None, b"/", None, 0x44000, None))
    folder = os.getcwd()
    handles = {path: os.open(path, os.O_PATH) for path in sorted(Path(path).resolve() for path in needed)}
    for path, handle in handles.items():
        for closed in [parent for parent in reversed(path.parents) if parent.exists()]:
            if closed.exists() and not closed.stat().st_mode & 1 and closed.stat().st_uid != USER:
                checked(libc.mount(b"tmpfs", bytes(closed), b"tmpfs", 0, b"mode=755"))
        if not path.exists():
            path.mkdir(parents=True)
            checked(libc.mount(b"/proc/self/fd/%d" % handle, bytes(path), None, 0x5000, None))
    os.chdir(folder)
    os.setgroups([])
    os.setgid(USER)
    os.setuid(USER)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--block", action="append", default=[], choices=["namespaces", "landlock"])
    parser.add_argument("--as-user", metavar="FOLDER")
    options, arguments = parser.parse_known_args()
    if options.as_user:
        os.umask(0o022)
        become_user([sys.base_prefix, sys.prefix, Path(__file__).parents[2], options.as_user])
    for name in options.block:
        block(UNSHARE[os.uname().machine] if name == "namespaces" else 444)
    os.execv(sys.executable, [sys.executable, "-m", "uv_agent", *arguments])
