"""What the page's file holds. These need no browser."""

import base64
import hashlib
import math
import random
from pathlib import Path

import pytest

from gentui.suite.reports.page import render_page
from tests.tui.suite.page import made_up
from tests.tui.suite.page.document import Document, content_of
from tests.tui.suite.page.made_up import case


def content(results, baseline=None):
    return content_of(render_page(results, baseline))


def test_the_policy_allows_the_pages_own_script_and_style_and_nothing_else():
    document = Document(render_page(made_up.two_sides()))
    headers = {each["http-equiv"]: each["content"] for _, each in document.tags if "http-equiv" in each}
    policy = headers["Content-Security-Policy"]
    digests = {tag: hashlib.sha256(document.bodies[tag].encode()).digest() for tag in ("script", "style")}

    assert dict(rule.split(maxsplit=1) for rule in policy.split("; ")) == {
        "default-src": "'none'",
        **{f"{tag}-src": f"'sha256-{base64.b64encode(digest).decode()}'" for tag, digest in digests.items()},
        "base-uri": "'none'",
        "form-action": "'none'",
        "require-trusted-types-for": "'script'",
    }
    assert [tag for tag, attributes in document.tags if {"src", "href"} & set(attributes)] == []


def test_no_text_changes_the_markup_and_hidden_characters_are_marked():
    markup = "</script><!--<script></style></title><b>$script ${style} &lt;"
    hidden = "\0\x1b\ud83d\u202e\u2028"
    html = render_page(made_up.with_every_text(made_up.two_sides(), lambda text: text + markup + hidden))

    assert Document(html).tags == Document(render_page(made_up.two_sides())).tags
    assert "<" not in Document(html).bodies["content"]
    assert not set(hidden) & set(html)
    assert content_of(html)["rows"][0]["name"] == f"refund A-4{markup}␀␛‹U+D83D›‹U+202E›‹U+2028›"


def test_a_message_that_every_call_repeats_is_stored_once():
    html = render_page(made_up.two_sides())
    assert html.count(made_up.SYSTEM) == 1
    assert html.count("Please refund order A-3.") == 1


@pytest.mark.parametrize(
    ("statuses", "headline"),
    [
        (["passed"], "1 test passed"),
        (["passed", "failed", "error"], "1 of 3 tests failed"),
        (["passed", "error"], "1 of 2 tests passed"),
        (["passed", None], "1 of 2 tests passed"),
    ],
)
def test_the_headline_counts_only_a_pass_as_a_pass(statuses, headline):
    tests = [case(f"A-{number}", *filter(None, [status])) for number, status in enumerate(statuses)]
    assert content(made_up.results(tests))["summary"]["headline"] == headline


def test_with_nothing_to_compare_the_headline_does_not_say_that_nothing_broke():
    changes = [("unknown", case("A-1", "passed"), case("A-1", "error")), ("added", None, case("A-2", "failed"))]
    assert content(made_up.compared(*changes))["summary"]["headline"] == "No test has a verdict on both sides"
    changes.append(("same", case("A-3", "passed"), case("A-3", "passed")))
    assert content(made_up.compared(*changes))["summary"]["headline"] == "No test broke"


def test_keys_that_the_format_does_not_have_change_nothing():
    results = made_up.one_side()
    page = render_page(results)
    [attempt] = results["tests"][0]["attempts"]
    for part in [attempt, *attempt["checks"], *attempt["conversation"], *attempt["judgements"][0]["verdicts"]]:
        part["\ud83d"] = math.nan
    assert render_page(results) == page


def test_what_no_one_reported_is_unknown_and_not_zero():
    results = made_up.two_sides()
    results["totals"]["usage"] = dict.fromkeys(results["totals"]["usage"])
    results["comparison"]["cost"]["before"] = None
    results["comparison"]["seconds"]["before"] = 0
    results["comparison"]["tokens"] = {"before": None, "after": None}
    summary = content(results)["summary"]

    assert [figure["value"] for figure in summary["sides"][0]["figures"][1:3]] == ["unknown", "unknown"]
    assert summary["changes"] == [
        {"label": "Time", "values": "0ms → 12.5s", "difference": ""},
        {"label": "Cost", "values": "unknown → $0.0150", "difference": ""},
    ]


def test_a_baseline_is_the_first_side_and_its_counts_do_without_its_file():
    both = made_up.compared(("broke", case("A-1", "passed", "passed"), case("A-1", "failed", "failed")))
    now = {**made_up.results(both["vs"]["tests"]), "comparison": both["comparison"]}

    for baseline, attempts in [(made_up.results(both["tests"]), 2), (None, 0)]:
        page = content(now, baseline)
        [before, after] = page["rows"][0]["outcomes"]
        assert [side["name"] for side in page["summary"]["sides"]] == ["Before", "Now"]
        assert (before["status"], before["counts"], len(before["attempts"])) == ("passed", "2/2", attempts)
        assert (after["status"], after["counts"], len(after["attempts"])) == ("failed", "0/2", 2)


def test_the_command_puts_a_baseline_beside_the_run_that_replaces_its_file(turns):
    assert turns("- {say: good, expect: {contains: good}}", "--json", "last.json").code == 0
    flags = ["--baseline", "last.json", "--json", "last.json", "--html", "out/report.html"]
    assert turns("- {say: bäd, expect: {contains: good}}", *flags).code == 1

    [row] = content_of(Path("out/report.html").read_text(encoding="utf-8"))["rows"]
    replies = [outcome["attempts"][0]["conversation"][-1]["text"] for outcome in row["outcomes"]]
    assert (row["change"], replies) == ("broke", ["good", "bäd"])
    assert row["outcomes"][1]["reason"] == 'Expected: the reply contains "good" · Happened: bäd'


def test_a_long_number_is_not_rounded():
    test = case("A-1", "passed")
    test["row"]["cells"] = {"id": 12345678901234567891}
    [row] = content(made_up.results([test]))["rows"]
    assert row["outcomes"][0]["cells"] == [{"label": "id", "text": "12345678901234567891"}]


def test_each_turn_has_a_waterfall_in_which_a_span_that_never_ended_runs_to_the_edge():
    [row] = content(made_up.results([made_up.with_everything(case("A-1", "passed"))]))["rows"]
    turns = row["outcomes"][0]["attempts"][0]["trace"]
    assert [[(span["depth"], span["from"], span["to"], span["time"]) for span in turn["spans"]] for turn in turns] == [
        [(0, 0, 100, "2.0s"), (1, 0, 25, "500ms"), (1, 25, 50, "500ms"), (1, 50, 100, "1.0s")],
        [(0, 0, 100, "no end"), (1, 25, 100, "300ms")],
    ]


def test_a_span_of_a_baseline_may_hold_any_json():
    deep = []
    for _ in range(900):
        deep = [deep]
    odd = [None, True, -1, 10**400, 1e308, -1e308, math.nan, math.inf, "", "7", [], [None], {}, deep]
    odd += [[{"parts": 1}], [{"role": [], "parts": [1, {"type": "text"}]}], [{"name": {}}], {"inputTokens": math.nan}]
    chance = random.Random(1)
    test = case("A-1", *["passed"] * 200)
    for attempt in test["attempts"]:
        for span in attempt["trace"]:
            for key in chance.sample(sorted(span), 3):
                span[key] = chance.choice(odd)
            del span[chance.choice(sorted(span))]

    [row] = content(made_up.results([test]))["rows"]
    spans = [span for attempt in row["outcomes"][0]["attempts"] for turn in attempt["trace"] for span in turn["spans"]]
    assert len(spans) == 800
    assert all(0 <= span[edge] <= 100 for span in spans for edge in ("from", "to"))
