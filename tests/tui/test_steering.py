import asyncio
import json
import shutil
from pathlib import Path

from textual import events

from gentui import GentUI
from gentui.paths import state_folder
from gentui.recordings import records_to_carry_on
from gentui.threads import ThreadStore
from gentui_core import Emitter
from gentui_core.attachments import attachments_in, text_in
from gentui_core.protocol.wire import to_wire
from gentui_core.testing import ScriptedClient
from tests.core.test_journal import SAMPLES
from tests.support.driver import driving
from tests.support.events import STARTED, interrupt, run, text, tool
from tests.tui.conftest import chat, inputs
from tests.tui.test_threads import continued, saved

PHOTO = bytes(range(256)) * 8


def echo(input):
    emit = Emitter(input)
    last = text_in(to_wire(input.messages[-1])["content"])
    return [emit.start(), emit.state({"last": last}), emit.text(f"Heard {last}."), emit.finish()]


def said(ui):
    """The user's messages in the newest request, each as its text and the names of its files."""
    contents = [to_wire(message)["content"] for message in inputs(ui)[-1].messages if message.role == "user"]
    return [(text_in(content), *(file.name for file in attachments_in(content))) for content in contents]


def paste(ui, pasted):
    ui.app.post_message(events.Paste(pasted))


def chips(ui):
    return " ".join(line.text for line in ui.app.prompt.tray.rows(200))


async def test_files_come_by_mention_drop_and_command_and_can_be_removed():
    Path("pics").mkdir()
    for name in ("pics/cat one.png", "dog.png", "b.com", "property"):
        Path(name).write_bytes(PHOTO if name.endswith("png") else b"text")
    Path("a.zip").write_bytes(b"\0")
    async with chat(echo) as ui:
        await ui.turn("mail a@b.com about @property and `@dog.png`")
        assert isinstance(inputs(ui)[0].messages[0].content, str)

        ui.burst(*"see @pi", "tab", "tab")
        await ui.see("cat one.png 2 kB ×")
        assert ui.app.prompt.text == 'see @"pics/cat one.png" '
        paste(ui, f"'{Path('dog.png').resolve()}' ")
        await ui.see("dog.png 2 kB")
        await ui.turn("")
        assert said(ui)[-1] == ('see @"pics/cat one.png" ', "cat one.png", "dog.png")
        assert chips(ui) == ""

        await ui.say("and @a.zip")
        await ui.see("cannot be sent")
        await ui.press("enter")
        await ui.toast("a.zip is not an image")
        await ui.click("×")
        await ui.gone("cannot be sent")
        await ui.turn("")
        assert said(ui)[-1] == ("and @a.zip",)

        await ui.say("/attach none.png")
        await ui.toast("Cannot read none.png")
        assert ui.app.prompt.text == "/attach none.png"
        ui.burst("ctrl+u", *"/attach dog.png b.com", "enter", "backspace")
        await ui.until(lambda: "dog.png" in chips(ui) and "b.com" not in chips(ui))
        await ui.turn("")
        assert said(ui)[-1] == ("", "dog.png")


async def test_a_queued_message_comes_back_with_its_file():
    Path("dog.png").write_bytes(PHOTO)
    async with chat([STARTED, asyncio.Event()], echo) as ui:
        await ui.say("slow")
        await ui.say("see @dog.png")
        await ui.see("dog.png 2 kB")
        assert ui.app.chat.queued == []
        await ui.press("enter")
        await ui.see("1 message queued")
        await ui.press("escape")
        await ui.see("dog.png 2 kB")
        await ui.turn("")
        assert said(ui)[-1] == ("see @dog.png", "dog.png")


async def test_a_file_survives_a_retry_a_branch_and_a_restart_and_goes_with_its_last_thread():
    Path("dog.png").write_bytes(PHOTO)
    async with chat(echo, attach=["dog.png"]) as ui:
        await ui.see("dog.png 2 kB")
        await ui.turn("one")
        Path("dog.png").unlink()
        await ui.turn("/retry")
        await ui.turn("/edit 1 uno")
        assert said(ui) == [("uno", "dog.png")]
        Path("dog.png").write_bytes(b"another dog")
        await ui.say("/attach dog.png")
        await ui.turn("two")
        Path("dog.png").write_bytes(PHOTO)
        await ui.say("/attach dog.png")
        await ui.turn("/edit 2 dos")
    async with continued(echo) as ui:
        await ui.turn("three")
        assert said(ui) == [("uno", "dog.png"), ("dos", "dog.png"), ("three",)]
        store = ThreadStore(ui.app.side.connection.identity, [], print, saving=True)
    for path in saved():
        assert [file.read_bytes() for file in state_folder().glob("threads/*/files/*")].count(PHOTO) == 1
        delete_its_files = store.delete(path)
        delete_its_files()
    assert list(state_folder().glob("threads/*/files/*")) == []


async def test_state_context_and_props_are_edited_and_bad_json_is_kept():
    def repeat_context(input):
        return run(text(" ".join(entry.value for entry in input.context) or "none"))

    async with chat(repeat_context, state={"n": 1}, props={"api_key": "sk-very-secret"}) as ui:
        await ui.say('/state {"n": 2')
        await ui.toast("line 1, column 8")
        await ui.say("}")
        await ui.say("/context customer=u-42")
        await ui.turn("go")
        assert (inputs(ui)[0].state, inputs(ui)[0].context[0].value) == ({"n": 2}, "u-42")

        await ui.say("/state")
        await ui.see('"n": 2')
        ui.burst("down", "end", *",", "ctrl+s")
        await ui.see("not valid JSON", '"n": 2,')
        await ui.press("escape")
        await ui.see("This is not saved")
        ui.burst(*'"m": 3', "ctrl+s")
        await ui.see("You changed the state.")

        await ui.say("/props")
        await ui.see('"api_key": "[redacted]"')
        ui.burst("end", *'"tier": "gold",', "ctrl+s")
        await ui.gone("ctrl+s save")
        await ui.say("/context customer=")
        await ui.turn("again")
        request = inputs(ui)[1]
        assert (request.state, request.context) == ({"n": 2, "m": 3}, [])
        assert request.forwarded_props == {"tier": "gold", "api_key": "sk-very-secret"}
        await ui.say("/context token=new-very-secret")
        await ui.turn("more")
        await ui.turn("/edit 2 other")
    assert ["very-secret" in path.read_text() for path in saved()] == [False, False]


async def test_editing_starts_a_branch_and_the_old_thread_stays_whole():
    async with chat(echo) as ui:
        for message in ("one", "//two", "three"):
            await ui.turn(message)
        [original] = saved()
        before = original.read_bytes()

        await ui.say("/edit")
        await ui.see("1  one", "3  three")
        await ui.press("up", "enter")
        await ui.see("Editing message 2")
        assert ui.app.prompt.text == "//two"
        await ui.turn(" b")
        assert (said(ui), inputs(ui)[-1].state) == ([("one",), ("/two b",)], {"last": "one"})
        await ui.see("A branch starts here", "^n branch")
        assert "three" not in ui.screen() and "Editing" not in ui.screen()

        ui.burst(*"draft")
        await ui.press("shift+tab", "shift+tab", "e")
        await ui.until(lambda: ui.app.prompt.text == "//two b")
        await ui.press("c", "ctrl+n")
        await ui.toast("You are editing a message")
        await ui.press("escape")
        await ui.until(lambda: ui.app.prompt.text == "draft")
        await ui.press("up")
        assert ui.app.prompt.text == "//two bc"

        ui.burst("ctrl+u", *"/threads", "enter")
        await ui.see("└ /two b", "open · at message 2")
        await ui.press("escape", "ctrl+n")
        await ui.see("Heard three.", "^n branch")
        await ui.press("ctrl+n")
        await ui.see("Heard /two b.")
        assert original.read_bytes() == before

        await ui.turn("/edit 2 again")
        await ui.turn("/edit 2 and again")
        assert ui.screen().count("A branch starts here") == 1
        await ui.say("/threads")
        await ui.see("│  one", "│  └ /two b", "│    └ again", "│      └ and again")
        await ui.press("escape")

        await ui.say("/edit 9 nine")
        await ui.toast("There is no message 9")
        assert ui.app.prompt.text == "/edit 9 nine"


async def test_unsaved_branches_are_kept_until_the_next_thread_and_one_keeps_its_question():
    asks = run(tool("delete", {"path": "a"}, id="c"), interrupts=[interrupt("i", "c")])
    async with chat(asks, echo, save_threads=False) as ui:
        await ui.turn("clean up")
        await ui.turn("/edit 1 wait")
        assert inputs(ui)[-1].resume is None
        await ui.press("ctrl+n")
        await ui.see("clean up", "tab answer")
        await ui.press("ctrl+n")
        await ui.see("Heard wait.")
        await ui.say("/new")
        await ui.press("ctrl+n")
        await ui.toast("This thread has no branch")
    assert saved() == []


async def test_a_released_journal_is_continued_and_branched_or_carried_on():
    app = GentUI(ScriptedClient(echo), splash=False).build()
    app.launch.earlier = records_to_carry_on(str(SAMPLES / "journal-1.jsonl"))
    async with driving(app) as ui:
        await ui.see("The conversation above is from journal-1.jsonl.")
        await ui.turn("mine")
        whole = said(ui)
    assert len(whole) > 2

    shutil.copy(SAMPLES / "journal-1.jsonl", saved()[0])
    async with continued(echo) as ui:
        await ui.turn("/edit 2 other")
        assert said(ui) == [whole[0], ("other",)]
    headers = [json.loads(path.read_text().partition("\n")[0]) for path in saved()]
    assert sorted(header.get("origin", {}).get("message", 0) for header in headers) == [0, 2]
