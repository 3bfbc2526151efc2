"""Read unified diffs and the `*** Begin Patch` form into one shape."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_RANGES = re.compile(r"@@+ *-(\d+)(?:,(\d+))? +\+\d+(?:,(\d+))? *@@")
_SECTION = re.compile(r"\*\*\* (Add|Update|Delete) File: *(.*\S)", re.IGNORECASE)
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_MAIL_SIGNATURE = re.compile(r"\n-- \n\d+\.\d+.*\n*\Z")
_BETWEEN_FILES = ("diff ", "Index: ", "Only in ", "Binary files ")


class PatchError(ValueError):
    """The patch is malformed or does not fit. No file has changed."""


@dataclass
class Hunk:
    header: str
    lines: list[tuple[str, str]] = field(default_factory=list)
    """Pairs of " ", "-" or "+" and the line's text."""
    start: int | None = None
    """The index in the old file that the header claims. Models often get it wrong."""
    anchors: list[str] = field(default_factory=list)
    at_end: bool = False
    old_lacks_newline: bool = False
    new_lacks_newline: bool = False

    @property
    def old(self) -> list[str]:
        return [text for sign, text in self.lines if sign != "+"]


@dataclass
class FileChange:
    source: str | None
    """None when the file is new."""
    target: str | None
    """None when the file is deleted."""
    hunks: list[Hunk] = field(default_factory=list)
    executable: bool | None = None
    copy: bool = False
    from_git: bool = False


def parse_patch(patch: str, exists: Callable[[str], bool]) -> list[FileChange]:
    patch = patch.lstrip("\ufeff")
    if patch.count("\r\n") == patch.count("\n"):  # Even the headers: these endings are the patch's, not a file's.
        patch = patch.replace("\r\n", "\n")
    lines = _MAIL_SIGNATURE.sub("\n", patch).rstrip("\n").split("\n")
    if any(_SECTION.match(line) for line in lines):
        changes = _parse_envelope(lines)
    else:
        changes = _UnifiedDiff(lines, exists).parse()
    if not changes:
        raise PatchError("No file is named. Start each file with `--- a/PATH` and `+++ b/PATH`, then `@@` hunks.")
    return changes


def _fill(hunk: Hunk, body: list[str]) -> Hunk:
    end = len(body)
    while end and (not body[end - 1] or body[end - 1].startswith("```")):
        end -= 1
    for line in body[:end]:
        if line.startswith("\\") and hunk.lines:
            sign = hunk.lines[-1][0]
            hunk.old_lacks_newline |= sign != "+"
            hunk.new_lacks_newline |= sign != "-"
            hunk.at_end = True
        elif line.rstrip() == "*** End of File":
            hunk.at_end = True
        elif line in ("", "\r"):  # Editors and models drop the space of a blank context line.
            hunk.lines.append((" ", line))
        elif line[0] in " -+":
            hunk.lines.append((line[0], line[1:]))
        else:
            raise PatchError(f"In hunk `{hunk.header}`, this line must start with a space, - or +: {line[:200]!r}")
    return hunk


def _open_hunk(header: str) -> Hunk:
    if ranges := _RANGES.match(header):
        # An empty old range names the line before it; any other names its first line.
        return Hunk(header, start=int(ranges[1]) if ranges[2] == "0" else max(int(ranges[1]) - 1, 0))
    anchor = re.sub(r"^@@(.*?@@)?", "", header).strip()
    return Hunk(header, anchors=[anchor] if anchor else [])


def _parse_envelope(lines: list[str]) -> list[FileChange]:
    sections: list[tuple[str, str, list[str]]] = []
    inside = False
    for line in lines:
        if section := _SECTION.match(line):
            sections.append((section[1].lower(), section[2], []))
            inside = True
        elif line.rstrip().lower() == "*** end patch":
            inside = False
        elif inside:
            sections[-1][2].append(line)
    return [_envelope_change(*section) for section in sections]


def _envelope_change(action: str, path: str, body: list[str]) -> FileChange:
    if action == "delete":
        return FileChange(path, None)
    if action == "add":
        hunk = _fill(Hunk(f"*** Add File: {path}"), body)
        hunk.lines = [("+" if not text else sign, text) for sign, text in hunk.lines]
        return FileChange(None, path, [hunk])
    change = FileChange(path, path)
    if body and body[0].startswith("*** Move to:"):
        change.target = body.pop(0).partition(":")[2].strip()
    groups: list[tuple[Hunk, list[str]]] = [(Hunk("@@"), [])]
    for line in body:
        if not line.startswith("@@"):
            groups[-1][1].append(line)
            continue
        hunk = _open_hunk(line)
        if not any(groups[-1][1]):  # Stacked headers narrow the place down: a class, then its method.
            hunk.anchors[:0] = groups.pop()[0].anchors
        groups.append((hunk, []))
    change.hunks = [_fill(hunk, text) for hunk, text in groups if any(text)]
    if not change.hunks and change.target == path:
        raise PatchError(f"{path}: the update has no hunk")
    return change


def _unquote(name: str) -> str:
    if quoted := re.match(_QUOTED, name):
        return codecs.decode(quoted[0][1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
    return name.split("\t")[0].rstrip()


class _UnifiedDiff:
    def __init__(self, lines: list[str], exists: Callable[[str], bool]) -> None:
        self._lines = lines
        self._exists = exists
        self._at = 0

    def parse(self) -> list[FileChange]:
        changes: list[FileChange] = []
        while self._at < len(self._lines):
            line = self._line()
            if line.startswith("diff --git "):
                changes.append(self._git_header())
            elif self._at_names():
                changes.append(self._plain_header())
            elif line.startswith(("Binary files ", "GIT binary patch")):
                raise PatchError("Binary patches are not supported. Write the file's bytes instead.")
            elif line.startswith("@@") and changes:
                changes[-1].hunks.append(self._hunk())
            else:
                self._at += 1
        for change in changes:
            if not change.hunks and not change.from_git and change.source == change.target:
                raise PatchError(f"{change.target}: no hunk follows the header. Start each with a line of `@@`.")
        return changes

    def _line(self, ahead: int = 0) -> str:
        return self._lines[self._at + ahead] if self._at + ahead < len(self._lines) else ""

    def _at_names(self) -> bool:
        return self._line().startswith("--- ") and self._line(1).startswith("+++ ")

    def _names(self) -> tuple[str | None, str | None]:
        old, new = (_unquote(self._line(ahead)[4:]) for ahead in (0, 1))
        if (old.startswith("a/") or old == "/dev/null") and (new.startswith("b/") or new == "/dev/null"):
            old, new = old.removeprefix("a/"), new.removeprefix("b/")
        return (None if old == "/dev/null" else old), (None if new == "/dev/null" else new)

    def _plain_header(self) -> FileChange:
        source, target = self._names()
        self._at += 2
        if source is None or target is None:
            return FileChange(source, target)
        # Without git's word for it, two names (`x.orig` and `x`) are one file, not a rename.
        path = source if self._exists(source) and not self._exists(target) else target
        return FileChange(path, path)

    def _git_header(self) -> FileChange:
        both = self._line().removeprefix("diff --git ")
        # The line holds one name twice, unless later lines give the two names.
        first, second = _unquote(both[: len(both) // 2]), _unquote(both[len(both) // 2 + 1 :])
        path = second if first == second else second[2:]
        change = FileChange(path, path, from_git=True)
        self._at += 1
        while known := re.match(
            r"(index|(?:dis)?similarity index|(?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)) (.*)",
            self._line(),
        ):
            key, value = known.groups()
            if key.endswith(("mode", "index")) and value.endswith(("120000", "160000")):
                raise PatchError(f"{path}: patches to symbolic links and submodules are not supported")
            if key in ("new mode", "new file mode"):
                change.executable = value.strip().endswith("755")
            if key == "new file mode":
                change.source = None
            elif key == "deleted file mode":
                change.target = None
            elif key.endswith(" from"):
                change.source, change.copy = _unquote(value), key == "copy from"
            elif key.endswith(" to"):
                change.target = _unquote(value)
            self._at += 1
        if self._at_names():
            if (change.source == change.target and first[2:] != second[2:]) or None in self._names():
                change.source, change.target = self._names()
            self._at += 2
        return change

    def _hunk(self) -> Hunk:
        header = self._line()
        ranges = _RANGES.match(header)
        old, new = (int(ranges[2] or 1), int(ranges[3] or 1)) if ranges else (0, 0)
        self._at += 1
        body = []
        while self._at < len(self._lines):
            line = self._line()
            if line.startswith(("@@", *_BETWEEN_FILES)) or self._at_next_file(counted=(old, new) == (1, 1)):
                break
            old -= line[:1] in " -"
            new -= line[:1] in " +"
            body.append(line)
            self._at += 1
        hunk = _fill(_open_hunk(header), body)
        if not hunk.lines:
            raise PatchError(f"Hunk `{header}` is empty")
        return hunk

    def _at_next_file(self, counted: bool) -> bool:
        """Tell a header from a removed `-- x` and an added `++ y`, which look the same."""
        if not (self._at_names() and self._line(2).startswith("@@")):
            return False
        # The counts say that the pair ends this hunk, but a model's counts are often one too high.
        return not counted or any(name is None or self._exists(name) for name in self._names())
