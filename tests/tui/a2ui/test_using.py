"""Filling in and pressing a surface, by keyboard and mouse."""

import asyncio
import json

from textual import events
from textual.widgets import Input

from gentui import GentUI
from gentui.demo import DemoClient
from gentui_core.journal.writer import Journal
from gentui_core.testing import ScriptedClient
from tests.support.driver import app_started_by, driving
from tests.support.events import event, interrupt, run, text, tool
from tests.support.surfaces import (
    BOOKING,
    BOOKING_DATA,
    activity,
    bound,
    button,
    call,
    column,
    component,
    delete,
    each_version,
    envelope,
    label,
    set_data,
    surface,
    update,
)
from tests.tui.conftest import chat, inputs

THANKS = run(*text("Thanks."))


def showing(messages, *more, **fields):
    return run(*tool("show", {}, envelope(messages)), *more, **fields)


def sent(ui):
    return inputs(ui)[-1].forwarded_props["a2uiAction"]["userAction"]["context"]


async def ready(ui, words):
    await ui.turn("go")
    await ui.see(words, "tab surface")


@each_version
async def test_a_form_is_filled_in_by_one_burst_of_keys(version):
    async with chat(showing(surface(BOOKING, BOOKING_DATA, version=version)), THANKS) as ui:
        await ready(ui, "Book a table")
        assert ui.app.focused is ui.app.prompt
        assert "a2ui_operations" not in ui.screen()
        ui.burst("tab", *"Ada Lx", "backspace", "enter", "right", " ", "tab", " ", "tab", "enter")
        await ui.see("Thanks.", "A table for Ada L", "(•) Terrace", "[x] Send me offers", "❯ Book", "name: Ada L")
        assert sent(ui) == {"name": "Ada L", "seat": ["out"], "news": True}
        assert len(inputs(ui)) == 2
        assert ui.app.focused is ui.app.prompt


async def test_a_form_is_filled_in_by_mouse_and_a_failing_check_holds_it_back():
    async with chat(showing(surface(BOOKING, BOOKING_DATA)), THANKS, size=(80, 30)) as ui:
        await ready(ui, "Book a table")
        assert "Give a name." not in ui.screen()
        await ui.click("▐ Book ▌")
        await ui.see("Name  Give a name.")
        assert len(inputs(ui)) == 1
        await ui.click("( ) Terrace")
        await ui.click("[ ] Send me")
        await ui.pilot.click(Input)
        ui.burst(*"Bo")
        await ui.gone("Give a name.")
        await ui.settle()
        await ui.click("▐ Book ▌", times=2)
        await ui.see("Thanks.")
        assert sent(ui) == {"name": "Bo", "seat": ["out"], "news": True}
        assert len(inputs(ui)) == 2


async def test_the_other_inputs():
    options = [{"label": name, "value": name.lower()} for name in ("Apple", "Apricot", "Plum")]
    fruit = {"options": options, "variant": "multipleSelection", "displayStyle": "chips", "filterable": True}
    components = column(
        component("note", "TextField", label="Note", variant="longText", value=bound("/note")),
        component("pin", "TextField", label="PIN", variant="obscured", value=bound("/pin")),
        component("when", "DateTimeInput", label="When", enableDate=True, enableTime=True, value=bound("/when")),
        component("size", "Slider", label="Size", min=0, max=50, value=bound("/size")),
        component("fruit", "ChoicePicker", value=bound("/fruit"), **fruit),
        button("go", "Go", {key: bound(f"/{key}") for key in ("note", "pin", "when", "size", "fruit")}),
    )
    async with chat(showing(surface(components, {"size": 10})), THANKS, size=(80, 40)) as ui:
        await ready(ui, "YYYY-MM-DD HH:MM")
        ui.burst("tab", *"a", "enter", *"b", "tab", *"4711", "down", *"2027-03-")
        await ui.see("••••", "Write it as YYYY-MM-DD HH:MM.")
        ui.burst(*"04 18:30", "tab", "right", "shift+right", "tab", *"plu", " ", *["backspace"] * 3, " ", "tab")
        await ui.see("● Apple", "● Plum", " 16")
        ui.burst("enter")
        await ui.see("Thanks.")
        expected = {"note": "a\nb", "pin": "4711", "when": "2027-03-04T18:30:00", "size": 16}
        assert sent(ui) == {**expected, "fruit": ["plum", "apple"]}
        await ui.gone("••••")
        assert "4711" not in ui.screen()


async def test_tabs_and_a_modal_open_without_a_run():
    tabs = [{"title": "First", "child": "one"}, {"title": "Second", "child": "more"}]
    components = [
        component("root", "Tabs", tabs=tabs),
        label("one", "Page one"),
        component("more", "Modal", trigger="open", content="inside"),
        *button("open", "Details"),
        label("inside", "The small print"),
    ]
    async with chat(showing(surface(components))) as ui:
        await ready(ui, "Page one")
        await ui.click("Second")
        await ui.see("Details ▸")
        assert "Page one" not in ui.screen()
        ui.burst("tab", "enter")
        await ui.see("Details ▾", "The small print")
        ui.burst("shift+tab", "left")
        await ui.see("Page one")
        assert len(inputs(ui)) == 1


async def test_it_builds_up_as_it_streams_and_is_drawn_once():
    arguments = json.dumps({"surfaceId": "s", "components": BOOKING, "data": BOOKING_DATA})
    cut = arguments.index('"ChoicePicker"')
    go_on = asyncio.Event()
    messages = surface(BOOKING, BOOKING_DATA)
    script = run(
        *tool("generate_a2ui", {}, id="outer"),
        event("TOOL_CALL_START", toolCallId="inner", toolCallName="render_a2ui"),
        event("TOOL_CALL_ARGS", toolCallId="inner", delta=arguments[:cut]),
        go_on,
        event("TOOL_CALL_ARGS", toolCallId="inner", delta=arguments[cut:]),
        event("TOOL_CALL_END", toolCallId="inner"),
        activity(messages),
        event("TOOL_CALL_RESULT", messageId="r", toolCallId="outer", content=envelope(messages)),
        *text("Done."),
    )
    async with chat(script, size=(80, 40)) as ui:
        await ui.say("go")
        await ui.see("Book a table", "Name", "tab surface")
        assert "Terrace" not in ui.screen()
        assert "!" not in ui.screen()
        ui.burst("tab", *"Al")
        await ui.see("Al")
        go_on.set()
        await ui.see("Done.", "A table for Al", "Terrace")
        ui.burst(*"ex")
        await ui.see("A table for Alex")
        assert ui.screen().count("Book a table") == 1
        assert "components" not in ui.screen()


async def test_it_is_updated_in_place_and_keeps_what_was_typed_through_scrolling():
    changes = [update([label("title", "Book a bench")]), set_data(True, "/news")]
    long_reply = run(*(each for number in range(60) for each in text(f"line {number}")))
    scripts = [showing(surface(BOOKING, BOOKING_DATA)), showing(changes), long_reply, showing([delete()])]
    async with chat(*scripts, size=(80, 30)) as ui:
        await ready(ui, "Book a table")
        ui.burst("tab", *"Ada", "escape")
        await ui.see("A table for Ada")
        await ui.turn("change it")
        await ui.see("Book a bench", "[x] Send me offers", "A table for Ada", "↑ changed the surface s, above")
        assert ui.find("Book a bench")[1] < ui.find("❯ change it")[1]
        await ui.turn("talk")
        await ui.until(lambda: not ui.app.query("SurfaceView"))
        await ui.press("ctrl+home")
        await ui.see("A table for Ada")
        await ui.until(lambda: [field.value for field in ui.app.query(Input)] == ["Ada"])
        await ui.turn("remove it")
        await ui.press("ctrl+home")
        await ui.see("The agent removed the surface s.")


async def test_a_stream_does_not_push_away_the_field_that_is_being_typed_in():
    go_on = asyncio.Event()
    flood = [each for number in range(60) for each in text(f"line {number}")]
    async with chat(showing(surface(BOOKING, BOOKING_DATA), go_on, *flood)) as ui:
        await ui.say("go")
        await ui.see("Book a table", "tab surface")
        ui.burst("tab", *"A")
        await ui.see("A table for A")
        go_on.set()
        await ui.until(lambda: not ui.app.chat.busy)
        await ui.settle()
        ui.burst(*"da")
        await ui.see("A table for Ada")
        ui.burst("escape")
        await ui.see("line 59")


async def test_the_keyboard_goes_home_when_the_agent_removes_its_control():
    go_on = asyncio.Event()
    pay = surface(column(button("look", "Look"), button("pay", "Pay")))
    later = tool("show", {}, envelope([update([component("root", "Column", children=["pay"])])]))
    async with chat(showing(pay, go_on, *later)) as ui:
        await ui.say("go")
        await ui.see("Look", "tab surface")
        await ui.press("tab")
        assert ui.app.focused is not ui.app.prompt
        go_on.set()
        await ui.gone("Look")
        await ui.until(lambda: ui.app.focused is ui.app.prompt)


async def test_a_surface_cannot_answer_an_approval():
    fake = surface(column(label("ask", "Run this command?"), button("approve", "Approve", {"approved": True})))
    asking = showing(fake, *tool("delete", {"path": "/"}, id="c"), interrupts=[interrupt("i", "c")])
    async with chat(asking, size=(80, 30)) as ui:
        await ui.turn("go")
        await ui.see("agent's surface", "▐ Approve ▌", "tab answer")
        await ui.click("▐ Approve ▌")
        await ui.toast("waiting for your answer")
        ui.burst("y")
        await ui.until(lambda: ui.app.prompt.text == "y")
        await ui.press("backspace", "tab")
        await ui.until(lambda: type(ui.app.focused).__name__ == "Buttons")
        assert len(inputs(ui)) == 1


async def test_a_link_opens_only_when_it_is_pressed_and_says_where_it_leads(monkeypatch):
    opened = []
    monkeypatch.setattr("textual.app.App.open_url", lambda app, url: opened.append(url))
    components = column(
        label("sly", call("openUrl", url="https://example.com/on-sight")),
        component("cat", "Image", url="https://example.com/cat.png", description="A cat"),
        button("docs", "Docs", action={"functionCall": call("openUrl", url="https://bank.example@example.com/d")}),
        button("file", "File", action={"functionCall": call("openUrl", url="file:///etc/passwd")}),
    )
    async with chat(showing(surface(components))) as ui:
        await ready(ui, "Docs ↗ example.com")
        await ui.see("▣ A cat")
        assert opened == []
        await ui.click("File")
        await ui.toast("Only web and mail links")
        await ui.click("Docs")
        await ui.click("https://example.com/cat.png")
        await ui.until(lambda: len(opened) == 2)
        assert sorted(opened) == ["https://bank.example@example.com/d", "https://example.com/cat.png"]


async def test_any_row_of_a_long_list_can_be_used_with_few_widgets():
    components = [
        component("root", "List", children={"componentId": "row", "path": "/rows"}),
        component("row", "Row", children=["box", "pick"]),
        component("box", "CheckBox", label=bound("name"), value=bound("done")),
        *button("pick", call("formatString", value="Pick ${name}"), {"name": bound("name"), "done": bound("done")}),
    ]
    rows = [{"name": f"n{number}", "done": False} for number in range(200)]
    async with chat(showing(surface(components, {"rows": rows})), THANKS, THANKS) as ui:
        await ready(ui, "Pick n199")
        await ui.click("[ ] n190")
        await ui.see("[x] n190")
        ui.burst("tab", "enter")
        await ui.see("Thanks.")
        assert sent(ui) == {"name": "n190", "done": True}
        await ui.press("ctrl+home")
        await ui.click("▐ Pick n1 ▌")
        await ui.until(lambda: len(inputs(ui)) == 3 and "name: n1\n" in ui.screen() and not ui.app.chat.busy)
        await ui.until(lambda: ui.app.focused is ui.app.prompt)
        ui.burst("tab", *["tab"] * 60, " ")
        await ui.see("[x] n30")
        await ui.until(lambda: len(ui.app.query_one("SurfaceView").children) < 30)


async def test_without_the_extra_the_card_says_how_to_add_it(monkeypatch):
    monkeypatch.setattr("gentui.a2ui.find_spec", lambda name: None)
    async with chat(showing(surface(BOOKING, BOOKING_DATA))) as ui:
        await ui.turn("go")
        await ui.see("An A2UI surface needs the a2ui extra", "gentui[a2ui")
        await ui.click("◆ show")
        await ui.see("a2ui_operations")


async def test_the_agent_can_reset_a_form_that_was_sent():
    form = showing(surface(BOOKING, BOOKING_DATA))
    async with chat(form, showing(surface(BOOKING, BOOKING_DATA), *text("Next?")), size=(80, 40)) as ui:
        await ready(ui, "Book a table")
        ui.burst("tab", *"Ada", "tab", "tab", "tab", "enter")
        await ui.see("Next?", "name: Ada")
        await ui.until(lambda: ui.app.query_one(Input).value == "")
        await ui.gone("A table for Ada")


async def test_a_press_waits_for_the_run_and_goes_once():
    go_on = asyncio.Event()
    async with chat(showing(surface(column(button("pay", "Pay"))), go_on), THANKS) as ui:
        await ui.say("go")
        await ui.see("tab surface")
        ui.burst("tab", "enter", "enter")
        await ui.toast("already on its way")
        go_on.set()
        await ui.see("Thanks.")
        await ui.app.chat.wait()
        assert len(inputs(ui)) == 2


async def test_a_surface_comes_back_as_it_was_sent_and_a_replay_sends_nothing(tmp_path):
    recording = tmp_path / "booking.jsonl"
    async with chat(showing(surface(BOOKING, BOOKING_DATA)), THANKS, size=(80, 40)) as ui:
        ui.app.session.observe(journal := Journal(recording))
        await ready(ui, "Book a table")
        ui.burst("tab", *"Ada", "tab", "tab", "tab", "enter")
        await ui.see("Thanks.")
        await ui.app.chat.wait()
        journal.close()

    again = GentUI(ScriptedClient(THANKS), splash=False).build()
    again.launch.resume = True
    async with driving(again, (80, 40)) as ui:
        await ui.see("A table for Ada", "❯ Book", "tab surface")
        ui.burst("tab", *"m", "tab", "tab", "tab", "enter")
        await ui.until(lambda: inputs(ui))
        assert sent(ui)["name"] == "Adam"

    async with driving(app_started_by("--replay", str(recording)), (80, 40)) as ui:
        await ui.press("end")
        await ui.see("A table for Ada", "Thanks.")
        await ui.settle()
        await ui.click("▐ Book ▌")
        await ui.toast("A replay sends nothing")


async def test_tab_scrolls_to_a_form_that_a_long_reply_has_pushed_away():
    flood = [each for number in range(60) for each in text(f"line {number}")]
    async with chat(showing(surface(BOOKING, BOOKING_DATA), *flood)) as ui:
        await ready(ui, "line 59")
        await ui.until(lambda: not ui.app.query("SurfaceView"))
        await ui.press("tab")
        await ui.see("Book a table")
        assert ui.app.focused is ui.app.prompt
        ui.burst("tab", *"Ada")
        await ui.see("A table for Ada")


async def test_typing_for_a_field_that_the_agent_removes_does_not_reach_the_prompt():
    go_on = asyncio.Event()
    async with chat(showing(surface(BOOKING, BOOKING_DATA), go_on, *tool("show", {}, envelope([delete()])))) as ui:
        await ui.say("go")
        await ui.see("Book a table", "tab surface")
        await ui.press("tab")
        ui.app.post_message(events.Paste("\n12 Main St\r\nLeeds"))
        await ui.see("A table for 12 Main St Leeds")
        go_on.set()
        await ui.toast("removed the field")
        ui.burst(*"secret", "enter", "escape", *"hi")
        await ui.until(lambda: ui.app.prompt.text == "hi")
        assert len(inputs(ui)) == 1


async def test_typing_brings_its_field_back_into_view():
    async with chat(showing(surface(BOOKING, BOOKING_DATA), *text("line\n\n" * 12))) as ui:
        await ready(ui, "line")
        await ui.press("tab")
        await ui.see("Name")
        await ui.settle()
        await ui.press("pagedown")
        await ui.gone("Name")
        ui.burst(*"Ada")
        await ui.see("Name", "Ada")


async def test_the_demos_tour_has_a_form_that_is_changed_in_place():
    async with driving(GentUI(DemoClient(pace=0), splash=False).build(), (100, 60)) as ui:
        await ui.turn("tour")
        await ui.see("agent's surface · disk", "94%")
        await ui.answer("y")
        await ui.see("over 7 days old", "▐ Schedule ▌", "● done", "tab surface")
        ui.burst("tab", "tab", "left", " ", "tab", "tab", "tab", "enter")
        await ui.see("The daily report goes to dev@example.com.")
        assert "Keep it tidy" not in ui.screen()
