"""A real ag-ui-strands server whose scripted model makes A2UI surfaces.

Run it with `python -m tests.support.a2ui_backend 8001`, and say:

    generate   `generate_a2ui` makes the booking form. It needs the prop `injectA2UITool`, as the next three do
    update     it changes the form's title
    retry      its first attempt is invalid
    hopeless   all its attempts are invalid
    render     the model calls `render_a2ui` itself, as `--ui-tools` lets it
    correct    the same, but first with an invalid surface
    tool       a tool of the backend returns the form
"""

import sys
import threading
from contextlib import contextmanager

from ag_ui_strands import StrandsAgent, add_strands_fastapi_endpoint
from fastapi import FastAPI
from strands import Agent, tool

from tests.support.serving import serving
from tests.support.strands_model import Call, ScriptedModel, check_history, results, said
from tests.support.surfaces import BOOKING, BOOKING_DATA, column, envelope, label, surface

SURFACE_ID = "booking"
NEW_TITLE = "Book a table for tonight"

_FORM = {"surfaceId": SURFACE_ID, "components": BOOKING, "data": BOOKING_DATA}
_RETITLED = [label("title", NEW_TITLE) if each["id"] == "title" else each for each in BOOKING]
_LACKS_A_CHILD = {"surfaceId": SURFACE_ID, "components": column(label("title", "Book"), label("lost", "Lost"))[:-1]}
_FIRST_CALLS = {
    "generate": Call("generate_a2ui", {"intent": "create"}),
    "update": Call("generate_a2ui", {"intent": "update", "target_surface_id": SURFACE_ID, "changes": "A new title"}),
    "retry": Call("generate_a2ui", {"intent": "create"}),
    "hopeless": Call("generate_a2ui", {"intent": "create"}),
    "render": Call("render_a2ui", _FORM),
    "correct": Call("render_a2ui", _LACKS_A_CHILD),
    "tool": Call("booking_form"),
}


@tool
def booking_form() -> str:
    """Show the form for booking a table."""
    return envelope(surface(BOOKING, BOOKING_DATA, id=SURFACE_ID))


class SurfaceModel(ScriptedModel):
    """Plays the agent, and the inner model that `generate_a2ui` forces to call `render_a2ui`.

    The agent repeats an action back to the user.
    """

    def __init__(self):
        super().__init__(self._reply)
        self.inner_calls = 0
        self._is_inner = False

    def check_history(self, messages):
        """Take two replies in a row as one. The adapter leaves an action's call apart from the reply before it."""
        joined = []
        for message in messages:
            if joined and joined[-1]["role"] == message["role"] == "assistant":
                joined[-1] = {"role": "assistant", "content": joined[-1]["content"] + message["content"]}
            else:
                joined.append(message)
        check_history(joined)

    def stream(self, messages, tool_specs=None, system_prompt=None, **kwargs):
        self._is_inner = bool(kwargs.get("tool_choice"))
        return super().stream(messages, tool_specs, system_prompt, **kwargs)

    def _reply(self, messages):
        if not self._is_inner:
            return _agents_reply(messages)
        self.inner_calls += 1
        return Call("render_a2ui", self._inner_arguments(_word(messages)))

    def _inner_arguments(self, word):
        if word == "hopeless" or (word == "retry" and self.inner_calls % 2 == 1):
            return _LACKS_A_CHILD
        if word == "update":
            return {**_FORM, "components": _RETITLED}
        return _FORM


def _word(messages):
    """The user's newest word. The adapter may put the context before it."""
    return said(messages)[-1].split()[-1].lower()


def _agents_reply(messages):
    word = _word(messages)
    newest = " ".join(results(messages))
    if not newest:
        return _FIRST_CALLS.get(word, f"You said: {word}")
    if "The user pressed" in newest:
        return f"Received. {newest}"
    if "not valid" in newest:
        return Call("render_a2ui", _FORM)
    if "a2ui_recovery_exhausted" in newest:
        return "I could not make the form."
    return "Here is the form."


@contextmanager
def a2ui_backend(port=0):
    """Yield the URL of a new server, and its model."""
    model = SurfaceModel()
    agent = Agent(model=model, tools=[booking_form], callback_handler=None)
    app = FastAPI()
    add_strands_fastapi_endpoint(app, StrandsAgent(agent, name="surfaces"), "/agent")
    with serving(app, port) as root:
        yield f"{root}/agent", model


if __name__ == "__main__":
    with a2ui_backend(int(sys.argv[1]) if sys.argv[1:] else 0) as (url, _):
        print(url, flush=True)
        threading.Event().wait()
