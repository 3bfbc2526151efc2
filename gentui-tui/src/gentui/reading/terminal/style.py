"""The style of terminal text, and how the parameters of `ESC[…m` change it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

Rgb = tuple[int, int, int]
Color = int | Rgb | None
"""An index among a terminal's 256 colours, a true colour, or None for the default."""


class TextStyle(NamedTuple):
    foreground: Color = None
    background: Color = None
    bold: bool = False
    dim: bool = False
    italic: bool = False
    underline: bool = False
    reverse: bool = False
    strike: bool = False

    @property
    def shows_on_a_space(self) -> bool:
        return self.background is not None or self.reverse or self.underline or self.strike


PLAIN = TextStyle()

# Conceal (8) and blink (5 and 6) are left out on purpose.
_CHANGES: dict[int, dict[str, Any]] = {
    0: PLAIN._asdict(),
    1: {"bold": True},
    2: {"dim": True},
    3: {"italic": True},
    4: {"underline": True},
    7: {"reverse": True},
    9: {"strike": True},
    21: {"underline": True},
    22: {"bold": False, "dim": False},
    23: {"italic": False},
    24: {"underline": False},
    27: {"reverse": False},
    29: {"strike": False},
    39: {"foreground": None},
    49: {"background": None},
    **{30 + index: {"foreground": index} for index in range(8)},
    **{40 + index: {"background": index} for index in range(8)},
    **{90 + index: {"foreground": 8 + index} for index in range(8)},
    **{100 + index: {"background": 8 + index} for index in range(8)},
}
_UNDERLINE = 4
_COLOR_FIELDS = {38: "foreground", 48: "background"}
# An underline's colour is not drawn, but its numbers must not be taken for styles.
_UNDERLINE_COLOR = 58
_INDEXED = 5
_TRUE_COLOR = 2


@lru_cache(maxsize=4096)
def restyled(style: TextStyle, parameters: str) -> TextStyle:
    """Return `style` after one `ESC[…m`. The parameters hold only digits, semicolons and colons."""
    changes: dict[str, Any] = {}
    groups = iter(parameters.split(";"))
    for group in groups:
        code, *details = [int(number or 0) for number in group.split(":")]
        if code in _COLOR_FIELDS or code == _UNDERLINE_COLOR:
            color = _color_of(details or _color_numbers(groups))
            if color is not None and code in _COLOR_FIELDS:
                changes[_COLOR_FIELDS[code]] = color
        elif code == _UNDERLINE and details:
            changes["underline"] = details[0] != 0
        else:
            changes.update(_CHANGES.get(code, {}))
    return style._replace(**changes)


def _color_numbers(groups: Iterator[str]) -> list[int]:
    """Take the numbers of a colour that is written with semicolons, as in `38;5;208`."""
    numbers = (int(group.partition(":")[0] or 0) for group in groups)
    kind = next(numbers, 0)
    length = {_INDEXED: 1, _TRUE_COLOR: 3}.get(kind, 0)
    return [kind, *islice(numbers, length)]


def _color_of(numbers: list[int]) -> Color:
    """Return the colour that the numbers after 38 or 48 name, or None if they name none."""
    kind, *values = numbers
    if not values or max(values) > 255:
        return None
    if kind == _INDEXED:
        return values[0]
    if kind == _TRUE_COLOR and len(values) >= 3:
        # With colons, a colour space may come first.
        red, green, blue = values[:4][-3:]
        return red, green, blue
    return None
