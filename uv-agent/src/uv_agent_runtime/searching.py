"""Search the project's files for a regular expression."""

from __future__ import annotations

import os
import re
from collections import Counter
from dataclasses import dataclass, field

from .echo import print_if_unused
from .excerpts import count, shorten, show_controls
from .globs import files_matching
from .project_files import NotText, read_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .files import StrPath

_SHOWN_CHARACTERS = 12_000
_LISTED_FILES = 20


class SearchResult(str):
    """Every matching line as `path:line:text`, and nothing else, so that a script can rely on it.

    Printing it gives a report instead, which is bounded and has notes. A loop over it gives lines, not characters.
    """

    report = ""

    def __str__(self) -> str:
        return self.report

    def __iter__(self) -> Iterator[str]:
        return iter(self.split("\n") if self else [])


@dataclass
class _Hit:
    path: str
    number: int
    line: str
    column: int


@dataclass
class _Findings:
    hits: list[_Hit] = field(default_factory=list)
    binary_files: list[str] = field(default_factory=list)
    unreadable_files: list[str] = field(default_factory=list)


def search(pattern: str | re.Pattern[str], glob: StrPath | Iterable[StrPath] | None = None) -> SearchResult:
    """Return the lines that match a regular expression, as `path:line:text`. Print them if they go unused.

    `glob` is a glob, a folder or a file, or a list of them. Binary files and what git ignores are skipped.
    """
    globs = _as_list(glob)
    files = sorted({file for each in globs for file in files_matching(each)})
    findings, notes = _search_as_meant(pattern, files)
    if not files:
        notes = [f"No file to search matches {' or '.join(globs)} in {os.getcwd()}."]
    elif not findings.hits:
        notes = _explain_no_match(pattern, len(files), findings.binary_files)
    if findings.unreadable_files:
        notes.append(f"Could not read {_first_few(findings.unreadable_files)}.")

    result = SearchResult("\n".join(f"{hit.path}:{hit.number}:{hit.line}" for hit in findings.hits))
    result.report = "\n".join(_show_hits(findings.hits) + notes)
    print_if_unused(result)
    return result


def _as_list(glob: StrPath | Iterable[StrPath] | None) -> list[str]:
    if glob is None:
        return ["."]
    if isinstance(glob, (str, os.PathLike)):
        return [os.fspath(glob)]
    return [os.fspath(each) for each in glob]


def _search_as_meant(pattern: str | re.Pattern[str], files: list[str]) -> tuple[_Findings, list[str]]:
    """Search, and say so if the pattern was read as plain text. Models often leave code such as `f(x)` unescaped."""
    if not isinstance(pattern, str):
        return _scan(pattern, files), []
    pattern = pattern.replace("\b", r"\b")  # Outside a raw string, Python makes a backspace of it.
    if error := _regex_error(pattern):
        choices = [re.escape(each) if _regex_error(each) else each for each in pattern.split("|") if each]
        repaired = "|".join(choices)
        if _regex_error(repaired):
            repaired = re.escape(pattern)
        findings = _scan(re.compile(repaired), files)
        return findings, [f"That is no regular expression ({error}), so this was searched for: {repaired}"]
    findings = _scan(re.compile(pattern), files)
    if findings.hits or re.escape(pattern) == pattern:
        return findings, []
    return _scan(re.compile(re.escape(pattern)), files), [
        "These match as plain text. As a regular expression, none do."
    ]


def _regex_error(pattern: str) -> str | None:
    try:
        re.compile(pattern)
    except re.error as error:
        return error.msg
    return None


def _scan(regex: re.Pattern[str], files: list[str]) -> _Findings:
    findings = _Findings()
    for path in files:
        try:
            for number, line in enumerate(read_lines(path), 1):
                if match := regex.search(line):
                    findings.hits.append(_Hit(path, number, line, match.start()))
        except NotText:
            findings.binary_files.append(path)
        except OSError:
            findings.unreadable_files.append(path)
    return findings


def _explain_no_match(pattern: str | re.Pattern[str], file_count: int, binary_files: list[str]) -> list[str]:
    source = pattern if isinstance(pattern, str) else pattern.pattern
    notes = [f"No match for `{show_controls(shorten(source))}` in {count(file_count - len(binary_files), 'file')}."]
    if error := _regex_error(source):
        notes.append(f"That is no regular expression ({error}), so it was read as plain text.")
    if "\n" in source or r"\n" in source:
        notes.append("A match cannot span lines.")
    if binary_files:
        notes.append(f"Skipped {count(len(binary_files), 'file')} in binary or UTF-16.")
    return notes


def _show_hits(hits: list[_Hit]) -> list[str]:
    """Return a line for each hit, as far as there is room, and then one that says where the others are."""
    lines: list[str] = []
    room = _SHOWN_CHARACTERS
    for hit in hits:
        line = show_controls(f"{hit.path}:{hit.number}:{shorten(hit.line, hit.column)}")
        room -= len(line) + 1
        if room < 0:
            break
        lines.append(line)
    if left_out := hits[len(lines) :]:
        counts = Counter(hit.path for hit in left_out)
        places = _first_few([f"{path} ({number})" for path, number in counts.most_common()])
        lines.append(
            f"Left out {len(left_out)} of {len(hits)} lines. Narrow the pattern or glob. They are in {places}."
        )
    return lines


def _first_few(files: list[str]) -> str:
    listed = ", ".join(files[:_LISTED_FILES])
    if len(files) > _LISTED_FILES:
        listed += f" and {count(len(files) - _LISTED_FILES, 'other file')}"
    return listed
