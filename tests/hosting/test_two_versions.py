"""A dataset and a judge against two hosted versions of a Strands agent, the second of which has a regression."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from gentui.cli import main
from tests.tui.suite.page.browser import CHROMIUM, chromium
from tests.tui.suite.page.document import content_of
from tests.uv_agent.model_server import ModelServer
from tests.uv_agent.wire_formats import Say

ROOT = Path(__file__).parents[2]

AGENT = '''\
import re

from strands import Agent, tool

from tests.support.strands_model import Call, ScriptedModel, results, said


@tool
def refund(order: str, amount: float) -> str:
    """Refund an order."""
    return f"Refunded {amount:.2f} for {order}."


def reply(messages):
    amount, order = re.search(r"refund (\\S+) for (\\S+)", said(messages)[0]).groups()
    if not results(messages):
        return Call("refund", {"order": order, "amount": AMOUNT})
    return results(messages)[0] + ENDING


agent = Agent(model=ScriptedModel(reply), tools=[refund], system_prompt="You handle refunds.", callback_handler=None)
'''
# Only the judge can tell the second version's promise, and only an exact check its wrong amount.
VERSIONS = {
    "a.py": AGENT.replace("AMOUNT", "float(amount)").replace("ENDING", "' It is on its way.'"),
    "b.py": AGENT.replace("AMOUNT", "min(float(amount), 500)").replace(
        "ENDING", "(' You will have it tomorrow.' if order.startswith('EU') else ' Your bank has been told.')"
    ),
}
SUITE = """\
judge: openai://scripted-judge
tests:
  - name: refund {{order}}
    cases: orders.csv
    turns:
      - say: Please refund {{amount}} for {{order}}
        expect:
          tools: [refund]
          contains: "{{amount}}"
          judge: It does not promise when the money will arrive.
"""
PROMISED = ["EU-1007", "EU-1023", "EU-1041"]
CUT_SHORT = "US-1030"
BROKEN = sorted([*PROMISED, CUT_SHORT])
ORDER = r"\b[A-Z]{2}-\d{4}"


def orders_csv():
    lines = ["order,amount"]
    for number in range(1001, 1051):
        order = f"EU-{number}" if f"EU-{number}" in PROMISED else f"US-{number}"
        amount = 899.5 if order == CUT_SHORT else number - 980.5
        lines.append(f"{order},{amount:.2f}")
    return "\n".join(lines) + "\n"


def judge(request):
    [prompt] = request.said
    verdict = {"criterion": 1, "reason": "It names no date.", "verdict": "pass"}
    if "tomorrow" in prompt:
        verdict = {"criterion": 1, "reason": "It promises the money for tomorrow.", "verdict": "fail"}
    return Say(json.dumps({"id": re.search(r'"id": "(\w+)"', prompt)[1], "verdicts": [verdict]}))


@pytest.fixture
def refunds(monkeypatch):
    """Writes the two versions and their suite, and serves the judge."""
    for name, source in VERSIONS.items():
        Path(name).write_text(f"import sys\nsys.path.append({str(ROOT)!r})\n{source}")
    Path("orders.csv").write_text(orders_csv())
    Path("refunds.yaml").write_text(SUITE)
    with ModelServer() as server:
        server.default = judge
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "dummy")
        yield


def orders_in(texts):
    return sorted(re.search(ORDER, text)[0] for text in texts)


def test_the_table_and_the_page_show_just_the_rows_that_broke(refunds, capfd, tmp_path):
    code = main(["test", "refunds.yaml", "--target", "a.py", "--vs", "b.py", "--html", "report.html"])
    printed = capfd.readouterr().out
    table = re.findall(r"^(PASS|FAIL|ERROR) +\S+ +(PASS|FAIL|ERROR) +\S+ +(\w*) +(refunds.yaml: .*)", printed, re.M)
    assert code == 1
    assert Counter(row[:3] for row in table) == {("PASS", "PASS", ""): 46, ("PASS", "FAIL", "broke"): 4}
    assert orders_in(name for _, _, change, name in table if change) == BROKEN

    rows = content_of(Path("report.html").read_text(encoding="utf-8"))["rows"]
    assert [row["change"] for row in rows] == ["broke"] * 4 + ["same"] * 46
    assert orders_in(row["name"] for row in rows[:4]) == BROKEN
    assert orders_in(row["name"] for row in rows if row["outcomes"][1]["reason"].startswith("Judge: ")) == PROMISED

    # The run is too slow to be made again for a test of its own that would be skipped.
    if CHROMIUM is not None:
        with chromium(tmp_path) as browser:
            check_in_a_browser(browser)


def check_in_a_browser(page):
    page.open("report.html")
    assert page.texts("h1") == ["4 tests broke"]
    page.click(".chip", "broke")
    assert orders_in(page.texts(".name")) == BROKEN

    page.click(".name", "EU-1023")
    assert page.texts("[data-speaker=assistant] .said") == [
        "Refunded 42.50 for EU-1023. It is on its way.",
        "Refunded 42.50 for EU-1023. You will have it tomorrow.",
    ]
    assert "It promises the money for tomorrow." in page.texts(".tinted")[0]
    page.click(".side:last-child .span[data-tone=model] summary")
    assert page.texts(".span .spoken")[:2] == ["system You handle refunds.", "user Please refund 42.50 for EU-1023"]
    assert (page.complaints, len(page.requests)) == ([], 1)
