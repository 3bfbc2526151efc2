"""What model calls cost, in US dollars, by the user's `[prices]` or else by genai-prices' offline list."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

    from gentui_core.spans.tokens import ModelUse, Tokens

_TOKENS_PER_PRICE = 1_000_000
# A Bedrock id, such as us.anthropic.claude-…, is only found with its provider.
_BEDROCK = "aws"


class Prices:
    """`own` has a table for each model, with what a million `input`, `output`, `cached` and `cache_write` cost."""

    def __init__(self, own: Mapping[str, Mapping[str, float]] | None = None) -> None:
        self._own = {model.casefold(): table for model, table in (own or {}).items()}
        self._known: dict[ModelUse, float | None] = {}
        self.has_list = False
        """Whether genai-prices has been loaded, which takes a third of a second."""

    def needs_list(self, uses: Iterable[ModelUse]) -> bool:
        """Whether pricing these would have to wait for the list."""
        return not self.has_list and any(use.model and use.model.casefold() not in self._own for use in uses)

    def load_list(self) -> None:
        """Load the list ahead of `cost`. Any thread may call this."""
        from genai_prices.data_snapshot import get_snapshot

        get_snapshot()
        self.has_list = True

    def cost(self, uses: Iterable[ModelUse]) -> float | None:
        """Return what these cost together. If one has no known price, or there is none, that is None and not zero."""
        total = None
        for use in uses:
            if use not in self._known:
                self._known[use] = self._cost_of(use)
            cost = self._known[use]
            if cost is None:
                return None
            total = cost + (total or 0)
        return total

    def _cost_of(self, use: ModelUse) -> float | None:
        tokens = use.tokens
        if not use.model or tokens.input is None or tokens.output is None:
            return None
        if (tokens.cached or 0) + (tokens.cache_write or 0) > tokens.input:
            # The counts contradict each other.
            return None
        table = self._own.get(use.model.casefold())
        if table is not None:
            return _own_cost(tokens, table)
        return _listed_cost(use)


def format_cost(cost: float) -> str:
    """Write dollars with enough places to show what one call costs."""
    if cost == 0 or cost >= 1:
        return f"${cost:,.2f}"
    if cost < 0.0001:
        return "<$0.0001"
    return f"${cost:.4f}"


def _own_cost(tokens: Tokens, table: Mapping[str, float]) -> float:
    cached = tokens.cached or 0
    written = tokens.cache_write or 0
    fresh = (tokens.input or 0) - cached - written
    cost = fresh * table["input"]
    cost += cached * table.get("cached", table["input"])
    cost += written * table.get("cache_write", table["input"])
    cost += (tokens.output or 0) * table["output"]
    return cost / _TOKENS_PER_PRICE


def _listed_cost(use: ModelUse) -> float | None:
    providers = [use.provider] if use.provider else [None, _BEDROCK]
    for provider in providers:
        try:
            calculation = _calculate(use, provider)
        except (LookupError, ValueError, OverflowError):
            continue
        if not use.is_one_call and _depends_on_length(calculation, use.tokens):
            return None
        return float(calculation.total_price)
    return None


def _calculate(use: ModelUse, provider: str | None) -> PriceCalculation:
    from genai_prices import Usage, calc_price

    tokens = use.tokens
    usage = Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cached,
        cache_write_tokens=tokens.cache_write,
    )
    moment = datetime.fromtimestamp(use.t, UTC)
    return calc_price(usage, use.model, provider_id=provider, genai_request_timestamp=moment)


def _depends_on_length(calculation: PriceCalculation, tokens: Tokens) -> bool:
    """Whether the model charges more for a prompt as long as this whole input."""
    input_price: Any = calculation.model_price.input_mtok
    return any(tier.start < (tokens.input or 0) for tier in getattr(input_price, "tiers", ()))
