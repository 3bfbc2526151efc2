import json
import time
from pathlib import Path

import pytest

from gentui.cli import main
from gentui_core.spans.prices import Prices, format_cost
from gentui_core.spans.tokens import ModelUse, Tokens

TOKENS = Tokens(input=1000, output=100, cached=400, reasoning=30)
AGENT = "from tests.support.traces import TracedAgent\nagent = TracedAgent()\n"


def use(model, provider="", tokens=TOKENS, **options):
    return ModelUse(model, provider, tokens, time.time(), **options)


@pytest.mark.parametrize(
    ("uses", "cost"),
    [
        ([use("claude-sonnet-4-5", "anthropic")], 0.00342),
        ([use("claude-sonnet-4-5")] * 2, 0.00684),
        ([use("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws")], 0.003762),
        ([use("My-Model")], 0.00084),
        ([use("free")], 0),
        ([], None),
        ([use("no-such-model")], None),
        ([use("gpt-4o", "ollama")], None),
        ([use("claude-sonnet-4-5"), use("no-such-model")], None),
        ([use("claude-sonnet-4-5", tokens=Tokens(input=10))], None),
        ([use("claude-sonnet-4-5", tokens=Tokens(input=10, output=1, cached=40))], None),
        ([use("claude-sonnet-4-5", tokens=Tokens(input=900_000, output=0), is_one_call=False)], None),
    ],
)
def test_a_cost_is_known_or_is_nothing(uses, cost):
    prices = Prices({"my-model": {"input": 1, "output": 2, "cached": 0.1}, "free": {"input": 0, "output": 0}})
    assert prices.cost(uses) == pytest.approx(cost)


def test_a_small_cost_is_never_written_as_zero():
    assert [format_cost(cost) for cost in (0, 0.00001, 0.00342, 12.5)] == ["$0.00", "<$0.0001", "$0.0034", "$12.50"]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("[prices.gpt-4.1]\ninput = 1\noutput = 2", "has a dot in quotes"),
        ("[prices.m]\ninput = 1", "both input and output"),
        ('[prices.m]\ninput = "$1"\noutput = 2', "without quotes"),
        ("[prices.m]\ninput = -1\noutput = 2", "wrong value"),
        ("[prices.m]\ninput = nan\noutput = 2", "wrong value"),
        ("[prices.m]\nInput = 1\noutput = 2", "Did you mean input?"),
        ("[prices.m]\ninput = 1\noutput = 2\ntrace = false", "Move trace above"),
    ],
)
def test_a_wrong_price_is_refused_with_its_fix(table, words, capfd):
    Path("gentui.toml").write_text(table)
    assert main(["run", "demo", "-m", "hi"]) == 2
    assert words in capfd.readouterr().err


def test_run_prints_the_usage_and_the_trace_and_may_keep_prompts_off_the_disk(capfd):
    Path("agent.py").write_text(AGENT)
    Path("gentui.toml").write_text("trace = false")
    assert main(["run", "agent.py", "-m", "one", "-m", "two", "--json", "--record", "both"]) == 0
    document = json.loads(capfd.readouterr().out)
    counts = {"inputTokens": 4000, "outputTokens": 400, "cachedTokens": 1600, "reasoningTokens": 120}
    assert document["usage"] == {**counts, "cost": pytest.approx(4 * 0.00342)}
    agent, first, tool, second = document["trace"][:4]
    assert [(span["kind"], span["parent"]) for span in (agent, first, tool, second)] == [
        ("agent", None),
        ("model", agent["id"]),
        ("tool", agent["id"]),
        ("model", agent["id"]),
    ]
    assert agent["start"] <= first["start"] <= first["end"] <= agent["end"]
    assert (second["model"], second["usage"]["cost"]) == ("claude-sonnet-4-5", 0.00342)
    assert (second["tools"][0]["name"], second["messages"][1]) == ("lookup", first["output"][0])
    assert "Never guess" in second["system"]
    assert "Never guess" not in Path("both.jsonl").read_text()


def test_a_failed_tests_recording_has_the_trace(capfd):
    Path("suite.yaml").write_text(
        "version: 1\ntarget: demo\ntests:\n- name: t\n  turns:\n  - say: table\n    expect: {contains: nope}\n"
    )
    assert main(["test", "suite.yaml"]) == 1
    (recording,) = Path.home().glob("**/failures/*.jsonl")
    assert "Never run a command yourself" in recording.read_text()
