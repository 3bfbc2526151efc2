"""Remembers which tests of each suite did not pass, for `--failed`."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gentui.paths import state_folder
from gentui.suite.model import Case
from gentui.suite.results.result import Result
from gentui_core import UsageError
from gentui_core.protocol.wire import new_id, parse_json

VERSION = 1
_DIGEST_LENGTH = 16


class _LastRun(NamedTuple):
    suite: str
    folder: str
    """Where the suite was last run from."""
    failed: set[str]
    """A digest of each test's key, since a name may hold a secret."""


def failed_last_time(cases: list[Case]) -> list[Case]:
    """Return the tests that did not pass when they last ran. Raises UsageError for a suite that has never run."""
    failed: dict[Path, set[str]] = {}
    for path in dict.fromkeys(case.path for case in cases):
        last_run = _read(_file_for(path))
        if last_run is None:
            raise UsageError(f"{path} has not been run yet", fix="Run it once without --failed.")
        failed[path] = last_run.failed
    return [case for case in cases if _digest(case.key) in failed[case.path]]


def suites_with_failures() -> list[Path]:
    """Return the suites that were last run from this folder, and have failures. Raises UsageError if none was run."""
    last_runs = [_read(file) for file in _folder().glob("*.json")]
    from_here = [run for run in last_runs if run and run.folder == str(Path.cwd()) and os.path.isfile(run.suite)]
    if not from_here:
        raise UsageError("No suite has been run from this folder", fix="Name a suite, and run it without --failed.")
    return sorted(Path(os.path.relpath(run.suite)) for run in from_here if run.failed)


def remember(results: Iterable[Result]) -> None:
    """Note how these tests ended. What is known of the other tests of their suites stays. Raises OSError."""
    by_suite: dict[Path, list[Result]] = {}
    for result in results:
        if result.is_finished:
            by_suite.setdefault(result.plan.case.path, []).append(result)
    for suite, finished in by_suite.items():
        file = _file_for(suite)
        last_run = _read(file)
        failed = last_run.failed if last_run else set()
        failed -= {_digest(result.plan.case.key) for result in finished}
        failed |= {_digest(result.plan.case.key) for result in finished if result.status != "passed"}
        data = {"version": VERSION, "suite": str(suite.resolve()), "folder": str(Path.cwd()), "failed": sorted(failed)}
        file.parent.mkdir(parents=True, exist_ok=True)
        temporary = file.with_suffix(f".{new_id()}.tmp")
        temporary.write_text(json.dumps(data), "utf-8")
        temporary.replace(file)


def _read(file: Path) -> _LastRun | None:
    try:
        data = parse_json(file.read_text("utf-8", errors="replace"))
    except OSError:
        return None
    if not isinstance(data, dict) or data.get("version") != VERSION or not isinstance(data.get("failed"), list):
        return None
    return _LastRun(str(data.get("suite")), str(data.get("folder")), {str(digest) for digest in data["failed"]})


def _folder() -> Path:
    return state_folder() / "last-runs"


def _file_for(suite: Path) -> Path:
    return _folder() / f"{_digest(str(suite.resolve()))}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:_DIGEST_LENGTH]
