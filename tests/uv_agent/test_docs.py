import os
import re
import subprocess
import sys
from pathlib import Path

import uv_agent_runtime
from tests.uv_agent.harness import write
from uv_agent.config import schema
from uv_agent.config.load import load_config

DOCS = Path(__file__).parents[2] / "docs"


def example(page, language):
    [text] = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    return text


async def test_the_commands_and_the_python_example_run(agent, model):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(
        ["sh", "-ec", example("uv-agent/README.md", "sh")], env=env, input=b"", capture_output=True, check=True
    )
    assert len(model.requests) == 3
    assert subprocess.check_output([sys.executable, "-c", example("uv-agent/README.md", "python")]) == b"success done\n"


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
