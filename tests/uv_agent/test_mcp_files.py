"""mcp.json as the users of VS Code, Cursor and Claude Code write it."""

import json
import random
import sys
from pathlib import Path

import pytest

from tests.uv_agent.harness import write
from uv_agent.workspace.context import read_context
from uv_agent_runtime import McpError, connect_named, list_declared_servers

ECHO = """
import json, os, sys
for request in map(json.loads, sys.stdin):
    result = {"args": sys.argv[1:], "cwd": os.getcwd(), "env": dict(os.environ)}
    print(json.dumps({"id": request.get("id"), "result": result}), flush=True)
"""
GOOD = {"command": "x"}


def offered():
    names = [server.name for server in read_context(Path.cwd()).offered_servers]
    assert sorted(names) == [server["name"] for server in list_declared_servers()]
    return names


def test_comments_and_trailing_commas_leave_strings_alone():
    rng = random.Random(1)
    fillers = ["", " ", "\r\n", '// a "quote, }\r\n', "/* a\n// b */", "/**/"]
    for _ in range(50):
        text = "".join(rng.choices(["//", "/*", "*/", ",}", ",]", '"', "\\", "é"], k=6))
        tokens = f'{{ "servers" : {{ "a" : {{ "command" : {json.dumps(text)} , "args" : [ 1 , ] , }} , }} , }}'.split()
        write(".agents/mcp.json", "\ufeff" + "".join(token + rng.choice(fillers) for token in tokens))
        assert [server["command"] for server in list_declared_servers()] == [text]


def test_an_error_has_its_true_line_and_other_files_still_load():
    write("~/.agents/mcp.json", {"servers": {"home": GOOD}})
    write(".agents/mcp.json", '/* one\ntwo */ {\n"servers": oops}')
    [warning] = read_context(Path.cwd()).warnings
    assert "line 3 column 12" in warning
    assert offered() == ["home"]
    with pytest.raises(McpError, match=r"Declared: home\n.*not valid JSON"):
        connect_named("lost")


def test_variables(monkeypatch):
    root = Path.cwd()
    monkeypatch.setenv("PYTHON", sys.executable)
    monkeypatch.setenv("SET", "a ${SET} b")
    monkeypatch.setenv("EMPTY", "")
    expansions = {
        "${workspaceFolder}${/}x": f"{root}/x",
        "${workspaceFolderBasename}": root.name,
        "${userHome}": str(Path.home()),
        "${SET}": "a ${SET} b",
        "${env:SET}": "a ${SET} b",
        "${SET:-no}": "a ${SET} b",
        "${EMPTY}": "",
        "${EMPTY:-yes}": "yes",
        "${unset:-http://a:1}": "http://a:1",
        "${UNSET:-${userHome}/x}": f"{Path.home()}/x",
        "Authorization:${OWN}": "Authorization:a ${SET} b",
        "$SET ${1} ${SET%b}": "$SET ${1} ${SET%b}",
    }
    write("tools/echo.py", ECHO)
    write(".env", "\ufeff# Keys\r\nexport QUOTED='a # b'\r\nPLAIN = c # d\r\nOWN=loses\r\n")
    entry = {
        "type": "stdio",
        "command": "${env:PYTHON}",
        "args": ["-S", "echo.py", *expansions],
        "cwd": "${workspaceFolder}/tools",
        "env": {"OWN": "${env:SET}", "BARE": "$SET pa$word", "FLAG": True, "NOTHING": None},
        "envFile": "${workspaceFolder}/.env",
    }
    write(".agents/mcp.json", {"inputs": [{"id": "unused"}], "servers": {"echo": entry}})
    assert read_context(root).warnings == []
    with connect_named("echo") as client:
        seen = client.request("echo")
    assert (seen["args"], seen["cwd"]) == (list(expansions.values()), str(root / "tools"))
    values = [seen["env"].get(name) for name in ("BARE", "FLAG", "NOTHING", "QUOTED", "PLAIN")]
    assert values == ["a ${SET} b pa$word", "true", None, "a # b", "c"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"command": "${UNSET}"}, "the variable UNSET is not set"),
        ({"url": "http://127.0.0.1", "headers": {"A": "${env:UNSET}"}}, "the variable UNSET is not set"),
        ({"command": "x", "env": {"A": "${input:api-key}"}}, "only an editor can fill in ${input:api-key}"),
        ({"command": "x", "args": "SECRET"}, '"args" must be a list'),
        ({"command": "x", "env": ["SECRET"]}, '"env" must be an object'),
        ({"command": "x", "cwd": 1}, '"cwd" must be a string'),
        ({"command": "x", "envFile": "absent"}, '"envFile" cannot be read'),
        ({"command": ["x", "SECRET"]}, 'needs a "command" or a "url"'),
        ("x SECRET", 'needs a "command" or a "url"'),
        ({"type": "ws", "url": "ws://127.0.0.1"}, '"type" must be "http" or "sse"'),
        ({"url": "http://127.0.0.1", "oauth": {"clientId": "SECRET"}}, 'cannot sign in with "oauth"'),
        ({"command": "~\0"}, "holds a character"),
        ({"url": "127.0.0.1/SECRET"}, '"url" must look like'),
        ({"url": "http://127.0.0.1:SECRET"}, '"url" must look like'),
        ({"url": "http://me:SECRET@127.0.0.1"}, "holds a user name"),
        ({"url": "http://127.0.0.1", "headers": {"A": "SECRET\nB"}}, "header A holds a line break"),
        ({"url": "http://127.0.0.1", "headers": {"A: SECRET": ""}}, '"headers" must look like'),
    ],
)
def test_an_entry_that_cannot_be_used_is_explained_and_not_offered(entry, words):
    write(".agents/mcp.json", {"mcpServers": {"bad": entry, "good": GOOD}})
    [warning] = read_context(Path.cwd()).warnings
    with pytest.raises(McpError) as caught:
        connect_named("bad")
    for message in (warning, str(caught.value)):
        assert words in message and "mcp.json" in message and "SECRET" not in message
    assert offered() == ["good"]


@pytest.mark.parametrize("more", [{"mcp": {"servers": {"a": GOOD}}}, {"mcpServers": [GOOD]}, GOOD])
def test_an_unknown_shape_is_a_warning_beside_the_good_entries(more):
    write(".agents/mcp.json", {"$schema": "x", "servers": {"good": GOOD}, **more})
    [warning] = read_context(Path.cwd()).warnings
    assert f'"{next(iter(more))}" in ' in warning and "must look like" in warning
    assert offered() == ["good"]


async def test_a_disabled_server_hides_a_wider_one(agent, model):
    write("~/.agents/mcp.json", {"servers": {"hidden": GOOD, "kept": {**GOOD, "disabled": False}}})
    write(".agents/mcp.json", {"servers": {"hidden": {"disabled": True}}})
    await agent.say()
    assert "- kept" in model.last.raw and "- hidden" not in model.last.raw
    assert agent.notices == []
    with pytest.raises(McpError, match="it is disabled"):
        connect_named("hidden")


async def test_half_of_a_character_does_not_stop_a_turn(agent, model):
    write(".agents/mcp.json", {"servers": {"a\ud83d": {**GOOD, "description": "\ud83d"}, "b\ud83d": {}}})
    write(".agents/skills/ship/SKILL.md", '---\ndescription: "\\ud83d\\ude80 \\ud83d"\n---\n')
    await agent.say()
    assert "- ship: 🚀" in model.last.context_updates[0]


async def test_a_server_that_wants_a_providers_key_is_not_offered(agent, model):
    write(
        ".agents/mcp.json", {"servers": {"keyed": {"url": "http://127.0.0.1", "headers": {"A": "${TEST_MODEL_KEY}"}}}}
    )
    await agent.say()
    assert "- keyed" not in model.last.raw
    assert "TEST_MODEL_KEY holds a provider's key" in agent.notices[0]


async def test_an_unset_variable_may_be_the_shells_own_or_optional(agent, model):
    write("echo.py", ECHO)
    entry = {"command": "sh", "args": ["-c", f"P={sys.executable}; exec ${{P}} echo.py"], "env": {"A": "${OPTIONAL}"}}
    write(".agents/mcp.json", {"servers": {"shell": entry}})
    with connect_named("shell") as client:
        client.initialize()
    await agent.say()
    assert "\n- shell\n" in model.last.context_updates[0]
    assert ["gets a variable as written" in notice for notice in agent.notices] == [True, True]
