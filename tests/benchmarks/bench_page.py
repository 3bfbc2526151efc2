"""The page of `gentui test --html` for 1,000 tests on two sides, each with a judge and a trace of two model calls.

The browser's figures are the CPU time of the page's main thread. They need Chromium on PATH.
"""

import json
import random
import statistics
import tempfile
import time
from pathlib import Path

from gentui.suite.reports.page import render_page
from tests.tui.suite.page import made_up
from tests.tui.suite.page.browser import CHROMIUM, chromium

TESTS = 1000
BROKEN_EVERY = 50
ROUNDS = 5


def varied_case(number, status, chance):
    """A test whose times are its own, with prompts of about 2 kB."""
    test = made_up.case(f"A-{number}", status)
    [attempt] = test["attempts"]
    attempt["seconds"] += chance.random()
    attempt["judgements"][0]["prompt"] += f" Say whether it {status}." * 90
    for span in attempt["trace"]:
        span["end"] += chance.random() / 10
        if span["kind"] == "model":
            span["system"] *= 25
    return test


def results_file():
    chance = random.Random(1)
    changes = []
    for number in range(TESTS):
        kind, status = ("same", "passed") if number % BROKEN_EVERY else ("broke", "failed")
        changes.append((kind, varied_case(number, "passed", chance), varied_case(number, status, chance)))
    return json.dumps(made_up.compared(*changes))


def browser_figures(path):
    """Return what each step takes in a new browser, in milliseconds."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chromium(folder) as browser:
        browser.call("Performance.enable", timeDomain="threadTicks")
        steps = {
            "open_ms": lambda: browser.open(path),
            "first_key_ms": lambda: browser.press("/", "7"),
            "next_key_ms": lambda: browser.press("7"),
            "open_test_ms": lambda: browser.press("Enter", "Enter"),
            "show_all_ms": lambda: browser.click("footer button"),
        }
        figures = {}
        used = 0
        for name, step in steps.items():
            step()
            metrics = {each["name"]: each["value"] for each in browser.call("Performance.getMetrics")["metrics"]}
            figures[name] = (metrics["ThreadTime"] - used) * 1000
            used = metrics["ThreadTime"]
        return figures


def measure():
    text = results_file()
    results = json.loads(text)
    started = time.process_time()
    page = render_page(results).encode()
    figures = {"render_s": time.process_time() - started, "results_mb": len(text) / 1e6, "page_mb": len(page) / 1e6}
    if CHROMIUM is None:
        return figures
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        path.write_bytes(page)
        rounds = [browser_figures(path) for _ in range(ROUNDS)]
    return figures | {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
