"""The system calls that Python lacks."""

from __future__ import annotations

import ctypes
import os
import struct

_libc = ctypes.CDLL(None, use_errno=True)

# These are new enough to have the same number on every architecture, and too new for an older C library to name.
_NUMBERS = {
    "open_tree": 428,
    "move_mount": 429,
    "mount_setattr": 442,
    "landlock_create_ruleset": 444,
    "landlock_add_rule": 445,
    "landlock_restrict_self": 446,
}
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522
# CHOWN, DAC_OVERRIDE, FOWNER and NET_BIND_SERVICE. In a container, root often works on another user's files.
_KEPT_CAPABILITIES = 1 << 0 | 1 << 1 | 1 << 3 | 1 << 10

Argument = int | str | bytes | ctypes.Array[ctypes.c_char] | None


def call(name: str, *arguments: Argument) -> int:
    """Call a function of the C library or of the kernel. Raises OSError."""
    converted = [_for_c(argument) for argument in arguments]
    if name in _NUMBERS:
        result: int = _libc.syscall(ctypes.c_long(_NUMBERS[name]), *converted)
    else:
        result = getattr(_libc, name)(*converted)
    if result == -1:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return result


def _for_c(argument: Argument) -> object:
    if isinstance(argument, int):
        return ctypes.c_long(argument)
    if isinstance(argument, str):
        return os.fsencode(argument)
    return argument


def open_exactly(path: str) -> int:
    """Open a handle to a real path. Raises OSError if a link has since been put on the way, to lead elsewhere."""
    handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    if os.readlink(f"/proc/self/fd/{handle}") != path:
        raise OSError(f"{path} has been moved, or replaced by a link")
    return handle


def give_up_privileges() -> None:
    """Drop the capabilities that could undo the sandbox, and keep any later program from gaining them."""
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    header = struct.pack("Ii", _CAPABILITY_VERSION_3, 0)
    held = ctypes.create_string_buffer(struct.calcsize("6I"))
    call("capget", header, held)
    kept = struct.unpack("6I", held.raw)[1] & _KEPT_CAPABILITIES
    call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
