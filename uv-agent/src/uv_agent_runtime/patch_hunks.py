"""Find where hunks fit in a text, and apply them."""

from __future__ import annotations

from collections import defaultdict

from .excerpts import QUOTED_CHARACTERS
from .nearest_text import describe_nearest
from .patch_parse import BOM, FileChange, Hunk, PatchError

_QUOTED_LINES = 20
_LISTED_PLACES = 10


def apply_hunks(name: str, text: str, change: FileChange) -> str:
    """Return `text` with the change's hunks applied. `name` is the file's, for errors. Raises PatchError."""
    hunks = change.hunks
    has_bom = _take_out_bom(change, file_has_bom=text.startswith(BOM))
    lines, ends_with_newline = _split_lines(text.removeprefix(BOM))
    for hunk in hunks:
        if hunk.old_lacks_newline or hunk.new_lacks_newline:
            ends_with_newline = not hunk.new_lacks_newline

    patched = "".join(line + "\n" for line in _patch_lines(name, lines, hunks))
    if not ends_with_newline:
        patched = patched.removesuffix("\n").removesuffix("\r")
    if has_bom:
        patched = BOM + patched
    return patched


def _split_lines(text: str) -> tuple[list[str], bool]:
    """Return a text's lines, and whether it ends with a newline.

    Lines keep their carriage return, so that untouched ones come out as they went in. A last line with no ending is
    given the usual one, in case lines are added after it.
    """
    *lines, unfinished = text.split("\n")
    if not unfinished:
        return lines, True
    crlf_lines = [line for line in lines if line.endswith("\r")]
    if len(crlf_lines) > len(lines) / 2:
        unfinished += "\r"
    return [*lines, unfinished], False


def _patch_lines(name: str, lines: list[str], hunks: list[Hunk]) -> list[str]:
    """Place every hunk among the original lines, and return the lines that result."""
    # Git writes each line's true ending. A model writes none, and means those of the lines around.
    literal_endings = any(line.endswith("\r") for hunk in hunks for _, line in hunk.lines)
    finder = _Finder(lines)
    removed: set[int] = set()
    added_before: dict[int, list[str]] = defaultdict(list)
    for number, hunk in enumerate(hunks, 1):
        label = f"{name}: hunk {number} (`{hunk.header}`)"
        at = finder.locate(hunk, label)
        ending = "" if literal_endings else _carriage_return_near(lines, at)
        for sign, line in hunk.lines:
            if sign == "+":
                added_before[at].append(line + ending)
                continue
            if sign == "-":
                if at in removed:
                    raise PatchError(f"{label} removes line {at + 1}, which an earlier hunk has removed")
                removed.add(at)
            at += 1

    result = []
    for index, line in enumerate(lines):
        result += added_before.get(index, [])
        if index not in removed:
            result.append(line)
    return result + added_before.get(len(lines), [])


def _carriage_return_near(lines: list[str], at: int) -> str:
    """Return the carriage return, if any, that ends the line at `at`. Past the end, the last line counts."""
    if not lines:
        return ""
    nearest = lines[min(at, len(lines) - 1)]
    return "\r" if nearest.endswith("\r") else ""


def _take_out_bom(change: FileChange, *, file_has_bom: bool) -> bool:
    """Take the BOM out of the hunks, and say whether the result has one.

    A model that copies the first line copies the BOM with it, unseen. So a file loses its BOM only by a diff that git
    wrote, or by a hunk that rewrites the first line with no other change.
    """
    if not change.hunks:
        return file_has_bom
    hunk = change.hunks[0]
    if file_has_bom:  # Line numbers and the order of hunks may be wrong, and then the BOM shows which is at the top.
        hunk = next((each for each in change.hunks if _starts_with_bom(each.old)), hunk)
    in_old = _starts_with_bom(hunk.old)
    in_new = _starts_with_bom(hunk.new)
    if not in_old and (hunk.start or not in_new):
        return file_has_bom
    hunk.remove_bom()
    if in_new:
        return True
    first_sign = next(sign for sign, _ in hunk.lines if sign != "+")
    if first_sign == "-" and (change.has_index_line or _rewrites_first_line_unchanged(hunk)):
        return False
    return file_has_bom


def _rewrites_first_line_unchanged(hunk: Hunk) -> bool:
    first_new = next((line for line in hunk.lines if line[0] != "-"), None)
    return first_new == ("+", hunk.old[0])


def _starts_with_bom(lines: list[str]) -> bool:
    return bool(lines) and lines[0].startswith(BOM)


class _Finder:
    """Places hunks in order. Trailing white space may differ; indentation is meaning, so it may not."""

    def __init__(self, lines: list[str]) -> None:
        self._exact = [line.removesuffix("\r") for line in lines]
        self._loose = [line.rstrip() for line in lines]
        self._indexes_by_line: dict[str, list[int]] = defaultdict(list)
        for index, line in enumerate(self._loose):
            self._indexes_by_line[line].append(index)
        self._previous_end = 0
        self._drift = 0
        """How far the last numbered hunk was from where its header said."""

    def locate(self, hunk: Hunk, label: str) -> int:
        """Return the index of the line at which the hunk starts. Raises PatchError, which names it by `label`."""
        old = [line.removesuffix("\r") for line in hunk.old]
        expected = None if hunk.start is None else max(hunk.start + self._drift, 0)
        at = self._by_context(hunk, old, expected, label) if old else self._without_context(hunk, expected, label)
        self._previous_end = at + len(old)
        if hunk.start is not None:
            self._drift = at - hunk.start
        return at

    def _without_context(self, hunk: Hunk, expected: int | None, label: str) -> int:
        """Place a hunk that only adds: by its line number, else after its anchor, else at the end."""
        end = len(self._exact)
        if expected is not None:
            return min(expected, end)
        if not hunk.anchors:
            return end
        anchor = self._find_anchor(hunk.anchors)
        if anchor is None:
            raise PatchError(f"{label} has no context, and no line holds {hunk.anchors[-1]!r}")
        return end if hunk.at_end else anchor + 1

    def _by_context(self, hunk: Hunk, old: list[str], expected: int | None, label: str) -> int:
        """Place a hunk where its `old` lines are. If they are in several places, its header must single one out."""
        if expected is not None and not hunk.at_end and self._matches_exactly(old, expected):
            return expected
        fits = self._fits(old)
        if not fits:
            nearest = describe_nearest([line.rstrip() for line in old], self._loose, whole_lines=True)
            raise PatchError(f"{label} fits nowhere.\n{nearest}")
        if hunk.at_end and fits[-1] + len(old) == len(self._exact):
            return fits[-1]
        anchor = self._find_anchor(hunk.anchors)
        if anchor is not None:
            for at in fits:
                if at >= anchor:
                    return at
        fits = self._prefer_after_previous_hunk(fits)
        if len(fits) == 1:
            return fits[0]
        if expected:  # "Line 1" is what a model writes when it has not counted.
            closest, runner_up = sorted(fits, key=lambda at: abs(at - expected))[:2]
            if 2 * abs(closest - expected) < abs(runner_up - expected):
                return closest
        places = ", ".join(str(at + 1) for at in fits[:_LISTED_PLACES])
        raise PatchError(f"{label} fits in {len(fits)} places (lines {places}). Add context to:\n{_quote(old)}")

    def _matches_exactly(self, old: list[str], at: int) -> bool:
        return self._exact[at : at + len(old)] == old

    def _prefer_after_previous_hunk(self, indexes: list[int]) -> list[int]:
        later = [index for index in indexes if index >= self._previous_end]
        return later or indexes

    def _fits(self, old: list[str]) -> list[int]:
        """List where `old` starts in the file: the exact matches or, if there are none, the loose ones."""
        loose = [line.rstrip() for line in old]
        # Starting from the line that the file has least often leaves the fewest places to compare.
        occurrences = [len(self._indexes_by_line[line]) for line in loose]
        rarest = occurrences.index(min(occurrences))
        starts = [index - rarest for index in self._indexes_by_line[loose[rarest]] if index >= rarest]
        loose_fits = [at for at in starts if self._loose[at : at + len(old)] == loose]
        exact_fits = [at for at in loose_fits if self._matches_exactly(old, at)]
        return exact_fits or loose_fits

    def _find_anchor(self, anchors: list[str]) -> int | None:
        """Find the line that the `@@ text` headers lead to. Each header is looked for after the one before it."""
        at = None
        for anchor in anchors:
            candidates = self._lines_holding(anchor)
            if at is None:
                candidates = self._prefer_after_previous_hunk(candidates)
            else:
                candidates = [index for index in candidates if index > at]
            if not candidates:
                return None
            at = candidates[0]
        return at

    def _lines_holding(self, text: str) -> list[int]:
        """List the lines that are `text` or, if there are none, those that hold it."""
        holding = [index for index, line in enumerate(self._loose) if text in line]
        whole = [index for index in holding if self._loose[index].lstrip() == text]
        return whole or holding


def _quote(lines: list[str]) -> str:
    return "\n".join(f"  |{line[:QUOTED_CHARACTERS]}" for line in lines[:_QUOTED_LINES])
