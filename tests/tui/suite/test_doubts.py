"""What `gentui test` says about a check that does not mean what its author thought."""

from pathlib import Path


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
