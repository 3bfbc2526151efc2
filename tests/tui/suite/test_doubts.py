"""What `gentui test` says about a check that does not mean what its author thought."""

from pathlib import Path

import pytest


def test_a_misspelt_forbidden_tool_is_pointed_out(gentui, monkeypatch):
    Path("shop.py").write_text("from tests.support.traces import TracedAgent\nagent = TracedAgent()\n")
    Path("suite.yaml").write_text("tests:\n- name: it\n  turns:\n  - {say: hi, expect: {not_tools: [lokup, drop]}}\n")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    report = " ".join(gentui("test", "suite.yaml", "--target", "shop.py").out.split())
    assert "not_tools names lokup, but the model was offered no such tool. Did you mean lookup?" in report
    assert "names drop" not in report


def test_a_rejected_call_that_fails_not_tools_says_why(turns):
    result = turns("- {say: delete a, answer: reject, expect: {not_tools: delete_file}}")
    assert (result.code, "add status: done" in result.out) == (1, True)


def test_a_rejection_that_the_framework_enforces_raises_no_doubt(turns):
    result = turns("- {say: delete a, answer: reject, expect: {not_tools: {name: delete_file, status: done}}}")
    assert (result.code, "obeyed" in result.out) == (0, False)


def test_a_dataset_under_another_name_points_to_cases(gentui):
    Path("suite.yaml").write_text("tests:\n- name: it\n  dataset: rows.csv\n  turns: [{say: hi}]\n")
    assert "write cases: FILE in the test" in gentui("test", "suite.yaml", "--target", "demo").err


@pytest.mark.parametrize(
    ("turn", "is_warned"),
    [
        ("{say: work, answer: approve, expect: {contains: Done}}", True),
        ("{say: work, answer: approve, expect: {asked: false}}", False),
        ("{say: hello, answer: approve, expect: {contains: hello}}", False),
        ("{say: delete a, answer: approve, expect: {contains: Answered}}", False),
    ],
)
def test_an_answer_that_was_never_asked_for_is_pointed_out(turns, turn, is_warned):
    result = turns(f"- {turn}")
    assert (result.code, "add asked: true" in result.out) == (0, is_warned)


def test_a_target_written_from_the_working_folder_is_given_its_right_path(gentui):
    Path("evals").mkdir()
    Path("bot.py").write_text("def agent(text): return text")
    Path("evals/a.yaml").write_text("target: bot.py\ntests:\n- name: it\n  turns: [{say: hi}]\n")
    assert "Write ../bot.py." in gentui("test", "evals/a.yaml").err
    assert gentui("test", "evals/a.yaml", "--target", "demo").code == 0
    assert "as in evals/*.yaml" in gentui("test", "evals").err


def test_a_comparison_names_a_new_test_that_fails(gentui):
    old = "target: demo\ntests:\n- {name: old, turns: [{say: hi}]}\n"
    Path("a.yaml").write_text(old)
    gentui("test", "a.yaml", "--json", "before.json")
    Path("a.yaml").write_text(old + "- {name: bad, turns: [{say: fail}]}\n- {name: good, turns: [{say: hi}]}\n")
    comparison = gentui("test", "a.yaml", "--baseline", "before.json").out.partition("From before.json")[2]
    assert "new     bad (does not pass)" in comparison and "good" not in comparison
