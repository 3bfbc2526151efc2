"""A backend whose surfaces each test sets."""

import pytest
from ag_ui.core import Interrupt

from gentui_core import Emitter
from gentui_core.protocol.wire import new_id
from gentui_core.transport.asgi import create_app
from tests.support.serving import serving
from tests.support.surfaces import BOOKING, BOOKING_DATA, column, envelope, label, surface


def result(messages):
    return lambda emit: _result(emit, envelope(messages))


def raw_result(data):
    return lambda emit: _result(emit, data)


def render(components, data=None):
    """The call is left for the client to answer if that has offered the tool, and else the backend answers it."""

    def step(emit):
        id = new_id()
        events = emit.tool_call(id, "render_a2ui", {"surfaceId": "s", "components": components, "data": data})
        return events if emit.has_frontend_tools else events + emit.tool_result(id, {"status": "rendered"})

    return step


def activity(messages=None, id="activity", **content):
    return lambda emit: emit.activity(id, "a2ui-surface", content or {"a2ui_operations": messages})


def text(words):
    return lambda emit: emit.text(words)


def _result(emit, content):
    id = new_id()
    return emit.tool_call(id, "show_page", {}) + emit.tool_result(id, content)


def thanks(action):
    name = action["context"].get("name", "")
    return [result(surface(column(label("a", "Ticket 4821"), label("b", f"**Thanks**, {name}")), id="done"))]


class SurfaceAgent:
    """`says` has the steps for each message, and `on_action` returns those for an action. `ask` is a question."""

    def reset(self):
        self.says = {"form": [result(surface(BOOKING, BOOKING_DATA))]}
        self.on_action = thanks
        self.actions = []
        self.inputs = []

    async def run(self, input):
        self.inputs.append(input)
        action = (input.forwarded_props or {}).get("a2uiAction", {}).get("userAction")
        last = input.messages[-1]
        if input.resume:
            steps = self.says["answer"]
        elif action:
            self.actions.append(action)
            steps = self.on_action(action)
        elif last.role == "tool":
            steps = self.says.get("error" if "not valid" in last.content else "result", [text("There you are")])
        else:
            steps = self.says.get(last.content, [text("Nothing to show")])
        emit = Emitter(input)
        emit.has_frontend_tools = bool(input.tools)
        for event in emit.start():
            yield event
        for step in steps:
            if step == "fail":
                raise RuntimeError("no model")
            for event in [] if step == "ask" else step(emit):
                yield event
        interrupts = [Interrupt(id=new_id(), reason="confirmation", message="Sure?")] if "ask" in steps else []
        for event in emit.finish(interrupts=interrupts):
            yield event

    async def aclose(self):
        pass


@pytest.fixture(scope="module")
def served():
    agent = SurfaceAgent()
    with serving(create_app(agent)) as url:
        agent.url = f"{url}/agent"
        yield agent


@pytest.fixture
def agent(served):
    served.reset()
    return served


@pytest.fixture
def without_the_extra(monkeypatch):
    monkeypatch.setattr("gentui.a2ui.find_spec", lambda name: None)
