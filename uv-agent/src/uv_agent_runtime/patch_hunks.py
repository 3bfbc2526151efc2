"""Find where hunks fit in a text, and apply them."""

from __future__ import annotations

import difflib
from collections import Counter, defaultdict

from .patch_parse import Hunk, PatchError

_BOM = "\ufeff"


def apply_hunks(name: str, text: str, hunks: list[Hunk]) -> str:
    has_bom = _settle_bom(text.startswith(_BOM), hunks)
    *whole, rest = text.removeprefix(_BOM).split("\n")
    usual_cr = "\r" if 2 * sum(line.endswith("\r") for line in whole) > len(whole) else ""
    # Lines keep their "\r", so that untouched ones come out as they went in.
    lines = [*whole, rest + usual_cr] if rest else whole
    ends_with_newline = not rest
    # Git writes each line's true ending. A model writes none, and means those of the lines around.
    literal_endings = any(line.endswith("\r") for hunk in hunks for _, line in hunk.lines)

    finder = _Finder(lines)
    removed: set[int] = set()
    added: dict[int, list[str]] = defaultdict(list)
    for number, hunk in enumerate(hunks, 1):
        label = f"{name}: hunk {number} (`{hunk.header}`)"
        at = finder.locate(hunk, label)
        nearby = min(at, len(lines) - 1)
        cr = "\r" if lines and not literal_endings and lines[nearby].endswith("\r") else ""
        for sign, line in hunk.lines:
            if sign == "+":
                added[at].append(line + cr)
                continue
            if sign == "-":
                if at in removed:
                    raise PatchError(f"{label} removes line {at + 1}, which an earlier hunk has removed")
                removed.add(at)
            at += 1
        if hunk.old_lacks_newline or hunk.new_lacks_newline:
            ends_with_newline = not hunk.new_lacks_newline

    result = []
    for index in range(len(lines) + 1):
        result += added.get(index, [])
        if index < len(lines) and index not in removed:
            result.append(lines[index])
    patched = "".join(line + "\n" for line in result)
    if not ends_with_newline:
        patched = patched[:-1].removesuffix("\r")
    return (_BOM if has_bom else "") + patched


def _settle_bom(has_bom: bool, hunks: list[Hunk]) -> bool:
    """Take the BOM out of the hunks, and say whether the result has one. Only a patch that shows it changes it."""
    if not hunks or hunks[0].start:
        return has_bom
    lines = hunks[0].lines
    firsts = [next((i for i, (sign, _) in enumerate(lines) if sign != other), None) for other in "+-"]
    before, after = (index is not None and lines[index][1].startswith(_BOM) for index in firsts)
    for index in firsts:
        if index is not None:
            lines[index] = (lines[index][0], lines[index][1].removeprefix(_BOM))
    return after or (has_bom and not before)


class _Finder:
    """Places hunks in order. Trailing white space may differ; indentation is meaning, so it may not."""

    def __init__(self, lines: list[str]) -> None:
        self._exact = [line.removesuffix("\r") for line in lines]
        self._loose = [line.rstrip() for line in lines]
        self._places: dict[str, list[int]] = defaultdict(list)
        for index, line in enumerate(self._loose):
            self._places[line].append(index)
        self._previous_end = 0
        self._drift = 0

    def locate(self, hunk: Hunk, label: str) -> int:
        old = [line.removesuffix("\r") for line in hunk.old]
        at = self._choose(hunk, old, label)
        self._previous_end = at + len(old)
        if hunk.start is not None:
            self._drift = at - hunk.start
        return at

    def _choose(self, hunk: Hunk, old: list[str], label: str) -> int:
        expected = None if hunk.start is None else max(hunk.start + self._drift, 0)
        anchor = self._anchor(hunk.anchors)
        if not old:
            if expected is not None:
                return min(expected, len(self._exact))
            if hunk.anchors and anchor is None:
                raise PatchError(f"{label} has no context, and no line holds {hunk.anchors[-1]!r}")
            return len(self._exact) if anchor is None or hunk.at_end else anchor + 1
        if expected is not None and not hunk.at_end and self._exact[expected : expected + len(old)] == old:
            return expected

        fits = self._fits(old)
        if not fits:
            raise PatchError(f"{label} fits nowhere. It expects:\n{_indent(old)}\n{self._nearest(old)}")
        if hunk.at_end and fits[-1] + len(old) == len(self._exact):
            return fits[-1]
        if anchor is not None and fits[-1] >= anchor:
            return next(at for at in fits if at >= anchor)
        fits = [at for at in fits if at >= self._previous_end] or fits
        if len(fits) == 1:
            return fits[0]
        if expected:  # "Line 1" is what a model writes when it has not counted.
            closest, runner_up = sorted(fits, key=lambda at: abs(at - expected))[:2]
            if 2 * abs(closest - expected) < abs(runner_up - expected):
                return closest
        places = ", ".join(str(at + 1) for at in fits[:10])
        raise PatchError(f"{label} fits in {len(fits)} places (lines {places}). Add context to:\n{_indent(old)}")

    def _fits(self, old: list[str]) -> list[int]:
        loose = [line.rstrip() for line in old]
        rarest = min(range(len(loose)), key=lambda offset: len(self._places[loose[offset]]))
        starts = (index - rarest for index in self._places[loose[rarest]] if index >= rarest)
        fits = [at for at in starts if self._loose[at : at + len(old)] == loose]
        return [at for at in fits if self._exact[at : at + len(old)] == old] or fits

    def _anchor(self, anchors: list[str]) -> int | None:
        """The line that the `@@ text` headers lead to: a whole line if there is one, after the last hunk if it can."""
        at = None
        for anchor in anchors:
            holding = [index for index, line in enumerate(self._loose) if anchor in line]
            holding = [index for index in holding if self._loose[index].lstrip() == anchor] or holding
            if at is None:
                holding = [index for index in holding if index >= self._previous_end] or holding
            else:
                holding = [index for index in holding if index > at]
            if not holding:
                return None
            at = holding[0]
        return at

    def _nearest(self, old: list[str]) -> str:
        if not self._exact:
            return "The file is empty."
        stripped = [line.strip() for line in self._loose]
        offsets = {line.strip(): offset for offset, line in enumerate(old) if line.strip()}
        votes = Counter(max(index - offsets[line], 0) for index, line in enumerate(stripped) if line in offsets)
        if votes:
            at = votes.most_common(1)[0][0]
        else:
            wanted = next(iter(offsets), "")[:200]
            at = max(
                range(len(stripped)),
                key=lambda index: difflib.SequenceMatcher(None, wanted, stripped[index][:200]).quick_ratio(),
            )
        return f"The nearest text is at line {at + 1}:\n{_indent(self._exact[at : at + len(old) + 1])}"


def _indent(lines: list[str]) -> str:
    return "\n".join(f"  |{line[:200]}" for line in lines[:20])
