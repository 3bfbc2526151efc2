"""Show a file with line numbers."""

from __future__ import annotations

import os

from .echo import print_if_unused
from .excerpts import count, show_controls
from .project_files import existing_file, read_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .files import StrPath


def view(path: StrPath, start: int = 1, end: int | None = None) -> str:
    """Return a file's lines from `start` to `end`, both included, each after its number. Print them if they go unused.

    Lines count from 1, and -1 is the last. For a folder, the names in it are given.
    """
    text = _list_folder(path) if os.path.isdir(os.path.expanduser(path)) else _number_lines(path, start, end)
    print_if_unused(text)
    return text


def _number_lines(path: StrPath, start: int, end: int | None) -> str:
    lines = list(read_lines(existing_file(path)))
    total = len(lines)
    first = max(_from_top(start, total), 1)
    last = total if end is None else min(_from_top(end, total), total)
    if not lines:
        return f"{path} is empty."
    if first > last:
        return f"{path} has {count(total, 'line')}, and none from start={start} to end={end}."
    shown = [f"{path}, lines {first}-{last} of {total}:"]
    for number in range(first, last + 1):
        shown.append(f"{number}\t{show_controls(lines[number - 1])}")
    return "\n".join(shown)


def _from_top(number: int, total: int) -> int:
    return total + 1 + number if number < 0 else number


def _list_folder(path: StrPath) -> str:
    with os.scandir(os.path.expanduser(path)) as entries:
        names = [entry.name + "/" if entry.is_dir() else entry.name for entry in entries]
    return "\n".join([f"{path} is a folder with {count(len(names), 'item')}:", *sorted(names)])
