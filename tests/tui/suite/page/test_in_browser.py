"""The page in a real browser. The `show` fixture checks that it never has an error or makes a request."""

import pytest

from tests.tui.suite.page import made_up
from tests.tui.suite.page.browser import needs_chromium

pytestmark = needs_chromium

FOCUSED_ROW = ".row:focus-within .name"
WIDER_THAN_WINDOW = """[...document.querySelectorAll("main, .card, .table, .side, .unfolded")]
    .filter((each) => each.scrollWidth > each.clientWidth + 10).map((each) => each.className)"""


def orders(page, selector=".name"):
    return [name.removeprefix("refund ") for name in page.texts(selector)]


def test_one_side_has_its_totals_and_the_worst_tests_first(show):
    page = show(made_up.one_side())
    assert page.texts("h1, .facts .pill") == ["1 of 6 tests failed", "Run failed"]
    assert page.texts(".count") == ["3 passed", "1 failed", "1 error", "1 unfinished", "1 with a warning"]
    assert page.texts(".figures dd") == ["12.0s", "7,280", "$0.0240", "2,480 tokens · $0.0060"]
    assert page.texts(".row") == [
        "refund A-4 ✗ 1/3 2.0s $0.0040 Judge: It says tomorrow.",
        "refund A-2 ? error 2.0s $0.0040 Error: The judge gave no verdict.",
        "refund A-5 … unfinished",
        "refund A-3 ✓ passed ! 2.0s $0.0040 The tool notify failed, and no expectation covers that.",
        "refund A-1 ✓ passed 2.0s $0.0040",
        "refund A-6 ✓ passed 2.0s $0.0040",
    ]


def test_the_table_filters_by_text_status_and_change(show):
    page = show(made_up.two_sides())
    assert page.texts("h1") == ["1 test broke"]
    assert page.texts(".changes b") == ["+25%", "±0%", "−25%"]
    assert orders(page) == ["A-4", "A-3", "A-5", "A-2", "A-6", "A-7", "A-1"]

    page.press("/", *"TOMORROW")
    assert (orders(page), page.texts(".tally")) == (["A-4", "A-3", "A-2"], ["3 of 7 tests"])
    page.click(".chip", "failed")
    assert orders(page) == ["A-4", "A-3"]
    page.click(".chip", "noise")
    assert orders(page) == ["A-3"]
    page.click(".chip", "broke")
    page.click(".chip", "noise")
    assert orders(page) == ["A-4"]
    page.click("footer button")
    assert len(orders(page)) == 7


def test_a_test_opens_to_the_attempt_that_failed_and_down_to_what_the_model_was_sent(show):
    page = show(made_up.two_sides())
    assert page.evaluate("document.querySelectorAll('.side').length") == 0
    page.click(".name", "A-3")
    assert "no more than chance explains" in page.texts(".change-note")[0]
    replies = "[data-speaker=assistant] .said"
    assert page.texts(replies) == ["I have refunded A-3.", "Done. You will have the money tomorrow."]
    assert page.texts(".tinted") == [f"✗ judge · line 10 Expected {made_up.CRITERION} Judge It says tomorrow."]
    left, right = page.evaluate(
        "[...document.querySelectorAll('.waterfall')].map((each) => each.getBoundingClientRect().toJSON())"
    )
    assert left["top"] == right["top"] and left["right"] < right["left"]

    page.click(".side:last-child .chip", "3")
    assert page.texts(replies) == ["I have refunded A-3."] * 2

    page.click(".fold summary", "Raw reply")
    assert page.texts(".fold[open]") == ["Raw reply REASON: It names no date."]
    page.click(".span:last-child summary")
    assert page.texts(".span .spoken") == [
        f"system {made_up.SYSTEM}",
        "user Please refund order A-3.",
        'assistant calls refund {"order": "A-3"}',
        "tool result Refunded 129.50",
        "assistant I have refunded A-3.",
    ]


def test_a_test_that_passed_opens_to_the_attempt_with_a_warning(show):
    test = made_up.case("A-1", "passed", "passed")
    test["attempts"][1]["warnings"] = ["lookup failed"]
    page = show(made_up.results([test]))
    page.click(".name")
    assert page.texts(".attempts [aria-pressed=true], .tinted") == ["✓ 2 !", "! lookup failed"]


def test_every_text_of_an_attempt_can_be_reached(show):
    test = made_up.with_everything(made_up.case("A-1", "failed"))
    page = show(made_up.results([test]))
    page.unfold_all()
    [shown] = page.texts(".row")

    texts = []
    made_up.with_every_text(test["attempts"], texts.append)
    span_ids = {"first", "second", "c1"}
    assert len(texts) > 50 and {text for text in texts if text not in shown} <= span_ids


def test_the_keyboard_opens_a_test_and_the_address_then_links_to_it(show):
    results = made_up.one_side()
    results["tests"][1]["id"] = "ü #%/&?.yaml::\ud83d"
    page = show(results)
    page.press("j", "ArrowDown", "j", "k", "Enter")
    assert orders(page, ".row[open] .name") == ["A-2"]
    link = page.evaluate("location.hash")
    page.press("Tab", "Escape")
    assert (orders(page, ".row[open] .name"), orders(page, FOCUSED_ROW)) == ([], ["A-2"])
    page.press("/", *"a-6", "Enter")
    assert orders(page, FOCUSED_ROW) == ["A-6"]

    assert orders(show(results, fragment=link), ".row[open]:focus-within .name") == ["A-2"]


@pytest.mark.parametrize(("width", "scheme"), [(1280, "dark"), (360, "light")])
def test_others_text_stays_text(show, width, scheme):
    hostile = "</script><!--<img src=x.png onerror=alert(1)> **bold** [link](x.html) \0\ud83d\u202e" + "W" * 150
    marked = hostile.replace("\0\ud83d\u202e", "␀‹U+D83D›‹U+202E›")
    results = made_up.with_every_text(made_up.two_sides(), lambda text: text + hostile)
    page = show(results, width=width, scheme=scheme)
    page.unfold_all()

    assert page.texts(".name")[0] == f"refund A-4{marked}"
    assert f"I have refunded A-1.{marked}" in page.texts(".said")
    assert page.evaluate("document.querySelectorAll('img, strong, a:not([href^=\"#test=\"])').length") == 0
    assert page.evaluate("document.scripts.length") == 2
    assert page.evaluate(WIDER_THAN_WINDOW) == []
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert background == {"dark": "rgb(14, 17, 23)", "light": "rgb(246, 248, 250)"}[scheme]


def test_tests_of_several_files_name_their_file(show):
    other = {**made_up.case("A-1", "passed"), "id": "eu.yaml::refund A-1", "file": "eu.yaml"}
    page = show(made_up.results([made_up.case("A-1", "passed"), other]))
    assert orders(page) == ["A-1 refunds.yaml", "A-1 eu.yaml"]


def test_a_long_text_is_whole_when_that_is_asked_for(show):
    test = made_up.case("A-1", "passed")
    long_reply = "a" + "😀" * 5000
    test["attempts"][0]["conversation"][-1]["text"] = long_reply
    page = show(made_up.results([test]))
    page.click(".name")
    assert page.texts("[data-speaker=assistant] .said") == [f"{long_reply[:1500]} Show all"]
    page.click(".said button")
    assert page.texts("[data-speaker=assistant] .said") == [long_reply]
