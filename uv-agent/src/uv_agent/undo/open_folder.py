"""Reaching a workspace's files without following a link, even one that a running script swaps in meanwhile."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, Self

if sys.platform == "win32":
    _READ_FLAGS = os.O_RDONLY | os.O_BINARY
else:
    # Without O_NONBLOCK, opening a named pipe would wait for a writer.
    _READ_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class OpenFolder:
    """A folder that is held open. Pass `at(name)` with `dir_fd=fd` to a function of `os`. Its methods raise OSError.

    Windows cannot hold a folder so. There `fd` is None, and each folder is checked before it is used.
    """

    def __init__(self, path: str, fd: int | None) -> None:
        self.path = path
        self.fd = fd

    @classmethod
    def of(cls, workspace: Path) -> OpenFolder:
        if sys.platform == "win32":
            return cls(str(workspace), None)
        return cls(str(workspace), os.open(workspace, _READ_FLAGS | os.O_DIRECTORY))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.fd is not None:
            os.close(self.fd)

    def at(self, name: str) -> str:
        return os.path.join(self.path, name) if self.fd is None else name

    def names(self) -> list[str]:
        return os.listdir(self.path if self.fd is None else self.fd)

    def lstat(self, name: str) -> os.stat_result:
        return os.lstat(self.at(name), dir_fd=self.fd)

    def lstat_each(self, names: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
        """Yield the status of each of these entries that is there. Most of a snapshot's time goes here."""
        prefix = self.at("")
        for name in names:
            try:
                info = os.lstat(prefix + name, dir_fd=self.fd)
            except FileNotFoundError:
                continue
            yield name, info

    def enter(self, name: str) -> OpenFolder:
        """Open a folder within this one. Raises NotADirectoryError if it is anything else, a link included."""
        path = f"{self.path}/{name}"
        if sys.platform == "win32":
            info = os.lstat(path)
            if not stat.S_ISDIR(info.st_mode) or info.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
                raise _not_a_folder()
            return OpenFolder(path, None)
        try:
            return OpenFolder(path, os.open(name, _READ_FLAGS | os.O_DIRECTORY, dir_fd=self.fd))
        except OSError as error:
            if error.errno in (errno.ELOOP, errno.ENOTDIR):
                raise _not_a_folder() from None
            raise

    @contextlib.contextmanager
    def reading(self, name: str) -> Iterator[BinaryIO]:
        """Open a regular file."""
        with open(os.open(self.at(name), _READ_FLAGS, dir_fd=self.fd), "rb") as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise OSError(errno.EINVAL, "It is not a regular file")
            yield file

    def content(self, name: str, mode: int, limit: int = -1) -> bytes:
        """Return a link's target, or at most `limit` bytes of a file."""
        if stat.S_ISLNK(mode):
            return os.fsencode(os.readlink(self.at(name), dir_fd=self.fd))
        with self.reading(name) as file:
            return file.read(limit)


@contextlib.contextmanager
def folder_of(workspace: Path, path: str, *, create: bool = False) -> Iterator[tuple[OpenFolder, str]]:
    """Open the folder that holds a path of the workspace, and give it with the path's last name."""
    names = path.split("/")
    if not {"", ".", ".."}.isdisjoint(names):
        raise OSError(errno.EINVAL, "It is not a path within the workspace")
    with contextlib.ExitStack() as opened:
        folder = opened.enter_context(OpenFolder.of(workspace))
        for name in names[:-1]:
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(folder.at(name), dir_fd=folder.fd)
            folder = opened.enter_context(folder.enter(name))
        yield folder, names[-1]


def _not_a_folder() -> NotADirectoryError:
    return NotADirectoryError(errno.ENOTDIR, "A link or a file stands where its folder was")
