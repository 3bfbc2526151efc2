"""The tokens and cost of a turn and of its thread, worked out only when they have changed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gentui.background import in_background
from gentui_core.spans.prices import Prices
from gentui_core.spans.tokens import ModelUse, Tokens, sum_tokens

if TYPE_CHECKING:
    from asyncio import Future

    from gentui_core.spans.store import SpanStore
    from gentui_core.spans.turn import Turn


@dataclass(frozen=True)
class Figures:
    tokens: Tokens = field(default_factory=Tokens)
    total: int = 0
    """All the tokens. Some backends report only this."""
    cost: float | None = None
    """None if nothing was used, or if any price is unknown."""

    def __add__(self, other: Figures) -> Figures:
        if not self.total:
            return other
        if not other.total:
            return self
        cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        return Figures(sum_tokens((self.tokens, other.tokens)), self.total + other.total, cost)


class TraceFigures:
    """Adds up the turns of the open thread. The price list loads in the background, and then `on_prices` is called."""

    def __init__(self, prices: Prices, on_prices: Callable[[], None]) -> None:
        self.prices = prices
        self._on_prices = on_prices
        self._loading: Future[None] | None = None
        self._store: SpanStore | None = None
        self._had_list = False
        self._of_turn: dict[Turn, tuple[int, Figures]] = {}
        self._earlier = Figures()
        """The sum of the first `_earlier_turns` turns, whose revisions then added up to `_earlier_revision`."""
        self._earlier_turns = 0
        self._earlier_revision = 0

    def cost(self, uses: Sequence[ModelUse]) -> float | None:
        """Return what these cost, or None while their price is not known. It never waits for the list."""
        if not self.prices.needs_list(uses):
            return self.prices.cost(uses)
        if self._loading is None:
            self._loading = in_background(self.prices.load_list)
            self._loading.add_done_callback(lambda loading: self._on_prices())
        return None

    def of_turn(self, store: SpanStore, turn: Turn) -> Figures:
        self._forget_if_outdated(store)
        revision, figures = self._of_turn.get(turn, (None, Figures()))
        if revision != turn.revision:
            uses = turn.model_uses()
            tokens = sum_tokens(use.tokens for use in uses)
            reported_total = sum(run.usage.total or 0 for run in turn.runs)
            figures = Figures(tokens, max(tokens.total, reported_total), self.cost(uses))
            self._of_turn[turn] = (turn.revision, figures)
        return figures

    def of_thread(self, store: SpanStore) -> Figures:
        """Return the sum of all turns. It is asked for with each paint, so the turns that are over are added once."""
        self._forget_if_outdated(store)
        if not store.turns:
            return Figures()
        later_revisions = sum(turn.revision for turn in store.turns[self._earlier_turns :])
        if store.revision != self._earlier_revision + later_revisions:
            # A span has come late.
            self._forget_sum()
        for turn in store.turns[self._earlier_turns : -1]:
            self._earlier += self.of_turn(store, turn)
            self._earlier_turns += 1
            self._earlier_revision += turn.revision
        return self._earlier + self.of_turn(store, store.turns[-1])

    def _forget_if_outdated(self, store: SpanStore) -> None:
        has_list = self.prices.has_list
        if store is not self._store or has_list != self._had_list:
            self._store = store
            self._had_list = has_list
            self._of_turn = {}
            self._forget_sum()

    def _forget_sum(self) -> None:
        self._earlier = Figures()
        self._earlier_turns = 0
        self._earlier_revision = 0


def short_count(number: int) -> str:
    """Write a count in at most five characters, as in "950", "9,500", "95.0k" and "9.5M"."""
    if number < 10_000:
        return f"{number:,}"
    if number < 99_950:
        return f"{number / 1000:.1f}k"
    if number < 999_500:
        return f"{number / 1000:.0f}k"
    if number < 99_950_000:
        return f"{number / 1_000_000:.1f}M"
    return f"{number / 1_000_000:.0f}M"


def in_and_out(figures: Figures) -> str:
    """Write the tokens that went in and came out, or their total if only that is known."""
    tokens = figures.tokens
    if tokens.input is None or tokens.output is None:
        return short_count(figures.total)
    return f"↑{short_count(tokens.input)} ↓{short_count(tokens.output)}"
