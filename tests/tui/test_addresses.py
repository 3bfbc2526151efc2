"""An address means the same on the command line, in a config, in a suite and in a saved test."""

import asyncio
import json
import random
from hashlib import sha256
from pathlib import Path

import pytest
import yaml

from gentui.cli import main
from gentui.config import Config, load_config
from gentui.paths import state_folder
from gentui.suite.load import load_suite
from gentui.suite.saving.draft import draft_test
from gentui.targets import identity
from gentui_core import Session
from gentui_core.testing import ScriptedClient
from tests.support.terminal import GENTUI, Terminal, needs_tmux

# An address is read before any framework is, and a function loads in a tenth of the time.
AGENT = """\
def agent(text):
    return "It is me."


agent.py = agent
"""
ARN = "arn:aws:bedrock-agentcore:us-east-1:123456789012:runtime/bot"

MODULES = [
    ("bots.python_helper:agent", "bots/python_helper.py"),
    ("bots.py.helper:agent", "bots/py/helper.py"),
    ("helper:agent.py", "helper.py"),
]
FILES = [
    ("bots.py:agent", "bots.py"),
    ("AGENT.PY", "AGENT.PY"),
    ("AGENT.PY:agent", "AGENT.PY"),
    ("My Bots/Agent.Py:agent", "My Bots/Agent.Py"),
    ("a:b/bot.py", "a:b/bot.py"),
    ("v1:bot.py:agent", "v1:bot.py"),
    ("./arn:bot.py:agent", "arn:bot.py"),
]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def write_config(folder, address):
    path = Path(folder, "bot.toml")
    write(path, f"url = '{address}'\n[targets.mine]\nurl = '{address}'\n")
    return path


def write_suite(folder, address):
    path = Path(folder, "suite.yaml")
    test = {"name": "it", "turns": [{"say": "hi", "expect": {"contains": "It is me."}}]}
    write(path, yaml.safe_dump({"target": address, "tests": [test]}))
    return path


def save(address, path):
    """Save a test as /save_test does, and return the target that was written."""

    async def talk():
        session = Session(ScriptedClient("It is me."))
        await session.send("hi")
        return session

    draft_test(asyncio.run(talk()), Path(path), identity(Config(url=address))).save()
    return yaml.safe_load(Path(path).read_text(encoding="utf-8"))["target"]


def assert_answers(capfd, *arguments):
    code = main(["run", *map(str, arguments), "-m", "hi"])
    out, err = capfd.readouterr()
    assert (code, out) == (0, "It is me.\n"), err


def assert_passes(capfd, suite):
    code = main(["test", str(suite)])
    printed = capfd.readouterr()
    assert code == 0, printed


@pytest.mark.parametrize(("address", "file"), [*MODULES, *FILES, ("~/my bot.py:agent", "~/my bot.py")])
def test_an_agent_that_runs_from_the_command_line_runs_from_a_saved_test(address, file, capfd):
    write(Path(file).expanduser(), AGENT)
    assert_answers(capfd, address)
    for suite in ("here.yaml", "suites/below.yaml"):
        save(address, suite)
        assert_passes(capfd, suite)


@pytest.mark.parametrize(("address", "file"), MODULES)
def test_a_module_is_found_from_the_current_folder_wherever_it_is_named(address, file, capfd):
    write(file, AGENT)
    config = write_config("elsewhere", address)
    assert load_config(config).url == load_config(config, url="mine").url
    assert_answers(capfd, "-c", config, "mine")
    assert_passes(capfd, write_suite("elsewhere", address))
    assert save(address, "elsewhere/saved.yaml") == address


@pytest.mark.parametrize(("address", "file"), FILES)
def test_a_file_is_found_beside_the_config_or_suite_that_names_it(address, file, capfd):
    write(Path("elsewhere", file), AGENT)
    config = write_config("elsewhere", address)
    assert load_config(config).url == load_config(config, url="mine").url
    assert_answers(capfd, "-c", config, "mine")
    assert_passes(capfd, write_suite("elsewhere", address))


@pytest.mark.parametrize(
    ("address", "meant"),
    [
        ("http://127.0.0.1:1/agent.py", "http://127.0.0.1:1/agent.py"),
        ("http://127.0.0.1:1/agent.py:agent", "http://127.0.0.1:1/agent.py:agent"),
        ("HTTPS://127.0.0.1:1/openapi.json", "HTTPS://127.0.0.1:1/openapi.json"),
        (f"{ARN}.json", f"{ARN}.json"),
        ("demo", "demo"),
        ("Chat.JSONL", "{folder}/Chat.JSONL"),
        ("10:30 chat.json", "{folder}/10:30 chat.json"),
        ("~/chat.jsonl", "{home}/chat.jsonl"),
        ("~/agent.py:team.lead", "{home}/agent.py:team.lead"),
        # A drive is only a drive on Windows. Here they show that its colon is not taken for the attribute's.
        (r"C:\bots\agent.py", r"{folder}/C:\bots\agent.py"),
        (r"C:\bots\AGENT.PY:agent", r"{folder}/C:\bots\AGENT.PY:agent"),
        ("C://bots/agent.py:agent", "{folder}/C:/bots/agent.py:agent"),
    ],
)
def test_only_a_file_is_anchored(address, meant):
    folder = Path.cwd() / "elsewhere"
    meant = meant.format(folder=folder, home=Path.home())
    config = write_config(folder, address)
    assert load_config(config).url == meant
    assert load_config(config, url="mine").url == meant
    assert load_suite(write_suite(folder, address)).target == meant


def test_a_saved_target_reads_back_as_the_same_target():
    pieces = ["bots", ".py", ".PY", ".python", ":", "/", " ", ".", "é", "C:\\"]
    endings = [".py", ".PY", ".py:agent", ".Py:agent", ".pyx:agent", ".json"]
    rng = random.Random(14)
    checked = 0
    for number in range(200):
        address = "b" + "".join(rng.choices(pieces, k=rng.randint(0, 2))) + rng.choice(endings)
        if address.endswith(".pyx:agent") and not address.removesuffix(":agent").replace(".", "").isalnum():
            continue
        suite = Path(f"suites/{number}.yaml")
        save(address, suite)
        read_back = load_suite(suite).target.replace("suites/../", "")
        assert identity(Config(url=read_back)) == identity(Config(url=address))
        checked += 1
    assert checked > 150


@pytest.mark.parametrize(
    ("address", "released"),
    [
        ("bots.helper:agent", "bots.helper:agent"),
        ("bots.python_helper:agent", "{cwd}/bots.python_helper:agent"),
        ("helper:agent.py", "{cwd}/helper:agent.py"),
        ("agent.py", "{cwd}/agent.py"),
        ("./bots//agent.py:agent", "{cwd}/bots/agent.py:agent"),
        ("../agent.py:agent", "{cwd}/../agent.py:agent"),
        ("~/agent.py:agent", "{home}/agent.py:agent"),
        ("AGENT.PY:agent", "AGENT.PY:agent"),
        ("my.python.PY:agent", "{cwd}/my.python.PY:agent"),
        ("chat:one.JSON", "{cwd}/chat:one.JSON"),
        ("http://127.0.0.1:1/agent.py?token=abc", "http://127.0.0.1:1/agent.py?token=[redacted]"),
        (ARN, f"{ARN}#prod"),
    ],
)
def test_threads_stay_under_the_name_that_the_release_gave_them(address, released):
    released = released.format(cwd=Path.cwd(), home=Path.home())
    assert identity(Config(url=address, qualifier="prod")) == released
    assert identity(load_config(write_config(".", address), qualifier="prod")) == released


@needs_tmux
def test_continue_and_save_test_with_a_module_that_has_py_in_its_name(capfd):
    address = "bots.python_helper:agent"
    write("bots/python_helper.py", AGENT)
    released = f"{Path.cwd()}/{address}"
    thread = state_folder() / "threads" / sha256(released.encode()).hexdigest()[:16] / "old.jsonl"
    assert_answers(capfd, address, "--record", thread)
    assert json.loads(thread.read_text().splitlines()[0])["target"] == released
    with Terminal(GENTUI, address, "--continue") as terminal:
        terminal.see("It is me.")
        terminal.say("/save_test suites/saved.yaml")
        terminal.see("enter save")
        terminal.press("Enter")
        terminal.until(Path("suites/saved.yaml").exists)
    assert f"target: {address}\n" in Path("suites/saved.yaml").read_text()
    assert_passes(capfd, "suites/saved.yaml")


def test_a_test_saved_through_a_linked_folder_finds_its_agent(capfd):
    write("bot.py", AGENT)
    Path("shared/suites").mkdir(parents=True)
    Path("link").symlink_to("shared/suites")
    for _ in range(2):
        assert save("bot.py:agent", "link/suite.yaml") == "../../bot.py:agent"
    assert Path("link/suite.yaml").read_text().count("target:") == 1
    assert_passes(capfd, "link/suite.yaml")
