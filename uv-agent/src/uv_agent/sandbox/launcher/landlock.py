"""Confinement by Landlock. Alone, it guards the content of files. Beside namespaces, it adds signals and sockets."""

from __future__ import annotations

import os
import stat
import struct

from .kernel import call, open_exactly

# Before version 3, any file can be truncated.
OLDEST_VERSION = 3
SIGNALS_VERSION = 6
SOCKETS_VERSION = 9

_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_CHANGE_FOLDER = 0b11_1111_1111 << 4  # Making, removing and moving entries of every kind.
_TRUNCATE = 1 << 14
_CONNECT = 1 << 16
_WRITE = _WRITE_FILE | _CHANGE_FOLDER | _TRUNCATE
_OWN_SIGNALS_AND_ABSTRACT_SOCKETS = 0b11
_ASK_FOR_VERSION = 1
_PATH_RULE = 1

_RIGHTS = {
    "write": _WRITE | _READ_FILE | _CONNECT,
    "device": _WRITE_FILE | _TRUNCATE,
    "read": _READ_FILE,
    "socket": _CONNECT,
}
_SHARED_MEMORY = "/dev/shm"
_TERMINALS = ("/dev/ptmx", "/dev/pts")


def usable_version() -> int:
    """Return the kernel's version of Landlock, or 0 if it has none that will do."""
    try:
        version = call("landlock_create_ruleset", None, 0, _ASK_FOR_VERSION)
    except OSError:
        return 0
    return version if version >= OLDEST_VERSION else 0


def restrict_files(rules: list[tuple[str, str]], *, hide: bool) -> None:
    """Allow writes only where `rules` do. With `hide`, also refuse to read what they hide."""
    version = usable_version()
    handled = _WRITE
    if hide:
        handled |= _READ_FILE
    if version >= SOCKETS_VERSION:
        handled |= _CONNECT
    scope = _OWN_SIGNALS_AND_ABSTRACT_SOCKETS if version >= SIGNALS_VERSION else 0
    attributes = struct.pack("3Q", handled, 0, scope)
    ruleset = call("landlock_create_ruleset", attributes, len(attributes), 0)
    for kind, path in [*rules, *_usual_rules()]:
        if kind in _RIGHTS:
            _allow(ruleset, open_exactly(path), _RIGHTS[kind] & handled)
    if hide:
        for path in _all_but({path for kind, path in rules if kind in ("hide", "empty")}):
            _allow_reading(ruleset, path)
    call("landlock_restrict_self", ruleset, 0)
    os.close(ruleset)


def _usual_rules() -> list[tuple[str, str]]:
    """Return the rules that multiprocessing and pseudo-terminals need."""
    rules = [("write", _SHARED_MEMORY), *(("device", path) for path in _TERMINALS)]
    return [(kind, os.path.realpath(path)) for kind, path in rules if os.path.exists(path)]


def _allow(ruleset: int, handle: int, rights: int) -> None:
    if not stat.S_ISDIR(os.fstat(handle).st_mode):
        rights &= ~_CHANGE_FOLDER
    if rights:
        call("landlock_add_rule", ruleset, _PATH_RULE, struct.pack("=Qi", rights, handle), 0)
    os.close(handle)


def _allow_reading(ruleset: int, path: str) -> None:
    try:
        handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:  # It has gone since it was listed, or is closed to this user.
        return
    _allow(ruleset, handle, _READ_FILE)


def _all_but(hidden: set[str]) -> list[str]:
    """List the paths that hold all of the disk but `hidden`. A rule can only allow, and it covers all below it."""
    folders = set()
    for path in hidden:
        while path != "/":
            path = os.path.dirname(path)
            folders.add(path)
    if not folders:
        return ["/"]
    readable = [folder for folder in folders - hidden if os.access(folder, os.R_OK)]
    entries = {os.path.join(folder, name) for folder in readable for name in os.listdir(folder)}
    return list(entries - folders - hidden)
