"""Runs an agent's regular expressions within a limit of time and memory."""

from __future__ import annotations

import math
import time

import regex

from gentui.a2ui import limits
from gentui_core.text import quoted

_COUNTED_REPEAT = regex.compile(r"(\))?\s*\{\s*(\d+)")


class PatternRefused(ValueError):
    """A pattern is wrong, too big or too slow. The message says which."""


class Patterns:
    """Matches for one pass over a surface. It gives up on slow patterns, so that 1,000 rows do not each wait."""

    def __init__(self) -> None:
        self._slow: set[str] = set()
        self._seconds = 0.0

    def matches(self, pattern: str, text: str) -> bool:
        if _is_too_big(pattern):
            raise PatternRefused(f"The pattern {quoted(pattern)} is too big to check.")
        if pattern not in self._slow and self._seconds < limits.ALL_PATTERNS_SECONDS:
            began = time.thread_time()
            try:
                return regex.search(pattern, text, timeout=limits.PATTERN_SECONDS, concurrent=False) is not None
            except TimeoutError:
                self._slow.add(pattern)
            except (regex.error, RecursionError, MemoryError) as error:
                raise PatternRefused(f"The pattern {quoted(pattern)} is not valid: {error}.") from None
            finally:
                self._seconds += time.thread_time() - began
        raise PatternRefused(f"The pattern {quoted(pattern)} is too slow to check.")


def _is_too_big(pattern: str) -> bool:
    """Whether compiling it could take long, which no timeout covers. Repeated groups are taken to be nested."""
    if len(pattern) > limits.MAX_PATTERN_CHARACTERS:
        return True
    repeats = _COUNTED_REPEAT.findall(pattern)
    of_groups = math.prod(max(int(count), 1) for group, count in repeats if group)
    of_characters = sum(int(count) for group, count in repeats if not group)
    return of_groups * (of_characters + len(pattern)) > limits.MAX_PATTERN_REPEATS
