"""Tells the earlier frames of a progress bar from other text that was overwritten."""

from __future__ import annotations

import re
from collections.abc import Iterable

# The bars of tqdm, of rich and pip, of docker and cargo, and of uv, and then a spinner.
_DRAWING = re.compile(r"\d%\||[━█▉▊▋▌▍▎▏░▒▓]{3}|\[[=#]*[=#>][ .-]*\]|-{10} +\d|[\u2801-\u28ff]")
_MEASURE = re.compile(r"\d ?%|\d ?/ ?\d|\d:\d\d|\d ?[kKMG]i?B")
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"\d+")
_UNITS = frozenset(["s", "ms", "it", "eta", "ETA", "k", "M", "G", "B", "kB", "KB", "MB", "GB", "KiB", "MiB", "GiB"])


def is_only_progress(frames: Iterable[str], shown: str) -> bool:
    """Whether a row that now shows `shown` has lost only progress, by the look of its earlier `frames`.

    A frame is progress if it has a bar or a spinner, or if it measures something and its words are still there.
    """
    words = set(_WORD.findall(shown))
    words_and_units = words | _UNITS
    numbers = set(_NUMBER.findall(shown))
    for frame in frames:
        if _DRAWING.search(frame):
            continue
        if _MEASURE.search(frame):
            is_kept = words_and_units.issuperset(_WORD.findall(frame))
        else:
            is_kept = words.issuperset(_WORD.findall(frame)) and numbers.issuperset(_NUMBER.findall(frame))
        if not is_kept:
            return False
    return True
