"""Switching the network off without a namespace, by refusing to make sockets. Loopback goes with it."""

from __future__ import annotations

import ctypes
import errno
import os
import struct

from .kernel import call

# Each machine's audit number, and the number of its socket() call.
_MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
_IO_URING_SETUP = 425  # A ring can make sockets without socket().
_FIRST_X32_CALL = 0x40000000
_AF_UNIX = 1

_LOAD = 0x20
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_RETURN = 0x06
_CALL_OFFSET = 0
_MACHINE_OFFSET = 4
_FIRST_ARGUMENT_OFFSET = 16
_ALLOW = 0x7FFF0000
_REFUSE = 0x50000 | errno.EPERM
_PR_SET_SECCOMP = 22
_FILTER_MODE = 2


def refuse_network() -> None:
    """Refuse every kind of socket but Unix sockets."""
    name = os.uname().machine
    if name not in _MACHINES:
        raise OSError(f"the network cannot be switched off on {name}")
    machine, socket = _MACHINES[name]
    # Each step is an operation, how many steps to skip if it holds, how many if it does not, and a value.
    steps = [
        (_LOAD, 0, 0, _MACHINE_OFFSET),
        (_IF_EQUAL, 0, 7, machine),
        (_LOAD, 0, 0, _CALL_OFFSET),
        (_IF_AT_LEAST, 5, 0, _FIRST_X32_CALL),
        (_IF_EQUAL, 4, 0, _IO_URING_SETUP),
        (_IF_EQUAL, 0, 2, socket),
        (_LOAD, 0, 0, _FIRST_ARGUMENT_OFFSET),
        (_IF_EQUAL, 0, 1, _AF_UNIX),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _REFUSE),
    ]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    call("prctl", _PR_SET_SECCOMP, _FILTER_MODE, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0)
