"""Surfaces and actions in the rest of the app: the inspector, saved threads, /find and comparisons."""

import asyncio
from contextlib import closing
from pathlib import Path

import pytest

from gentui.comparison.recorded import RecordedSide
from gentui.comparison.turns import Pairing
from gentui.paths import state_folder
from gentui.search import search
from gentui.tui.shell.inspector.entries import entry_text
from gentui.tui.shell.inspector.reports import run_report
from gentui_core import Session
from gentui_core.conversation.chat import Chat
from gentui_core.journal.reader import read_journal
from gentui_core.journal.writer import Journal
from gentui_core.testing import ScriptedClient
from tests.support.events import run, text, tool
from tests.support.presses import FORM, SHOW, echo_everywhere, press
from tests.support.surfaces import activity, envelope, label, set_data, update
from tests.tui.conftest import chat, inputs
from tests.tui.test_comparing import side_by_side


@pytest.mark.parametrize("password", ["hunter22", "x7q!"])
async def test_a_password_that_the_backend_repeats_is_in_nothing_that_is_kept(password):
    async with chat(SHOW, echo_everywhere, "ok", size=(160, 50)) as ui:
        side = ui.app.sides[0]
        ink = ui.app.ink
        await ui.turn("A table, please")
        side.chat.act(press(password=password))
        await side.chat.wait()
        for name in ("a.md", "a.html"):
            await ui.say(f"/export {name}")
            await ui.toast(f"Wrote {name}")
        await ui.turn("Thanks")
        await ui.say(f"/edit 3 My word is {password if len(password) > 5 else 'short'}")
        await ui.until(lambda: len(inputs(ui)) == 4)
        await side.chat.wait()

    assert password in inputs(ui)[1].messages[-1].content
    journals = list(state_folder().glob("threads/*/*.jsonl"))
    assert len(journals) == 2
    kept = [path.read_text(encoding="utf-8") for path in (Path("a.md"), Path("a.html"), *journals)]
    frames = [entry_text(entry, []) for entry in side.log.entries]
    warnings = [warning.message for entry in side.log.entries for warning in entry.warnings]
    assert password not in str([warnings, [line.text for line in run_report(side.chat.session, 200, ink)]])
    deltas = "".join(frame.partition('"delta":"')[2].partition('"')[0] for frame in frames)
    changes = [change.after for change in side.log.state_changes.changes]
    for each in (*kept, "".join(frames) + deltas, str([side.log.shown_state(), changes])):
        assert "[redacted]" in each
        assert password not in each
    assert "pressed Book" in [entry.text for entry in side.log.entries]


async def test_a_search_finds_what_a_surface_says_now():
    changes = [update([label("title", "Book a **quiet** room")]), set_data("Ada", "/name")]
    session = Session(ScriptedClient(SHOW, run(tool("change", {}, envelope(changes)))))
    await session.send("go")
    await session.send("go")

    def found(query):
        return [hit.excerpt for hit in search(session.conversation, query) if hit.label == "surface s"]

    assert found("a quiet room")[0].startswith("Book a quiet room")
    assert found("terrace") and found("ada")
    assert found("Book a table") + found("ChoicePicker") == []


async def test_find_goes_to_a_surface():
    async with chat(run(activity(FORM), text("\n\n".join(["filler"] * 40)))) as ui:
        await ui.turn("go")
        await ui.say("/find me offers")
        await ui.see("surface s")
        await ui.press("enter")
        await ui.until(lambda: not ui.app.has_dialog)
        await ui.see("Send me offers", "Terrace")


def numbers(pairs):
    return [tuple(sent and sent.number for sent in pair) for pair in pairs]


async def test_a_press_goes_to_its_own_side_and_later_turns_are_still_paired():
    a, b = ScriptedClient(SHOW, "ok"), ScriptedClient(SHOW, "ok")
    async with side_by_side(a, b, (160, 40)) as ui:
        chats = [side.chat for side in ui.app.sides]
        await ui.say("go")
        await ui.until(lambda: all(each.session and each.session.runs and not each.busy for each in chats))
        chats[0].act(press())
        await ui.say("go")
        await ui.until(lambda: (len(a.inputs), len(b.inputs)) == (3, 2))
        assert numbers(Pairing(*chats).pairs()) == [(1, 1), (2, None), (3, 2)]


@pytest.mark.parametrize(
    ("recorded", "live", "expected"),
    [
        (["one", "two"], ["one", None, "two"], [(1, 1), (2, None), (3, 2)]),
        (["one", None, "two"], ["one", "two"], [(1, 1), (None, 2), (2, 3)]),
        (["one", None, "two"], ["one", None, "two"], [(1, 1), (2, 2), (3, 3)]),
    ],
)
async def test_a_recorded_press_is_paired_only_with_a_press(recorded, live, expected):
    with closing(Journal(Path("then.jsonl"))) as journal:
        then = Session(ScriptedClient(SHOW, "ok"))
        then.observe(journal)
        for said in recorded:
            await (then.send(said) if said else then.act(press()))
    now = Chat(Session(ScriptedClient(SHOW, "ok")))
    shown = Chat(Session(ScriptedClient()), read_only=True)
    side = RecordedSide(read_journal(Path("then.jsonl")), shown, now, lambda: None)
    following = asyncio.create_task(side.follow())
    for said in live:
        while side.next_message is None:
            await asyncio.sleep(0)
        if said:
            assert side.next_message == said
            now.send(said)
        else:
            now.act(press())
        await now.wait()
    while len(shown.log.sent) < len(recorded):
        await asyncio.sleep(0)
    following.cancel()
    assert numbers(Pairing(now, shown).pairs()) == expected
