"""The longest wait for a key when a chart of 100,000 points arrives, and when it is resized. uv-agent has no charts."""

import random
import re
from functools import partial

from gentui_core.contract import CHART_TYPES
from tests.benchmarks.longest_wait import Gentui, measure_in_turns

POINTS = 100_000
_PLOT = re.compile("[█▇▀■⠁-⣿]{3}|┤")


def arguments_for(kind):
    chance = random.Random(0)
    series_count = 100 if kind == "heatmap" else 1
    size = POINTS // series_count
    series = []
    for number in range(series_count):
        series.append({"name": f"s{number}", "values": [round(chance.uniform(1, 100), 2) for _ in range(size)]})
    x = [round(chance.uniform(0, 1000), 3) for _ in range(size)] if kind == "scatter" else list(range(size))
    return {"type": kind, "title": "Big", "x": [] if kind in ("histogram", "box") else x, "series": series}


def shows_a_plot(screen, width=None):
    assert "plain card" not in screen
    return "ENDMARK" in screen and "drawing…" not in screen and _PLOT.search(screen)


def arrives(arguments, app):
    script = app.call("show_chart", arguments, "ok")
    app.new_thread()
    app.script = script
    return app.longest_wait(partial(app.send, "go"), shows_a_plot)


def resized(app):
    return app.resize(shows_a_plot)


def measure() -> dict[str, float]:
    cases = {}
    for kind in CHART_TYPES:
        cases[f"{kind}_arrives"] = partial(arrives, arguments_for(kind))
        cases[f"{kind}_resized"] = resized
    return measure_in_turns(Gentui(), **cases)
