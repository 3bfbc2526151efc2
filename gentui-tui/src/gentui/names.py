"""Splits the name of a tool or of a field into its words."""

from __future__ import annotations

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


@lru_cache(1024)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def snake_case(name: str) -> str:
    """Write orderId, Order-ID and "order id" alike, as order_id."""
    return "_".join(words_of(name))
