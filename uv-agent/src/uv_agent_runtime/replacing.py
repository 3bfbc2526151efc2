"""Replace one piece of text in a file."""

from __future__ import annotations

import re
import stat

from .excerpts import count, shared_length
from .file_content import Content, write_content
from .nearest_text import describe_nearest
from .patch_parse import BOM
from .project_files import existing_file, require_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .files import StrPath

_LISTED_PLACES = 10


def replace(path: StrPath, old: str, new: str) -> str:
    """Replace `old`, which must be in the file exactly once, with `new`. Return a sentence that says where.

    The file keeps its BOM, mode and line endings, whichever endings `old` and `new` have. With no match or several, it
    is left as it is, and ValueError says why.
    """
    file = existing_file(path)
    require_text(file)
    stored = file.read_bytes().decode(errors="surrogateescape")
    text = _normalize(stored)
    old = _normalize(old)
    new = _normalize(new)
    if old not in text:
        old = _with_trailing_space_of(text, old)
    at = text.find(old)
    if at < 0:
        raise ValueError(f"{path}: {_describe_no_match(text, old, new)}")
    if text.find(old, at + 1) >= 0:
        raise ValueError(f"{path}: {_describe_several(text, old)}")
    if old == new:
        return f"{path}: old and new are the same, so nothing was replaced."

    edited = _splice(stored, text, at, old, new)
    write_content(file, Content(edited.encode(errors="surrogateescape"), stat.S_IMODE(file.stat().st_mode)))
    return f"{path}: replaced at line {_line_number(text, at)}."


def _normalize(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n")


def _with_trailing_space_of(text: str, old: str) -> str:
    """Return `old` as the file has it, if one place differs only by white space at line ends, which no model sees."""
    *ended, last = old.split("\n")
    pieces = [re.escape(line.rstrip(" \t")) for line in ended]
    matches: list[str] = re.findall(r"[ \t]*\n".join([*pieces, re.escape(last)]), text)
    return matches[0] if len(matches) == 1 else old


def _line_number(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _splice(stored: str, text: str, at: int, old: str, new: str) -> str:
    """Put `new` in the place of `old` in the stored text. `at` is where `old` starts in its normalized form, `text`."""
    # What the two share at each end is left alone, so that those lines keep their own endings in a file with both.
    same_start = shared_length(old, new)
    same_end = shared_length(old[same_start:][::-1], new[same_start:][::-1])
    start = _stored_offset(stored, text, at + same_start)
    end = _stored_offset(stored, text, at + len(old) - same_end)
    inserted = new[same_start : len(new) - same_end]
    return stored[:start] + inserted.replace("\n", _ending_near(stored, start)) + stored[end:]


def _stored_offset(stored: str, text: str, offset: int) -> int:
    """Turn an offset in the normalized text into one in the stored text."""
    lines_before = stored.split("\n")[: text.count("\n", 0, offset)]
    carriage_returns = sum(line.endswith("\r") for line in lines_before)
    bom_length = len(BOM) if stored.startswith(BOM) else 0
    return bom_length + carriage_returns + offset


def _ending_near(stored: str, offset: int) -> str:
    """Return the ending of the line at `offset` or, if it has none, of the line before."""
    line_feed = stored.find("\n", offset)
    if line_feed < 0:
        line_feed = stored.rfind("\n")
    return "\r\n" if stored.endswith("\r\n", 0, line_feed + 1) else "\n"


def _describe_no_match(text: str, old: str, new: str) -> str:
    message = "old is not in the file, so nothing was replaced."
    if new.strip() and new not in old and text.count(new) == 1:  # As when a script that failed halfway is run again.
        message += f" new is already at line {_line_number(text, text.find(new))}."
    if old.endswith("\n") and text.endswith(old[:-1]):
        return f"{message} The file's last line has no line ending."
    lines = text.split("\n") if text else []
    nearest = describe_nearest(old.split("\n"), lines, whole_lines=False)
    return f"{message}\n{nearest}"


def _describe_several(text: str, old: str) -> str:
    if not old:
        return "old is empty, so nothing was replaced. To add text, put a line next to it in both old and new."
    numbers: list[int] = []
    at = text.find(old)
    while at >= 0 and len(numbers) < _LISTED_PLACES:
        numbers.append(_line_number(text, at))
        at = text.find(old, at + 1)
    places = ", ".join(map(str, numbers))
    if at >= 0:
        places += ", ..."
    times = count(max(text.count(old), len(numbers)), "time")
    return (
        f"old is in the file {times} (lines {places}), so nothing was replaced. Add text around it to single one out."
    )
