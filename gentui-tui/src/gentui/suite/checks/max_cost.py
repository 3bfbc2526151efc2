"""`max_cost`: the model calls of the turn cost no more, in US dollars."""

from __future__ import annotations

import re

from yaml import Node

from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome

_DOLLARS = re.compile(r"\$?(?P<amount>\d{0,15}\.?\d{1,15})", re.ASCII)
_PLACES = 10


def read(doc: Document, node: Node, key: str) -> list[float]:
    dollars = _DOLLARS.fullmatch(doc.number_text(node, key))
    if dollars is None:
        raise doc.error(node, f"{key} must be a number of US dollars", "Write it like 0.05.")
    return [float(dollars["amount"])]


def describe(limit: float) -> str:
    return f"a cost of at most {_dollars(limit)}"


def mismatch(limit: float, outcome: Outcome) -> str | None:
    uses = outcome.model_uses
    if not uses:
        return "the backend reported no usage"
    cost = outcome.prices.cost(uses)
    if cost is None:
        return _why_unknown(outcome)
    return _dollars(cost) if round(cost, _PLACES) > limit else None


def _why_unknown(outcome: Outcome) -> str:
    unpriced = next(use for use in outcome.model_uses if outcome.prices.cost([use]) is None)
    if not unpriced.model:
        return "the backend did not say which model it used"
    return f"the cost of {unpriced.model} is unknown. Give its price under [prices] in the config"


def _dollars(amount: float) -> str:
    """Write every place that counts, since a rounded cost could look the same as the limit that it is over."""
    digits = f"{amount:.{_PLACES}f}".rstrip("0").rstrip(".")
    return f"${digits}"
