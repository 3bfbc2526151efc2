"""Running git, and an object store of our own in git's format, which no setting of the user's can make alter a byte."""

from __future__ import annotations

import contextlib
import hashlib
import os
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from gentui_core.errors import UsageError
from gentui_core.jsonl import JsonlWriter, private_folder
from gentui_core.locks import try_lock
from uv_agent.paths import write_private
from uv_agent.search_paths import find_program, trusted_search_paths

_PROGRAM = "git.exe" if sys.platform == "win32" else "git"
# A repository's own config can name programs: a file monitor, hooks, and the transport of a lazy fetch.
_SAFE_SETTINGS = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "safe.bareRepository=explicit")
_SAFE_VARIABLES = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
_ATTRIBUTES = b"* -text -eol -filter -ident -working-tree-encoding !diff\n"
_STORE_OPTIONS = ("-c", "core.quotePath=false", "-c", "core.bigFileThreshold=50m")
_LOCK_POLL_SECONDS = 0.02
_ERROR_CHARACTERS = 500


class UndoOff(UsageError):
    """Snapshots cannot be taken or read here."""

    def __init__(self, why: str, fix: str = "") -> None:
        super().__init__("Undo is off", why, fix)


class SnapshotGone(UsageError):
    """The store no longer has a version that a turn needs."""

    def __init__(self) -> None:
        super().__init__("That turn's snapshot was pruned or lost")


def git(
    *args: str, cwd: Path, env: Mapping[str, str] | None = None, input: bytes = b"", timeout: float | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Run git, and wait for it. Raises UndoOff if there is none, and TimeoutExpired."""
    with start_git(*args, cwd=cwd, env=env) as process:
        try:
            stdout, stderr = process.communicate(input, timeout)
        except BaseException:
            process.kill()
            raise
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def start_git(
    *args: str, cwd: Path, env: Mapping[str, str] | None = None, stderr: int = subprocess.PIPE
) -> subprocess.Popen[bytes]:
    """Start a git from outside the workspace. Variables such as GIT_DIR, which a hook leaves behind, are dropped."""
    fix = "Install git, and start uv-agent again."
    program = find_program(_PROGRAM, cwd)
    if program is None:
        raise UndoOff("git cannot be run (there is none on PATH, outside the workspace).", fix)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    options = []
    for setting in _SAFE_SETTINGS:
        options += ["-c", setting]
    try:
        return subprocess.Popen(
            [program, *options, *args],
            cwd=cwd,
            env={**inherited, **trusted_search_paths(cwd), **_SAFE_VARIABLES, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            umask=-1 if sys.platform == "win32" else 0o077,
            start_new_session=True,  # Ctrl+C must not reach the snapshot that records what it stopped.
        )
    except OSError as error:
        raise UndoOff(f"git cannot be run ({error.strerror}).", fix) from None


def split_nul(output: bytes) -> list[str]:
    """Split what git prints with `-z`."""
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def object_id(content: bytes, kind: bytes = b"blob") -> str:
    """Return the id that git gives to this content."""
    sha1 = hashlib.sha1(object_header(len(content), kind), usedforsecurity=False)
    sha1.update(content)
    return sha1.hexdigest()


def object_header(size: int, kind: bytes = b"blob") -> bytes:
    return b"%s %d\0" % (kind, size)


class ObjectStore:
    """A bare repository that holds the snapshots, as loose objects. Only `prune` deletes any, so they need no refs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._among_threads = threading.RLock()
        self._is_locked = False

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point git at the store, with none of the user's config."""
        return {"GIT_DIR": str(self.folder), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for the store's lock, unless this thread has it already."""
        with self._among_threads:
            if self._is_locked:
                yield
                return
            with contextlib.closing(JsonlWriter(self.folder / "lock")) as lock:
                while not try_lock(lock.fileno()):
                    time.sleep(_LOCK_POLL_SECONDS)
                self._is_locked = True
                try:
                    yield
                finally:
                    self._is_locked = False

    def create_if_missing(self) -> None:
        """Make the store a repository that git can open. Hold the lock."""
        attributes = private_folder(self.folder / "info") / "attributes"
        if not (attributes.exists() and (self.folder / "objects").is_dir()):
            self.run("init", "--bare", "--template=", "--object-format=sha1")
            write_private(attributes, _ATTRIBUTES)

    def run(self, *args: str) -> bytes:
        """Run git on the store, and return its output. Raises UndoOff."""
        result = git(*_STORE_OPTIONS, *args, cwd=self.folder, env=self.environment)
        if result.returncode:
            complaint = result.stderr.decode(errors="replace").strip()
            raise UndoOff(f"git failed in {self.folder}: {complaint[-_ERROR_CHARACTERS:]}")
        return result.stdout

    def _path_of(self, name: str) -> str:
        """Return an object's file. It is no Path, since making those would double the time of a first snapshot."""
        return f"{self.folder}/objects/{name[:2]}/{name[2:]}"

    def has(self, name: str) -> bool:
        """Say whether an object is stored. A power cut can leave an empty file in its place."""
        try:
            return os.stat(self._path_of(name)).st_size > 0
        except OSError:
            return False

    def require(self, names: Iterable[str]) -> None:
        """Raise SnapshotGone unless all of these are stored."""
        if not all(self.has(name) for name in names):
            raise SnapshotGone

    def write(self, content: bytes, kind: bytes = b"blob") -> str:
        """Store an object, and return its id. Hold the lock."""
        name = object_id(content, kind)
        if not self.has(name):
            path = self._path_of(name)
            with contextlib.suppress(FileExistsError):
                os.mkdir(os.path.dirname(path), 0o700)
            staged = f"{path}.new"
            with open(staged, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(zlib.compress(object_header(len(content), kind) + content, level=1))
            os.replace(staged, path)
        return name

    def read(self, blob: str) -> bytes:
        """Return a blob's content. Raises SnapshotGone."""
        try:
            with open(self._path_of(blob), "rb") as file:
                stored = zlib.decompress(file.read())
        except (OSError, zlib.error):
            raise SnapshotGone from None
        return stored.partition(b"\0")[2]
