"""Errors that are meant for a person: what happened, and what to do about it."""

from __future__ import annotations

from typing import Literal, TypeAlias

TransportKind: TypeAlias = Literal["transport", "unreachable", "cut-short"]
ErrorKind: TypeAlias = Literal["usage", "protocol", "other"] | TransportKind


class GentuiError(Exception):
    """The root of every error that is shown without a traceback."""

    kind: ErrorKind = "other"
    """What went wrong, for code to act on. The wording of the title may change, and kinds may be added."""

    def __init__(self, title: str, detail: str = "", fix: str = "") -> None:
        super().__init__(title, detail, fix)
        self.title = title
        self.detail = detail
        self.fix = fix

    def __str__(self) -> str:
        return "\n".join(part for part in (self.title, self.detail, self.fix) if part)


class UsageError(GentuiError):
    """A flag, file or call was wrong, and nothing was sent."""

    kind = "usage"


class TransportError(GentuiError):
    """The backend could not be reached, refused the request, or broke off.

    Its kind is `unreachable` if no connection was made, `cut-short` if the stream ended before the run did, and
    otherwise `transport`.
    """

    def __init__(self, title: str, detail: str = "", fix: str = "", *, kind: TransportKind = "transport") -> None:
        super().__init__(title, detail, fix)
        self.kind = kind


class ProtocolError(GentuiError):
    """The backend sent something that AG-UI forbids and that cannot be repaired."""

    kind = "protocol"
