"""The scripted backend that a release talks to while its samples are made, and that the tests then carry on with."""

from contextlib import contextmanager

from ag_ui.core import Interrupt

from gentui_core import Emitter
from gentui_core.transport.asgi import create_app
from tests.support.serving import serving

APPROVAL = {"type": "object", "properties": {"approved": {"type": "boolean"}}, "required": ["approved"]}


class Backend:
    """Acts on the last word of the user's message. `inputs` and `headers` keep what each request held."""

    def __init__(self):
        self.url = None
        self.inputs = []
        self.headers = []
        self.city = "Lisbon"

    async def run(self, input):
        self.inputs.append(input)
        emit = Emitter(input)
        for event in emit.start() + self._reply(emit, input):
            yield event

    async def aclose(self):
        pass

    def _reply(self, emit, input):
        if input.resume:
            outcome = "Deleted" if input.resume[0].payload["approved"] else "Kept"
            return emit.tool_result("call-delete", outcome) + emit.text(f"{outcome} a.txt.") + emit.finish()
        last = input.messages[-1]
        if last.role == "tool":
            return emit.text(f"The tool said {last.content}") + emit.finish()
        word = last.content.split()[-1]
        if word == "weather":
            events = emit.reasoning("The user wants the sky.")
            events += emit.tool_call("call-weather", "get_weather", {"city": self.city})
            events += emit.tool_result("call-weather", "clear, 21 °C")
            events += emit.state({"city": self.city})
            return events + emit.text(f"It is clear in {self.city}.") + emit.finish()
        if word == "delete":
            question = Interrupt(
                id="ask-delete", reason="tool_call", tool_call_id="call-delete", response_schema=APPROVAL
            )
            return emit.tool_call("call-delete", "delete_file", {"path": "a.txt"}) + emit.finish(interrupts=[question])
        if word == "size":
            return emit.tool_call("call-size", "screen_size", {}) + emit.finish()
        if word == "fail":
            return emit.error("The model is down")
        return emit.text(f"You said: {last.content}") + emit.finish()


@contextmanager
def served_backend():
    backend = Backend()
    app = create_app(backend)

    async def noting_headers(scope, receive, send):
        if scope["type"] == "http":
            backend.headers.append({name.decode(): value.decode() for name, value in scope["headers"]})
        await app(scope, receive, send)

    with serving(noting_headers) as url:
        backend.url = f"{url}/agent"
        yield backend
