"""`/save_test` in the app."""

import threading
from pathlib import Path

import yaml

from gentui.config import Config
from gentui.suite.saving import draft
from gentui_core.testing import ScriptedClient
from tests.support.events import run, text, tool
from tests.tui.conftest import chat
from tests.tui.test_comparing import side_by_side

FILE = Path("suite.yaml")
REFUND = run(tool("refund", {"order_id": "A-1001", "reason": "It came in pieces"}, "ok"), text("Refunded A-1001."))


def saved():
    return yaml.safe_load(FILE.read_text(encoding="utf-8"))["tests"]


async def test_nothing_is_written_until_enter():
    Path("a.txt").write_text("a receipt")
    async with chat(REFUND) as ui:
        await ui.say("/attach a.txt")
        await ui.turn("refund A-1001")
        await ui.say("/save_test new/suite.yaml")
        await ui.see("New file new/suite.yaml", "1 file", "tool_errors: false", "refund.reason: the model's own")
        await ui.press("escape")
        await ui.toast("not saved")
        assert not Path("new").exists()
        await ui.say("/save_test suite.yaml")
        await ui.see("New file suite.yaml")
        ui.burst("enter", "enter")
        await ui.toast("gentui test suite.yaml")
    [test] = saved()
    assert test["turns"][0]["expect"]["tools"] == [{"name": "refund", "args": {"order_id": "A-1001"}, "status": "done"}]
    assert Path("suite-files/a.txt").read_text() == "a receipt"


async def test_a_slow_draft_can_be_cancelled_or_waited_for_and_no_key_saves_it_unseen(monkeypatch):
    may_finish = threading.Event()
    draft_test = draft.draft_test

    def slowly(*arguments, **options):
        may_finish.wait(60)
        return draft_test(*arguments, **options)

    monkeypatch.setattr(draft, "draft_test", slowly)
    async with chat(REFUND) as ui:
        await ui.turn("refund A-1001")
        await ui.say("/save_test suite.yaml")
        await ui.see("Drafting the test")
        await ui.press("escape")
        await ui.toast("not saved")
        await ui.say("/save_test suite.yaml")
        await ui.see("Drafting the test")
        await ui.press("enter")
        may_finish.set()
        await ui.see("New file suite.yaml")
    assert not FILE.exists()


async def test_the_test_can_be_edited_and_a_wrong_edit_writes_nothing():
    Path("a.txt").write_text("a receipt")
    async with chat(REFUND) as ui:
        await ui.say("/attach a.txt")
        await ui.turn("refund A-1001")
        await ui.say("/save_test suite.yaml")
        await ui.see("e edit")
        await ui.press("e")
        await ui.see("Edit the test")
        await ui.press("pagedown", "pagedown", "pagedown")
        ui.burst(*"          max_secs: 9", "ctrl+s")
        await ui.see("unknown key max_secs")
        assert sorted(path.name for path in Path().iterdir()) == ["a.txt"]
        ui.burst(*["backspace"] * 4, *"onds: 9", "ctrl+s")
        await ui.toast("Saved")
        await ui.gone("e edit")
    assert saved()[0]["turns"][0]["expect"]["max_seconds"] == 9


async def test_a_long_test_scrolls_and_its_text_stays_text():
    odd = "[b]x[/]\x1b[31m"
    async with chat(*[run(tool("f", {f"{odd}{number}": "some words"}, "ok")) for number in range(9)]) as ui:
        for number in range(9):
            await ui.turn(f"message {number}")
        await ui.say("/save_test suite.yaml")
        await ui.see("9 turns", "say: message 0", "turn 1  f.[b]x[/]␛[31m0")
        assert "message 8" not in ui.screen()
        await ui.press("end", "tab", "end")
        await ui.see("say: message 8", "turn 9  f.[b]x[/]␛[31m8")


async def test_props_and_context_keep_what_only_has_a_suspect_name():
    props = {"sort_key": "created_at", "api_key": "very-secret"}
    config = Config(url="demo", forwarded_props=props, context={"code": "print(2)"}, splash=False)
    async with chat(run(tool("f", {"by": "created_at"}, "ok")), "Fine.", config=config) as ui:
        await ui.turn("by created_at")
        await ui.say('/props {"sort_key": "name"}')
        await ui.turn("again")
        await ui.say("/save_test suite.yaml")
        await ui.see("props.api_key: holds a credential")
        await ui.press("enter")
        await ui.toast("Saved")
    [test] = saved()
    assert [turn["props"] for turn in test["turns"]] == [{"sort_key": "created_at"}, {"sort_key": "name"}]
    assert (test["name"], test["context"]) == ("by created_at", {"code": "print(2)"})


async def test_in_a_comparison_it_saves_the_active_side():
    a = ScriptedClient(run(tool("of_a", {}, "ok"), text("A is done.")))
    b = ScriptedClient(run(tool("of_b", {}, "ok"), text("B is done.")))
    async with side_by_side(a, b, (120, 30)) as ui:
        await ui.say("go")
        await ui.see("A is done.", "B is done.")
        await ui.until(lambda: not ui.app.sides[1].chat.session.busy)
        await ui.press("ctrl+o")
        await ui.say("/save_test suite.yaml")
        await ui.see("Test of B")
        await ui.press("enter")
        await ui.toast("Saved")
    assert saved()[0]["turns"][0]["expect"]["tools"] == ["of_b"]
