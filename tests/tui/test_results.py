"""A tool's result on its card: the preview, the tree, the raw text and the copy."""

import asyncio
import json
import random

import pytest
from rich.cells import cell_len

from gentui.tui.chat.transcript.card import ToolCard
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.registry import register_widget
from gentui.tui.widgets.results.display import ResultDisplay
from gentui.tui.widgets.results.pen import Pen
from gentui.tui.widgets.state import ViewState
from tests.support.events import FINISHED, STARTED, event, interrupt, result, run, text, tool
from tests.tui.conftest import chat, inputs

HITS = [{"title": "東京", "score": 0.9, "text": "first line\nsecond line"}, {"title": "Oslo", "score": 12, "text": ""}]
SEARCH = json.dumps({"query": "cities", "results": HITS})
AWKWARD = ' a\r\n\tb \x1b[31mc\x1b[0m \\u6771 \u202e\x00 "d" \n'


def returning(content, name="search", **fields):
    return run(tool(name, {}, id="c"), result("c", content, **fields))


def rows_of(card):
    """The rows under a card's heading, without the card's own margin."""
    return [line.text[4:].rstrip() for line in card.query_one("LinesView").rows()[1:]]


async def previews(*contents, **fields):
    calls = [[*tool("t", {}, id=f"c{n}"), *result(f"c{n}", content, **fields)] for n, content in enumerate(contents)]
    async with chat(run(*calls), size=(80, 120)) as ui:
        await ui.turn("go")
        return [rows_of(card) for card in ui.app.query(ToolCard)]


async def focus_card(ui):
    await ui.turn("go")
    while not isinstance(ui.app.focused, ToolCard):
        await ui.press("shift+tab")


async def copied(ui):
    ui.app.copy_to_clipboard("nothing yet")
    # Any key that is not typing ends the wait for more of a word.
    await ui.press("c", "f9")
    await ui.until(lambda: ui.app.clipboard != "nothing yet")
    return ui.app.clipboard


async def test_a_list_of_objects_is_a_table_whatever_it_is_wrapped_in():
    hits = json.dumps(
        [{"title": "東京", "score": 0.9}, {"title": "Oslo", "score": 12}, {"title": "\x1b[32mRome\x1b[0m"}]
    )
    blocks = [{"type": "text", "text": hits}]
    table = ["title │ score", "──────┼──────", "東京  │   0.9", "Oslo  │    12", "Rome  │"]
    assert await previews(
        hits,
        json.dumps(hits),
        json.dumps(blocks),
        repr(json.loads(hits)),
        json.dumps({"content": blocks, "_meta": {"page": 1}, "isError": False}),
        f'{{"query": "cities", "results": {hits}}}',
    ) == [
        ["3 items: title, score", *table],
        ["3 items: title, score · JSON encoded twice", *table],
        ["3 items: title, score · content blocks", *table],
        ["3 items: title, score · Python repr", *table],
        ["3 items: title, score", *table, 'content blocks · isError: false · _meta: {"page": 1}'],
        ["query: cities", "results: 3 items: title, score", *table],
    ]


async def test_no_value_passes_for_another():
    fields = '{"a": 1.10, "a": 1e400, "n": "1", "k\\u200b": " x", "": null, "in": "{\\"b\\": 1}"}'
    cells = '[{"v": 1, "w": ""}, {"v": "1", "w": null}, {"v": 123456789012345678901234567890}]'
    shown = await previews(fields, cells, "5250", '"5250"', '"removed a.txt"', "", '""', "null", " padded ", "42\r")
    assert shown[0] == [
        "a: 1.10",
        "a: 1e400",
        'n: "1"',
        'k‹U+200B›: " x"',
        '"": null',
        'in: {"b": 1} · JSON in a string',
    ]
    assert [[cell.strip() for cell in row.split("│")] for row in shown[1][3:]] == [
        ["1", '""'],
        ['"1"', "null"],
        ["123456789012345678901234567890", ""],
    ]
    assert shown[2:] == [["5250"], ['"5250"'], ["removed a.txt"], ["(empty)"], ['""'], ["null"], ["␣padded␣"], ["42␍"]]


async def test_what_is_cut_short_says_so():
    wide = [{f"column{n}": "x" * 30 for n in range(9)}] * 100
    shown = await previews(*map(json.dumps, (wide, dict.fromkeys("abcdefghij"), list(range(100)), {"a": "x" * 100})))
    assert [rows[-1].removesuffix("click or enter to expand") for rows in shown] == [
        "… 96 more items · 4 more columns · ",
        "… 6 more keys · ",
        "… 96 more items · ",
        "… ",
    ]
    assert shown[1][0] == "10 keys: a, b, c, d, e, f, g, h, …"


async def test_a_failures_message_is_not_lost_in_its_data():
    message = "The key has expired. " * 5 + "Make a new one."
    error = {**{f"header{n}": n for n in range(20)}, "error": {"code": 401, "message": message}}
    [rows] = await previews(json.dumps(error), rawEvent={"status": "error"})
    assert (rows[0], " ".join(row[2:] for row in rows[1:3])) == ("error.message:", message)


async def test_an_error_beside_a_result_is_shown_too():
    call = {"id": "c", "type": "function", "function": {"name": "fetch", "arguments": "{}"}}
    messages = [
        {"id": "a", "role": "assistant", "toolCalls": [call]},
        {"id": "t", "role": "tool", "toolCallId": "c", "content": '{"pages": 2}', "error": "Timed out on page 3"},
    ]
    async with chat(run(event("MESSAGES_SNAPSHOT", messages=messages))) as ui:
        await ui.turn("go")
        await ui.see("✗ failed", "pages: 2", "Timed out on page 3")


async def test_mcps_error_flag_fails_the_card():
    async with chat(returning(json.dumps({"content": [{"type": "text", "text": "No quota"}], "isError": True}))) as ui:
        await ui.turn("go")
        await ui.see("✗ failed", "└ No quota", "isError: true")
        assert ui.style_at("No quota").color == ui.app.ink.error.color
        await ui.click("search")
        await ui.see("beside the content", "No quota", "isError: true")


async def test_a_file_in_a_result_does_not_change_the_rest():
    sent = f'{{"price": 1.10, "price": 2, "photo": {{"type": "image", "mimeType": "image/x", "data": "{"A" * 800}"}}}}'
    async with chat(returning(sent)) as ui:
        await focus_card(ui)
        await ui.see("price: 1.10", "price: 2", "600 B")
        assert "AAAA" not in ui.screen()
        assert await copied(ui) == sent


async def test_letters_are_never_shown_as_escapes():
    gate = asyncio.Event()
    arguments = json.dumps({"city": "東京" * 400, "price": "PRICE"}).replace('"PRICE"', "1.10")
    start, _, end = tool("book", {}, id="c")
    first, rest = (event("TOOL_CALL_ARGS", toolCallId="c", delta=part) for part in (arguments[:4000], arguments[4000:]))
    cut_off = json.dumps({"city": "大阪", "more": 1})[:-3]
    async with chat(run(start, first, gate, rest, end, result("c", cut_off)), size=(80, 50)) as ui:
        await ui.say("go")
        await ui.see('book({"city": "東京', "the end of 4,000 characters")
        assert "\\u" not in ui.screen()
        gate.set()
        await ui.see("大阪")
        assert "\\u" not in ui.screen()
        await ui.click("book")
        await ui.see("price: 1.10", "大阪")
        assert "\\u" not in ui.screen()


async def test_colours_in_a_result_and_in_its_strings_are_read():
    passed = "\x1b[32m3 passed\x1b[0m"
    for content in (passed, json.dumps({"stdout": f"a.py ...\n{passed}"})):
        async with chat(returning(content)) as ui:
            await focus_card(ui)
            for _ in ("collapsed", "expanded"):
                await ui.settle()
                red, green, blue = ui.style_at("3 passed").color.triplet
                assert green > max(red, blue) + 30 and "␛" not in ui.screen()
                await ui.press("enter")


async def test_the_tree_folds_by_keyboard_and_by_click_and_stays_so_when_rebuilt():
    async with chat(returning(SEARCH), size=(80, 30)) as ui:
        await focus_card(ui)
        await ui.press("enter")
        await ui.see("▾ text: 2 lines", "│ first line\n", "│ second line\n", "↑↓←→ tree")
        await ui.press("end", "left", "left")
        await ui.see('▸ 1: 3 keys  {"title": "Oslo"')
        await ui.press("up", "enter")
        await ui.see("▸ text: 2 lines  first line↵second line")
        await ui.press("right")
        await ui.see("│ second line\n")
        await ui.click("0: 3 keys")
        await ui.see("▸ 0: 3 keys")
        await ui.press("escape")
        await ui.say("/raw")
        await ui.settle()
        await ui.see("▸ 0: 3 keys", "▸ 1: 3 keys")
        await ui.click("▸ 1: 3 keys")
        await ui.see("title: Oslo")
        await ui.click("search")
        await ui.see("title │ score")


async def test_what_is_opened_or_folded_comes_into_view():
    log = "".join(f"line {n}\n" for n in range(400))
    async with chat(run(tool("read", {}, json.dumps({"log": log})), text("after\n\n" * 60))) as ui:
        await ui.turn("go")
        await ui.press("ctrl+home")
        await ui.click("read")
        await ui.click("▸ log")
        await ui.see("│ line 5")
        await ui.press("pagedown", "pagedown")
        await ui.settle()
        await ui.click("│ line 3")
        await ui.see("▸ log: 400 lines")


async def test_a_layout_that_was_already_due_does_not_scroll_an_opened_card_away():
    async with chat(returning(json.dumps([{"n": n} for n in range(60)])), size=(80, 40)) as ui:
        await focus_card(ui)
        await ui.settle()
        ui.app.focused.action_expand()
        # On a busy machine, this comes before the card has been measured again.
        ui.app.screen._refresh_layout()
        assert not ui.app.query_one("Transcript").following
        await ui.see("60 items", "▸ 0: 1 key")


async def test_the_last_of_many_items_is_a_few_keys_away():
    async with chat(returning(json.dumps([{"n": n} for n in range(30_000)]))) as ui:
        await focus_card(ui)
        await ui.press("enter")
        await ui.see("30,000 items: n", "▾ items 0–9,999", '▸ 0: 1 key  {"n": 0}')
        await ui.press(*["end", "right"] * 3, "end")
        await ui.see("▾ 29999: 1 key", "n: 29999")
        await ui.press("home", "enter")
        await ui.see("29,996 more items")


@pytest.mark.parametrize(
    ("content", "sought", "row"),
    [
        (json.dumps([{"in": json.dumps({"name": f"item {n}."})} for n in range(900)]), "ITEM 700.", "name: item 700."),
        ("".join(f"line {n}.\n" for n in range(20_000)), "line 12000.", "│ line 12000."),
        ('{"a":' * 99 + '"bottom"' + "}" * 99, "bottom", "a: bottom"),
        (json.dumps({"a": [1, 2], "b": "c"}), '"b": "c"', '{"a": [1, 2], "b": "c"}'),
        (json.dumps(json.dumps({"hits": [{"city": "Tromsø"}]})), "Tromsø", "city: Tromsø"),
        ("\x1b[31m1 failed\x1b[0m, \x1b[32m2 passed\x1b[0m\n" + "more\n" * 9, "failed, 2", "1 failed, 2 passed"),
    ],
    ids=["an item", "a long text", "deep down", "only in the raw text", "sent as escapes", "across colours"],
)
async def test_find_reveals_a_match_that_is_folded_away(content, sought, row):
    async with chat(returning(content)) as ui:
        await ui.turn("go")
        await ui.say(f"/find {sought}")
        await ui.until(lambda: ui.app.has_dialog)
        await ui.settle()
        await ui.press("enter")
        await ui.until(lambda: not ui.app.has_dialog)
        await ui.see(row)
        await ui.until(lambda: (ui.app.screen.get_selected_text() or "").lower() == sought.lower())


@pytest.mark.parametrize("name", ["search", "run_command", "search_memory", "plugin"])
async def test_every_card_shows_its_raw_result_and_copies_it_exactly(name):
    register_widget("plugin")(type("Plugin", (ToolWidget,), {}))
    sent = '{"output": "\\u6771\\n",\r\n\t"exit_code": 0.0} ' if name == "run_command" else AWKWARD
    async with chat(run(tool(name, {"query": "q"}, sent))) as ui:
        await focus_card(ui)
        await ui.see("r raw", "c copy")
        before = ui.screen()
        await ui.press("r")
        await ui.see("raw result", "␍", "␉", "\\u6771", "␣", "r readable")
        await ui.press("r")
        await ui.until(lambda: ui.screen() == before)
        assert await copied(ui) == sent


async def test_live_output_and_content_parts_are_copied_as_they_came():
    gate = asyncio.Event()
    printed = event("CUSTOM", name="gentui.tool_output", value={"toolCallId": "c", "delta": "10%\r\x1b[1m99%\x1b[0m"})
    parts = [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]
    async with chat([STARTED, tool("build", {}, id="c"), printed, gate, result("c", parts), FINISHED]) as ui:
        await ui.say("go")
        await ui.see("└ 99%\n")
        await ui.press("shift+tab")
        assert await copied(ui) == printed["value"]["delta"]
        await ui.press("r")
        await ui.see("10%␍␛[1m99%␛[0m")
        gate.set()
        await ui.see('[{"type":"text"')
        assert json.loads(await copied(ui)) == parts


async def test_a_cards_keys_take_nothing_from_typing_and_answer_no_question():
    script = run(tool("search", {}, SEARCH), tool("delete", {}, id="d"), interrupts=[interrupt("i", "d")])
    async with chat(script, size=(80, 40)) as ui:
        await ui.turn("go")
        await ui.armed()
        done, asking = ui.app.query(ToolCard)
        buttons = asking.query_one("Buttons")
        for widget in (done, asking, buttons):
            for sentence in ("can you", "run it", "cry"):
                ui.app.prompt.clear()
                ui.app.screen.set_focus(widget)
                ui.burst(*sentence)
                await ui.until(lambda sentence=sentence: ui.app.prompt.text == sentence)
        ui.app.prompt.clear()
        assert (ui.app.clipboard, "raw result" in ui.screen()) == ("", False)

        ui.app.screen.set_focus(done)
        await ui.press("enter", "down", "down")
        ui.burst("c", "tab", "enter")
        await ui.settle()
        assert (ui.app.focused, ui.app.clipboard) == (asking, SEARCH)
        assert (ui.app.session.questions[0].answer, len(inputs(ui))) == (None, 1)


def random_value(chance, leaves, depth=0):
    """Each key and leaf has a word of its own, which is added to `leaves`."""

    def word():
        leaves.append(f"w{len(leaves)}w")
        return leaves[-1]

    def phrase():
        noise = ["", " ", "\n", "\t", "東京", "é\u0301", "😀", '"', "\\", "\u202e", "\x00", "x" * 90, "a b " * 40]
        return "".join([*chance.choices(noise, k=2), word(), *chance.choices(noise, k=2)])

    kind = chance.randrange(3 if depth > 4 else 9)
    if kind < 2:
        return phrase()
    if kind == 2:
        leaves.append(str(chance.randrange(10**29, 10**30)))
        return int(leaves[-1])
    if kind == 3:
        return json.dumps([random_value(chance, leaves, depth + 1)])
    if kind == 4:
        return [{"a": random_value(chance, leaves, 9), "b": None} for _ in range(chance.choice([1, 3, 7]))]
    if kind == 5:
        return [word() for _ in range(chance.choice([0, 2, 105]))]
    if kind == 6:
        return [random_value(chance, leaves, depth + 1) for _ in range(chance.randrange(4))]
    return {phrase(): random_value(chance, leaves, depth + 1) for _ in range(chance.randrange(4))}


def fully_unfolded(display, state, width, pen):
    while folded := [row.path for row in display.rows(width, pen) if row.is_open is False]:
        state.folds.update(dict.fromkeys(folded, True))
    return [row.line for row in display.rows(width, pen)]


async def test_any_value_is_whole_in_its_tree_and_fits_its_width():
    async with chat("hi") as ui:
        for seed in range(300):
            chance = random.Random(seed)
            leaves = []
            sent = json.dumps(random_value(chance, leaves), ensure_ascii=chance.random() < 0.5)
            sent = chance.choice([sent, json.dumps(sent), json.dumps([{"text": sent}]), repr([json.loads(sent)])])
            width = chance.choice([20, 37, 74, 150])
            pen = Pen(ui.app, ui.app.ink, failed=chance.random() < 0.2)
            state = ViewState()
            display = ResultDisplay(sent, sent, state, LinesView())
            tree = fully_unfolded(display, state, width, pen)
            shown = "".join("".join(line.text.split()) for line in tree).replace("│", "")
            assert [leaf for leaf in leaves if leaf not in shown] == [], seed
            state.raw = True
            for line in (*tree, *display.preview(width, pen), *fully_unfolded(display, state, width, pen)):
                assert cell_len(line.text) <= width and line.text.replace("\u0301", "").isprintable(), (seed, line.text)


async def test_any_result_is_copied_exactly():
    chance = random.Random(1)
    contents = [json.dumps(random_value(chance, []), indent=chance.choice([None, "\t"])) for _ in range(10)]
    contents += ["".join(chance.choices(AWKWARD, k=30)) for _ in range(10)]
    async with chat(run(*(tool("t", {}, content) for content in contents)), size=(80, 200)) as ui:
        await focus_card(ui)
        for content in reversed(contents):
            ui.burst("c", "shift+tab")
            await ui.until(lambda content=content: ui.app.clipboard == content)
