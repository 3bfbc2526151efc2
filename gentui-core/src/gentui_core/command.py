"""How each of our commands ends."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from gentui_core.errors import GentuiError, UsageError
from gentui_core.text import visible

__all__ = ["exit_status"]

SUCCESS, FAILED, WRONG_USAGE, UNANSWERED, INTERRUPTED = 0, 1, 2, 3, 130

_WRITE_FAILURES = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO)


def exit_status(command: Callable[[], int]) -> int:
    """Run a command's body. An error that is meant for a person is printed without a traceback."""
    _fill_closed_streams()
    try:
        code = command()
        sys.stdout.flush()
        return code
    except GentuiError as error:
        _complain(error)
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if error.errno not in _WRITE_FAILURES or error.filename is not None:
            raise
        # A reader that has left, as `head` does, is nothing to complain of.
        if not isinstance(error, BrokenPipeError):
            _complain(GentuiError("Cannot write the output", error.strerror or "", "Check where it is redirected."))
        return FAILED
    finally:
        _drop_unwritten_output()


def _fill_closed_streams() -> None:
    """Give each closed standard stream a stand-in, or the next file to be opened would take its place.

    That of standard output refuses what is written, so that a lost answer is a failure.
    """
    for name, flags, mode in (("stdin", os.O_RDONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, flags)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, encoding="utf-8"))
            setattr(sys, f"__{name}__", getattr(sys, name))


def _complain(error: GentuiError) -> None:
    with suppress(OSError):
        print(f"error: {visible(str(error))}", file=sys.stderr, flush=True)


def _drop_unwritten_output() -> None:
    """Python would otherwise try again at exit, and print its own complaint."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
