"""From the launch until a typed key shows, with settings to read against without, in a 120x40 tmux. Needs Linux.

`file` has a user's file and a project's, with every kind of value. `variable` has GENTUI_ variables of every kind.
uv-agent has a config file, against only the variables that name the same model.
"""

import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.bench_tui import Measured
from tests.benchmarks.bench_uv_agent_app import UV_AGENT
from tests.benchmarks.in_turns import medians_in_turns
from tests.support.stress import stress_backend
from tests.support.terminal import GENTUI
from tests.uv_agent.harness import settings_for, write
from tests.uv_agent.model_server import ModelServer

STARTS = 11
USER_FILE = """
timeout = 30
show_time = true

[headers]
X-Team = "blue"

[targets.local]
url = "{url}"
context = {{ user = "Ada" }}

[themes.mine]
primary = "#ff8800"

[prices."my-model"]
input = 1
output = 2.5
"""
PROJECT_FILE = """
title = "CONFIGURED"
state = { count = 1 }

[props]
mode = "fast"
"""
VARIABLES = {
    "GENTUI_TITLE": "CONFIGURED",
    "GENTUI_TIMEOUT": "30",
    "GENTUI_SHOW_TIME": "true",
    "GENTUI_HEADERS": '{"X-Team": "blue"}',
}


def start(command, shown, files=(), **variables):
    """Return the seconds of one start, after which the screen must have the text `shown`."""
    with tempfile.TemporaryDirectory() as home:
        work = Path(home, "work")
        work.mkdir()
        for name, content in dict(files).items():
            write(Path(home, name), content)
        folders = {"HOME": home, "XDG_STATE_HOME": "", "XDG_CONFIG_HOME": "", "UV_AGENT_HOME": ""}
        with Measured(*command, cwd=work, **folders, **variables) as terminal:
            seconds = terminal.ready()
            terminal.see(shown)
    return seconds


def measure() -> dict[str, float]:
    with stress_backend() as server, ModelServer() as model:
        gentui = [GENTUI, server.url]
        files = {".config/gentui/config.toml": USER_FILE.format(url=server.url), "work/gentui.toml": PROJECT_FILE}
        settings = settings_for(model.url, providers={"test": {"api_key": "dummy"}})
        provider = {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{model.url}/v1"}
        seconds = medians_in_turns(
            STARTS,
            none=partial(start, gentui, "Gentui"),
            file=partial(start, gentui, "CONFIGURED", files),
            variable=partial(start, gentui, "CONFIGURED", **VARIABLES),
            uv_agent_none=partial(start, [UV_AGENT], "● ready", **provider),
            uv_agent_file=partial(start, [UV_AGENT], "● ready", {".uv-agent/config.json": settings}),
        )
    return {
        **{f"{name}_s": value for name, value in seconds.items()},
        "file_times": seconds["file"] / seconds["none"],
        "variable_times": seconds["variable"] / seconds["none"],
        "uv_agent_file_times": seconds["uv_agent_file"] / seconds["uv_agent_none"],
    }
