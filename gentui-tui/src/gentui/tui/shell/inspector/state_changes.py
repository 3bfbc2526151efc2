"""The newest changes to a thread's state, and what each one changed."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress, filterfalse, islice, repeat
from operator import is_not
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from gentui_core.protocol.document import Document, Version
from gentui_core.protocol.wire import to_json

if TYPE_CHECKING:
    from gentui.tui.shell.inspector.masking import Masking

MAX_CHANGES = 200
MAX_DIFFERENCES = 200
"""How many of one change are listed."""
_MAX_CHARACTERS = 20_000_000
# Longer lists are compared by position, since lining them up can take quadratic time.
_LONGEST_ALIGNED_LIST = 500
_ABSENT = object()


class Difference(NamedTuple):
    sign: Literal["+", "-"]
    path: str
    value: Any


@dataclass(eq=False)
class StateChange:
    """The states before and after it are made only if someone looks, and share what has not changed."""

    number: int
    what: str
    t: float
    versions: tuple[Version, Version]
    masking: Masking | None
    size: int
    """About how much memory it holds once it has been looked at."""
    _differences: list[Difference] | None = field(default=None, repr=False)

    @property
    def before(self) -> Any:
        return self._shown(self.versions[0])

    @property
    def after(self) -> Any:
        return self._shown(self.versions[1])

    @property
    def differences(self) -> list[Difference]:
        """What was taken out and put in, up to one more than `MAX_DIFFERENCES`."""
        if self._differences is None:
            self._differences = list(islice(differences(self.before, self.after), MAX_DIFFERENCES + 1))
        return self._differences

    def _shown(self, version: Version) -> Any:
        return version.value if self.masking is None else self.masking.masked_state(version.value)


class StateChanges:
    def __init__(self) -> None:
        self.changes: deque[StateChange] = deque()
        self.count = 0
        self._size = 0
        self._version = Version({})
        self._was_empty = True

    def add(self, what: str, state: Document, masking: Masking | None, t: float, frame_size: int) -> None:
        """Note the state as it is now, if it is another than it was."""
        is_empty = not state.current
        if state.version.is_same(self._version) or (is_empty and self._was_empty):
            return
        self.count += 1
        size = frame_size + sys.getsizeof(state.current)
        change = StateChange(self.count, what, t, (self._version, state.version), masking, size)
        self._version = state.version
        self._was_empty = is_empty
        self.changes.append(change)
        self._size += change.size
        while len(self.changes) > MAX_CHANGES or (self._size > _MAX_CHARACTERS and len(self.changes) > 1):
            self._size -= self.changes.popleft().size


def differences(before: Any, after: Any, path: str = "") -> Iterator[Difference]:
    """Yield what turns one JSON value into another, each with its JSON Pointer."""
    if before is after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        yield from _object_differences(before, after, path)
    elif isinstance(before, list) and isinstance(after, list):
        yield from _list_differences(before, after, path)
    elif before != after or isinstance(before, bool) != isinstance(after, bool):
        yield Difference("-", path, before)
        yield Difference("+", path, after)


def _object_differences(before: dict[str, Any], after: dict[str, Any], path: str) -> Iterator[Difference]:
    # A state may have many thousands of keys, nearly all with the very same value. These loops pass those over in C.
    values_after = map(after.get, before, repeat(_ABSENT))
    for key in compress(before, map(is_not, before.values(), values_after)):
        if key in after:
            yield from differences(before[key], after[key], _path_to(path, key))
        else:
            yield Difference("-", _path_to(path, key), before[key])
    for key in filterfalse(before.__contains__, after):
        yield Difference("+", _path_to(path, key), after[key])


def _list_differences(before: list[Any], after: list[Any], path: str) -> Iterator[Difference]:
    for old, new in _changed_ranges(before, after):
        for old_index, new_index in zip(old, new, strict=False):
            yield from differences(before[old_index], after[new_index], f"{path}/{new_index}")
        for index in old[len(new) :]:
            yield Difference("-", f"{path}/{index}", before[index])
        for index in new[len(old) :]:
            yield Difference("+", f"{path}/{index}", after[index])


def _changed_ranges(before: list[Any], after: list[Any]) -> list[tuple[range, range]]:
    """Line two lists up, so that an item put in front does not make all the others look changed."""
    from difflib import SequenceMatcher

    if len(before) + len(after) > _LONGEST_ALIGNED_LIST:
        return [(range(len(before)), range(len(after)))]
    matcher = SequenceMatcher(None, list(map(to_json, before)), list(map(to_json, after)), autojunk=False)
    ranges = []
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            ranges.append((range(old_start, old_end), range(new_start, new_end)))
    return ranges


def _path_to(path: str, key: str) -> str:
    escaped = key.replace("~", "~0").replace("/", "~1")
    return f"{path}/{escaped}"
