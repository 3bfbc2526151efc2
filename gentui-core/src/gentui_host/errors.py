"""Puts the child's failures into words."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterator

from gentui_host.user_files import is_our_file, is_user_file

_PLUMBING_FOLDERS = ("importlib", "asyncio", "futures")
_READING_A_VARIABLE = type(os.environ).__getitem__.__code__


class HostError(Exception):
    """A failure that is meant for a person. The parent shows it as one of its own errors."""

    def __init__(self, title: str, detail: str = "", fix: str = "", *, missing_module: str = "") -> None:
        super().__init__(title, detail, fix)
        self.title = title
        self.detail = detail
        self.fix = fix
        self.missing_module = missing_module
        """A module that this environment lacks, or has in a version that does not work."""

    def __str__(self) -> str:
        return "\n".join(part for part in (self.title, self.detail, self.fix) if part)

    def to_wire(self) -> dict[str, str]:
        return {"title": self.title, "detail": self.detail, "fix": self.fix, "missing_module": self.missing_module}


def user_traceback(error: BaseException) -> str:
    """Return the traceback without our frames, and without those of importlib and asyncio."""
    report = traceback.TracebackException.from_exception(error)
    _drop_plumbing(report)
    return "".join(report.format()).rstrip()


def describe(error: BaseException) -> str:
    """Return an exception's message, and the last line of the user's own code that it passed through."""
    error = sole_error(error)
    lines = [str(error) or type(error).__name__]
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_user_file(frame.filename)]
    if frames:
        last = frames[-1]
        lines.append(f"Raised at {os.path.basename(last.filename)}:{last.lineno}, in {last.name}.")
    if fix := unset_variable_fix(error):
        lines.append(fix)
    return "\n".join(lines)


def unset_variable_fix(error: BaseException) -> str:
    """Return the fix if `os.environ[NAME]` raised the error, or else "". A missing API key often looks like that."""
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    if not isinstance(error, KeyError) or codes[-1:] != [_READING_A_VARIABLE]:
        return ""
    return f"The environment variable {error.args[0]} is not set. Set it in your shell, or in the project's .env file."


def sole_error(error: BaseException) -> BaseException:
    """Return the one exception in an exception group, which a task group wraps around a tool's failure."""
    members = getattr(error, "exceptions", None)
    if isinstance(members, tuple) and len(members) == 1:
        return sole_error(members[0])
    return error


def missing_module_of(error: BaseException) -> str:
    """Return the module whose import failed, or "". Libraries often raise an error of their own from that one."""
    names = [cause.name for cause in _error_and_causes(error) if isinstance(cause, ImportError) and cause.name]
    return names[-1] if names else ""


def user_files_in(error: BaseException) -> set[str]:
    """Return the user's files that took part in a failure.

    A module that failed to import is not in `sys.modules`, and it is the one that the user will edit next.
    """
    files: set[str] = set()
    for cause in _error_and_causes(error):
        files.update(frame.f_code.co_filename for frame, _ in traceback.walk_tb(cause.__traceback__))
        if isinstance(cause, SyntaxError) and cause.filename:
            files.add(cause.filename)
    return {file for file in files if is_user_file(file)}


def _error_and_causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _drop_plumbing(report: traceback.TracebackException) -> None:
    report.stack[:] = [frame for frame in report.stack if not _is_plumbing(frame.filename)]
    members = getattr(report, "exceptions", None) or []
    for inner in (report.__cause__, report.__context__, *members):
        if inner is not None:
            _drop_plumbing(inner)


def _is_plumbing(filename: str) -> bool:
    if filename.startswith("<frozen ") or is_our_file(filename):
        return True
    folder = os.path.basename(os.path.dirname(filename))
    return folder in _PLUMBING_FOLDERS and not is_user_file(filename)
