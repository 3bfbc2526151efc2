"""The app's CPU for 2,000 tool calls in one run, against a reply of 8,000 short paragraphs. Both are 8,000 events."""

from functools import partial

from tests.benchmarks.app_cpu import cpu_in_a_new_app
from tests.benchmarks.in_turns import medians_in_turns
from tests.support.events import event, result, text, tool

CALLS = 2000


def paragraphs():
    return text(*(f"Paragraph {number}.\n\n" for number in range(4 * CALLS)), "ENDMARK")


def calls():
    """Each call has its result before the next begins."""
    events = [one for number in range(CALLS) for one in tool("lookup", {"q": number}, f"found {number}")]
    return events + text("ENDMARK")


def parallel_calls():
    """One message makes all the calls, and then the results come."""
    ids = [f"call-{number}" for number in range(CALLS)]
    events = []
    for id in ids:
        events.append(event("TOOL_CALL_START", toolCallId=id, toolCallName="lookup", parentMessageId="reply"))
        events += tool("lookup", {"q": id}, id=id)[1:]
    for id in ids:
        events += result(id, f"found {id}")
    return events + text("ENDMARK")


def measure() -> dict[str, float]:
    seconds = medians_in_turns(
        paragraphs_s=partial(cpu_in_a_new_app, paragraphs()),
        calls_s=partial(cpu_in_a_new_app, calls()),
        parallel_s=partial(cpu_in_a_new_app, parallel_calls()),
        traced_paragraphs_s=partial(cpu_in_a_new_app, paragraphs(), traced=True),
        traced_calls_s=partial(cpu_in_a_new_app, calls(), traced=True),
    )
    return seconds | {
        "ratio": seconds["calls_s"] / seconds["paragraphs_s"],
        "parallel_ratio": seconds["parallel_s"] / seconds["paragraphs_s"],
        "traced_ratio": seconds["traced_calls_s"] / seconds["traced_paragraphs_s"],
    }
