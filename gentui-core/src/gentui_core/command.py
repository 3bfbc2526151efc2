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

SUCCESS = 0
FAILED = 1
WRONG_USAGE = 2
UNANSWERED = 3
INTERRUPTED = 130

_WRITE_FAILURES = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO)


def exit_status(command: Callable[[], int]) -> int:
    """Run a command's body and return its exit code. An error meant for a person is printed without a traceback."""
    _fill_closed_streams()
    try:
        code = command()
        sys.stdout.flush()
        return code
    except GentuiError as error:
        _print_error(error)
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if error.errno not in _WRITE_FAILURES or error.filename is not None:
            raise
        # A reader that has left, as `head` does, needs no message.
        if not isinstance(error, BrokenPipeError):
            _print_error(GentuiError("Cannot write the output", error.strerror or "", "Check where it is redirected."))
        return FAILED
    finally:
        _drop_unwritten_output()


def _fill_closed_streams() -> None:
    """Give each closed standard stream a stand-in, or the next file to be opened would take its place.

    The stand-in for standard output is read-only, so that a lost answer is a failure.
    """
    _fill_if_closed("stdin", os.O_RDONLY, "r")
    _fill_if_closed("stdout", os.O_RDONLY, "w")
    _fill_if_closed("stderr", os.O_WRONLY, "w")


def _fill_if_closed(name: str, flags: int, mode: str) -> None:
    if getattr(sys, name) is not None:
        return
    descriptor = os.open(os.devnull, flags)
    os.set_inheritable(descriptor, True)
    stream = os.fdopen(descriptor, mode, encoding="utf-8")
    setattr(sys, name, stream)
    setattr(sys, f"__{name}__", stream)


def _print_error(error: GentuiError) -> None:
    with suppress(OSError):
        print(f"error: {visible(str(error))}", file=sys.stderr, flush=True)


def _drop_unwritten_output() -> None:
    """Discard output that cannot be written. Python would otherwise try again at exit, and print its own error."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
