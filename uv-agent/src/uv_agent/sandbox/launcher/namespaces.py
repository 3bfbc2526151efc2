"""Confinement by namespaces: a read-only view of the disk, and a network that holds only loopback."""

from __future__ import annotations

import os
import stat
import struct

from .kernel import call, open_exactly

_NEW_MOUNTS = 0x20000
_NEW_USER = 0x10000000
_NEW_NETWORK = 0x40000000

_MS_BIND = 0x1000
_MS_PRIVATE_RECURSIVELY = 0x40000 | 0x4000
_AT_FDCWD = -100
_AT_EMPTY_PATH = 0x1000
_AT_RECURSIVE = 0x8000
_OPEN_TREE_CLONE = 1
_MOVE_MOUNT_F_EMPTY_PATH = 4
_READ_ONLY = 1
_NO_DEVICES = 4

_AF_INET = 2
_SOCK_DGRAM = 2
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1


def _unshare(namespace: int) -> None:
    """Enter a new namespace, inside a new user namespace unless we have the right to do without."""
    try:
        call("unshare", namespace)
    except PermissionError:
        user = os.geteuid()
        group = os.getegid()
        call("unshare", _NEW_USER | namespace)
        _write("/proc/self/setgroups", "deny")
        _write("/proc/self/uid_map", f"{user} {user} 1")
        _write("/proc/self/gid_map", f"{group} {group} 1")


def _write(path: str, text: str) -> None:
    with open(path, "wb", buffering=0) as file:
        file.write(text.encode())


def make_network() -> None:
    """Enter a network that has loopback and nothing else."""
    _unshare(_NEW_NETWORK)
    socket = call("socket", _AF_INET, _SOCK_DGRAM, 0)
    call("ioctl", socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    os.close(socket)


def join(paths: list[str]) -> None:
    """Enter the namespaces at `paths`, in order."""
    # All are opened first: from inside a user namespace, the host's descriptors are out of reach.
    handles = [os.open(path, os.O_RDONLY) for path in paths]
    for handle in handles:
        call("setns", handle, 0)


def restrict_files(rules: list[tuple[str, str]]) -> None:
    """Make every mount read-only, and then mount what `rules` name over that, the shortest path first."""
    folder = os.getcwd()
    _unshare(_NEW_MOUNTS)
    call("mount", None, "/", None, _MS_PRIVATE_RECURSIVELY, None)
    # Copies are taken before anything changes, so that a writable one keeps the flags that it has outside.
    copies = {path: _copy_for(kind, path) for kind, path in rules if kind not in ("empty", "socket")}
    _set_flags(_AT_FDCWD, "/", _READ_ONLY | _NO_DEVICES, _AT_RECURSIVE)
    _mount_private_devices()
    for kind, path in sorted(rules, key=lambda rule: len(rule[1])):
        if kind == "empty":
            os.makedirs(path, exist_ok=True)  # It may be inside another that is empty.
            call("mount", "tmpfs", path, "tmpfs", 0, "mode=700")
        elif kind != "socket":
            _attach(copies[path], path)
    for kind, path in rules:
        if kind == "empty":
            _set_flags(_AT_FDCWD, path, _READ_ONLY, 0)
    os.chdir(folder)  # The old working folder is on a mount that is now read-only.


def _copy_for(kind: str, path: str) -> int:
    """Make the detached mount that a rule puts at its path."""
    source = open_exactly(os.devnull if kind == "hide" else path)
    flags = _OPEN_TREE_CLONE | os.O_CLOEXEC | _AT_EMPTY_PATH | _AT_RECURSIVE
    copy = call("open_tree", source, "", flags)
    if kind == "device":  # A device can be written on a read-only mount, but its mode cannot be changed.
        _set_flags(copy, "", _READ_ONLY, _AT_EMPTY_PATH | _AT_RECURSIVE)
    elif kind != "write":
        _set_flags(copy, "", _READ_ONLY | _NO_DEVICES, _AT_EMPTY_PATH | _AT_RECURSIVE)
    return copy


def _set_flags(handle: int, path: str, flags: int, lookup: int) -> None:
    attributes = struct.pack("4Q", flags, 0, 0, 0)
    call("mount_setattr", handle, path, lookup, attributes, len(attributes))


def _attach(copy: int, path: str) -> None:
    if not os.path.lexists(path):  # It is inside a folder that has just been replaced by an empty one.
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if stat.S_ISDIR(os.fstat(copy).st_mode):
            os.mkdir(path)
        else:
            os.close(os.open(path, os.O_CREAT))
    call("move_mount", copy, "", _AT_FDCWD, path, _MOVE_MOUNT_F_EMPTY_PATH)


def _mount_private_devices() -> None:
    """Give the command shared memory and terminals of its own, so that it cannot reach the user's."""
    call("mount", "tmpfs", "/dev/shm", "tmpfs", 0, None)
    call("mount", "devpts", "/dev/pts", "devpts", 0, "newinstance,ptmxmode=0666,mode=620")
    call("mount", "/dev/pts/ptmx", "/dev/ptmx", None, _MS_BIND, None)
