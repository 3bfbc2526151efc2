"""Which files the user's own git would ignore. Snapshots hold only the small ones, and never show their content."""

from __future__ import annotations

import contextlib
import os
import subprocess
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from uv_agent.paths import write_private
from uv_agent.undo.git import ObjectStore, UndoOff, start_git
from uv_agent.undo.repository import Repository, ask_git

_ALWAYS_IGNORED = b"\n__pycache__/\nnode_modules/\n"
_ANSWER_SECONDS = 20
_BATCH_BYTES = 4096
_FIELDS_IN_ANSWER = 4
_PATTERN_FIELD = 2
_ANY_NAME = "any-name-at-all"


@dataclass(frozen=True)
class IgnoreRules:
    root: Path
    """The work tree. Inside a repository it is that one's root, so that each .gitignore above the workspace counts."""
    prefix: str = ""
    """The workspace's path from `root`, with a slash at the end. It is empty if the two are one."""
    excludes: bytes = b""
    """The patterns that are in no .gitignore, for the store's `info/exclude`."""
    tracked: dict[str, set[str]] = field(default_factory=dict)
    """The names that the repository tracks in each folder. A folder's key ends with a slash, or is empty."""
    outer_files: tuple[Path, ...] = ()
    """The files of patterns that a snapshot does not list."""

    def stamps(self) -> list[int | None]:
        """Return what changes when one of the `outer_files` does."""
        return [os.stat(path).st_ctime_ns if os.path.exists(path) else None for path in self.outer_files]


def read_ignore_rules(workspace: Path, repository: Repository | None) -> IgnoreRules:
    """Ask the user's git what applies in a workspace. It blocks."""
    exclude_files = []
    if configured := ask_git(workspace, "config", "--path", "core.excludesFile").strip():
        exclude_files.append(workspace / configured)
    root = workspace
    tracked = {}
    if repository:
        root = repository.root
        exclude_files.append(repository.exclude_file)
        tracked = _names_by_folder(ask_git(workspace, "ls-files", "-z").split("\0"))
    prefix = "" if root == workspace else f"{workspace.relative_to(root).as_posix()}/"
    users_patterns = b"\n".join(path.read_bytes() for path in exclude_files if os.path.isfile(path))
    above = [folder / ".gitignore" for folder in workspace.parents if folder.is_relative_to(root)]
    return IgnoreRules(root, prefix, users_patterns + _ALWAYS_IGNORED, tracked, (*exclude_files, *above))


def _names_by_folder(paths: list[str]) -> dict[str, set[str]]:
    tracked: dict[str, set[str]] = {}
    for path in paths:
        rest = path
        while rest:
            rest, slash, name = rest.rpartition("/")
            names = tracked.setdefault(rest + slash, set())
            if name in names:
                break
            names.add(name)
    return tracked


class IgnoreChecker:
    """Asks git about paths as they are met. git is started at the first question, since most snapshots have none."""

    def __init__(self, objects: ObjectStore, rules: IgnoreRules) -> None:
        self._objects = objects
        self._rules = rules
        self._process: subprocess.Popen[bytes] | None = None
        self._cleanup = contextlib.ExitStack()
        self._allows_by_name: bool | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._cleanup.close()

    def ignores(self, path: str) -> bool:
        """Say whether a pattern ignores a path of the workspace. Raises UndoOff."""
        return bool(self.ignored_among([path]))

    def ignored_among(self, paths: list[str]) -> set[str]:
        """Return those of the paths that a pattern ignores. Raises UndoOff."""
        ignored = set()
        # A batch has to fit in the pipe, or we and git could each wait for the other to read.
        longest = max((len(os.fsencode(self._question(path))) for path in paths), default=1)
        step = max(_BATCH_BYTES // longest, 1)
        for start in range(0, len(paths), step):
            batch = paths[start : start + step]
            for path, pattern in zip(batch, self._last_patterns(batch), strict=True):
                if pattern and not pattern.startswith(b"!"):
                    ignored.add(path)
        return ignored

    def ignores_contents(self, folder: str) -> bool:
        """Say whether a folder's files are ignored whatever their names, as with `logs/*`, or `*` within it.

        Where the rules ignore everything but what they name, that holds of every folder, and so says nothing.
        """
        if self._allows_by_name is None:
            self._allows_by_name = self.ignores(_ANY_NAME)
        return not self._allows_by_name and self.ignores(f"{folder}/{_ANY_NAME}")

    def _question(self, path: str) -> str:
        # Without the dot, git would read a colon at the start as one of its own instructions.
        return f"./{self._rules.prefix}{path}\0"

    def _last_patterns(self, paths: list[str]) -> list[bytes]:
        """Return the last pattern that matches each path, or an empty one."""
        process = self._process or self._start()
        assert process.stdin is not None and process.stdout is not None
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(os.fsencode("".join(map(self._question, paths))))
            process.stdin.flush()
        answers = b""
        while answers.count(b"\0") < len(paths) * _FIELDS_IN_ANSWER:
            more = os.read(process.stdout.fileno(), 2**16)
            if not more:
                raise UndoOff("git could not tell which files are ignored.", "Check this folder's .gitignore files.")
            answers += more
        return answers.split(b"\0")[_PATTERN_FIELD::_FIELDS_IN_ANSWER]

    def _start(self) -> subprocess.Popen[bytes]:
        write_private(self._objects.folder / "info/exclude", self._rules.excludes)
        env = {**self._objects.environment, "GIT_WORK_TREE": str(self._rules.root), "GIT_FLUSH": "1"}
        options = ("--stdin", "-z", "--verbose", "--non-matching", "--no-index")
        self._process = start_git("check-ignore", *options, cwd=self._rules.root, env=env, stderr=subprocess.DEVNULL)
        self._cleanup.enter_context(self._process)
        self._cleanup.callback(self._process.kill)
        # git waits for ever at a .gitignore that is a named pipe.
        watchdog = threading.Timer(_ANSWER_SECONDS, self._process.kill)
        watchdog.daemon = True
        watchdog.start()
        self._cleanup.callback(watchdog.cancel)
        return self._process
