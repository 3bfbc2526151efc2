"""Read unified diffs and the `*** Begin Patch` form into one shape."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from .excerpts import QUOTED_CHARACTERS
from .patch_names import read_git_names, read_name_pair, unquote, without_stray_space

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

BOM = "\ufeff"

_RANGES = re.compile(r"@@+ *-(?P<old_start>\d+)(?:,(?P<old_count>\d+))? +\+\d+(?:,(?P<new_count>\d+))? *@@")
_SECTION = re.compile(r"\*\*\* (?P<action>Add|Update|Delete) File: *(?P<path>\S.*)", re.IGNORECASE)
_INDENTED_HEADER = re.compile(r"^([ \t]+)(?:\*\*\* |\+\+\+ |diff |@@|rename )", re.MULTILINE)
_MAIL_SIGNATURE = re.compile(r"\n-- \n\d+\.\d+.*\n*\Z")
_BETWEEN_FILES = ("diff ", "Index: ", "Only in ", "Binary files ")
_GIT_ATTRIBUTE = re.compile(
    r"(index|(?:dis)?similarity index|(?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)) (.*)"
)
_LINK_AND_SUBMODULE_MODES = ("120000", "160000")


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

    @property
    def new(self) -> list[str]:
        """The lines that the hunk leaves in their place."""
        return [text for sign, text in self.lines if sign != "-"]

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

    def remove_bom(self) -> None:
        """Take the BOM off the first old line and the first new line that have one."""
        with_bom = [(index, sign) for index, (sign, text) in enumerate(self.lines) if text.startswith(BOM)]
        in_old = [index for index, sign in with_bom if sign != "+"]
        in_new = [index for index, sign in with_bom if sign != "-"]
        for index in {*in_old[:1], *in_new[:1]}:
            sign, text = self.lines[index]
            self.lines[index] = (sign, text.removeprefix(BOM))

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
    has_index_line: bool = False
    """Only git itself can work out that line, so the patch shows the file's bytes as they are."""

    def read_git_attribute(self, key: str, value: str) -> None:
        """Apply one of the lines that follow `diff --git`, such as `rename to NAME`."""
        if key in ("new mode", "new file mode"):
            self.executable = value.strip().endswith("755")
        if key == "index":
            self.has_index_line = True
        elif key == "new file mode":
            self.source = None
        elif key == "deleted file mode":
            self.target = None
        elif key in ("rename from", "copy from"):
            self.source = unquote(value)
            self.copy = key == "copy from"
        elif key in ("rename to", "copy to"):
            self.target = unquote(value)


def parse_patch(patch: str, exists: Callable[[str], bool]) -> list[FileChange]:
    """Read a patch of either form. `exists` says whether a file is there, which settles what is ambiguous."""
    patch = patch.lstrip(BOM)
    if patch.count("\r\n") == patch.count("\n"):  # Even the headers: these endings are the patch's, not a file's.
        patch = patch.replace("\r\n", "\n")
    lines = _MAIL_SIGNATURE.sub("\n", _dedent(patch)).rstrip("\n").split("\n")
    if any(_SECTION.match(line) for line in lines):
        changes = _parse_envelope(lines, exists)
    else:
        changes = _UnifiedDiff(lines, exists).parse()
    if not changes:
        raise PatchError("No file is named. Start each file with `--- a/PATH` and `+++ b/PATH`, then `@@` hunks.")
    return changes


def _dedent(patch: str) -> str:
    """Take off the indentation that a patch has from the code around it. Its first line may follow the quotes.

    `textwrap.dedent` would trip over that line, and would empty the lines that hold only white space.
    """
    first_line, _, rest = patch.partition("\n")
    lines = rest.split("\n")
    if lines[-1].isspace() and lines[-1] != " ":  # What stands before the closing quotes is no blank line of context.
        lines.pop()
    header = _INDENTED_HEADER.search(rest)
    if header and all(line.startswith(header[1]) for line in lines if line.strip()):
        first_line = first_line.lstrip()
        lines = [line[len(header[1]) :] for line in lines]
    return "\n".join([first_line, *lines])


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


def _parse_envelope(lines: list[str], exists: Callable[[str], bool]) -> list[FileChange]:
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
    return [_envelope_change(header, body, exists) for header, body in sections]


def _envelope_change(header: re.Match[str], body: list[str], exists: Callable[[str], bool]) -> FileChange:
    action = header["action"].lower()
    path = without_stray_space(header["path"], exists)
    if action == "delete":
        return FileChange(path, None)
    if action == "add":
        hunk = Hunk(f"*** Add File: {path}")
        hunk.read_body(body)
        hunk.add_blank_lines()
        return FileChange(None, path, [hunk])
    target = path
    if body and body[0].startswith("*** Move to:"):
        target = body[0].removeprefix("*** Move to:").lstrip()
        if not target.endswith(f"/{path.rpartition('/')[2]}"):  # A file that only changes folders keeps its name.
            target = without_stray_space(target, exists)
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
        return read_name_pair(self._line().removeprefix("--- "), self._line(1).removeprefix("+++ "), self._exists)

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
        header = self._line().removeprefix("diff --git ")
        first, path = read_git_names(header)
        change = FileChange(path, path, from_git=True)
        self._at += 1
        while attribute := _GIT_ATTRIBUTE.match(self._line()):
            key, value = attribute.groups()
            if key.endswith(("mode", "index")) and value.endswith(_LINK_AND_SUBMODULE_MODES):
                raise PatchError(f"{path}: patches to symbolic links and submodules are not supported")
            if not (key.endswith(" to") and header.endswith(value)):  # A new name is on the header's line as well.
                value = without_stray_space(value, self._exists)
            change.read_git_attribute(key, value)
            self._at += 1
        if self._at_names():
            source, target = self._names()
            path_is_unsure = change.source == change.target and first != path
            if path_is_unsure or source is None or target is None:
                change = replace(change, source=source, target=target)
            self._at += 2
        if change.source == change.target == path:
            path = without_stray_space(path, self._exists)
            change = replace(change, source=path, target=path)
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


def _line_counts(header: str) -> tuple[int, int]:
    """Return how many old and new lines a hunk's header claims. A count that is left out is 1."""
    ranges = _RANGES.match(header)
    if ranges is None:
        return 0, 0
    return int(ranges["old_count"] or 1), int(ranges["new_count"] or 1)
