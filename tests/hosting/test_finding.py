"""How the agent is found in a file, a module or a folder."""

import json
from pathlib import Path

import pytest

from gentui_core import UsageError
from gentui_core.testing import check_client
from tests.hosting.helpers import connect, gentui, say, write

ECHO = "def agent(text):\n    return f'echo: {text}'\n"
CLIENT = """\
from gentui_core import Emitter, TransportError, trace

class Shout:
    async def run(self, input):
        text = input.messages[-1].content
        if text == "down":
            raise TransportError("It is down", fix="Start it.", kind="unreachable")
        trace("notice", "shouting")
        emit = Emitter(input)
        for event in emit.start() + emit.text(text.upper()) + emit.finish():
            yield event

    async def aclose(self):
        print("closed the client")
"""


@pytest.mark.parametrize(
    ("path", "address", "text"),
    [
        ("bot.py", "bot.py", ECHO),
        ("bot.py", "bot.py", ECHO.replace("agent", "anything")),
        ("bot.py", "bot.py", ECHO.replace("agent", "reply") + "def helper(x): pass"),
        ("bot.py", "bot.py", "async " + ECHO),
        ("bot.py", "bot.py", "def agent(text):\n yield 'echo: '\n yield ''\n yield text"),
        ("bot.py", "bot.py", "async def agent(text):\n yield 'echo: '\n yield text"),
        ("bot.py", "bot.py", "agent = lambda text, mark=':': f'echo{mark} {text}'"),
        ("bot.py", "bot.py", "def create_agent(): return lambda text: f'echo: {text}'\ndef main(): 1 / 0"),
        ("bot.py", "bot.py:make", ECHO + "async def make(): return agent"),
        (
            "bot.py",
            "bot.py:make",
            ECHO + "import contextlib\n@contextlib.contextmanager\ndef make(config): yield agent",
        ),
        ("bot.py", "bot.py:box.talk", "class Box:\n def talk(self, text): return f'echo: {text}'\nbox = Box()"),
        ("bot.py", "bot.py", ECHO + "import asyncio, signal\nasyncio.run(asyncio.sleep(0))\nsignal.signal(15, print)"),
        ("bot.py", "bot.py", ECHO + "import argparse\nargparse.ArgumentParser().parse_args()"),
        ("bot.py", "bot.py", ECHO + "if __name__ == '__main__': raise SystemExit"),
        ("my folder/my-bot.py", "my folder/my-bot.py", ECHO),
        ("json.py", "json.py", ECHO + "import json\njson.dumps(1)"),
        ("shop/bot.py", "shop.bot:agent", ECHO),
        ("shop/agent.py", "./shop", ECHO),
        ("shop/agent.py", ".", ECHO),
        ("shop/__init__.py", "./shop:agent", ECHO),
    ],
)
async def test_ways_to_name_an_agent(host, path, address, text):
    write(path, text)
    assert await say(host(address), "hi") == "echo: hi"


async def test_a_file_saved_on_windows(host):
    Path("bot.py").write_bytes("def agent(text):\r\n    return 'é'\r\n".encode("utf-8-sig"))
    assert await say(host("bot.py"), "hi") == "é"


async def test_a_function_is_a_client():
    write("bot.py", ECHO)
    await check_client(connect("bot.py", reload=True))


async def test_what_a_function_returns_that_is_not_text(host):
    write("bot.py", "def agent(text):\n return {'data': {'n': 1}, 'none': None, 'pieces': iter([1])}[text]")
    session = host("bot.py")
    assert (await session.send("data")).result == {"n": 1}
    assert "returned None" in str((await session.send("none")).error)
    assert "yielded int" in str((await session.send("pieces")).error)
    assert "Raised at bot.py:2, in agent" in str((await session.send("other")).error)


@pytest.mark.parametrize("ending", ["mine = Shout()", "from gentui import GentUI\nGentUI(Shout(), title='x').run()"])
async def test_a_client_keeps_its_traces_and_errors_and_is_closed(host, notes, ending):
    write("bot.py", CLIENT + ending)
    session = host("bot.py")
    assert await say(session, "hi") == "HI"
    assert any(getattr(item, "text", "") == "shouting" for item in session.conversation.items)
    error = (await session.send("down")).error
    assert (error.kind, error.title, error.fix) == ("unreachable", "It is down", "Start it.")
    await session.aclose()
    await notes.next("closed the client")


async def test_only_a_key_error_from_the_environment_is_blamed_on_a_variable(host):
    write("bot.py", "import os\ndef agent(text):\n return {'environ': os.environ, 'dict': {}}[text]['BOT_API_KEY']")
    session = host("bot.py")
    assert "The environment variable BOT_API_KEY is not set." in str((await session.send("environ")).error)
    assert "variable" not in str((await session.send("dict")).error)


async def test_a_factory_is_called_once_for_each_thread(host):
    write("bot.py", "made = []\ndef agent():\n made.append(1)\n number = len(made)\n return lambda text: str(number)")
    session = host("bot.py")
    assert [await say(session, "hi"), await say(session, "hi")] == ["1", "1"]
    session.new_thread()
    assert await say(session, "hi") == "2"


@pytest.mark.parametrize(
    ("address", "text", "expected"),
    [
        ("absent.py", "", "There is no file absent.py"),
        ("bott.py", "", "Did you mean bot.py?"),
        ("absent/bot.py", "", "Check the path."),
        ("./absent", "", "There is no folder ./absent"),
        (".", "", "Gentui found no agent in ."),
        ("absent.bot:agent", "", "There is no module absent.bot"),
        ("bot.py:agnet", ECHO, 'bot.py has nothing named "agnet"\nDid you mean bot.py:agent?'),
        ("bot.py", "", "Add `agent = Agent(...)`"),
        ("bot.py", "def main(): 1 / 0", "Gentui found no agent in bot.py\nAdd `agent = "),
        ("bot.py", "def one(text): pass\ndef two(text): pass", "name that function, as in bot.py:one."),
        ("bot.py", CLIENT + "a = Shout()\nb = Shout()", "bot.py has several agents\nName one of a, b"),
        ("bot.py", "agent = 3", '"agent" in bot.py is not an agent\nIts type is int.'),
        ("bot.py", "def agent(two, needs): pass", "cannot fill\nIts parameters are two, needs."),
        ("bot.py", "def agent(): pass", "The result of agent() is not an agent\nIts type is NoneType."),
        ("bot.py", "def agent(): 1 / 0", 'bot.py", line 1, in agent'),
        ("bot.py", "x = (", "SyntaxError"),
        ("bot.py", "x = input()", "EOF when reading a line\nThe agent has no standard input."),
        ("bot.py", "import os\nos.environ['BOT_API_KEY']", "The environment variable BOT_API_KEY is not set."),
        ("bot.py", "import sys\nsys.exit(2)", "SystemExit: 2"),
        ("bot.py", "def agent(): raise SystemExit(2)", "SystemExit: 2"),
        ("bot.py", "import os\nprint('last words')\nos._exit(4)", "exited with code 4.\nlast words"),
        ("bot.py", "import not_installed", "No module named 'not_installed'"),
    ],
)
def test_a_wrong_target_is_explained(address, text, expected):
    write("bot.py", text)
    with pytest.raises(UsageError) as raised:
        connect(address)
    assert expected in str(raised.value)
    assert "importlib" not in str(raised.value) and "gentui_host" not in str(raised.value)


def test_a_folder_of_agents_lists_them_and_a_bare_name_opens_one():
    write("orders/agent.py", ECHO)
    write("refunds/agent.py", "from . import words\ndef agent(text): return words.WORD")
    write("refunds/words.py", "WORD = 'refunded'")
    write("refunds/__init__.py", "from . import agent")
    assert "Name one of orders, refunds, as in ./orders." in gentui("run", ".", "-m", "hi").stderr
    assert gentui("run", "refunds", "-m", "hi").stdout == "refunded\n"


def langgraph_project(**config):
    write("app/src/shop/__init__.py", "")
    write("app/src/shop/words.py", "WORD = 'shop'")
    write("app/graphs/one.py", "import os\nfrom shop import words\ndef g(text): return words.WORD + os.environ['MARK']")
    write("app/keys.env", "MARK=!")
    config = {"dependencies": ["."], "graphs": {"one": "./graphs/one.py:g"}, "env": "keys.env", **config}
    Path("app/langgraph.json").write_text(json.dumps(config), encoding="utf-8-sig")


@pytest.mark.parametrize("address", ["app", "app/", "app:one", "./app:one", "app/langgraph.json"])
def test_langgraph_json_names_the_graph_its_imports_and_its_variables(address):
    langgraph_project()
    done = gentui("run", address, "-m", "hi")
    assert (done.stdout, done.stderr) == ("shop!\n", "")


@pytest.mark.parametrize(
    ("address", "graphs", "expected"),
    [
        ("./app", {"one": "a.py:g", "two": {"path": "b.py:g"}}, "Name one of one, two, as in ./app:one."),
        ("./app:three", {"one": "a.py:g"}, 'has no graph "three"'),
        ("./app:two", {"one": "a.py:g", "two": {"path": "./b.py:g"}}, "There is no file ./b.py"),
        ("./app", {"one": 3}, 'gives no path for "one"'),
        ("./app", [], "has no graphs"),
    ],
)
def test_a_wrong_langgraph_json_is_explained(address, graphs, expected):
    langgraph_project(graphs=graphs)
    with pytest.raises(UsageError) as raised:
        connect(address)
    assert expected in str(raised.value)
