"""Long pastes, replies, output and charts: what is drawn lazily or in a thread is what would be drawn at once."""

import itertools
import json
import random
import threading

import pytest
from textual import events

from gentui.tui.kit.draw import lazy, long_text
from gentui.tui.kit.draw.deferred import Deferred, is_drawing
from gentui.tui.kit.draw.lines import plain
from gentui.tui.kit.draw.long_text import LongText
from gentui.tui.kit.draw.terminal import terminal_lines
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.markdown.document import Document
from gentui.tui.kit.textual_internals import WholePasteParser
from tests.support.events import run, text, tool
from tests.tui.conftest import chat, inputs

PASTE = "".join(f"line {number}\tof a paste 漢\n" for number in range(3000))
LABEL = "⟦paste 1 · 3,000 lines · ctrl+g shows it⟧"
PIECES = ["word ", "\n", "\n", "\r\n", "\t", "漢", "x" * 70, "  ", "\x00", "=" * 20 + " title " + "=" * 20 + "\n"]


def looks(lines):
    return [(line.glue, [(letter, part.style) for part in line.segments for letter in part.text]) for line in lines]


@pytest.mark.parametrize("seed", range(30))
def test_a_paste_is_whole_however_the_terminal_cuts_it(seed):
    chance = random.Random(seed)
    pasted = "".join(chance.choices(["a", "\r", "漢", "\x1b[20", "\x1b[31m", "~"], k=40))
    data = f"{pasted}\x1b[201~b\x1b[200~\x1b[201~c"
    cuts = [0, *sorted(chance.sample(range(1, len(data) - 14), 12)), len(data)]
    parser = WholePasteParser()
    messages = list(parser.feed("a\x1b[200~"))
    for start, end in itertools.pairwise(cuts):
        messages += parser.feed(data[start:end])
    assert [one.text if isinstance(one, events.Paste) else one.key for one in messages] == ["a", pasted, "b", "", "c"]


def test_a_paste_whose_first_mark_is_cut_is_still_a_paste():
    parser = WholePasteParser()
    messages = [*parser.feed("\x1b[2"), *parser.feed("00~text\x1b[201~a")]
    assert (messages[0].text, messages[1].key) == ("text", "a")


async def test_a_long_paste_has_a_label_and_is_sent_whole():
    async with chat("ok") as ui:
        await ui.press("a")
        ui.app.post_message(events.Paste(PASTE.replace("\n", "\r")))
        await ui.see(f"a{LABEL}")
        await ui.turn("b")
        assert inputs(ui)[0].messages[-1].content == f"a{PASTE}b"
        await ui.see("aline 0", "2,990 more lines", "line 2999")
        await ui.press("up")
        await ui.see(f"a{LABEL}b")


async def test_a_label_is_edited_as_one_character():
    async with chat() as ui:
        prompt = ui.app.query_one("#prompt")
        ui.app.post_message(events.Paste(PASTE))
        await ui.see(LABEL)
        await ui.press("left", "left", "x")
        await ui.until(lambda: prompt.text == f"{PASTE}x")
        await ui.press("left", "backspace")
        await ui.until(lambda: prompt.text == "x")
        await ui.press("ctrl+z")
        await ui.until(lambda: prompt.text == f"{PASTE}x")
        prompt.select_all()
        assert prompt.selected_text == f"{PASTE}x"


async def test_a_long_paste_can_be_read_and_edited():
    paste = "word " * 4001
    async with chat() as ui:
        prompt = ui.app.query_one("#prompt")
        ui.app.post_message(events.Paste(paste))
        await ui.see("20,005 characters")
        await ui.press("ctrl+g")
        await ui.see("Pasted text", "word word")
        await ui.press("ctrl+g")
        await ui.until(lambda: prompt.shown_text == paste)


async def test_paged_rows_are_those_of_the_whole_text(monkeypatch):
    monkeypatch.setattr(long_text, "LONGEST_AT_ONCE", 10)
    monkeypatch.setattr(long_text, "_PAGE_CHARACTERS", 30)
    monkeypatch.setattr(long_text, "_PAGE_ROWS", 3)
    monkeypatch.setattr(lazy, "_LONGEST_LIST", 4)
    async with chat() as ui:
        ink = ui.app.ink
        for seed in range(40):
            chance = random.Random(seed)
            sample = "".join(chance.choices([*PIECES, "\x1b[31m", "\r"] if seed % 2 else PIECES, k=60))
            for draw, whole in (
                (LongText.plain, plain(sample, 40)),
                (LongText.terminal, terminal_lines(sample, 40, ink)),
            ):
                view = LinesView()
                drawer = LongText(view)
                draw(drawer, sample, 40, ink)
                await ui.until(lambda view=view: not is_drawing(view))
                rows = draw(drawer, sample, 40, ink)
                assert looks(rows) == looks(whole), seed
                assert looks(lazy.joined(rows[:5], [], rows[5:])) == looks(whole), seed


async def test_slow_drawing_leaves_the_keyboard_free_and_ends_with_the_newest_text():
    may_finish = threading.Event()
    words = ["first"]

    def draw(width, ink):
        word = words[-1]
        rows = drawing.get(word, lambda: may_finish.wait(30) and plain(word, width))
        return rows or plain("waiting", width)

    view = LinesView(draw)
    drawing = Deferred(view)
    async with chat() as ui:
        await ui.app.sides[0].view.add(view)
        await ui.see("waiting")
        words.append("second")
        view.redraw()
        await ui.press("Z")
        await ui.see("│ Z")
        may_finish.set()
        await ui.see("second")


async def test_a_long_reply_ends_up_formatted_and_can_be_searched():
    reply = "".join(f"- item **{number}**\n" for number in range(1500))
    async with chat(run(text(reply))) as ui:
        await ui.turn("go")
        await ui.see("• item 1499")
        view = ui.app.query_one("AssistantView")
        assert view.rows() == Document(view.size.width - 2, ui.app.ink).update(reply)
        await ui.say("/find 700")
        await ui.see("enter choose")
        await ui.press("enter")
        await ui.see("• item 700")


async def test_long_output_opens_at_its_top_and_reaches_its_end():
    result = json.dumps({"command": "cat", "exit_code": 0, "output": PASTE})
    async with chat(run(tool("run_command", {}, result))) as ui:
        await ui.turn("go")
        await ui.click("enter to expand")
        await ui.settle()
        await ui.see("$ cat", "line 10 ")
        await ui.press("ctrl+end")
        await ui.see("line 2999", "exit 0")


async def test_a_long_result_that_flags_an_error_is_shown_as_failed():
    result = json.dumps({"content": [{"type": "text", "text": PASTE}], "isError": True})
    async with chat(run(tool("search", {}, result))) as ui:
        await ui.turn("go")
        await ui.see("✗ failed", "line 2999")


async def test_a_large_chart_that_cannot_be_drawn_becomes_a_plain_card():
    arguments = {"type": "pie", "series": [{"name": "s", "values": [0] * 3000}]}
    async with chat(run(tool("show_chart", arguments, "ok"))) as ui:
        await ui.turn("go")
        await ui.see("Shown as a plain card")
