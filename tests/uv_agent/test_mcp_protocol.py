"""Each transport and each age of the protocol, against the official SDK's servers."""

import contextlib
import sys
import traceback

import pytest
from mcp.server.mcpserver import Context
from mcp_types import InputRequiredResult
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse

from tests.support.serving import serving
from tests.uv_agent import mcp_servers
from tests.uv_agent.harness import write
from tests.uv_agent.mcp_servers import NEW, OLD, Gateway, make_server, refusal
from uv_agent_runtime import McpError, connect_named, connect_stdio

TOKEN = "tok-0123456789"
# What a server does with its first `server/discover` is the argument.
SCRIPTED = """
import json, sys
def send(**message): print(json.dumps(message), flush=True)
probed = False
for request in map(json.loads, sys.stdin):
    method = request["method"]
    if method == "server/discover" and not probed:
        probed = True
        if sys.argv[1] == "exit":
            sys.exit(1)
    elif method == "initialize" and sys.argv[1] == "slow":
        send(id=request["id"], error={"code": -32601, "message": "There is no handshake"})
    elif method == "initialize":
        send(id=request["id"], result={"protocolVersion": "2024-11-05"})
    elif method == "server/discover":
        send(id=request["id"], result={"supportedVersions": ["2026-07-28"]})
    elif method == "notifications/cancelled":
        sys.exit("a notification came before the handshake")
"""


@pytest.fixture(autouse=True)
def token_and_patience(monkeypatch):
    """On a busy machine, a server of both ages that answers the probe late would be spoken to in the older way."""
    monkeypatch.setattr("uv_agent_runtime.mcp_opening._PROBE_SECONDS", 60)
    monkeypatch.setenv("SUMS_TOKEN", TOKEN)


@contextlib.contextmanager
def declared(app, age="both", path="/mcp", **entry):
    gateway = Gateway(app, age)
    with serving(gateway) as url:
        entry = {"url": url + path, "headers": {"Authorization": "Bearer ${SUMS_TOKEN}"}, **entry}
        write(".agents/mcp.json", {"servers": {"sums": entry}})
        yield gateway


def use_everything(client, version):
    description = client.initialize()
    assert (description["protocolVersion"], description["serverInfo"]["name"]) == (version, "sums")
    assert "tools" in description["capabilities"]
    assert client.call_tool("locate", {"region": " 北京\n"})["structuredContent"] == {"result": " 北京\n"}
    assert [tool["name"] for tool in client.list_tools()] == ["add", "locate", "fail", "stall"]
    with pytest.raises(McpError, match="did not answer tools/call in time"):
        client.call_tool("stall", timeout_s=0.02)
    with pytest.raises(McpError, match=r"refused no/such.*-32601"):
        client.request("no/such")
    assert client.call_tool("add", {"a": 1, "b": 2})["structuredContent"] == {"result": 3}
    assert client.request("resources/read", {"uri": "notes://é"})["contents"][0]["text"] == "a note"
    assert client.request("ping") == {}


@pytest.mark.parametrize(("age", "version"), [("old", OLD), ("new", NEW)])
def test_stdio(age, version):
    with connect_stdio([sys.executable, mcp_servers.__file__, age], timeout_s=120) as client:
        use_everything(client, version)


@pytest.mark.parametrize(
    ("age", "version", "options"),
    [
        ("new", NEW, {}),
        ("old", OLD, {}),
        ("old", OLD, {"json_response": True, "stateless_http": True}),
    ],
)
def test_streamable_http(age, version, options):
    with declared(make_server().streamable_http_app(**options), age) as gateway, connect_named("sums") as client:
        use_everything(client, version)
    assert {headers["authorization"] for _, headers in gateway.requests} == {f"Bearer {TOKEN}"}
    verb, headers = gateway.requests[-1]
    has_session = age == "old" and not options
    assert (verb == "DELETE", "mcp-session-id" in headers) == (has_session, has_session)
    assert headers["mcp-protocol-version"] == version


@pytest.mark.parametrize("entry", [{"type": "sse"}, {}])
def test_the_older_sse_transport(entry):
    with declared(make_server().sse_app(), path="/sse", **entry), connect_named("sums") as client:
        use_everything(client, OLD)


@pytest.mark.parametrize(("probe", "version"), [("exit", "2024-11-05"), ("ignore", "2024-11-05"), ("slow", NEW)])
def test_a_server_that_does_not_answer_the_probe(probe, version, monkeypatch):
    monkeypatch.setattr("uv_agent_runtime.mcp_opening._PROBE_SECONDS", 0.05)
    with connect_stdio([sys.executable, "-S", "-c", SCRIPTED, probe]) as client:
        assert client.initialize()["protocolVersion"] == version


def test_the_versions_that_a_server_lists_decide():
    with declared(make_server().streamable_http_app()) as gateway:
        gateway.answer_once = refusal(-32022, "Unsupported", supported=["2030-01-01"])
        with connect_named("sums") as client, pytest.raises(McpError, match="speaks only MCP 2030-01-01"):
            client.initialize()
        assert len(gateway.requests) == 1

        gateway.answer_once = refusal(-32022, "Unsupported", supported=["2030-01-01", OLD])
        with connect_named("sums") as client:
            assert client.initialize()["protocolVersion"] == OLD
            gateway.answer_once = PlainTextResponse("The session has expired", 404)
            assert client.call_tool("add", {"a": 1, "b": 2})["structuredContent"] == {"result": 3}


def test_what_only_the_new_revision_can_answer(capsys):
    def answer(request_id, **result):
        gateway.answer_once = JSONResponse({"jsonrpc": "2.0", "id": request_id, "result": result})

    with declared(make_server().streamable_http_app()) as gateway, connect_named("sums") as client:
        client.initialize()
        invalid = {"properties": {"a": {"type": "string", "x-mcp-header": "A: b"}}}
        answer(2, tools=[{"name": "locate", "inputSchema": {}}, {"name": "odd", "inputSchema": invalid}])
        assert [tool["name"] for tool in client.list_tools()] == ["locate"]
        assert "odd is left out" in capsys.readouterr().err
        answer(3, resultType="input_required", inputRequests={"login": {"method": "elicitation/create"}})
        with pytest.raises(McpError, match="wants input for tools/call"):
            client.call_tool("locate")
        # The schema that the client has seen is out of date.
        assert client.call_tool("locate", {"region": "eu"})["structuredContent"] == {"result": "eu"}
        assert gateway.requests[-1][1]["mcp-param-region"] == "eu"


async def test_a_script_follows_a_server_that_asks_for_a_call_again(agent):
    server = make_server()

    @server.tool()
    def resume(context: Context) -> str | InputRequiredResult:
        return context.request_state or InputRequiredResult(request_state="half done")

    code = "from uv_agent_runtime import connect_named\nprint(connect_named('sums').call_tool('resume')['content'])"
    with declared(server.streamable_http_app(), "new"):
        assert "half done" in await agent.output(code)


def test_a_redirect_is_followed_within_the_origin_alone():
    other = Gateway(make_server().streamable_http_app())
    with serving(other) as other_url, declared(make_server().streamable_http_app(), path="/moved") as gateway:
        gateway.redirects["/moved"] = "/mcp"
        with connect_named("sums") as client:
            assert client.list_tools()
        gateway.redirects["/moved"] = f"{other_url}/mcp"
        with connect_named("sums") as client, pytest.raises(McpError, match=f"another origin, {other_url}"):
            client.list_tools()
    assert other.requests == []


def failure_of(attempt):
    with pytest.raises(McpError) as caught:
        attempt()
    return "".join(traceback.format_exception(caught.value))


def test_no_http_failure_shows_a_secret():
    headers = {"Authorization": "Bearer ${SUMS_TOKEN}", "X-Key": "literal-secret"}
    app = make_server().streamable_http_app()
    with declared(app, path="/mcp?key=query-secret", headers=headers) as gateway, connect_named("sums") as client:
        failed = client.call_tool("fail", {"why": f"{TOKEN} is revoked"})
        assert "${SUMS_TOKEN} is revoked" in failed["content"][0]["text"]
        gateway.answer_once = PlainTextResponse(f"Bad: {TOKEN} literal-secret query-secret", 401)
        refused = failure_of(client.list_tools)
        gateway.answer_once = HTMLResponse("<p>Welcome</p>")
        assert 'text/html that is no reply to it. Check its "url"' in failure_of(client.list_tools)
    assert "HTTP 401 Bad: ${SUMS_TOKEN} [X-Key] [key]\nCheck the" in refused
    gone = failure_of(connect_named("sums").list_tools)
    assert "sums at http://127.0.0.1:" in gone and "refused" in gone and "query-secret" not in gone


def test_no_stdio_failure_shows_a_secret():
    code = "import os, sys; sys.exit(f'{sys.argv[1]} {os.environ[\"API_KEY\"]}')"
    entry = {"command": sys.executable, "args": ["-Sc", code, "${SUMS_TOKEN}"], "env": {"API_KEY": "literal-secret"}}
    write(".agents/mcp.json", {"servers": {"crash": entry, "absent": {"command": "./${SUMS_TOKEN}"}}})
    with connect_named("crash") as client:
        assert failure_of(client.list_tools).endswith("answered initialize\n${SUMS_TOKEN} ${API_KEY}\n")
    assert TOKEN not in failure_of(lambda: connect_named("absent"))
