"""What a run reports: its exit code, its JSON, what changed, and what to run again."""

import json
from collections import Counter
from pathlib import Path

import pytest

from tests.support import events
from tests.support.stress import closed_port, stress_backend

SAMPLE = Path(__file__).with_name("results-1.json")
LAST_RUN_SAMPLE = Path(__file__).with_name("last-run-1.json")


class Version:
    """A backend that says good, but bad for as many attempts at each test as `failing` has for its name."""

    def __init__(self):
        self.failing = Counter()
        self.asked = []
        self.tokens = 1000

    def __call__(self, request):
        name = request["messages"][-1]["content"]
        self.asked.append(name)
        self.failing[name] -= 1
        reply = "bad" if self.failing[name] >= 0 else "good"
        usage = [{"model": "mine", "inputTokens": self.tokens, "outputTokens": 0}]
        return events.run(*events.text(reply), usage=usage)

    def fail(self, **attempts):
        self.failing = Counter(attempts)
        self.asked.clear()


@pytest.fixture
def version():
    version = Version()
    with stress_backend(version) as version.server:
        version.url = version.server.url
        yield version


def write_suite(names, path="s.yaml"):
    tests = "".join(f"- {{name: {name}, turns: {{say: {name}, expect: {{contains: good}}}}}}\n" for name in names)
    Path(path).write_text(f"tests:\n{tests}")


@pytest.fixture
def run(gentui, version):
    write_suite("abcd")
    Path("my.toml").write_text("[prices.mine]\ninput = 10\noutput = 10")
    return lambda *flags: gentui("test", "s.yaml", "--target", version.url, "-c", "my.toml", *flags)


def changes(path="new.json"):
    return {each["name"]: each["change"] for each in json.loads(Path(path).read_text())["comparison"]["changes"]}


@pytest.mark.parametrize(("percent", "code"), [("75", 0), ("75.1%", 1), ("0", 0), ("0.75", 2), ("101", 2), ("nan", 2)])
def test_a_share_of_the_tests_may_be_enough(run, version, percent, code):
    version.fail(a=1)
    assert run("--min-pass", percent).code == code


def test_the_json_has_every_attempt(run, version):
    version.fail(b=1)
    result = run("--json", "--repeat", 2)
    data = json.loads(result.out)
    assert (result.code, data["ok"], "3 passed, 1 failed" in result.err) == (1, False, True)
    assert (data["totals"]["usage"]["inputTokens"], data["totals"]["usage"]["cost"]) == (8000, 0.08)
    test = data["tests"][1]
    assert (test["id"], test["status"], test["line"]) == ("s.yaml::b", "failed", 3)
    failed, passed = test["attempts"]
    check = {"turn": 1, "line": 3, "kind": "contains", "expected": 'the reply contains "good"'}
    assert failed["checks"] == [{**check, "status": "failed", "happened": "bad"}]
    assert passed["checks"] == [{**check, "status": "passed", "happened": ""}]
    assert [entry["text"] for entry in passed["conversation"]] == ["b", "good"]
    assert passed["seconds"] > 0 and passed["usage"]["cost"] == 0.01 and Path(failed["recording"]).is_file()


def test_a_baseline_shows_what_broke_and_what_was_fixed(run, version):
    version.fail(a=1)
    run("--json", "old.json")
    write_suite("ecba")
    version.fail(b=1)
    version.tokens = 1500
    result = run("--baseline", "old.json", "--json", "new.json")
    assert changes() == {"a": "fixed", "b": "broke", "c": "same", "d": "removed", "e": "added"}
    assert "  broke   b\n  fixed   a\n  1 broke, 1 fixed, 1 the same, 1 new, 1 not in this run\n" in result.out
    assert "cost    $0.0300 → $0.0450 (+50%)" in result.out and "  time    " in result.out


def test_noise_is_not_called_a_regression(run, version):
    version.fail(d=4)
    run("--json", "old.json", "--repeat", 5)
    version.fail(a=2, b=3, c=4, d=4)
    result = run("--baseline", "old.json", "--json", "new.json", "--repeat", 5)
    assert changes() == {"a": "noise", "b": "noise", "c": "broke", "d": "same"}
    assert "broke   c (5/5 → 1/5)" in result.out and "noise   a (5/5 → 3/5)" in result.out
    assert "cost    $0.0400 → $0.0400" in run("--baseline", "old.json").out


def test_a_baseline_may_be_replaced_and_may_come_from_another_folder(gentui, run, version):
    run("--json", "new.json")
    Path("in").mkdir()
    write_suite("abcd", "in/s.yaml")
    version.fail(c=1)
    gentui("test", "in/s.yaml", "--target", version.url, "--baseline", "new.json", "--json", "new.json")
    assert changes() == {"a": "same", "b": "same", "c": "broke", "d": "same"}
    write_suite("xy")
    assert "no test in common" in run("--baseline", "new.json").out


def test_the_first_version_of_the_results(run, version):
    version.fail(a=1)
    run("--baseline", SAMPLE, "--json", "new.json", "--html", "page.html")
    assert changes() == {"a": "broke", "b": "fixed", "c": "unknown", "d": "added"}


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda text: "", "is empty"),
        (lambda text: text[:900], "not a whole file of test results"),
        (lambda text: "[]", "not a whole file of test results"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer Gentui"),
        (lambda text: text.replace('"status": "passed"', '"status": 1'), "tests.0.status"),
    ],
)
def test_a_bad_baseline_runs_nothing(run, version, damage, says):
    Path("old.json").write_text(damage(SAMPLE.read_text()))
    result = run("--baseline", "old.json")
    assert (result.code, says in result.err, version.asked) == (2, True, [])


def test_two_targets_share_one_table_and_no_token(run, version):
    other = Version()
    other.fail(b=1)
    version.fail(c=1)
    with stress_backend(other) as server:
        result = run("--vs", server.url, "--token", "only-for-a", "--json", "new.json", "--junit", "out.xml")
    rows = [line.split() for line in result.out.splitlines() if line.startswith(("PASS", "FAIL"))]
    assert [[row[0], row[2], *row[4:]] for row in rows] == [
        ["PASS", "PASS", "s.yaml:", "a"],
        ["PASS", "FAIL", "broke", "s.yaml:", "b"],
        ["FAIL", "PASS", "fixed", "s.yaml:", "c"],
        ["PASS", "PASS", "s.yaml:", "d"],
    ]
    assert (result.code, changes()["b"]) == (1, "broke")
    assert (version.server.last[0]["authorization"], server.last[0]["authorization"]) == ("Bearer only-for-a", None)
    assert 'name="s.yaml [B]"' in Path("out.xml").read_text()


def test_failed_runs_what_has_not_passed_since(gentui, run, version):
    assert run("--failed").code == 2
    version.fail(b=1, c=1, d=1)
    run()
    run("-k", "b")
    write_suite("zabcd")
    version.fail(d=1)
    assert (run("--failed").code, version.asked) == (1, ["c", "d"])
    version.fail()
    assert (gentui("test", "--failed", "--target", version.url).code, version.asked) == (0, ["d"])
    nothing = run("--failed")
    assert (nothing.code, "nothing to run again" in nothing.out, version.asked) == (0, True, ["d"])


def test_the_first_version_of_the_last_run(run, version):
    run()
    (stored,) = Path.home().glob("**/last-runs/*.json")
    stored.write_bytes(LAST_RUN_SAMPLE.read_bytes())
    version.fail()
    assert (run("--failed").code, version.asked) == (0, ["b", "c"])


def test_a_failure_is_told_once_with_its_count(run, version):
    version.fail(a=9, b=9)
    out = run("--repeat", 10, "-k", "a", "-k", "b").out
    assert (out.count("expected:"), out.count("(9 of 10 attempts)")) == (2, 2)
    assert len(out.splitlines()) < 20


def test_a_dead_backend_is_told_once(gentui):
    write_suite(f"t{number}" for number in range(30))
    out = gentui("test", "s.yaml", "--target", f"http://127.0.0.1:{closed_port()}").out
    assert out.count("Cannot connect") == 1 and "29 more tests went wrong in the same way: t1; t2" in out


def test_what_the_agent_prints_goes_under_its_test(gentui):
    Path("agent.py").write_text(
        "def agent(text):\n    print('saw', text, '\\x1b[32mok\\x1b[0m\\x07')\n    return 'good' * (text == 'a')"
    )
    write_suite("ab")
    result = gentui("test", "s.yaml", "--target", "agent.py:agent", "--jobs", 2)
    lines = result.out.splitlines()
    assert lines[lines.index("  │ saw a ok␇") - 1].startswith("PASS s.yaml: a")
    assert lines.index("  │ saw b ok␇") > lines.index("s.yaml: b") and "saw" not in result.err


@pytest.mark.parametrize(
    "flags",
    [
        ["--json", "s.yaml"],
        ["--html", "rows.csv"],
        ["--json", "rows.json"],
        ["--json", "out", "--html", "out"],
        ["--junit", "-"],
        ["--baseline", "old.json", "--json", "old.json", "-k", "a"],
        ["--vs-token", "x"],
        ["--baseline", SAMPLE, "--vs", "demo"],
    ],
)
def test_wrong_flags_run_and_overwrite_nothing(run, version, flags):
    Path("rows.json").write_text("[]")
    Path("old.json").write_bytes(SAMPLE.read_bytes())
    assert (run(*flags).code, version.asked) == (2, [])
    assert Path("rows.json").read_text() == "[]" and "good" in Path("s.yaml").read_text()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_crash_beside_other_tests_says_that_they_share_a_process(gentui, jobs):
    Path("agent.py").write_text("import os\ndef agent(text):\n    os._exit(3)")
    write_suite("a")
    result = gentui("test", "s.yaml", "--target", "agent.py:agent", "--jobs", jobs)
    assert (result.code, "--failed --jobs 1" in result.out) == (1, jobs > 1)
