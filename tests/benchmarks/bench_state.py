"""The app's CPU for state deltas: ten times as many, and on a document of 5 MB."""

import threading
import time
from functools import partial

from tests.benchmarks.app_cpu import app_with, cpu_in_a_new_app, cpu_so_far, cpu_when_idle
from tests.benchmarks.in_turns import medians_in_turns
from tests.support.events import event, text

FEW = 5000
MANY = 50_000
SMALL = {"count": 0}
LARGE = {"count": 0} | {f"key{number}": "x" * 36 for number in range(100_000)}


def state_events(document, patches):
    return [event("STATE_SNAPSHOT", snapshot=document), *(event("STATE_DELTA", delta=patch) for patch in patches)]


def adding_keys(events_of, count):
    """The last patch tests the result. If it failed, the status line would count a warning."""
    patches = [[{"op": "add", "path": f"/key{number}", "value": number}] for number in range(count)]
    checks = [{"op": "test", "path": f"/key{number}", "value": number} for number in (0, count - 1)]
    return events_of(SMALL, [*patches, checks]) + text("ENDMARK")


def cpu_of_counting(events_of, document):
    """Return the CPU for small deltas to a document.

    Receiving the document has a cost of its own. So the deltas come after a pause, and only they are counted.
    """
    patches = [[{"op": "replace", "path": "/count", "value": number}] for number in range(FEW)]
    snapshot, *deltas = events_of(document, [*patches, [{"op": "test", "path": "/count", "value": FEW - 1}]])
    go_on = threading.Event()
    events = [snapshot, *text("LOADED"), go_on, *deltas, *text("ENDMARK")]
    with app_with(lambda request, words: events) as terminal:
        terminal.say("go on")
        terminal.see("LOADED")
        time.sleep(1)
        start = cpu_so_far(terminal)
        go_on.set()
        terminal.see("ENDMARK", 150, 0.1)
        return cpu_when_idle(terminal) - start


def figures_for(events_of):
    seconds = medians_in_turns(
        few_s=partial(cpu_in_a_new_app, adding_keys(events_of, FEW)),
        many_s=partial(cpu_in_a_new_app, adding_keys(events_of, MANY)),
        on_small_s=partial(cpu_of_counting, events_of, SMALL),
        on_5mb_s=partial(cpu_of_counting, events_of, LARGE),
    )
    return seconds | {
        "ratio": seconds["many_s"] / seconds["few_s"],
        "size_ratio": seconds["on_5mb_s"] / seconds["on_small_s"],
    }


def measure() -> dict[str, float]:
    traced = medians_in_turns(
        traced_few_s=partial(cpu_in_a_new_app, adding_keys(state_events, FEW), traced=True),
        traced_many_s=partial(cpu_in_a_new_app, adding_keys(state_events, MANY), traced=True),
    )
    return figures_for(state_events) | traced | {"traced_ratio": traced["traced_many_s"] / traced["traced_few_s"]}
