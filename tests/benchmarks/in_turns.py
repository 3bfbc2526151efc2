"""Compares a case with its baseline on a machine whose speed drifts."""

import statistics


def medians_in_turns(runs=3, **measures):
    """Call each of `measures` once in every round, and return the median of each by its name.

    Taking turns spreads a slow minute over the case and its baseline alike, so that their ratio holds.
    """
    figures = {name: [] for name in measures}
    for _ in range(runs):
        for name, measure in measures.items():
            figures[name].append(measure())
    return {name: statistics.median(values) for name, values in figures.items()}
