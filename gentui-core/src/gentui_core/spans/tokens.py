"""How many tokens one model call used, or several."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

_LARGEST_COUNT = 2**53


@dataclass(frozen=True, slots=True)
class Tokens:
    """`input` and `output` are the totals, and the other three are parts of them. None means that no one said."""

    input: int | None = None
    output: int | None = None
    cached: int | None = None
    cache_write: int | None = None
    reasoning: int | None = None

    @classmethod
    def from_report(cls, usage: dict[str, Any]) -> Tokens | None:
        """Read the `usage` of a span's report. Returns None if it holds no count."""
        counts = {name: _count(usage.get(f"{name}_tokens")) for name in _NAMES}
        if all(count is None for count in counts.values()):
            return None
        return cls(**counts)

    def to_report(self) -> dict[str, int]:
        counts = {f"{name}_tokens": getattr(self, name) for name in _NAMES}
        return {key: count for key, count in counts.items() if count is not None}

    @property
    def total(self) -> int:
        return (self.input or 0) + (self.output or 0)


_NAMES = [field.name for field in fields(Tokens)]


@dataclass(frozen=True, slots=True)
class ModelUse:
    """Tokens that one model was charged for at one time, which is all that a price depends on."""

    model: str
    provider: str
    tokens: Tokens
    t: float
    is_one_call: bool = True
    """False for a run's sum. Some models cost more for a long prompt, and a sum is no prompt."""


def sum_tokens(counts: Iterable[Tokens]) -> Tokens:
    totals: dict[str, int] = {}
    for tokens in counts:
        for name in _NAMES:
            count = getattr(tokens, name)
            if count is not None:
                totals[name] = totals.get(name, 0) + count
    return Tokens(**totals)


def _count(value: Any) -> int | None:
    if isinstance(value, int) and not isinstance(value, bool) and 0 <= value < _LARGEST_COUNT:
        return value
    return None
