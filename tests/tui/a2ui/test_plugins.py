"""A plugin's widget for a component of its own."""

import json

import pytest
from textual.widgets import Button

from gentui.tui.widgets.component import ComponentWidget, register_component
from tests.support.events import run, text, tool
from tests.support.surfaces import bound, call, column, component, label
from tests.tui.conftest import chat, inputs

RATE = {"event": {"name": "rate", "context": {"stars": bound("/stars")}}}
COMPONENTS = [
    *column(
        component("rating", "Rating", value=bound("/stars"), action=RATE, child="hint"),
        label("total", call("formatString", value="${/stars} of 5")),
    ),
    label("hint", "Be honest"),
]
RENDER = run(*tool("render_a2ui", {"surfaceId": "s", "components": COMPONENTS, "data": {"stars": 1}}))


class Rating(ComponentWidget, can_focus=True):
    def compose(self):
        yield Button("Send", compact=True)

    def on_props(self, props):
        self.show("\n".join(["[b]star"] * props["value"]))
        self.press()

    def key_right(self):
        self.set_value(self.props["value"] + 1)

    def on_button_pressed(self):
        self.press()


async def test_it_is_offered_drawn_bound_and_pressed():
    register_component("Rating", "Stars to give.", {"value": {"type": "number"}}, required=["value"])(Rating)
    async with chat(RENDER, run(*text("Well?")), run(*text("Noted.")), ui_tools=True, size=(80, 30)) as ui:
        await ui.turn("go")
        await ui.see("[b]star", "Be honest", "1 of 5", "Well?")
        first, second = inputs(ui)
        assert "Rating" in json.loads(first.context[0].value)["components"]
        assert "Rating: value*. Stars to give." in json.dumps(first.tools[-1].parameters)
        assert second.messages[-1].content == '{"status":"rendered"}'

        await ui.press("tab", "right", "right")
        await ui.see("3 of 5")
        await ui.until(lambda: ui.screen().count("[b]star") == 3 and "Be honest" in ui.screen())
        assert len(inputs(ui)) == 2
        await ui.press("tab", "enter")
        await ui.see("Noted.")
        assert inputs(ui)[-1].forwarded_props["a2uiAction"]["userAction"]["context"] == {"stars": 3}


@pytest.mark.parametrize("method", ["__init__", "on_props", "render"])
async def test_one_that_fails_becomes_a_box(method):
    def fail(*arguments):
        raise RuntimeError("no stars")

    body = {method: fail, "DEFAULT_CSS": "Broken { height: 1; }"}
    register_component("Rating")(type("Broken", (ComponentWidget,), body))
    async with chat(RENDER) as ui:
        await ui.turn("go")
        await ui.see("Rating · its widget failed", "Be honest", "1 of 5")


def test_a_wrong_registration_says_how_to_write_it():
    with pytest.raises(TypeError, match="needs the component's name"):
        register_component(Rating)
    with pytest.raises(TypeError, match="not a subclass"):
        register_component("Rating")(Button)
