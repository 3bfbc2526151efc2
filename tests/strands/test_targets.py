import asyncio
import os
import queue
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from gentui_core import Target, UsageError
from gentui_core.testing import check_client
from tests.strands.helpers import answer, cards, replies

pytestmark = pytest.mark.usefixtures("own_imports")

IMPORTS = """\
from strands import Agent, tool
from gentui_strands import approval_hook
from tests.support.strands_model import Call, ScriptedModel, echo, results
"""


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def agent_file(reply="'v1'", before="", after="", options=""):
    model = f"ScriptedModel(lambda messages: {reply} + ': ' + echo(messages))"
    return f"{IMPORTS}{before}\nagent = Agent(model={model}, {options})\n{after}\n"


def connect(address, **options):
    (entry,) = entry_points(group="gentui.targets", name="strands")
    return entry.load()(Target(address=address, **options))


class Notes(queue.Queue):
    async def next(self, containing):
        """A save may be seen half-written first."""
        while containing not in (note := await asyncio.to_thread(self.get, timeout=60)):
            pass
        return note


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def reloading(chat, notes):
    return lambda address="bot.py": chat(connect(address, reload=True, notify=notes.put))


async def reply(session, text):
    await session.send(text)
    return replies(session)[-1]


@pytest.mark.parametrize(
    ("path", "address", "after"),
    [
        ("bot.py", "bot.py", ""),
        ("bot.py", "bot.py:agent", ""),
        ("bot.py", "bot.py", "helper = agent\ndel agent"),
        ("bot.py", "bot.py:make", "def make(): return agent"),
        ("bot.py", "bot.py:Box.inside", "class Box: inside = agent"),
        ("bot.py", "bot.py", "from gentui_strands import StrandsAGUIAdapter\nStrandsAGUIAdapter(agent)\ndel agent"),
        ("bot.py", "bot.py", "if __name__ == '__main__': raise SystemExit"),
        ("my folder/my-bot.py", "my folder/my-bot.py", ""),
        ("json.py", "json.py", "import json\njson.dumps(1)"),
        ("shop/bot.py", "shop.bot:agent", ""),
    ],
)
async def test_ways_to_name_an_agent(chat, path, address, after):
    write(path, agent_file(after=after))
    assert await reply(chat(connect(address)), "hi") == "v1: hi"


async def test_a_file_saved_on_windows(chat):
    Path("bot.py").write_bytes(agent_file("'é'").replace("\n", "\r\n").encode("utf-8-sig"))
    assert await reply(chat(connect("bot.py")), "hi") == "é: hi"


async def test_a_target_is_a_client():
    write("bot.py", agent_file())
    await check_client(connect("bot.py", reload=True))


async def test_a_factory_is_called_once_for_each_thread(chat):
    factory = "made = []\ndef make():\n made.append(1)\n return Agent(model=ScriptedModel(str(len(made))))"
    write("bot.py", IMPORTS + factory)
    client = connect("bot.py:make")
    one, two = chat(client), chat(client)
    assert [await reply(session, "hi") for session in (one, two, one)] == ["1", "2", "1"]


@pytest.mark.parametrize(
    ("address", "text", "expected"),
    [
        ("absent.py", "", "There is no file absent.py"),
        ("absent.bot:agent", "", "There is no module absent.bot"),
        ("bot.py:agnet", agent_file(), 'bot.py has no "agnet"\nName one of agent, as in bot.py:agent.'),
        ("bot.py", "", "Add `agent = Agent(...)`"),
        ("bot.py", "agent = 3", '"agent" in bot.py is not an agent'),
        ("bot.py", "def agent(needs): pass", "a function without arguments"),
        ("bot.py", "def agent(): pass", "agent() returned NoneType"),
        ("bot.py", "def agent(): 1 / 0", 'bot.py", line 1, in agent'),
        ("bot.py", "x = (", "SyntaxError"),
        ("bot.py", "import sys\nsys.exit(2)", "SystemExit: 2"),
        ("bot.py", "def agent(): raise SystemExit(2)", "SystemExit: 2"),
        ("bot.py", "import not_installed", "Install not_installed there."),
    ],
)
def test_a_wrong_target_is_explained(address, text, expected):
    write("bot.py", text)
    with pytest.raises(UsageError) as raised:
        connect(address)
    assert expected in str(raised.value)
    assert "importlib" not in str(raised.value) and "load.py" not in str(raised.value)


async def test_a_save_swaps_the_agent_and_keeps_the_conversation(reloading, notes):
    write("bot.py", agent_file(options="state={'limit': 1, 'count': 0}"))
    session = reloading()
    await session.send("one")
    sys.modules["bot"].agent.state.set("count", 5)
    write("bot.py", agent_file("'v2'", options="state={'limit': 2, 'count': 0}"))
    assert await notes.next("Reloaded") == "Reloaded bot.py."
    assert await reply(session, "two") == "v2: one | two"
    assert session.conversation.state == {"limit": 2, "count": 5}


async def test_an_edit_of_the_same_size_in_the_same_second_is_not_missed(reloading, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    write("bot.py", agent_file("words.WORD", before="import words"))
    write("words.py", "WORD = 'v0'")
    os.utime("words.py", ns=(0, 10**18))
    session = reloading()
    for version in range(1, 4):
        write("words.py", f"WORD = 'v{version}'")
        os.utime("words.py", ns=(0, 10**18 + version))
        assert (await reply(session, "hi")).startswith(f"v{version}: ")


@pytest.mark.parametrize(
    ("address", "before"),
    [
        ("shop/bot.py", "from .parts import words"),
        ("shop.bot:agent", "from .parts import words"),
        ("shop/bot.py", "from parts import words"),
    ],
)
async def test_a_module_in_a_package_is_watched_even_if_saved_by_renaming(reloading, notes, address, before):
    write("shop/__init__.py", "")
    write("shop/bot.py", agent_file("words.WORD", before=before))
    write("shop/parts/words.py", "WORD = 'v1'")
    session = reloading(address)
    await session.send("one")
    write("shop/parts/words.tmp", "WORD = 'v2'")
    os.replace("shop/parts/words.tmp", "shop/parts/words.py")
    await notes.next("Reloaded words.py")
    assert await reply(session, "two") == "v2: one | two"


async def test_a_module_that_is_imported_late_is_watched(reloading, notes):
    write("bot.py", agent_file("__import__('late.words').words.WORD"))
    write("late/words.py", "WORD = 'v1'")
    session = reloading()
    assert await reply(session, "one") == "v1: one"
    write("late/words.py", "WORD = 'v2'")
    await notes.next("Reloaded words.py")
    assert await reply(session, "two") == "v2: one | two"


async def test_a_broken_edit_is_shown_and_the_old_agent_stays_until_it_is_mended(reloading, notes):
    write("bot.py", agent_file())
    session = reloading()
    await session.send("one")
    write("bot.py", agent_file("words.WORD", before="import words"))
    assert "The old agent stays" in await notes.next("No module named 'words'")
    write("words.py", "WORD = 1 / 0")
    assert 'words.py", line 1' in await notes.next("ZeroDivisionError")
    assert await reply(session, "two") == "v1: one | two"
    write("words.py", "WORD = 'v2'")
    await notes.next("Reloaded")
    assert await reply(session, "three") == "v2: one | two | three"


async def test_an_answer_goes_to_the_code_that_asked(reloading, notes):
    def version(name):
        return f"""{IMPORTS}
@tool
def act() -> str:
    "Act."
    return "{name}"
model = ScriptedModel(lambda messages: echo(messages) if results(messages) else Call("act"))
agent = Agent(model=model, tools=[act], hooks=[approval_hook()])
"""

    write("bot.py", version("old"))
    session = reloading()
    await session.send("one")
    write("bot.py", version("new"))
    await notes.next("Reloaded")
    await answer(session, "approve")
    await session.send("two")
    await answer(session, "approve")
    assert [card[2] for card in cards(session)] == ["old", "new"]


async def test_without_reload_an_edit_changes_nothing(chat):
    write("bot.py", agent_file())
    session = chat(connect("bot.py"))
    write("bot.py", agent_file("'v2'"))
    assert await reply(session, "hi") == "v1: hi"


def test_gentui_run_keeps_the_agents_prints_out_of_the_answer():
    write("bot.py", agent_file("(print('noise') or 'v1')", before="print('loading')"))
    done = subprocess.run(
        [Path(sys.executable).with_name("gentui"), "run", "bot.py:agent", "-m", "one", "-m", "two"],
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "v1: one\nv1: one | two\n")
    assert "noise" in done.stderr


def test_the_lazy_module_imports_nothing_until_used_and_names_the_fix():
    program = """
import sys
import gentui.adapters.strands
assert "strands" not in sys.modules
sys.modules["gentui_strands"] = None
from gentui.adapters.strands import approval_hook
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "need the gentui-strands package" in done.stderr and "uv sync" in done.stderr
