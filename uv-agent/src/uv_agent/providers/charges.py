"""What a request to a model costs, in US dollars."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import httpx

from gentui_core.models.describe import known_provider
from gentui_core.models.reply import ReplyReader
from gentui_core.spans.prices import Prices
from gentui_core.spans.tokens import ModelUse, Tokens
from uv_agent.config.load import Route
from uv_agent.config.schema import Model


@dataclass(frozen=True)
class Charge:
    """The tokens of one request. They are priced only when someone asks, since the list of prices is slow to load."""

    route: Route
    tokens: Tokens
    t: float = field(default_factory=time.time)

    @classmethod
    def of_reply(cls, route: Route, reader: ReplyReader) -> Charge:
        usage = reader.usage
        if usage is None:
            return cls(route, Tokens())
        tokens = Tokens(
            input=usage.total_input(),
            output=usage.total_output(),
            cached=usage.cached_tokens,
            cache_write=reader.cache_write_tokens,
        )
        return cls(route, tokens)

    @cached_property
    def cost(self) -> float | None:
        """None if the price or the tokens are unknown. The first use of the list blocks for a third of a second."""
        model = self.route.model
        provider = known_provider(httpx.URL(self.route.provider.base_url).host, model.provider)
        return prices_for([model]).cost([ModelUse(model.model, provider or "", self.tokens, self.t)])


def has_price(route: Route) -> bool:
    """Say whether the config or the list has a price for a route's model. It may block, as `Charge.cost` does."""
    return Charge(route, Tokens(input=1, output=1)).cost is not None


def prices_for(models: Iterable[Model]) -> Prices:
    """Return the list of prices, with those that the config gives for these models on top."""
    own = {}
    for model in models:
        if model.price is not None:
            own[model.model] = model.price.model_dump(exclude_none=True)
    return Prices(own)
