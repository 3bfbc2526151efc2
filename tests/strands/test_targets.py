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
        ("bot.py", "bot.py", "from gentui import GentUI\nGentUI.from_strands(agent).run()\nagent = Agent()"),
        ("shop/bot.py", "shop.bot:agent", ""),
    ],
)
async def test_ways_to_name_an_agent(chat, path, address, after):
    write(path, agent_file(after=after))
    assert await reply(chat(connect(address)), "hi") == "v1: hi"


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
        ("bot.py:agnet", agent_file(), 'bot.py has nothing named "agnet"\nDid you mean bot.py:agent?'),
        ("bot.py", IMPORTS + "one = Agent()\ntwo = Agent()", "several agents\nName one of one, two"),
        ("bot.py", IMPORTS + "def delete_file(path): pass", "found no agent in bot.py"),
    ],
)
def test_a_wrong_target_is_explained(address, text, expected):
    write("bot.py", text)
    with pytest.raises(UsageError) as raised:
        connect(address)
    assert expected in str(raised.value)
    assert "importlib" not in str(raised.value) and "load.py" not in str(raised.value)


async def test_a_save_swaps_the_agent_and_keeps_the_conversation(reloading, notes):
    reply_and_count = "(agent.state.set('count', 5) or 'v1')"
    write("bot.py", agent_file(reply_and_count, options="state={'limit': 1, 'count': 0}"))
    session = reloading()
    await session.send("one")
    write("bot.py", agent_file("'v2'", options="state={'limit': 2, 'count': 0}"))
    assert await notes.next("Reloaded") == "Reloaded bot.py."
    assert await reply(session, "two") == "v2: one | two"
    assert session.conversation.state == {"limit": 2, "count": 5}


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


async def test_an_agent_that_loads_only_once_takes_its_threads_in_turn(chat):
    once = "import os\nos.mkdir('made-at-import')"
    write("bot.py", agent_file(before=once))
    client = connect("bot.py")
    sessions = [chat(client) for _ in range(3)]
    answers = await asyncio.gather(*(reply(session, str(number)) for number, session in enumerate(sessions)))
    assert answers == ["v1: 0", "v1: 1", "v1: 2"]


async def test_an_async_factory_runs_on_the_loop_of_its_agent(chat):
    factory = """
import asyncio
async def make():
    loop = asyncio.get_running_loop()
    return Agent(model=ScriptedModel(lambda messages: str(asyncio.get_running_loop() is loop)))
"""
    write("bot.py", IMPORTS + factory)
    client = connect("bot.py:make")
    assert [await reply(chat(client), "hi") for _ in range(2)] == ["True", "True"]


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
