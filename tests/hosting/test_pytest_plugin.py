"""Suites with a Python agent under a real pytest, and the commands of docs/guides/ci.md."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.core.test_models import model  # noqa: F401
from tests.hosting.helpers import eventually, is_running, write
from tests.packaging.workspace import INSTALL_PAGE, ROOT, blocks, commands
from tests.support.pytest_run import run_pytest, user_environment
from tests.tui.suite.test_pytest_plugin import says, write_suite
from tests.uv_agent.wire_formats import Say

PAGE = ROOT / "docs/guides/ci.md"

BOT = """\
import asyncio, atexit, os

def note(word):
    with open("life.log", "a") as log:
        print(word, os.getpid(), file=log)

note("loaded")
atexit.register(note, "closed")

async def agent(text):
    print("thinking about", text)
    if text == "hang":
        note("hanging")
        await asyncio.Event().wait()
    return os.environ.get("GENTUI_TOKEN", "no token") if text == "token" else text
"""

NEIGHBOURS = """\
import asyncio, os, pytest

@pytest.mark.asyncio
async def test_asyncio():
    await asyncio.sleep(0)

@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_anyio(anyio_backend):
    await asyncio.sleep(0)

def test_that_leaves_the_folder():
    assert os.environ["GENTUI_TOKEN"] == "for-the-agent"
    os.chdir("..")
"""


@pytest.fixture(autouse=True)
def bot(isolated):
    write("bot.py", BOT)


def processes(word):
    lines = Path("life.log").read_text().splitlines() if Path("life.log").exists() else []
    return sorted(int(line.split()[1]) for line in lines if line.startswith(word))


def shell(script, **variables):
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, env=user_environment() | variables, capture_output=True, text=True)


def test_each_worker_loads_the_agent_once_and_closes_it():
    rows = [{"id": f"r{number}"} for number in range(20)]
    write_suite("a.gentui.yaml", [{**says("row", "{{id}}"), "cases": rows}], target="bot.py")
    tests = [says("wrong", "cats", contains="dogs"), says("judged", "hi", judge="It is kind.")]
    write_suite("b.gentui.yaml", tests, target="bot.py", judge="demo")
    run = run_pytest("-n", "2")
    assert "1 failed, 20 passed, 1 error" in run.out
    assert (run.outcomes["wrong"], run.outcomes["judged"]) == ("failure", "error")
    assert re.search(r"Captured stdout call -+\nthinking about cats\n", run.out)
    assert "thinking about r" not in run.out
    assert len(processes("loaded")) == 2
    assert processes("closed") == processes("loaded")


def test_each_node_id_selects_its_own_test_whatever_its_name():
    names = ["[a] b", "(a) b", "tab\there", "back\\slash", "a::b", "a:::b", "v1.2 über 你好", "-k", "it", "it"]
    twins = {**says("rows", "{{text}}"), "cases": [{"text": "same"}, {"text": "same"}]}
    write_suite("a.gentui.yaml", [*(says(name, "hi", contains="no") for name in names), twins], target="bot.py")
    ids = [line for line in run_pytest("--collect-only", "-q").out.splitlines() if "::" in line]
    assert len(set(ids)) == 12
    for shard in (ids[::2], ids[1::2]):
        assert [f"a.gentui.yaml::{name}" for name in run_pytest(*shard).outcomes] == shard
    assert len(run_pytest("--lf", "-n", "1").outcomes) == 10


def test_it_lives_between_async_tests_and_leaves_them_their_variables(monkeypatch):
    monkeypatch.setenv("GENTUI_TOKEN", "for-the-agent")
    write("judge.py", "import os\nopen('judge.env', 'w').write(str(dict(os.environ)))\ndef agent(text): return '?'")
    write_suite("a.gentui.yaml", [says("before", "hi"), says("judged", "hi", judge="Kind.")], target="bot.py")
    write("b_test.py", NEIGHBOURS)
    write_suite("c.gentui.yaml", [says("after", "hi"), {**says("new", "hi"), "target": "other.py"}], target="bot.py")
    write("other.py", "def agent(text): return text")
    run = run_pytest("-Werror", "--gentui-judge=judge.py")
    assert {name for name, outcome in run.outcomes.items() if outcome != "passed"} == {"judged"}, run.out
    assert (len(run.outcomes), len(processes("loaded"))) == (7, 1)
    assert "for-the-agent" not in Path("judge.env").read_text()


def test_an_agent_that_does_not_load_is_tried_once_and_spoils_only_its_tests():
    write("broken.py", f"{BOT}\nraise KeyError('no key')")
    write("fine.py", "def agent(text): return text")
    tests = [says("one", "a"), says("two", "b"), {**says("fine", "c"), "target": "fine.py"}]
    write_suite("a.gentui.yaml", tests, target="broken.py")
    run = run_pytest()
    assert run.outcomes == {"one": "error", "two": "error", "fine": "passed"}
    assert "KeyError: 'no key'" in run.texts["two"]
    assert ("pytest_plugin" in run.out, len(processes("loaded"))) == (False, 1)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--gentui-repeat=0", "--gentui-repeat: expected a whole number above 0"),
        ("--gentui-config=none.toml", "none.toml"),
        ("--gentui-repeat=1", "--gentui-judge and --gentui-trust"),
    ],
)
def test_wrong_usage_is_told_with_no_traceback(option, message):
    write("gentui.toml", "url = 'bot.py'")
    write_suite("a.gentui.yaml", [says("one", "a")])
    run = run_pytest(option)
    assert (list(run.outcomes.values()), message in run.out) == (["error"], True), run.out
    assert ("pytest_plugin" in run.out, processes("loaded")) == (False, [])


@pytest.mark.parametrize("framework", ["strands"], scope="module")
def test_a_failed_tool_is_a_warning_that_can_be_made_an_error(project):
    write_suite("a.gentui.yaml", [says("it", "act raise", tools="act")], target=project.target())
    run = run_pytest("-n", "1")
    assert run.outcomes == {"it": "passed"}
    assert re.search(r"a.gentui.yaml:1: GentuiWarning: act failed: .*no such order", run.out)
    run = run_pytest("-Werror::gentui.pytest_plugin.GentuiWarning")
    assert (run.outcomes, run.texts["it"].startswith("warning: act failed")) == ({"it": "failure"}, True)


def test_the_next_test_runs_after_pytests_own_timeout():
    write_suite("a.gentui.yaml", [says("stuck", "hang"), says("next", "hi")], target="bot.py")
    run = run_pytest("--timeout=5", "-o", "timeout_func_only=true")
    assert run.outcomes == {"stuck": "failure", "next": "passed"}


async def test_ctrl_c_ends_the_run_and_the_agent():
    write_suite("a.gentui.yaml", [says("stuck", "hang")], target="bot.py")
    with subprocess.Popen([sys.executable, "-m", "pytest"], env=user_environment(), stdout=subprocess.PIPE) as process:
        await eventually(lambda: processes("hanging"))
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == pytest.ExitCode.INTERRUPTED
    assert processes("closed") == processes("loaded")
    assert not is_running(processes("loaded")[0])


def test_the_commands_of_the_page():
    write("evals/weather.gentui.yaml", blocks(PAGE, "yaml")[0])
    done = shell("\n".join(blocks(PAGE, "sh")))
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r"(\d+) passed", done.stdout) == ["3", "1", "3", "2"]
    assert "tests" in json.loads(Path("evals/gentui.schema.json").read_text())["properties"]


def test_the_page_lists_every_option():
    options = set(re.findall(r"--gentui-[a-z-]+", shell("pytest --help").stdout))
    assert set(re.findall(r"^\| `(--gentui-[a-z-]+)", PAGE.read_text(), re.MULTILINE)) == options


def test_the_commands_of_the_workflow(model):  # noqa: F811
    def verdict(request):
        id = re.search(r'"id": "(\w+)"', request.said[-1])[1]
        return Say(json.dumps({"id": id, "verdicts": [{"criterion": 1, "reason": "It is.", "verdict": "pass"}]}))

    (workflow,) = blocks(PAGE, "yaml workflow")
    steps = {step.get("name"): step for step in yaml.safe_load(workflow)["jobs"]["agent-tests"]["steps"]}
    assert steps["Install Gentui"]["run"] in commands(INSTALL_PAGE)
    run_suites = steps["Run the suites"]
    secrets = dict.fromkeys(run_suites["env"], "the-judges-key")
    model.default = verdict
    Path("evals").mkdir()
    write_suite("evals/a.gentui.yaml", [says("echoes", "hi", contains="hi", judge="Kind.")], target="../bot.py")

    on_main = shell(f"{run_suites['run']}\n{steps['Make these results the baseline']['run']}", **secrets)
    assert on_main.returncode == 0, on_main.stdout + on_main.stderr
    assert model.last.headers["authorization"] == "Bearer the-judges-key"
    assert Path(steps["Store the baseline"]["with"]["path"]).is_file()

    write("bot.py", "def agent(text): return 'no'")
    assert shell(run_suites["run"], **secrets).returncode == 1
    reports = Path(steps["Keep the reports"]["with"]["path"])
    (change,) = json.loads((reports / "results.json").read_text())["comparison"]["changes"]
    assert change["change"] == "broke"
    assert ElementTree.parse(reports / "junit.xml").getroot().get("failures") == "1"
    assert "echoes" in (reports / "results.html").read_text()
