"""`gentui check` and `gentui test` on the surfaces of the real ag-ui-strands adapter."""

import json
import subprocess
import sys

import pytest

from gentui.cli import main
from tests.support.a2ui_backend import NEW_TITLE, a2ui_backend

INJECT = ["--props", '{"injectA2UITool": true}']


@pytest.fixture
def url():
    with a2ui_backend() as (url, _):
        yield url


@pytest.mark.parametrize(
    ("word", "flags", "code", "rules"),
    [
        ("generate", INJECT, 0, []),
        ("retry", INJECT, 0, ["surface-corrected"]),
        ("hopeless", INJECT, 1, ["surface-failed", "surface-corrected"]),
        ("correct", ["--ui-tools"], 0, ["surface-corrected"]),
    ],
)
def test_check_reports_what_the_adapter_made(url, capfd, word, flags, code, rules):
    assert main(["check", url, "-m", word, "--json", *flags]) == code
    findings = json.loads(capfd.readouterr().out)["findings"]
    assert [finding["rule"] for finding in findings if finding["rule"].startswith("surface")] == rules


@pytest.mark.parametrize(("title", "second_word", "code"), [(NEW_TITLE, "update", 0), ("Book a table", "thanks", 1)])
def test_a_suite_uses_a_generated_form(url, tmp_path, title, second_word, code):
    turns = [
        {"say": "generate", "expect": {"shows": "Book a table"}},
        {"fill": {"Name": "Marguerite", "Seat": "Terrace"}, "press": "Book", "expect": {"contains": "Marguerite"}},
        {"say": second_word, "expect": {"shows": title}},
    ]
    suite = tmp_path / "suite.yaml"
    suite.write_text(
        json.dumps({"target": url, "props": {"injectA2UITool": True}, "tests": [{"name": "books", "turns": turns}]})
    )
    assert main(["test", str(suite)]) == code


def test_with_no_surface_no_command_imports_the_library(tmp_path):
    (tmp_path / "s.yaml").write_text("target: demo\ntests: [{name: it, turns: [{say: hello}]}]")
    script = """
import sys
from gentui.cli import main
for command in ("test s.yaml", "check demo", "run demo -m hello"):
    assert main(command.split()) == 0
assert "a2ui.core" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, cwd=tmp_path)
