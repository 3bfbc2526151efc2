"""The app's CPU for a turn after 10,000 messages, against a turn in a new thread. Two apps take turns."""

import itertools
from functools import partial

from tests.benchmarks.app_cpu import app_with, cpu_of_reply
from tests.benchmarks.in_turns import medians_in_turns
from tests.support.events import event, text, tool

MESSAGES = 10_000
TURNS = 9


def plain(request, words):
    name, number = words
    if name == "history":
        return [one for index in range(int(number)) for one in text(f"Message **{index}**")] + text("ENDMARK")
    return tool("lookup", {"q": number}, "ok") + text("An **answer**.\n\n", "- one\n- two\n\n", f"DONE{number}X")


def echoing(request, words):
    """Repeat the request in RUN_STARTED."""
    started = event("RUN_STARTED", threadId=request["threadId"], runId=request["runId"], input=request)
    return [started, *plain(request, words)]


def with_snapshot(request, words):
    """End each run with the whole history, as LangGraph does."""
    events = plain(request, words)
    return [*events, event("MESSAGES_SNAPSHOT", messages=request["messages"] + _messages_in(events))]


def _messages_in(events):
    messages = []
    for one in events:
        if one["type"] == "TEXT_MESSAGE_START":
            messages.append({"id": one["messageId"], "role": "assistant", "content": ""})
        elif one["type"] == "TEXT_MESSAGE_CONTENT":
            messages[-1]["content"] += one["delta"]
        elif one["type"] == "TOOL_CALL_ARGS":
            function = {"name": "lookup", "arguments": one["delta"]}
            call = {"id": one["toolCallId"], "type": "function", "function": function}
            messages.append({"id": one["toolCallId"], "role": "assistant", "toolCalls": [call]})
        elif one["type"] == "TOOL_CALL_RESULT":
            messages.append({"id": one["messageId"], "role": "tool", "toolCallId": one["toolCallId"], "content": "ok"})
    return messages


def turns_compared(fresh, old, send="Enter"):
    """Return the median CPU milliseconds of a turn in each of two apps, and their ratio."""
    numbers = itertools.count()

    def turn(terminal):
        number = next(numbers)
        return 1000 * cpu_of_reply(terminal, f"turn {number}", f"DONE{number}X", send)

    # Both screens fill up, and each backend repeats its history for the first time.
    medians_in_turns(4, fresh=partial(turn, fresh), old=partial(turn, old))
    figures = medians_in_turns(TURNS, fresh_ms=partial(turn, fresh), old_ms=partial(turn, old))
    return figures | {"ratio": figures["old_ms"] / figures["fresh_ms"], "peak_mb": old.peak_mb()}


def figures_for(backend, *, traced=False):
    with app_with(backend, traced=traced) as fresh, app_with(backend, traced=traced) as old:
        cpu_of_reply(old, f"history {MESSAGES}")
        figures = turns_compared(fresh, old)
        assert len(old.backend.last[1]["messages"]) > MESSAGES
    return figures


CASES = {
    "plain": partial(figures_for, plain),
    "echo": partial(figures_for, echoing),
    "snapshot": partial(figures_for, with_snapshot),
    "traced": partial(figures_for, plain, traced=True),
}


def measure() -> dict[str, float]:
    return {f"{name}_{key}": value for name, case in CASES.items() for key, value in case().items()}
