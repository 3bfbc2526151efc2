"""File names in a patch's headers.

A space after a name is usually a slip, and now and then a part of the name. It is kept where a file has that name, or
where the header shows that it is meant.
"""

from __future__ import annotations

import codecs
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_QUOTED_NAME = re.compile(r'"(?:[^"\\]|\\.)*"')
_NO_FILE = "/dev/null"


def unquote(header: str) -> str:
    """Read a header's file name. Git quotes an unusual one and escapes its bytes; diff adds a tab and a date."""
    if quoted := _QUOTED_NAME.match(header):
        escaped = quoted[0][1:-1].encode()
        raw_bytes = codecs.decode(escaped, "unicode_escape").encode("latin-1")
        return raw_bytes.decode(errors="replace")
    return header.split("\t")[0].removesuffix("\r")


def without_stray_space(name: str, exists: Callable[[str], bool]) -> str:
    return name if exists(name) else name.rstrip()


def read_name_pair(old_header: str, new_header: str, exists: Callable[[str], bool]) -> tuple[str | None, str | None]:
    """Return the paths that follow `---` and `+++`, with None for /dev/null."""
    old = unquote(old_header)
    new = unquote(new_header)
    is_added = old.rstrip() == _NO_FILE
    is_deleted = new.rstrip() == _NO_FILE
    if (is_added or old.startswith("a/")) and (is_deleted or new.startswith("b/")):
        old = old.removeprefix("a/")
        new = new.removeprefix("b/")
    end_is_marked = "\t" in new_header or new_header.startswith('"')
    is_new_name = is_added or not exists(new.rstrip())
    if not (end_is_marked and is_new_name):
        new = without_stray_space(new, exists)
    source = None if is_added else without_stray_space(old, exists)
    target = None if is_deleted else new
    return source, target


def read_git_names(header: str) -> tuple[str, str]:
    """Return the two paths that follow `diff --git`. They can be told apart only if they are the same."""
    for both in (header, header.rstrip()):
        middle = len(both) // 2
        first = unquote(both[:middle])
        second = unquote(both[middle + 1 :])
        if first == second:
            return first, second
        if _without_side(first) == _without_side(second):
            break
    return _without_side(first), _without_side(second)


def _without_side(name: str) -> str:
    """Drop the `a/` or `b/` that git puts before a name. Its settings can choose other letters."""
    return name[len("a/") :]
