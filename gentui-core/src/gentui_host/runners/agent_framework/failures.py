"""Puts the framework's exceptions into words. Its own would print as a tuple of their message and their cause."""

from __future__ import annotations

from gentui_host.errors import describe


def describe_error(error: BaseException) -> str:
    """Return an exception's message, and where the user's code raised it."""
    return describe(error).replace(str(error), message_of(error))


def message_of(error: BaseException) -> str:
    match error.args:
        case (str(message), BaseException() as cause):
            return message if str(cause) in message else f"{message} {cause}"
    return str(error)
