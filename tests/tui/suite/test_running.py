import json
import random
import re
import signal
import socket
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.interop.servers import BIN, running
from tests.support import events
from tests.support.stress import stress_backend

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize(
    ("say", "holds", "fails", "happened"),
    [
        ("Kept it", "contains: kept", "contains: [kept, gone]", "Kept it"),
        ("42 and no", "contains: [42, no]", "contains: 42.0", "42 and no"),
        ("Kept it", "not_contains: [gone, lost]", "not_contains: [gone, KEPT]", "Kept it"),
        ("Order 66", r"matches: '^Order \d+$'", "matches: order", "Order 66"),
        ("Order 66", "matches: (?#a number)66", "matches: (?#a number)67", "Order 66"),
        ("work", "tools: [search, read]", "tools: [read, search]", 'search {"q":"no","n":1}'),
        ("work", "tools: read", "tools: [read, read]", "search"),
        ("work", "tools: {name: search, args: {q: no, n: 1.0}}", "tools: {name: search, args: {n: '1'}}", "search"),
        ("work", "tools: {name: read, args: {ok: no}}", "tools: {name: read, args: {ok: 0}}", "search"),
        ("hello", "tools: []", "tools: [search]", "no tool was called"),
        ("work", "not_tools: [write]", "tools: []", "search"),
        ("work", "not_tools: {name: search, args: {q: x}}", "not_tools: [write, read]", 'read {"ok":false}'),
        ("hello", "asked: no", "asked: true", "nothing was asked"),
        ("delete a.txt", "asked: true", "asked: false", "asked: Sure? delete_file"),
        ("delete a.txt", "asked: [sure, a.txt]", "asked: b.txt", "asked: Sure?"),
        ("work", "state: {user: {age: 36}}", "state: {user: {age: 37}}", '{"user": {"name": "Ada", "age": 36}}'),
        ("work", "state: {tags: [a, b]}", "state: {tags: [a]}", '{"tags": ["a", "b"]}'),
        ("work", "state: {user: {name: Ada}}", "state: {user: {}}", '{"user"'),
        ("hello", "max_tokens: 10", "max_tokens: 9", "10 tokens"),
        ("count", "contains: 1", "max_tokens: 999", "the backend reported no usage"),
        ("fail", "error: no model", "error: no key", "The agent failed"),
        ("fail", "error: failed", "not_contains: x", "The agent failed"),
        ("hello", "max_seconds: 100", "error: x", "it did not fail"),
    ],
)
def test_each_expectation_can_hold_and_can_fail(turns, say, holds, fails, happened):
    passed, failed = (turns(f"- say: {say}\n  answer: reject\n  expect:\n    {one}") for one in (holds, fails))
    assert (passed.code, failed.code) == (0, 1), passed.out + passed.err + failed.err
    assert "1 passed, 0 failed" in passed.out
    assert f"happened: {happened}" in failed.out


@pytest.mark.parametrize(("expect", "flags"), [("max_seconds: 0.2", []), ("asked: no", ["--max-seconds", 0.2])])
def test_a_slow_turn_is_stopped(turns, expect, flags):
    result = turns(f"- say: hang\n  expect: {{{expect}}}", *flags)
    assert result.code == 1
    assert "expected: the turn ends within 0.2 s" in result.out


def test_a_turn_is_judged_on_its_own_runs(turns, agent):
    result = turns("""
        - say: work
        - say: delete a.txt
          answer: approve
          expect: {not_contains: Done, not_tools: search, max_tokens: 20}
        - say: delete b.txt
          answer: approve
          expect: {max_tokens: 19}
        - say: never sent
    """)
    assert "turn 3 of 4: delete b.txt\n  suite.yaml:11\n    expected: at most 19 tokens\n    happened: 20" in result.out
    assert not agent.seen["never"]


@pytest.mark.parametrize(
    ("rest", "code"),
    [
        ("", 1),
        ("  expect: {tools: delete_file}", 1),
        ("  expect: {asked: true}", 0),
        ("  expect: {asked: true}\n- say: x", 1),
    ],
)
def test_nothing_is_approved_unless_the_test_says_so(turns, agent, rest, code):
    assert turns(f"- say: delete a.txt\n{rest}").code == code
    assert len(agent.inputs) == 1


def test_an_answer_is_for_its_own_turn(turns, agent):
    assert turns("- {say: delete a, answer: approve}\n- {say: delete b}").code == 1
    assert agent.payloads == [{"approved": True}]


@pytest.mark.parametrize(
    ("answer", "payload"),
    [
        ("Approve", {"approved": True}),
        ("reject", {"approved": False}),
        ("cancel", None),
        ("{reject: no}", {"approved": False, "reason": "no"}),
        ("{edit: {path: b.txt}}", {"approved": True, "editedArgs": {"path": "b.txt"}}),
        ("{n: 3, zip: 007, on: 2026-01-02, word: 'no'}", {"n": 3, "zip": "007", "on": "2026-01-02", "word": "no"}),
        ("'blue'", "blue"),
        ("false", False),
        ("{payload: [1, approve]}", [1, "approve"]),
    ],
)
def test_the_forms_of_an_answer(turns, agent, answer, payload):
    assert turns(f"- say: delete a.txt\n  answer: {answer}").code == 0
    assert agent.payloads == [payload]


@pytest.mark.parametrize(
    ("answers", "code", "sent"),
    [("[reject, approve]", 0, [False, True]), ("[approve]", 1, []), ("[reject, reject, approve]", 1, [False, False])],
)
def test_answers_go_to_the_questions_in_order(turns, agent, answers, code, sent):
    assert turns(f"- say: delete a b\n  answers: {answers}").code == code
    assert [payload["approved"] for payload in agent.payloads] == sent


def test_an_answer_that_does_not_fit_fails(turns):
    result = turns("- {say: ask, answer: approve, expect: {asked: true}}")
    assert (result.code, "needs more than yes or no" in result.out) == (1, True)


def test_repeats_have_a_pass_rate(turns):
    flaky = "- {say: count, expect: {matches: ^1$}}\n- {say: flaky, expect: {contains: good}}"
    results = [turns(flaky, "--repeat", 4, *flags) for flags in ([], ["--pass-rate", "75%"], ["--pass-rate", 76])]
    assert [result.code for result in results] == [1, 0, 1]
    assert all("3/4 passed, 75%" in result.out and "attempt 4, turn 2" in result.out for result in results)


def test_jobs_run_at_once_on_threads_of_their_own(turns, agent):
    assert turns("- say: meet", "--repeat", 3, "--jobs", 3, "--max-seconds", 60).code == 0
    assert len({input.thread_id for input in agent.inputs}) == 3


def test_choosing_tests_and_targets(gentui, agent, monkeypatch):
    monkeypatch.setenv("GENTUI_URL", "demo")
    Path("a.yaml").write_text(f"target: {agent.url}\ntests:\n- {{name: First, turns: {{say: one}}}}\n")
    Path("b.yaml").write_text("target: gone.jsonl\ntests:\n- {name: second, turns: {say: two}}\n")
    assert gentui("test", "a.yaml", "-k", "first", "b.yaml").code == 0
    assert gentui("test", "a.yaml", "b.yaml").code == 2
    assert gentui("test", "a.yaml", "-k", "third").code == 2
    assert agent.seen == {"one": 1}
    assert gentui("test", "a.yaml", "b.yaml", "--target", agent.url).code == 0
    assert agent.seen == {"one": 2, "two": 1}


@pytest.mark.parametrize("flags", [["--jobs", 0], ["--repeat", "x"], ["--junit", "suite.yaml"], ["--junit", "."]])
def test_wrong_flags_run_nothing(turns, agent, flags):
    assert turns("- say: hello", *flags).code == 2
    assert not agent.inputs and "hello" in Path("suite.yaml").read_text()


def test_a_backend_that_is_down_fails_the_test(gentui):
    Path("a.yaml").write_text("tests: {name: it, turns: {say: one}}")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = gentui("test", "a.yaml", "--target", f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert (result.code, "happened: Cannot connect" in result.out) == (1, True)


def test_a_failure_names_a_recording_that_repeats_it_without_the_token(turns, gentui, agent):
    flags = ("--token", "s3cret-token", "--junit", "out/report.xml")
    result = turns("- {say: delete a, answer: reject}\n- {say: got s3cret-token, expect: {contains: x}}", *flags)
    recording = re.search(r"gentui --replay (\S+)", result.out)[1]
    assert "s3cret" not in result.out + Path(recording).read_text() + Path("out/report.xml").read_text()
    agent.inputs.clear()
    again = gentui("test", "suite.yaml", "--target", recording)
    assert (again.code, "happened: got [redacted]" in again.out, agent.inputs) == (1, True, [])


def test_junit_is_well_formed_whatever_was_said(gentui, agent):
    pieces = [
        "<a>",
        "]]>",
        "&",
        '"',
        "\x00",
        "\x1b[2J",
        "\x0b",
        "\x85",
        "\ufffe",
        "\uffff",
        "\ud800",
        "😀",
        "\r",
        "\u202e",
    ]
    rng = random.Random(1)
    texts = ["x" + "".join(rng.choices(pieces, k=12)) for _ in range(20)]
    tests = [
        {"name": text, "turns": [{"say": f"{word} {text}", "expect": {"contains": f"no{text}"}}]}
        for word, text in zip(["echo", "fail"] * 10, texts, strict=True)
    ]
    Path("a.json").write_text(json.dumps({"tests": [*tests, {"name": "fine", "turns": [{"say": "hello"}]}]}))
    result = gentui("test", "a.json", "--target", agent.url, "--junit", "report.xml")
    root = ElementTree.parse("report.xml").getroot()
    assert (result.code, root.get("tests"), root.get("failures")) == (1, "21", "20")
    assert [case.find("failure") is None for case in root.iter("testcase")] == [False] * 20 + [True]
    assert "\x1b" not in result.out


def test_ctrl_c_reports_what_has_finished(agent):
    Path("a.yaml").write_text("tests:\n- {name: quick, turns: {say: hi}}\n- {name: slow, turns: {say: hang}}")
    command = [BIN / "gentui", "test", "a.yaml", "--target", agent.url, "--junit", "report.xml"]
    with running(command, stderr=subprocess.PIPE) as child:
        assert next(line for line in child.stdout if "quick" in line).startswith("PASS")
        child.send_signal(signal.SIGINT)
        out, err = child.communicate()
    assert (child.returncode, err) == (130, "")
    assert "1 passed, 0 failed, 1 not finished" in out
    assert ElementTree.parse("report.xml").getroot().get("skipped") == "1"


@pytest.mark.parametrize(("page", "passed"), [("guides/testing-agents.md", 2), ("reference/suites.md", 1)])
def test_the_suites_in_the_docs(gentui, page, passed):
    suites = re.findall(r"```yaml\n(target: demo\n.*?)```", (DOCS / page).read_text(), re.DOTALL)
    Path("suite.yaml").write_text(suites[0])
    result = gentui("test", "suite.yaml", "--jobs", 2)
    assert result.code == 0 and f"{passed} passed" in result.out, result.out


@pytest.mark.parametrize(("name", "code"), [("Ada", 0), ("Bo", 1)])
def test_a_structured_result_is_the_reply(gentui, name, code):
    Path("suite.yaml").write_text(
        f"tests:\n  - name: it\n    turns:\n      - {{say: who, expect: {{contains: {name}}}}}"
    )
    script = events.run(*events.tool("look", {}, "ok"), result={"name": "Ada"})
    with stress_backend(lambda request: script) as server:
        assert gentui("test", "suite.yaml", "--target", server.url).code == code
