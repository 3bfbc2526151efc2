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


class UndoOff(UsageError):
    def __init__(self, why: str, fix: str = "") -> None:
        super().__init__("Undo is off", why, fix)


def git(
    *args: str, cwd: Path, env: Mapping[str, str] | None = None, input: bytes = b"", timeout: float | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Variables such as GIT_DIR, which a git hook or alias leaves behind, are not passed on."""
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


def names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def listing(lines: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(line) + b"\0" for line in lines)


class Objects:
    """Nothing here is ever collected, so objects need no refs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def create(self) -> None:
        attributes = private_folder(self.folder / "info") / "attributes"
        if not attributes.exists():
            self.run("init", "--bare", "--template=", "--object-format=sha1")
            write_private(attributes, _ATTRIBUTES)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        with contextlib.closing(JsonlWriter(self.folder / "lock")) as lock:
            while not try_lock(lock.fileno()):
                time.sleep(0.02)
            self.create()
            yield

    def run(
        self,
        *args: str,
        input: bytes = b"",
        index: Path | None = None,
        work_tree: Path | None = None,
        timeout: float | None = None,
    ) -> bytes:
        env = {"GIT_DIR": str(self.folder), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        env["GIT_LITERAL_PATHSPECS"] = "1"
        env |= {"GIT_INDEX_FILE": str(index)} if index else {}
        env |= {"GIT_WORK_TREE": str(work_tree)} if work_tree else {}
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        result = git(*settings, *args, cwd=work_tree or self.folder, env=env, input=input, timeout=timeout)
        if result.returncode:
            raise UndoOff(f"git failed in {self.folder}: {result.stderr.decode(errors='replace').strip()[-500:]}")
        return result.stdout

    def write(self, content: bytes) -> str:
        return self.run("hash-object", "-w", "--no-filters", "--stdin", input=content).decode().strip()

    def read(self, blobs: Iterable[str]) -> dict[str, bytes]:
        wanted, contents = set(blobs), {}
        stream = io.BytesIO(self.run("cat-file", "--batch", input="".join(f"{blob}\n" for blob in wanted).encode()))
        for _ in wanted:
            header = stream.readline().decode().split()
            if header[1:2] != ["blob"]:
                raise UsageError("That turn's snapshot is gone", f"{self.folder} was deleted or damaged.")
            contents[header[0]] = stream.read(int(header[2]))
            stream.read(1)
        return contents
