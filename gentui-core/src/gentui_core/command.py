"""How each of our commands ends."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

from gentui_core.errors import GentuiError, UsageError
from gentui_core.text import visible

__all__ = ["exit_status"]

SUCCESS, FAILED, WRONG_USAGE, UNANSWERED, INTERRUPTED = 0, 1, 2, 3, 130


def exit_status(command: Callable[[], int]) -> int:
    """Run a command's body. An error that is meant for a person is printed without a traceback."""
    try:
        return command()
    except GentuiError as error:
        print(f"error: {visible(str(error))}", file=sys.stderr, flush=True)
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
