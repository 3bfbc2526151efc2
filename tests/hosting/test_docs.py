"""The examples in the pages about Python agents."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import gentui_host
from gentui_core import Attachment
from tests.hosting.helpers import gentui, shown, write
from tests.packaging.workspace import ROOT, blocks, commands


def test_the_first_example():
    page = ROOT / "docs/guides/python-agents.md"
    write("agent.py", blocks(page, "python")[0])
    _, *arguments = shlex.split(commands(page)[1])
    assert gentui(*arguments).stdout == "You said: hello\n"


async def test_the_function_that_takes_every_input(host):
    write("agent.py", blocks(ROOT / "docs/guides/python-agents.md", "python")[1])
    session = host("agent.py")
    session.context = {"Page": "checkout"}
    await session.send("hi", {"customer": "u-42"}, attachments=[Attachment("receipt.png", "image/png", b"dot")])
    assert shown(session) == ["u-42 sent ['receipt.png'] from checkout."]
    assert session.conversation.state == {"turns": 1}


def test_one_file_adds_a_framework(tmp_path):
    host = shutil.copytree(Path(gentui_host.__file__).parent, tmp_path / "gentui_host")
    (example,) = blocks(ROOT / "CONTRIBUTING.md", "python")
    write("parrot.py", "class Bird:\n async def repeat(self, text): return f'{text}, {text}'")
    write("agent.py", "import parrot\npolly = parrot.Bird()")
    command = [sys.executable, "-m", "gentui", "run", "agent.py", "-m", "hi"]
    options = {"env": {**os.environ, "PYTHONPATH": str(tmp_path)}, "capture_output": True, "text": True}
    assert subprocess.run(command, **options).returncode == 2
    write(host / "frameworks" / "parrot.py", example)
    assert subprocess.run(command, **options).stdout == "hi, hi\n"
