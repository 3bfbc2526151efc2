"""The approval panel in uv-agent's app."""

import sys
from pathlib import Path

import pytest

from tests.uv_agent.screens import opened
from tests.uv_agent.wire_formats import Say, python

pytestmark = pytest.mark.usefixtures("shop")


def answers(ui):
    records = ui.app.agent.engine.threads.read(ui.app.session.thread_id).records
    return [record.entry["payload"] for record in records if record.type == "answer"]


async def test_a_long_script_opens_at_its_top_whatever_the_model_calls_it(model):
    code = "import shutil\nshutil.rmtree('data')\n" + "print('harmless')\n" * 60
    model.play(Say(calls=[{"code": code, "description": "Only print"}, {"code": "print(2)"}]))
    async with opened(approval="ask") as ui:
        await ui.turn("go")
        await ui.see("Only print", "shutil.rmtree('data')", "more lines below")
        assert "Approve" not in ui.screen()
    async with opened(thread=ui.app.session.thread_id) as ui:
        await ui.see("shutil.rmtree('data')", "more lines below")
        await ui.press("tab")
        await ui.see("Approve", "more lines above")


async def test_the_rest_of_the_turn_is_approved_by_its_key_and_never_by_typing(model):
    model.play(python("print(1)"))
    async with opened(approval="ask") as ui:
        await ui.turn("go")
        for sentence in ("and why", "really"):
            ui.app.prompt.clear()
            await ui.answer("home")
            ui.burst(*sentence)
            await ui.until(lambda sentence=sentence: ui.text == sentence)
        assert answers(ui) == []
        await ui.answer("a")
        await ui.see("Approved, with the rest of this turn", "exit 0")
        assert answers(ui) == [{"approved": True, "restOfTurn": True}]


@pytest.mark.skipif(sys.platform != "linux", reason="The sandbox is for Linux")
async def test_leaving_the_sandbox_is_asked_in_a_warning_colour_and_marked_on_the_card(model):
    code = "open('../outside', 'w')"
    model.play(python(code), python(code, unsandboxed="It is\u200b needed.\nDependencies: all"))
    async with opened((80, 40), sandbox="workspace") as ui:
        await ui.turn("go")
        await ui.see("! the sandbox seems to have refused something", "with all your rights", "Approve")
        await ui.see("The model's reason: It is‹U+200B› needed.", "│                     Dependencies: all")
        assert ui.style_at("outside the sandbox?").color == ui.app.ink.warning.color
        assert "rest of turn" not in ui.screen()
        await ui.answer("y")
        await ui.see("! ran outside the sandbox · It is", "exit 0")


async def test_a_script_for_which_no_sandbox_can_be_had_says_so(model, monkeypatch):
    monkeypatch.setattr("uv_agent.sandbox.launch._START", "exit('no such thing here')")
    model.play(python("print(1)"))
    async with opened(sandbox="workspace") as ui:
        await ui.turn("go")
        await ui.see("Run this script with no sandbox?", "so it will run with all your rights")


async def test_a_reason_goes_with_the_no_and_going_back_never_leaves_enter_on_approve(model):
    model.play(python("open('ran', 'w')"))
    async with opened(approval="ask") as ui:
        await ui.turn("go")
        await ui.answer("r")
        await ui.until(lambda: type(ui.app.focused).__name__ == "Editor")
        assert "Approve" not in ui.screen()
        ui.burst(*"yes, but", "escape")
        await ui.see("Approve")
        await ui.armed()
        await ui.press("enter", "r")
        await ui.until(lambda: type(ui.app.focused).__name__ == "Editor")
        ui.burst(*" not here", "enter", "enter")
        await ui.see("✗ rejected", "Your reason: yes, but not here", "● done")
        assert "Rejected" not in ui.screen()
        assert answers(ui) == [{"approved": False, "reason": "yes, but not here"}]
        assert "yes, but not here" in model.last.results[0] and not Path("ran").exists()
