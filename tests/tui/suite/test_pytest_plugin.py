"""Suites under a real pytest. Those with a Python agent are in tests/hosting/test_pytest_plugin.py."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.pytest_run import run_pytest, user_environment


def write_suite(name, tests, **keys):
    Path(name).write_text(json.dumps({**keys, "tests": tests}))


def says(name, text, **expect):
    return {"name": name, "turns": [{"say": text, "expect": expect or {"contains": text}}]}


def test_a_run_with_no_suite_imports_only_the_entry_point():
    Path("plain.yaml").write_text("tests: []")
    Path("test_modules.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    ours = ('gentui', 'yaml', 'pydantic', 'httpx')\n"
        "    print('imported:', sorted(name for name in sys.modules if name.startswith(ours)))"
    )
    # Having imported Gentui first must not give pytest's warning that it cannot rewrite it.
    program = (
        "import gentui, pytest; raise SystemExit(pytest.main(['-s', '-Werror', '-pno:asyncio', '--gentui-repeat=2']))"
    )
    done = subprocess.run([sys.executable, "-c", program], env=user_environment(), capture_output=True, text=True)
    expected = ["gentui", "gentui.pytest_plugin", "gentui.pytest_plugin.settings", "gentui.version"]
    assert (done.returncode, f"imported: {expected}" in done.stdout) == (0, True), done.stdout + done.stderr


def test_tests_and_rows_are_items_that_can_be_selected_and_run_again(agent):
    Path("rows.csv").write_text("id,text,wanted\nfirst,one,one\nsecond,two,three\n")
    tests = [
        says("twin", "a"),
        says("twin", "b"),
        says("odd::name\nof v1.2", "c", contains="d"),
        {**says("row", "{{text}}", contains="{{wanted}}"), "cases": "rows.csv"},
        says("left out", "e"),
    ]
    write_suite("shop.gentui.yml", tests, target=agent.url)
    odd = "odd:name of v1.2"

    first = run_pytest("-k", "not left")
    passed = dict.fromkeys(["twin", "twin #2", "row[first]"], "passed")
    assert (first.code, first.outcomes) == (1, {**passed, odd: "failure", "row[second]": "failure"})
    lines = first.texts["row[second]"].splitlines()
    assert lines[:4] == [
        "turn 1 of 1: two",
        "shop.gentui.yml:1",
        '  expected: the reply contains "three"',
        "  happened: two",
    ]
    assert Path(lines[4].removeprefix("replay: gentui --replay ")).is_file()
    assert ".py" not in first.out

    Path("rows.csv").write_text("id,text,wanted\nnew,six,six\nsecond,two,two\nfirst,one,one\n")
    assert run_pytest("--lf").outcomes == {odd: "failure", "row[second]": "passed"}


def test_a_mistake_is_a_collection_error_and_collecting_runs_nothing(agent):
    Path("bad.gentui.yaml").write_text("tests:\n  - name: it\n    turn: []\n")
    Path("bot.py").write_text("open('ran', 'w')\ndef check(turn): pass")
    tests = [says("hosted", "a", python="bot.py:check", judge="Kind."), {**says("served", "a"), "target": agent.url}]
    write_suite("good.gentui.yaml", tests, target="bot.py")
    run = run_pytest()
    assert (run.code, "collected 2 items / 1 error" in run.out) == (2, True)
    assert run.texts["bad.gentui.yaml"].startswith("bad.gentui.yaml:3:5: unknown key turn in a test\nDid you mean")
    assert (Path("ran").exists(), agent.inputs) == (False, [])


def test_the_options_and_the_config_work_as_for_the_command(agent, monkeypatch):
    tests = [
        says("flaky", "flaky", contains="good"),
        says("slow", "hang"),
        says("rambling judge", "hi", judge="It is kind."),
    ]
    write_suite("shop.gentui.yaml", tests, target="missing.py")
    Path("gentui.toml").write_text(f"[targets.mine]\nurl = '{agent.url}'\nheaders = {{X-Org = 'acme'}}")
    monkeypatch.setenv("GENTUI_FORWARDED_PROPS", '{"tier": "gold"}')
    options = ["--gentui-target=mine", f"--gentui-judge={agent.url}", "--gentui-trust", "--gentui-recordings=kept"]

    run = run_pytest(*options, "--gentui-repeat=4", "--gentui-pass-rate=75", "-k", "not slow")
    assert (run.code, run.outcomes) == (1, {"flaky": "passed", "rambling judge": "error"}), run.out
    assert "1 passed, 1 deselected, 1 error" in run.out
    assert run.texts["rambling judge"].startswith("No verdict")
    assert "the judge's answer is not the JSON" in run.texts["rambling judge"]
    assert (agent.seen["flaky"], agent.inputs[0].forwarded_props) == (4, {"tier": "gold"})
    assert len(list(Path("kept").iterdir())) == 5

    run = run_pytest(*options, "--gentui-max-seconds=0.1", "shop.gentui.yaml::slow")
    assert (run.outcomes, "0.1 s" in run.texts["slow"]) == ({"slow": "failure"}, True), run.out
