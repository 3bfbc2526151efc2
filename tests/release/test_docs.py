"""The examples on the pages about stored formats and about security do what the pages say."""

import re
import shlex
from pathlib import Path

from tests.packaging.workspace import ROOT, blocks


def arguments_on(page):
    [command] = blocks(ROOT / "docs/reference" / page, "sh")
    return shlex.split(command)[1:]


def test_a_recording_has_the_lines_that_the_page_shows(gentui):
    assert gentui(*arguments_on("formats.md")).returncode == 0
    lines = Path("hello.jsonl").read_text(encoding="utf-8").splitlines()
    [shown] = blocks(ROOT / "docs/reference/formats.md", "text")
    for line in shown.splitlines():
        pattern = ".+".join(re.escape(piece) for piece in re.split(r"…|\d+\.\d+", line))
        assert any(re.fullmatch(pattern, each) for each in lines), line


def test_nothing_is_approved_without_a_flag(gentui):
    done = gentui(*arguments_on("security.md"))
    assert done.returncode == 3
    assert "rm -r" in done.stdout + done.stderr
