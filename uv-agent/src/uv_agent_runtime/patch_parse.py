"""Read unified diffs and the `*** Begin Patch` form into one shape."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass, field, replace

from .excerpts import QUOTED_CHARACTERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

BOM = "\ufeff"

_RANGES = re.compile(r"@@+ *-(?P<old_start>\d+)(?:,(?P<old_count>\d+))? +\+\d+(?:,(?P<new_count>\d+))? *@@")
_SECTION = re.compile(r"\*\*\* (?P<action>Add|Update|Delete) File: *(?P<path>.*\S)", re.IGNORECASE)
_QUOTED_NAME = r'"(?:[^"\\]|\\.)*"'
_MAIL_SIGNATURE = re.compile(r"\n-- \n\d+\.\d+.*\n*\Z")
_BETWEEN_FILES = ("diff ", "Index: ", "Only in ", "Binary files ")
_GIT_ATTRIBUTE = re.compile(
    r"(index|(?:dis)?similarity index|(?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)) (.*)"
)
_LINK_AND_SUBMODULE_MODES = ("120000", "160000")
_NO_FILE = "/dev/null"


class PatchError(ValueError):
    """The patch is malformed or does not fit. None of it was applied."""


@dataclass
class Hunk:
    header: str
    lines: list[tuple[str, str]] = field(default_factory=list)
    """Pairs of " ", "-" or "+" and the line's text."""
    start: int | None = None
    """The index in the old file that the header claims. Models often get it wrong."""
    anchors: list[str] = field(default_factory=list)
    """The texts of its `@@ text` headers, the outermost first."""
    at_end: bool = False
    old_lacks_newline: bool = False
    new_lacks_newline: bool = False

    @property
    def old(self) -> list[str]:
        """The lines that the hunk expects to find."""
        return [text for sign, text in self.lines if sign != "+"]

    def read_body(self, body: list[str]) -> None:
        """Read the lines that follow the header. Blank lines and code fences at the end are no part of them."""
        end = len(body)
        while end and (not body[end - 1] or body[end - 1].startswith("```")):
            end -= 1
        for line in body[:end]:
            self._read_line(line)

    def add_blank_lines(self) -> None:
        """Turn each empty line into an addition, as it must be in a new file."""
        for index, (_, text) in enumerate(self.lines):
            if not text:
                self.lines[index] = ("+", text)

    def remove_bom(self) -> tuple[bool, bool]:
        """Take the BOM off the first old line and the first new line. Say of each whether it had one."""
        first_old = self._first_line_without("+")
        first_new = self._first_line_without("-")
        found = (self._has_bom(first_old), self._has_bom(first_new))
        for index in (first_old, first_new):
            if index is not None:
                sign, text = self.lines[index]
                self.lines[index] = (sign, text.removeprefix(BOM))
        return found

    def _first_line_without(self, unwanted_sign: str) -> int | None:
        for index, (sign, _) in enumerate(self.lines):
            if sign != unwanted_sign:
                return index
        return None

    def _has_bom(self, index: int | None) -> bool:
        if index is None:
            return False
        _, text = self.lines[index]
        return text.startswith(BOM)

    def _read_line(self, line: str) -> None:
        if line.startswith("\\") and self.lines:  # "\ No newline at end of file" is about the line before it.
            sign, _ = self.lines[-1]
            if sign != "+":
                self.old_lacks_newline = True
            if sign != "-":
                self.new_lacks_newline = True
            self.at_end = True
        elif line.rstrip() == "*** End of File":
            self.at_end = True
        elif line in ("", "\r"):  # Editors and models drop the space of a blank context line.
            self.lines.append((" ", line))
        elif line[0] in " -+":
            self.lines.append((line[0], line[1:]))
        else:
            shown = line[:QUOTED_CHARACTERS]
            raise PatchError(f"In hunk `{self.header}`, this line must start with a space, - or +: {shown!r}")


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

    def read_git_attribute(self, key: str, value: str) -> None:
        """Apply one of the lines that follow `diff --git`, such as `rename to NAME`."""
        if key in ("new mode", "new file mode"):
            self.executable = value.strip().endswith("755")
        if key == "new file mode":
            self.source = None
        elif key == "deleted file mode":
            self.target = None
        elif key in ("rename from", "copy from"):
            self.source = _unquote(value)
            self.copy = key == "copy from"
        elif key in ("rename to", "copy to"):
            self.target = _unquote(value)


def parse_patch(patch: str, exists: Callable[[str], bool]) -> list[FileChange]:
    """Read a patch of either form. `exists` says whether a file is there, which settles what is ambiguous."""
    patch = patch.lstrip(BOM)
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


def _open_hunk(header: str) -> Hunk:
    """Make an empty hunk from an `@@` line, which holds line numbers, an anchor, or neither."""
    if ranges := _RANGES.match(header):
        line_number = int(ranges["old_start"])
        # An empty old range names the line before it; any other names its first line.
        if ranges["old_count"] == "0":
            return Hunk(header, start=line_number)
        return Hunk(header, start=max(line_number - 1, 0))
    anchor = re.sub(r"^@@(.*?@@)?", "", header).strip()
    return Hunk(header, anchors=[anchor] if anchor else [])


def _parse_envelope(lines: list[str]) -> list[FileChange]:
    """Read the `*** Begin Patch` form. Text outside its sections is passed over."""
    sections: list[tuple[re.Match[str], list[str]]] = []
    body: list[str] | None = None
    for line in lines:
        if header := _SECTION.match(line):
            body = []
            sections.append((header, body))
        elif line.rstrip().lower() == "*** end patch":
            body = None
        elif body is not None:
            body.append(line)
    return [_envelope_change(header["action"].lower(), header["path"], body) for header, body in sections]


def _envelope_change(action: str, path: str, body: list[str]) -> FileChange:
    if action == "delete":
        return FileChange(path, None)
    if action == "add":
        hunk = Hunk(f"*** Add File: {path}")
        hunk.read_body(body)
        hunk.add_blank_lines()
        return FileChange(None, path, [hunk])
    target = path
    if body and body[0].startswith("*** Move to:"):
        target = body[0].removeprefix("*** Move to:").strip()
        body = body[1:]
    hunks = _envelope_hunks(body)
    if not hunks and target == path:
        raise PatchError(f"{path}: the update has no hunk")
    return FileChange(path, target, hunks)


def _envelope_hunks(lines: list[str]) -> list[Hunk]:
    """Split an update's lines into hunks. The first needs no header."""
    hunks = []
    hunk = Hunk("@@")
    body: list[str] = []
    for line in lines:
        if not line.startswith("@@"):
            body.append(line)
            continue
        following = _open_hunk(line)
        if any(body):
            hunk.read_body(body)
            hunks.append(hunk)
            hunk = following
        else:  # Stacked headers narrow the place down: a class, then its method.
            hunk = replace(following, anchors=hunk.anchors + following.anchors)
        body = []
    if any(body):
        hunk.read_body(body)
        hunks.append(hunk)
    return hunks


def _unquote(name: str) -> str:
    """Read a header's file name. Git quotes an unusual one and escapes its bytes; diff adds a tab and a date."""
    if quoted := re.match(_QUOTED_NAME, name):
        escaped = quoted[0][1:-1].encode()
        raw_bytes = codecs.decode(escaped, "unicode_escape").encode("latin-1")
        return raw_bytes.decode(errors="replace")
    return name.split("\t")[0].rstrip()


class _UnifiedDiff:
    """Reads a unified diff, plain or git's, from top to bottom."""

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
        """Return the current line, or one `ahead` of it. Past the end, lines are empty."""
        index = self._at + ahead
        return self._lines[index] if index < len(self._lines) else ""

    def _at_names(self) -> bool:
        return self._line().startswith("--- ") and self._line(1).startswith("+++ ")

    def _names(self) -> tuple[str | None, str | None]:
        """Return the paths on the `---` and `+++` lines, with None for /dev/null."""
        old = _unquote(self._line().removeprefix("--- "))
        new = _unquote(self._line(1).removeprefix("+++ "))
        old_has_prefix = old.startswith("a/") or old == _NO_FILE
        new_has_prefix = new.startswith("b/") or new == _NO_FILE
        if old_has_prefix and new_has_prefix:
            old = old.removeprefix("a/")
            new = new.removeprefix("b/")
        source = None if old == _NO_FILE else old
        target = None if new == _NO_FILE else new
        return source, target

    def _plain_header(self) -> FileChange:
        source, target = self._names()
        self._at += 2
        if source is None or target is None:
            return FileChange(source, target)
        # Without git's word for it, two names (`x.orig` and `x`) are one file, not a rename.
        path = source if self._exists(source) and not self._exists(target) else target
        return FileChange(path, path)

    def _git_header(self) -> FileChange:
        # The line holds one name twice, unless later lines give the two names.
        both = self._line().removeprefix("diff --git ")
        middle = len(both) // 2
        first = _unquote(both[:middle])
        second = _unquote(both[middle + 1 :])
        path = second if first == second else _without_side(second)
        change = FileChange(path, path, from_git=True)
        self._at += 1
        while attribute := _GIT_ATTRIBUTE.match(self._line()):
            key, value = attribute.groups()
            if key.endswith(("mode", "index")) and value.endswith(_LINK_AND_SUBMODULE_MODES):
                raise PatchError(f"{path}: patches to symbolic links and submodules are not supported")
            change.read_git_attribute(key, value)
            self._at += 1
        if self._at_names():
            source, target = self._names()
            path_is_unsure = change.source == change.target and _without_side(first) != _without_side(second)
            if path_is_unsure or source is None or target is None:
                change = replace(change, source=source, target=target)
            self._at += 2
        return change

    def _hunk(self) -> Hunk:
        """Read a hunk up to the next header. Models get the line counts wrong, so those only break a tie."""
        header = self._line()
        old_left, new_left = _line_counts(header)
        self._at += 1
        body = []
        while self._at < len(self._lines):
            line = self._line()
            if line.startswith(("@@", *_BETWEEN_FILES)):
                break
            if self._at_next_file(one_pair_left=old_left == 1 and new_left == 1):
                break
            sign = line[:1] or " "
            if sign in " -":
                old_left -= 1
            if sign in " +":
                new_left -= 1
            body.append(line)
            self._at += 1
        hunk = _open_hunk(header)
        hunk.read_body(body)
        if not hunk.lines:
            raise PatchError(f"Hunk `{header}` is empty")
        return hunk

    def _at_next_file(self, *, one_pair_left: bool) -> bool:
        """Tell a header from a removed `-- x` and an added `++ y`, which look the same."""
        if not (self._at_names() and self._line(2).startswith("@@")):
            return False
        if not one_pair_left:
            return True
        # The counts say that the pair ends this hunk, but a model's counts are often one too high.
        return any(name is None or self._exists(name) for name in self._names())


def _without_side(name: str) -> str:
    """Drop the `a/` or `b/` that git puts before a name. Its settings can choose other letters."""
    return name[len("a/") :]


def _line_counts(header: str) -> tuple[int, int]:
    """Return how many old and new lines a hunk's header claims. A count that is left out is 1."""
    ranges = _RANGES.match(header)
    if ranges is None:
        return 0, 0
    return int(ranges["old_count"] or 1), int(ranges["new_count"] or 1)
