"""Finds the exception behind an error that Agno reports."""

from __future__ import annotations

import logging
import sys
from contextvars import ContextVar
from typing import Any

from gentui_host.errors import describe
from gentui_host.framework import trace_exception

logged_errors: ContextVar[list[BaseException]] = ContextVar("gentui_agno_errors")


def cause_of(failure: Any) -> tuple[str, str | None]:
    """Return the message and the code for a RunError event, from its exception if Agno has logged that."""
    error = logged_error_with(failure.content)
    if error is not None:
        return describe(error), type(error).__name__
    return failure.content or "The run failed.", failure.error_type


def logged_error_with(text: Any) -> BaseException | None:
    """Return the newest exception of this run that has this text or, with None, any text."""
    return next((error for error in reversed(logged_errors.get([])) if text in (str(error), None)), None)


def trace_logged_error(record: logging.LogRecord) -> bool:
    """Trace the exception that Agno is logging, and let the record pass. Its events hold only an error's text."""
    error = sys.exc_info()[1]
    logged = logged_errors.get(None)
    if record.levelno >= logging.ERROR and error is not None and logged is not None and error not in logged:
        logged.append(error)
        trace_exception(error)
    return True
