import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import uv_agent_runtime
from tests.uv_agent.harness import write
from tests.uv_agent.wire_formats import Say, python
from uv_agent.client import UvAgentClient, engine_of
from uv_agent.config import schema
from uv_agent.config.load import load_config

DOCS = Path(__file__).parents[2] / "docs"
HELLO = r"""from uv_agent_runtime import *
write_text("hello.py", "print('Hello')\n")
print(check_command("python3 hello.py").stdout, end="")
"""


def example(page, language):
    [text] = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    return text


def run_commands(page):
    """Run a page's shell example, and return all that it printed."""
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["sh", "-ec", example(page, "sh")]
    return subprocess.check_output(command, env=env, input="", stderr=subprocess.STDOUT, encoding="utf-8")


def run_program(page):
    return subprocess.check_output([sys.executable, "-c", example(page, "python")], encoding="utf-8")


def without_ids(text):
    return re.sub(r"(thr|run)_[0-9a-f]{16}", "ID", text).splitlines()


async def test_the_first_task_prints_what_the_page_shows(agent, model):
    if not engine_of(UvAgentClient(sandbox="workspace")).sandbox.status().holds:
        pytest.skip("this machine has no sandbox")
    model.play(python(HELLO, description="Write hello.py and run it"), Say("I wrote hello.py. It prints a greeting."))
    shown = without_ids(example("uv-agent/README.md", "text"))
    printed = without_ids(run_commands("uv-agent/README.md"))
    # A machine with a partial sandbox adds warnings.
    assert [line for line in printed if line in shown] == shown


async def test_the_commands_and_the_python_example_run(agent, model):
    run_commands("uv-agent/headless.md")
    assert len(model.requests) == 3
    assert run_program("uv-agent/headless.md") == "success done\n"


async def test_a_thread_is_continued_and_its_file_is_read(agent, model):
    run_commands("uv-agent/threads.md")
    assert model.last.said == ["List the entry points", "Which of them has no test?"]
    assert run_program("uv-agent/formats.md").splitlines() == model.last.said


async def test_the_script_runs(agent):
    result = await agent.run(example("uv-agent/scripts.md", "python"))
    assert result["stdout"] == "notes/todo.txt:2:bread\nmilk\nbread\n\n"
    assert result["events"] == [{"kind": "result", "items": 2}]


def test_the_config_loads():
    write("~/.uv-agent/config.json", example("uv-agent/config.md", "json"))
    config = load_config(Path.cwd())
    assert (config.route().model.api, config.warnings) == ("anthropic_messages", [])


def test_every_key_and_helper_is_described():
    keys = {key for section in schema.Section.__subclasses__() for key in section.model_fields}
    assert keys <= set(re.findall(r"\w+", (DOCS / "uv-agent/config.md").read_text()))
    assert set(uv_agent_runtime.__all__) <= set(re.findall(r"\w+", (DOCS / "uv-agent/scripts.md").read_text()))
