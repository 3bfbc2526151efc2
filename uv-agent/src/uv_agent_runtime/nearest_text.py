"""Tell a model how the lines that it expected differ from the nearest ones in the file."""

from __future__ import annotations

import difflib
from collections import defaultdict
from dataclasses import dataclass

from .excerpts import QUOTED_CHARACTERS, count, shared_length, shorten

_SHOWN_DIFFERENCES = 4
_SHOWN_LINES = 8
_PLACES_FOR_A_LINE = 200
_MAX_SHIFT = 10
"""How many more or fewer lines than expected the nearest text may have."""
_WHITE_SPACE_MARKS = str.maketrans(" \t", "·→")


@dataclass
class _Difference:
    at: int
    """The index in the file of the first line of `found`."""
    expected: list[str]
    found: list[str]


def describe_nearest(expected: list[str], lines: list[str], *, whole_lines: bool) -> str:
    """Say where the text nearest to `expected` is among a file's `lines`, and show only the lines that differ.

    Unless `whole_lines` is set, the expected text may start and end in the middle of a line.
    """
    if not lines:
        return "The file is empty."
    start = _likeliest_start(expected, lines)
    end = start + len(expected)
    spans = []
    for shift in sorted(range(-_MAX_SHIFT, _MAX_SHIFT + 1), key=abs):
        spans += [(start, end + shift), (start - shift, end)]
    comparisons = [
        (first, _compare(expected, lines[first:last], first, whole_lines))
        for first, last in spans
        if 0 <= first < min(last, len(lines))
    ]
    first, differences = min(comparisons, key=lambda each: _distance(each[1]))

    report = [f"The nearest text starts at line {first + 1}."]
    for difference in differences[:_SHOWN_DIFFERENCES]:
        report += _show(difference)
    if len(differences) > _SHOWN_DIFFERENCES:
        report.append(f"It differs in {count(len(differences) - _SHOWN_DIFFERENCES, 'more place')}.")
    return "\n".join(report)


def _likeliest_start(expected: list[str], lines: list[str]) -> int:
    """Find the start at which most of `expected` lines up. A line that the file has seldom counts for more."""
    places = defaultdict(list)
    for index, line in enumerate(lines):
        places[line.strip()].append(index)
    votes: dict[int, float] = defaultdict(float)
    for offset, line in enumerate(expected):
        if line.strip():
            indexes = places[line.strip()]
            for index in indexes[:_PLACES_FOR_A_LINE]:
                votes[index - offset] += 1 / len(indexes)
    if votes:
        return max(max(votes, key=votes.__getitem__), 0)
    longest = max(expected, key=lambda line: len(line.strip()))
    return max(_most_alike(longest, lines) - expected.index(longest), 0)


def _most_alike(wanted: str, lines: list[str]) -> int:
    """Return the index of the line that holds the most three-character pieces of `wanted`. The shortest wins a tie."""
    text = wanted.strip()[:QUOTED_CHARACTERS]
    pieces = {text[at : at + 3] for at in range(len(text))}
    scores = [(sum(piece in line for piece in pieces), -len(line)) for line in lines]
    return scores.index(max(scores))


def _compare(expected: list[str], found: list[str], at: int, whole_lines: bool) -> list[_Difference]:
    """List the differences from `found`, which starts at the index `at` in the file."""
    compared = list(found)
    if not whole_lines and len(expected) > 1 and len(found) > 1:
        if found[0].endswith(expected[0]):
            compared[0] = expected[0]
        if found[-1].startswith(expected[-1]):
            compared[-1] = expected[-1]
    differences = []
    for tag, start, end, found_start, found_end in difflib.SequenceMatcher(None, expected, compared).get_opcodes():
        if tag != "equal":
            differences.append(_Difference(at + found_start, expected[start:end], found[found_start:found_end]))
    return differences


def _distance(differences: list[_Difference]) -> tuple[int, int]:
    """Return how many lines differ and, to break a tie, how many of the expected ones."""
    differing = sum(max(len(each.expected), len(each.found)) for each in differences)
    unmatched = sum(len(each.expected) for each in differences)
    return differing, unmatched


def _show(difference: _Difference) -> list[str]:
    expected = difference.expected
    found = difference.found
    column = 0
    only_white_space = False
    if not found:
        heading = f"The file lacks this after line {difference.at}:"
    elif not expected:
        heading = "You left this out:"
    else:
        column = shared_length(expected[0], found[0])
        only_white_space = _squeeze(expected) == _squeeze(found)
        heading = "Only white space differs (· is a space, → a tab):" if only_white_space else "The text differs:"
    shown = [heading]
    shown += _quote(["expected"] * len(expected), expected, column, only_white_space)
    numbers = range(difference.at + 1, difference.at + 1 + len(found))
    shown += _quote([f"line {number}" for number in numbers], found, column, only_white_space)
    return shown


def _squeeze(lines: list[str]) -> str:
    return "".join("".join(lines).split())


def _quote(labels: list[str], lines: list[str], column: int, mark_white_space: bool) -> list[str]:
    """Quote the first few lines. A long first line is cut around `column`, and what cannot be seen is escaped."""
    quoted = []
    for index, line in enumerate(lines[:_SHOWN_LINES]):
        if mark_white_space:
            line = line.translate(_WHITE_SPACE_MARKS)
        text = "".join(map(_escape, shorten(line, column if index == 0 else 0)))
        quoted.append(f"{labels[index]:>11} |{text}")
    if len(lines) > _SHOWN_LINES:
        quoted.append(f"{'':>11} and {count(len(lines) - _SHOWN_LINES, 'more line')}")
    return quoted


def _escape(character: str) -> str:
    if character.isprintable() or character == "\t":
        return character
    return character.encode("unicode_escape").decode()
