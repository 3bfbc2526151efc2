import json
import sys

import pytest

from tests.uv_agent.harness import write
from uv_agent_runtime import McpError, connect_named, connect_stdio, list_declared_servers

OFFICIAL = """
import os
import anyio
from mcp.server.mcpserver import MCPServer

server = MCPServer("sums")

@server.tool()
def add(a: int, b: int) -> int:
    return a + b + int(os.environ["BONUS"])

@server.tool()
async def stall() -> None:
    await anyio.sleep(600)

server.run()
"""
CLIENT = """
import json
from uv_agent_runtime import McpError, connect_named
with connect_named("sums", timeout_s=120) as client:
    seen = [client.initialize()["serverInfo"]["name"], [tool["name"] for tool in client.list_tools()]]
    for attempt in (lambda: client.call_tool("stall", timeout_s=0.2), lambda: client.request("no/such", {})):
        try:
            attempt()
        except McpError as error:
            seen.append(str(error))
    seen += [client.call_tool("add", {"a": 1, "b": 2})["structuredContent"], client.call_tool("add")["isError"]]
print(json.dumps(seen))
"""
AWKWARD = """
import json, sys
def send(**message): print(json.dumps(message), flush=True)
print("Welcome!")
for request in map(json.loads, sys.stdin):
    if request.get("method") == "initialize":
        send(id=request["id"], method="ping")
        assert json.loads(input())["result"] == {}
        send(method="notifications/message")
        send(id=request["id"], result={})
    elif request.get("method") == "server/discover":
        send(id=request["id"], error={"code": -32602, "message": "Invalid request parameters"})
    elif request.get("method") == "tools/list":
        cursor = request["params"].get("cursor")
        more = {} if cursor else {"nextCursor": "last"}
        send(id=request["id"], result={"tools": [{"name": cursor or "first"}], **more})
    elif request.get("method") == "tools/call":
        sys.exit("out of luck")
"""
DEAF = """
import signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
while True:
    print('{"method": "notifications/progress"}', flush=True)
    time.sleep(0.01)
"""


async def test_a_script_uses_a_server_made_with_the_official_sdk(agent):
    write("tools/server.py", OFFICIAL)
    entry = {"command": sys.executable, "args": ["server.py"], "cwd": "tools", "env": {"BONUS": 10}}
    write(".agents/mcp.json", {"servers": {"sums": entry}})
    name, tools, late, refused, total, failed = json.loads(await agent.output(CLIENT))
    assert (name, tools, total, failed) == ("sums", ["add", "stall"], {"result": 13}, True)
    assert "did not answer tools/call in time" in late
    assert "refused no/such" in refused


def test_banners_pings_pages_and_a_crash():
    with connect_stdio([sys.executable, "-S", "-c", AWKWARD]) as client:
        assert client.list_tools() == [{"name": "first"}, {"name": "last"}]
        with pytest.raises(McpError, match=r"exited before it answered tools/call\nout of luck"):
            client.call_tool("any")


def test_a_timeout_holds_against_a_server_that_chatters_and_never_reads():
    with (
        connect_stdio([sys.executable, "-S", "-c", DEAF], timeout_s=0.3) as client,
        pytest.raises(McpError, match="in time"),
    ):
        client.request("initialize", {"padding": "x" * 1_000_000})


def test_declarations_merge_and_hide_their_secrets():
    write("~/.agents/mcp.json", {"mcpServers": {"a": {"command": "home"}, "b": {"url": "ws://127.0.0.1"}}})
    path = write(".agents/mcp.json", '\ufeff{"servers": {"a": {"command": "./absent", "env": {"T": "secret"}}}}')
    assert list_declared_servers()[0] == {
        "name": "a",
        "description": "",
        "command": "./absent",
        "path": str(path.resolve()),
    }
    for name, words in {"a": "Cannot start", "b": "must look like", "c": "Declared: a, b"}.items():
        with pytest.raises(McpError, match=words):
            connect_named(name)
