"""A form, the press of its button, and a backend that repeats all that it is told."""

import json

from gentui_core.a2ui.action import Action, Press
from gentui_core.protocol.wire import to_wire
from tests.support.events import STARTED, event, run, text, tool
from tests.support.surfaces import BOOKING, BOOKING_DATA, envelope, surface

FORM = surface(BOOKING, BOOKING_DATA)
SHOW = run(tool("show_booking", {}, envelope(FORM), id="form"))


def press(name="Ada", password="", time="2026-12-01T18:00:00Z"):
    """`password` was typed in an obscured field, and goes under a key that does not suggest a secret."""
    context = {"name": name, "word": password} if password else {"name": name}
    sent = {"name": "book", "surfaceId": "s", "sourceComponentId": "book", "timestamp": time, "context": context}
    return Press(Action(sent, "Book", {"/name": name}), (password,))


def echo_everywhere(input):
    """A script that repeats an action in each kind of event. Its reply has a long password, in pieces."""
    body = to_wire(input)
    context = body["forwardedProps"]["a2uiAction"]["userAction"]["context"]
    said = f"You typed {context['word']}." if len(context["word"]) > 5 else "That is short."
    return [
        {**STARTED, "input": body},
        event("MESSAGES_SNAPSHOT", messages=body["messages"]),
        event("STATE_SNAPSHOT", snapshot=context),
        event("STATE_DELTA", delta=[{"op": "remove", "path": f"/{said}/x"}]),
        tool("log_in", context, json.dumps(context)),
        text(*(said[start : start + 2] for start in range(0, len(said), 2))),
        event("RUN_ERROR", message=f"Refused {json.dumps(context)}"),
    ]
