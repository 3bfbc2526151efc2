"""The cases of `bench_state`, for the deltas of an activity, whose data is also drawn."""

from tests.benchmarks.bench_state import figures_for
from tests.support.events import event


def activity_events(document, patches):
    names = {"messageId": "progress", "activityType": "progress"}
    deltas = [event("ACTIVITY_DELTA", patch=patch, **names) for patch in patches]
    return [event("ACTIVITY_SNAPSHOT", content=document, **names), *deltas]


def measure() -> dict[str, float]:
    return figures_for(activity_events)
