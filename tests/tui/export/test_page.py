"""The exported page, most of it in a real browser."""

import json
import math
import random
from pathlib import Path

import pytest

from gentui.demo.picture import sunset_png
from gentui.export.page.charts import describe_chart
from gentui.export.page.packing import pack
from gentui.reading.terminal.colors import LEAST_CONTRAST, contrast
from gentui_core import Answer, Emitter
from gentui_core.adapter import Tracer
from gentui_core.contract import CHART_TYPES, Misfit, read_chart
from tests.support.events import event, interrupt, run, text, tool
from tests.support.serving import serving
from tests.tui.export.recordings import PAGE_ONLY, exported, file_result, record, record_every_field, record_turn
from tests.tui.suite.page.browser import needs_chromium
from tests.tui.suite.page.document import Document

WIDER_THAN_WINDOW = "document.documentElement.scrollWidth > innerWidth"


@pytest.fixture
def show(browser):
    """Opens the export of the recording. By the test's end, it must have had no error and asked for no other file."""

    def open(**options):
        exported("html")
        browser.open("talk.html", **{"height": 6000, **options})
        return browser

    yield open
    assert browser.complaints == []
    assert [url for url in browser.requests if not url.startswith("data:")] == [Path("talk.html").resolve().as_uri()]


@needs_chromium
def test_hostile_text_in_every_field_stays_text(show):
    requests = []

    async def app(scope, receive, send):
        if scope["type"] == "http":
            requests.append(scope["path"])

    with serving(app) as url:
        hostile = (
            f"</script></title><!--<img src={url}/a onerror=alert(1)><link rel=stylesheet href={url}/b> "
            f"![c]({url}/c) [d](javascript:alert(1)) [e](app:open) $script \0\u202e{'W' * 80}"
        )
        names = record_every_field(lambda name: f"{name}Start {hostile}")
        page = show(width=360, height=40_000)
        page.unfold_all()
        [shown] = page.texts("main")

    assert [name for name in {*names, *PAGE_ONLY} if f"{name}Start </script></title><!--<img" not in shown] == []
    assert not {"\0", "\u202e"} & set(shown)
    assert page.evaluate("document.querySelectorAll('img, link, iframe, object, [onerror], [onload]').length") == 0
    assert page.evaluate("document.scripts.length") == 2
    assert {href.partition(":")[0] for href in page.evaluate("[...document.links].map((a) => a.href)")} == {
        "file",
        "http",
    }
    assert not page.evaluate(WIDER_THAN_WINDOW)
    assert requests == []


def test_the_policy_allows_only_its_own_code_and_the_pictures_that_it_holds():
    record_turn(text("hi"))
    tags = Document(exported("html")).tags
    [policy] = [each["content"] for _, each in tags if each.get("http-equiv") == "Content-Security-Policy"]
    rules = dict(rule.split(maxsplit=1) for rule in policy.split("; "))
    assert (rules["default-src"], rules["img-src"]) == ("'none'", "data:")
    assert rules["script-src"].startswith("'sha256-") and rules["style-src"].startswith("'sha256-")


@needs_chromium
def test_a_reply_is_formatted_as_on_the_screen_and_a_click_shows_it_as_sent(show):
    said = "**Edit** pkg/__init__.py: 2*3*4\n\n2. a\n5. b\n\n```python\nif x: pass\n```"
    record_turn(text(said))
    page = show()
    assert page.texts(".prose > p, .marker") == ["Edit pkg/__init__.py: 2*3*4", "2.", "5."]
    assert page.texts(".prose .bold, .prose .keyword") == ["Edit", "if", "pass"]
    page.click(".as-sent")
    assert page.texts(".reply .text") == [said]


@needs_chromium
def test_a_result_is_readable_and_its_raw_text_is_at_hand(show):
    found = json.dumps(json.dumps({"total": 2, "hits": [{"city": "東京", "n": 1.5}, {"city": "a\nb", "n": 2}]}))
    record_turn(tool("search", '{"price": 1.10, "where": {"deep": [1]}}', found))
    page = show()
    assert page.texts(".grid tr") == ["city n", "東京 1.5", "a\nb 2"]
    assert page.texts(".tree") == ["price 1.10 where 1 key: deep", "total 2"]
    page.click(".sent summary")
    assert page.texts(".sent dd")[1] == found


@needs_chromium
def test_the_keys_beside_content_blocks_stand_apart_from_the_results_own(show):
    record_turn(tool("search", {}, json.dumps({"content": [{"type": "text", "text": '{"n": 2}'}], "isError": False})))
    page = show()
    assert page.texts(".tree") == ["n 2", "isError false"]
    assert "beside the content" in [caption.lower() for caption in page.texts(".caption")]


@needs_chromium
@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_terminal_colours_are_drawn_and_hide_nothing(show, scheme):
    styles = ["32", "30", "97", "8", "38;2;27;33;45", "38;2;241;244;248", "31;41", "2;7"]
    output = "".join(f"\x1b[{style}mword\x1b[0m " for style in styles)
    record_turn(tool("run_command", {}, json.dumps({"output": f"10%\r99%\n{output}", "exit_code": 1})))
    page = show(scheme=scheme)
    assert page.texts(".tool-call .boxed") == [f"99%\n{' '.join(['word'] * 8)}".replace("\n", " ")]
    assert page.texts(".tool-status")[0].startswith("exit 1")
    colors = page.evaluate("""[...document.querySelectorAll(".inked")].map((each) => getComputedStyle(each))
        .map((style) => [style.color, style.backgroundColor].map((color) => color.match(/\\d+/g).map(Number)))""")
    red, green, _ = colors[0][0]
    assert green > red and all(contrast(ink, paper) >= LEAST_CONTRAST for ink, paper in colors)
    box = page.evaluate("getComputedStyle(document.querySelector('.boxed')).backgroundColor")
    assert box == "rgb({}, {}, {})".format(*colors[0][1])


@needs_chromium
def test_a_decision_marks_hidden_characters_and_a_retry_keeps_what_it_dropped(show):
    async def conversation(session):
        await session.send("go")
        session.answer(session.questions[0], Answer("reject"))
        await session.resume()
        await session.retry()

    arguments = '{"command": "ls\\u00a0a\\rrm x", "n": 1, "n": 2}'
    asking = run(text("First try."), tool("shell", arguments, id="c"), interrupts=[interrupt("i", "c", message="Run?")])
    record(conversation, asking, run(), "Second try.")
    page = show()
    assert page.texts(".question .tool-title, .verdict") == ["Run? shell", "Rejected"]
    code = page.evaluate("[...document.querySelectorAll('.question .boxed')].map((each) => each.textContent)")
    assert code == ["ls‹U+00A0›a␍rm x", '{\n  "n": 1,\n  "n": 2\n}']
    assert "First try. As sent replaced by a retry" in page.texts(".dropped .said")


@needs_chromium
def test_only_a_real_picture_is_drawn(show):
    record_turn(
        file_result("a.png", "image/png", sunset_png()),
        file_result("b.png", "image/png", b"<svg onload='alert(1)'/>"),
        file_result("c.pdf", "application/pdf", b"%PDF\xff"),
    )
    page = show()
    page.unfold_all()
    assert page.evaluate("[...document.images].map((each) => each.naturalWidth > 0)") == [True]
    assert "b.png · image/png · 24 B <svg onload='alert(1)'/>" in page.texts(".fold")
    assert page.texts(".file")[-1] == "c.pdf · application/pdf · 5 B · not included"


@needs_chromium
def test_the_trace_has_all_that_a_model_was_sent_and_the_file_has_each_message_once(show):
    def agent(input):
        messages = [
            {"role": each.role, "parts": [{"type": "text", "content": each.content}]} for each in input.messages
        ]
        Tracer().start("model", "m", describe=lambda: {"system": "Be brief.", "messages": messages}).end()
        emit = Emitter(input)
        return [emit.start(), emit.text("ok"), emit.finish()]

    async def conversation(session):
        for number in range(45):
            await session.send(f"question {number}.")

    record(conversation, agent)
    page = show(fragment="#turn-45")
    page.click("#turn-45 .trace summary")
    page.click("#turn-45 .span summary", "model")
    assert page.texts(".span .spoken") == ["system Be brief.", "assistant ok", "user question 44."]
    page.click(".earlier summary")
    assert page.texts(".span [data-speaker=user] .said") == [f"question {number}." for number in range(45)]
    assert Path("talk.html").read_text(encoding="utf-8").count("question 0.") == 1


@needs_chromium
def test_a_long_table_is_whole_in_print(show):
    record_turn(tool("show_table", {"columns": ["n"], "rows": list(range(30))}, "ok"))
    page = show()
    assert len(page.texts(".grid td")) == 20
    page.call("Page.printToPDF")
    assert len(page.texts(".grid td")) == 30


@needs_chromium
def test_each_kind_of_chart_is_drawn_to_scale_and_has_its_data(show):
    data = {"x": ["a", "b"], "series": [{"name": "s", "values": [1, 4]}]}
    record_turn(*(tool("show_chart", {"type": kind, **data}, "ok") for kind in ("bar", *CHART_TYPES)))
    page = show()
    marks = page.evaluate(
        "[...document.querySelectorAll('.chart')].map((each) => each.querySelectorAll('.box, .dot, circle').length)"
    )
    assert len(marks) == 11 and all(marks)
    short, tall, *_ = page.evaluate("[...document.querySelectorAll('.box')].map((each) => each.offsetHeight)")
    assert tall / short == pytest.approx(4, rel=0.05)
    page.click(".fold summary", "Data")
    assert page.texts(".grid tr") == ["x s", "a 1", "b 4"]


def test_what_is_nested_as_deeply_as_may_be_is_exported():
    deep = "[" * 95 + '"core"' + "]" * 95
    record_turn(
        tool("f", deep, json.dumps({"a": deep})),
        event("STATE_SNAPSHOT", snapshot=json.loads(deep)),
        text("> " * 99 + "x"),
    )
    assert "core" in exported("html") and "core" in exported("md")


def test_any_numbers_give_a_chart_inside_its_plot_or_a_reason():
    numbers = [0, 1, -1, 2.5, 1e308, -1e308, 5e-324, 1e-9, None, "x", math.nan]
    labels = [[], ["a", "b", "a"], [3, 1, None], ["2026-01-01", "2026-03-01"], ["10:00", "10:00"], list(range(300))]
    chance = random.Random(1)
    drawn = 0
    for _ in range(300):
        series = [{"values": chance.choices(numbers, k=chance.randint(1, 5))} for _ in range(chance.randint(1, 3))]
        args = {"type": chance.choice(CHART_TYPES), "x": chance.choice(labels), "series": series}
        try:
            chart = describe_chart(read_chart(args))
        except Misfit:
            continue
        drawn += 1
        pack(chart)
        places = [place for mark in [*chart.get("dots", ()), *chart.get("boxes", ())] for place in mark[1:3]]
        assert all(-1 <= place <= 101 for place in places), args
    assert drawn > 200
