"""Finds the files that a prompt's text names: after an @, or as a terminal writes a dropped one."""

from __future__ import annotations

import os
import re
import shlex
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from gentui.paths import user_path
from gentui_core.text import visible

_MOST_MENTIONS = 100
_MOST_ENTRIES_READ = 20_000
_LONGEST_PATH = 1000
_LONGEST_DROP = 20_000
# Chinese puts no space before an @, so only what an e-mail address has there rules a mention out.
_AT = r"(?<![A-Za-z0-9_.+@\-\u00c0-\u024f])@"
_CODE_OR_MENTION = re.compile(
    rf'```.*?(?:```|\Z)|`[^`\n]*`|{_AT}(?:"(?P<quoted>[^"\n]+)"|(?P<bare>[^\s"]+))', re.DOTALL
)
_MENTION_AT_END = re.compile(rf'{_AT}(?P<path>"[^"\n]*|[^\s"]*)\Z')
_ATTACH_COMMAND = re.compile(r'/attach +(?P<path>"[^"\n]*|[^\s"@]*)', re.IGNORECASE)
_CLOSING_PUNCTUATION = ".,;:!?)]}'。，；：！？"
_FILE_URL = re.compile(r"file://(?:localhost)?(/.*)")


class PathBeingTyped(NamedTuple):
    start: int
    """Its index in the text, which is that of its opening quote if it has one."""
    prefix: str


def mentioned_files(text: str) -> list[str]:
    """Return the paths of the files that `text` names after an @, outside code.

    A word with no dot or slash is a decorator or a person, even if a file has that name.
    """
    if "@" not in text:
        return []
    mentions = (match for match in _CODE_OR_MENTION.finditer(text) if match.lastgroup)
    found = []
    for mention in islice(mentions, _MOST_MENTIONS):
        path = mention["quoted"] or mention["bare"].rstrip(_CLOSING_PUNCTUATION)
        looks_like_a_path = mention["quoted"] or any(mark in path for mark in "./\\")
        if looks_like_a_path and is_file(path):
            found.append(path)
    return list(dict.fromkeys(found))


def dropped_files(text: str) -> list[str]:
    """Return the files, if `text` is only their absolute paths. Terminals quote or escape those, or send URLs."""
    if len(text) > _LONGEST_DROP:
        return []
    paths = typed_files(text)
    if all(user_path(path).is_absolute() and is_file(path) for path in paths):
        return paths
    return []


def typed_files(text: str) -> list[str]:
    """Split text into paths, as a shell would. A path that is typed plainly may hold spaces and backslashes."""
    text = text.strip()
    lines = [_path_in(line.strip().strip('"')) for line in text.splitlines()]
    if all(is_file(line) for line in lines):
        return lines
    try:
        return [_path_in(word) for word in shlex.split(text)]
    except ValueError:
        return [text]


def path_being_typed(before_cursor: str) -> PathBeingTyped | None:
    """Return the unfinished path at the end of the text, if it follows an @ or /attach."""
    start = max(len(before_cursor) - _LONGEST_PATH, 0)
    match = _ATTACH_COMMAND.fullmatch(before_cursor) or _MENTION_AT_END.search(before_cursor, start)
    if match is None:
        return None
    return PathBeingTyped(match.start("path"), match["path"].removeprefix('"'))


def completions(prefix: str) -> list[str]:
    """Return the paths that begin with `prefix` in any letter case, files first. A folder ends in a slash."""
    folder, slash, start = prefix.rpartition("/")
    files = []
    folders = []
    try:
        with os.scandir(user_path(folder + slash or ".")) as entries:
            for entry in islice(entries, _MOST_ENTRIES_READ):
                if not _is_offered(entry.name, start):
                    continue
                if os.path.isdir(entry):
                    folders.append(f"{folder}{slash}{entry.name}/")
                else:
                    files.append(f"{folder}{slash}{entry.name}")
    except (OSError, ValueError):
        return []
    return sorted(files, key=str.casefold) + sorted(folders, key=str.casefold)


def as_typed(path: str) -> str:
    """Return a completion as it must stand in the text to be read back. A folder's quote stays open."""
    is_folder = path.endswith("/")
    if not any(mark in path for mark in "./"):
        path = f"./{path}"
    needs_quotes = re.search(r"\s", path) or path.endswith(tuple(_CLOSING_PUNCTUATION))
    if is_folder:
        return f'"{path}' if needs_quotes else path
    return f'"{path}" ' if needs_quotes else f"{path} "


def is_file(path: str) -> bool:
    return len(path) <= _LONGEST_PATH and os.path.isfile(user_path(path))


def _path_in(word: str) -> str:
    url = _FILE_URL.fullmatch(word)
    return unquote(url[1]) if url else word


def _is_offered(name: str, start: str) -> bool:
    if name.startswith(".") and not start.startswith("."):
        return False
    can_be_typed = visible(name) == name and not any(mark in name for mark in '"\n')
    return can_be_typed and name.casefold().startswith(start.casefold())
