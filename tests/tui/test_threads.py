import io
import random
import shutil
import stat
import threading
from pathlib import Path

import pytest

from gentui import GentUI
from gentui.config.load import load_settings
from gentui.paths import state_folder
from gentui.plugins import on_event
from gentui.tui.kit.picker import Choice, Picker
from gentui.tui.shell.app import GentuiApp
from gentui.tui.shell.launch import Launch
from gentui_core.journal.reader import read_journal
from gentui_core.jsonl import lines_with
from gentui_core.testing import ScriptedClient
from tests.core.test_journal import SAMPLES
from tests.core.test_journal_repeats import echoing
from tests.support.driver import driving
from tests.support.events import interrupt, result, run, text, tool
from tests.tui.conftest import chat, inputs


def continued(*scripts):
    app = GentUI(ScriptedClient(*scripts)).build()
    app.launch.resume = True
    return driving(app)


def saved():
    return list((state_folder() / "threads").glob("*/*.jsonl"))


async def test_a_continued_thread_still_says_what_is_not_trusted():
    async with chat("Hello.") as ui:
        await ui.turn("hi")
    Path("gentui_plugins").mkdir()
    Path("gentui_plugins/a.py").write_text("")
    async with continued("x") as ui:
        await ui.see("Hello.", "this folder is not trusted")


async def test_an_open_approval_is_answerable_after_a_restart():
    async with chat(run(text("May I?"), tool("delete", {"path": "a"}, id="c"), interrupts=[interrupt("i", "c")])) as ui:
        await ui.turn("clean up")
        thread = ui.app.thread_id
    hooked = []
    on_event()(lambda app, event: hooked.append(event))
    async with continued(run(result("c", "gone"), text("Done."))) as ui:
        await ui.see("May I?", "path: a")
        assert hooked == []
        await ui.answer("y")
        await ui.see("Done.")
        assert (inputs(ui)[0].thread_id, inputs(ui)[0].messages[0].content) == (thread, "clean up")
        await ui.press("up")
        assert ui.app.prompt.text == "clean up"
    async with continued("x") as ui:
        await ui.see("Approved", "Done.")
    assert [stat.S_IMODE(path.stat().st_mode) for path in saved()] == [0o600]


async def test_nothing_is_saved_if_turned_off_or_if_nothing_was_said():
    async with chat("ok", save_threads=False) as ui:
        await ui.turn("private")
    async with continued("ok") as ui:
        await ui.see("No thread is saved")
    assert saved() == []


async def test_a_torn_line_is_a_warning():
    async with chat("whole reply") as ui:
        await ui.turn("go")
    with saved()[0].open("a") as file:
        file.write('{"kind":"fra')
    async with continued("ok") as ui:
        await ui.see("whole reply", "Skipped 1 damaged line")


async def test_a_history_that_the_backend_repeats_is_stored_once_in_a_continued_thread_and_in_its_branch():
    async with chat(echoing) as ui:
        ui.app.prompt.text = "a long first message " * 100
        await ui.turn(".")
    (first,) = saved()
    copies = first.read_text().count("Reply 1. ")
    async with continued(echoing) as ui:
        await ui.see("Reply 1.")
        await ui.turn("second")
        await ui.turn("third")
        await ui.turn("/edit 3 another third")
        await ui.until(lambda: len(inputs(ui)) == 3 and not ui.app.chat.busy)
    assert [path.read_text().count("Reply 1. ") for path in saved()] == [copies, copies]
    assert [read_journal(path).damaged for path in saved()] == [0, 0]


async def test_a_state_folder_that_cannot_be_written_is_a_warning():
    state_folder().parent.mkdir(parents=True)
    state_folder().write_text("a file in the way")
    async with chat("still works") as ui:
        await ui.turn("go")
        await ui.toast("This thread is not being saved")
        state_folder().unlink()
        await ui.turn("more")
    assert sum(record.kind == "request" for record in read_journal(saved()[0]).records) == 2


async def test_the_picker_searches_opens_and_deletes():
    async with chat("first answer", "second answer", "third answer") as ui:
        for message in ("apples", "/new", "pears"):
            await (ui.say if message == "/new" else ui.turn)(message)
        await ui.say("/threads")
        await ui.see("Threads", "apples", "open · ")
        ui.burst(*"app", "enter")
        await ui.see("first answer")
        await ui.until(lambda: not ui.app.chat.loading and len(ui.app.screen_stack) == 1)
        await ui.turn("more")
        assert [message.content for message in inputs(ui)[2].messages] == ["apples", "first answer", "more"]
        await ui.say("/threads pears")
        await ui.see("Threads")
        await ui.press("ctrl+x")
        await ui.see("again to delete")
        assert len(saved()) == 2
        await ui.press("ctrl+x")
        await ui.until(lambda: len(saved()) == 1)
        assert "apples" in saved()[0].read_text()


async def test_the_list_shows_what_another_process_has_added_grown_and_deleted():
    async with chat("ok") as ui:
        await ui.turn("mine")
        other = saved()[0].with_name("other.jsonl")
        shutil.copy(SAMPLES / "journal-1.jsonl", other)
        await ui.say("/threads quokka")
        await ui.see("No matches.")
        await ui.press("escape")
        with other.open("a") as file:
            file.write('{"kind":"trace","t":1,"source":"a","text":"request"}\n' * 3000)
            file.write('{"kind":"request","messages":[7]}\n')
            file.write('{"kind": "request", "messages": [{"role": "user", "content": "A Quokka"}]}')
        await ui.say("/threads quokka")
        await ui.see("Threads", "first")
        other.unlink()
        await ui.press("enter")
        await ui.toast("That thread has been deleted")
    assert len(saved()) == 1


async def test_deleting_a_thread_deletes_its_files():
    Path("note.txt").write_text("attached once")
    async with chat("ok") as ui:
        await ui.say("/attach note.txt")
        await ui.turn("apples")
        (file,) = saved()[0].with_name("files").iterdir()
        await ui.say("/new")
        await ui.say("/threads")
        await ui.see("Threads", "apples")
        await ui.press("ctrl+x", "ctrl+x")
        await ui.until(lambda: not file.exists())


async def test_a_picker_works_while_it_reads_keywords_and_enter_waits_for_the_first_match():
    may_read = threading.Event()
    chosen = []

    def read(value):
        may_read.wait(60)
        return f"Hidden{value}."

    async with chat("ok") as ui:
        choices = [Choice(f"row {number}", number) for number in range(450)]
        await ui.app.push_screen(Picker("Rows", choices, read_keywords=read), chosen.append)
        await ui.see("row 0")
        ui.burst(*"row hidden449.", "enter")
        await ui.see("row hidden449.", "Searching…")
        may_read.set()
        await ui.until(lambda: chosen)
    assert chosen == [449]


@pytest.mark.parametrize("seed", range(5))
def test_searching_by_blocks_finds_the_lines_that_searching_by_lines_does(seed):
    content = b"".join(random.Random(seed).choices([b"wo", b"rd", b"word", b"\n", b"x" * 999], k=3000))
    expected = [line for line in io.BytesIO(content) if b"word" in line]
    assert list(lines_with(b"word", io.BytesIO(content))) == expected


async def test_find_reaches_what_is_not_mounted_or_not_shown():
    long = "\n\n".join(f"para {n}" for n in range(100)).replace("para 60", "the Needle here")
    filler = [frame for n in range(300) for frame in text(f"Message **{n}** is")]
    async with chat(run(tool("f", {}, "\n" * 9 + "x\n" * 9 + "buried"), text(long), filler)) as ui:
        await ui.turn("go")
        for query, shown in (("needle", "para 61"), ("buried", "  buried"), ("message 7 is", "Message 8")):
            await ui.say(f"/find {query}")
            await ui.see("enter choose")
            await ui.press("enter")
            await ui.gone("enter choose")
            await ui.see(shown)
            await ui.until(lambda query=query: (ui.app.screen.get_selected_text() or "").lower() == query)


async def test_export_writes_everything_and_overwrites_nothing():
    async with chat(run(text("Cut off:\n```py\nx = '\x1b'"), tool("f", {"a": 1}, "has ``` in it"))) as ui:
        await ui.turn("go")
        await ui.say("/export_md out/chat.md")
        await ui.toast("Wrote")
        await ui.say("/export_md out/chat.md")
        await ui.toast("File exists")
        await ui.say("/copy")
        assert ui.app.clipboard.startswith("Cut off:")
    assert Path("out/chat.md").read_text(encoding="utf-8").partition("\n\n")[2] == (
        "## User\n\n> go\n\n## Assistant\n\n> Cut off:\n>\n> ```py\n> x = '␛'\n> ```\n\n"
        '**Tool** `f`: done\n\nArguments:\n```json\n{"a": 1}\n```\n\nResult:\n````\nhas ``` in it\n````\n'
    )


def replaying(name):
    return driving(
        GentuiApp(Launch(load_settings({"url": "a replay"}), replay=read_journal(SAMPLES / name))), (140, 60)
    )


async def test_a_replay_pauses_seeks_and_steps():
    async with replaying("gentui-0.1.9.json") as ui:
        await ui.press("end")
        await ui.see("ended", "Hello, world!", "Approved", "DELETED")
        await ui.press("home")
        await ui.gone("Hello, world!")
        await ui.press(*"....")
        await ui.see("paused", "Hello")
        assert "DELETED" not in ui.screen()
        await ui.press(*"+++ ")
        await ui.see("8×", "DELETED")


async def test_a_replay_keeps_broken_frames_and_can_neither_answer_nor_save():
    hooked = []
    on_event()(lambda app, event: hooked.append(event))
    async with replaying("journal-1.jsonl") as ui:
        await ui.press("end")
        await ui.see("is not JSON", "path: z")
        assert "Approve y" not in ui.screen()
        await ui.press("d", "right")
        await ui.see('? {"type": oops')
        assert (ui.app.session.client.client, hooked, saved()) == (None, [], [])
