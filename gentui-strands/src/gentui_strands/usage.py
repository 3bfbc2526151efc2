"""Adds up the tokens that a run's model calls used."""

from __future__ import annotations

from collections import Counter
from typing import Any

import ag_ui.core as ag


class UsageCounter:
    def __init__(self) -> None:
        self._totals: Counter[str] = Counter()

    def add(self, usage: dict[str, Any]) -> None:
        """Add one model call's usage, as Strands reports it."""
        self._totals.update(token_counts(usage))

    def to_ag_ui(self) -> list[ag.TokenUsage]:
        """Return the totals for the end of a run. The list is empty if no model reported any."""
        if not self._totals:
            return []
        usage = ag.TokenUsage(
            input_tokens=self._totals.get("inputTokens"),
            output_tokens=self._totals.get("outputTokens"),
            total_tokens=self._totals.get("totalTokens"),
            cached_input_tokens=self._totals.get("cacheReadInputTokens"),
            cache_write_input_tokens=self._totals.get("cacheWriteInputTokens"),
        )
        return [usage]


def token_counts(usage: dict[str, Any]) -> dict[str, int]:
    """Return one model call's usage as AG-UI counts it, with the cached tokens inside the input.

    Some providers count them there already. Their total is then the input plus the output.
    """
    counts = {name: count for name, count in usage.items() if isinstance(count, int)}
    if "inputTokens" not in counts:
        return counts
    cached = counts.get("cacheReadInputTokens", 0) + counts.get("cacheWriteInputTokens", 0)
    adds_up = counts["inputTokens"] + counts.get("outputTokens", 0) == counts.get("totalTokens")
    if not adds_up or cached > counts["inputTokens"]:
        counts["inputTokens"] += cached
    if "outputTokens" in counts:
        counts["totalTokens"] = counts["inputTokens"] + counts["outputTokens"]
    return counts
