"""Errors that are meant for a person: what happened, and what to do about it."""

from __future__ import annotations


class GentuiError(Exception):
    """The root of every error that is shown without a traceback."""

    def __init__(self, title: str, detail: str = "", fix: str = "") -> None:
        super().__init__(title, detail, fix)
        self.title = title
        self.detail = detail
        self.fix = fix

    def __str__(self) -> str:
        return "\n".join(part for part in (self.title, self.detail, self.fix) if part)


class UsageError(GentuiError):
    """A flag, file or call was wrong, and nothing was sent."""


class TransportError(GentuiError):
    """The backend could not be reached, refused the request, or broke off."""


class ProtocolError(GentuiError):
    """The backend sent something that AG-UI forbids and that cannot be repaired."""
