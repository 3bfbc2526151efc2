"""File locks that the operating system frees when their process dies."""

from __future__ import annotations

import os
import sys

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

# Windows locks bar readers too, so the lock covers one byte that no file reaches.
_WINDOWS_LOCK_OFFSET = 2**31 - 2


def try_lock(fd: int) -> bool:
    """Take an exclusive lock on an open file without waiting, and return whether it was free. Closing `fd` frees it.

    On Windows this moves the file's position, so open the file for appending or seek before the next read or write.
    """
    if sys.platform == "win32":
        os.lseek(fd, _WINDOWS_LOCK_OFFSET, os.SEEK_SET)
        try:
            msvcrt.locking(fd, msvcrt.LK_NBLCK, 1)
        except OSError:
            return False
    else:
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True
