"""A git object store of our own, which no setting or attribute of the user's can make alter a byte."""

from __future__ import annotations

import contextlib
import io
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from gentui_core.errors import UsageError
from gentui_core.jsonl import JsonlWriter, private_folder
from gentui_core.locks import try_lock
from uv_agent.paths import write_private

_ATTRIBUTES = b"* -text -eol -filter -ident -working-tree-encoding !diff\n"
_SETTINGS = ("core.looseCompression=1", "core.quotePath=false", "core.fsync=none")
_LOCK_POLL_SECONDS = 0.02
_ERROR_CHARACTERS = 500


class UndoOff(UsageError):
    """Snapshots cannot be taken or read here."""

    def __init__(self, why: str, fix: str = "") -> None:
        super().__init__("Undo is off", why, fix)


def git(
    *args: str, cwd: Path, env: Mapping[str, str] | None = None, input: bytes = b"", timeout: float | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Run git. Variables such as GIT_DIR, which a git hook or alias leaves behind, are not passed on."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        return subprocess.run(
            # A repository's own config can name a program as its file monitor.
            ["git", "-c", "core.fsmonitor=false", *args],
            cwd=cwd,
            env={**inherited, **(env or {})},
            input=input,
            capture_output=True,
            timeout=timeout,
            umask=-1 if sys.platform == "win32" else 0o077,
            start_new_session=True,  # Ctrl+C must not reach the snapshot that records what it stopped.
        )
    except OSError as error:
        raise UndoOff(f"git cannot be run ({error.strerror}).", "Install git, and start uv-agent again.") from None


def split_nul(output: bytes) -> list[str]:
    """Split what git prints with `-z`."""
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def join_nul(lines: Iterable[str]) -> bytes:
    """Join lines as git reads them with `-z`."""
    return b"".join(os.fsencode(line) + b"\0" for line in lines)


class ObjectStore:
    """A bare repository that holds the snapshots. Nothing in it is ever collected, so objects need no refs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _create_if_missing(self) -> None:
        attributes = private_folder(self.folder / "info") / "attributes"
        if not attributes.exists():
            self.run("init", "--bare", "--template=", "--object-format=sha1")
            write_private(attributes, _ATTRIBUTES)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for the store's lock, and make the store if it is new."""
        with contextlib.closing(JsonlWriter(self.folder / "lock")) as lock:
            while not try_lock(lock.fileno()):
                time.sleep(_LOCK_POLL_SECONDS)
            self._create_if_missing()
            yield

    def run(
        self,
        *args: str,
        input: bytes = b"",
        index: Path | None = None,
        work_tree: Path | None = None,
        timeout: float | None = None,
    ) -> bytes:
        """Run git on the store, with none of the user's config, and return its output. Raises UndoOff."""
        env = {
            "GIT_DIR": str(self.folder),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "1",
        }
        if index:
            env["GIT_INDEX_FILE"] = str(index)
        if work_tree:
            env["GIT_WORK_TREE"] = str(work_tree)
        options = []
        for setting in _SETTINGS:
            options += ["-c", setting]
        result = git(*options, *args, cwd=work_tree or self.folder, env=env, input=input, timeout=timeout)
        if result.returncode:
            complaint = result.stderr.decode(errors="replace").strip()
            raise UndoOff(f"git failed in {self.folder}: {complaint[-_ERROR_CHARACTERS:]}")
        return result.stdout

    def write(self, content: bytes) -> str:
        """Store a blob, and return its id."""
        return self.run("hash-object", "-w", "--no-filters", "--stdin", input=content).decode().strip()

    def read(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """Return the content of each blob, by id. Raises UsageError if one is missing."""
        wanted = set(blobs)
        request = "".join(f"{blob}\n" for blob in wanted)
        stream = io.BytesIO(self.run("cat-file", "--batch", input=request.encode()))
        contents = {}
        for _ in wanted:
            match stream.readline().decode().split():
                case [blob, "blob", size]:
                    contents[blob] = stream.read(int(size))
                    stream.read(1)  # A newline follows the content.
                case _:
                    raise UsageError("That turn's snapshot is gone", f"{self.folder} was deleted or damaged.")
        return contents
