import asyncio
import json
import re
import subprocess
import sys
import threading
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from gentui_agentcore import AgentCoreClient
from gentui_core import Observer, Session, Target, UsageError
from gentui_core.conversation.records import Trace
from gentui_core.otlp.client import OtlpClient
from gentui_core.testing import check_client
from tests.agentcore.runtime import ARN, api_error, until
from tests.support.proxies import refusing_proxy

DOCS = Path(__file__).parents[2] / "docs/guides/agentcore.md"


class Watch(Observer):
    def __init__(self, session):
        self.spoke, self.noticed, self.traces = asyncio.Event(), asyncio.Event(), []
        session.observe(self)

    def event(self, event):
        if event.type == "TEXT_MESSAGE_CONTENT":
            self.spoke.set()

    def record(self, record):
        if isinstance(record, Trace):
            self.traces.append(record.text)
            if record.source == "notice":
                self.noticed.set()


def readers():
    return [thread for thread in threading.enumerate() if thread.name == "gentui-agentcore"]


async def readers_end():
    for thread in readers():
        await asyncio.to_thread(thread.join, 30)
    assert not readers()


def write_aws(name, text):
    (Path.home() / ".aws").mkdir(exist_ok=True)
    (Path.home() / ".aws" / name).write_text(text)


@pytest.mark.parametrize("token", [None, "oauth-token"])
async def test_the_entry_point_gives_a_conforming_client(token):
    connect = entry_points(group="gentui.targets")["agentcore"].load()
    client = await asyncio.to_thread(connect, Target(address=ARN, token=token))
    assert client.label == "my_agent-AbCdEfGhIj (eu-west-1)"
    await check_client(client)


async def test_a_thread_is_one_runtime_session(chat, runtime):
    session = chat()
    for thread_id in (session.thread_id, "short", "é/" * 30, "x" * 300):
        session.new_thread(thread_id)
        assert [(await session.send("hello")).status for _ in range(2)] == ["success"] * 2
    assert runtime.sessions[0::2] == runtime.sessions[1::2]
    assert len(set(runtime.sessions)) == 4
    assert all(33 <= len(id) <= 256 for id in runtime.sessions)


@pytest.mark.parametrize(
    ("arn", "options", "region", "qualifier"),
    [
        (f" {ARN}\n", {}, "eu-west-1", None),
        (ARN, {"region": "us-west-2", "qualifier": "prod"}, "us-west-2", "prod"),
        (f"{ARN}/runtime-endpoint/DEFAULT", {}, "eu-west-1", "DEFAULT"),
        (f"{ARN}/runtime-endpoint/DEFAULT", {"qualifier": "prod"}, "eu-west-1", "prod"),
    ],
)
async def test_the_request_is_signed_for_the_right_runtime(chat, runtime, arn, options, region, qualifier):
    await chat(arn, headers={"X-Org": "acme"}, **options).send("hello")
    (request,) = runtime.requests
    assert runtime.arns == [ARN]
    assert request.query_params.get("qualifier") == qualifier
    assert re.search(f"Credential=dummy/.*/{region}/bedrock-agentcore/.*;x-org", request.headers["authorization"])
    assert [request.headers[name] for name in ("accept", "content-type", "x-org")] == [
        "text/event-stream",
        "application/json",
        "acme",
    ]


async def test_only_otel_adds_a_traceparent_and_the_users_own_comes_first(chat, runtime):
    await chat().send("hello")
    for headers in ({}, {"TraceParent": "mine"}):
        session = Session(OtlpClient(AgentCoreClient(ARN, headers=headers), 0))
        assert session.client.label == "my_agent-AbCdEfGhIj (eu-west-1)"
        await session.send("hello")
        await session.aclose()
    plain, (ours,), own = [request.headers.getlist("traceparent") for request in runtime.requests]
    assert (plain, own) == ([], ["mine"])
    assert re.fullmatch("00-[0-9a-f]{32}-[0-9a-f]{16}-01", ours)


async def test_a_profile_gives_the_credentials(chat, runtime):
    write_aws("credentials", "[dev]\naws_access_key_id = DEVKEY\naws_secret_access_key = dev\n")
    await chat(profile="dev").send("hello")
    assert "Credential=DEVKEY/" in runtime.requests[0].headers["authorization"]
    with pytest.raises(UsageError, match="list-profiles"):
        AgentCoreClient(ARN, profile="nope")


@pytest.mark.parametrize("options", [{"token": "oauth-token\n"}, {"headers": {"Authorization": "Bearer oauth-token"}}])
async def test_a_token_replaces_the_signature_and_is_never_shown(chat, runtime, monkeypatch, options):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    session = chat(**options)
    watch = Watch(session)
    runtime.answers = [api_error(401, "UnauthorizedException", "oauth-token is stale")]
    error = (await session.send("hello")).error
    assert "fresh token" in error.fix
    assert "oauth-token" not in f"{error} {watch.traces}"
    assert (await session.send("hello")).status == "success"
    request = runtime.requests[-1]
    assert request.headers.getlist("authorization") == ["Bearer oauth-token"]
    assert request.headers["x-amzn-bedrock-agentcore-runtime-session-id"] == session.thread_id
    assert (runtime.arns[-1], request.url.query) == (ARN, "qualifier=DEFAULT")


async def test_a_token_is_not_sent_in_the_clear_to_another_machine(chat, runtime, monkeypatch):
    monkeypatch.setattr("gentui_agentcore.client.is_loopback", lambda host: False)
    assert "unencrypted" in (await chat(token="oauth-token").send("hello")).error.title
    assert not runtime.requests


def test_a_token_that_cannot_be_a_header_is_refused_unseen():
    with pytest.raises(UsageError) as refusal:
        AgentCoreClient(ARN, token="first\nsecond")
    assert "second" not in str(refusal.value)


@pytest.mark.parametrize("arn", ["arn:aws:s3:::bucket", ARN.replace("runtime/", "memory/"), f"{ARN}/x", ARN[:40], ""])
def test_a_wrong_arn_shows_the_right_shape(arn):
    with pytest.raises(UsageError, match="runtime/NAME-ID"):
        AgentCoreClient(arn)


async def test_a_token_shows_before_the_next_one_is_sent(chat, runtime):
    session = chat()
    watch, turn = Watch(session), session.send("wait")
    await watch.spoke.wait()
    assert session.conversation.messages[-1].text == "Hello"
    runtime.go_on.set()
    await turn
    assert session.conversation.messages[-1].text == "Hello there"


async def test_a_stop_frees_the_reader_and_hangs_up(chat, runtime):
    session = chat()
    watch, turn = Watch(session), session.send("wait")
    await watch.spoke.wait()
    session.stop()
    assert (await turn).status == "stopped"
    await readers_end()
    await until(runtime.run_closed)
    assert (await session.send("hello")).status == "success"


async def test_a_stop_does_not_wait_for_a_cold_start(chat, runtime):
    arrived = threading.Event()

    async def cold_start(scope, receive, send):
        arrived.set()
        await until(runtime.go_on)
        await api_error(409, "RetryableConflictException")(scope, receive, send)

    runtime.answers = [cold_start]
    session = chat()
    turn = session.send("hello")
    await until(arrived)
    session.stop()
    assert (await turn).status == "stopped"
    runtime.go_on.set()
    await readers_end()
    assert len(runtime.requests) == 1


async def test_a_stop_while_credentials_are_fetched_sends_nothing(chat, runtime, tmp_path):
    asked = asyncio.Queue()
    gate = await asyncio.start_server(lambda reader, writer: asked.put_nowait(writer), "127.0.0.1", 0)
    keys = json.dumps({"Version": 1, "AccessKeyId": "a", "SecretAccessKey": "b"})
    script = tmp_path / "keys.py"
    script.write_text(
        f"import socket\nsocket.create_connection({gate.sockets[0].getsockname()}).recv(1)\nprint({keys!r})"
    )
    write_aws("config", f"[profile slow]\ncredential_process = {sys.executable} {script}\n")
    async with gate:
        session = chat(profile="slow")
        turn = session.send("hello")
        waiting = await asked.get()
        session.stop()
        assert (await turn).status == "stopped"
        waiting.close()
        await readers_end()
    assert not runtime.requests


async def test_a_stop_ends_the_back_off(chat, runtime):
    runtime.answers = [api_error(429, "ThrottlingException")]
    session = chat(retry_delays=[600])
    watch, turn = Watch(session), session.send("hello")
    await watch.noticed.wait()
    session.stop()
    assert (await turn).status == "stopped"
    assert len(runtime.requests) == 1


async def test_missing_credentials_work_once_they_are_there(chat, runtime, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    session = chat()
    assert "aws configure" in (await session.send("hello")).error.fix
    write_aws("credentials", "[default]\naws_access_key_id = NEW\naws_secret_access_key = new\n")
    assert (await session.send("hello")).status == "success"


async def test_a_lapsed_sso_login_names_its_profile(chat, runtime):
    sso = "sso_start_url = https://a.test\nsso_region = eu-west-1\nsso_account_id = 1\nsso_role_name = r"
    write_aws("config", f"[profile work]\n{sso}\n")
    assert "aws sso login --profile work" in (await chat(profile="work").send("hello")).error.fix
    assert not runtime.requests


def test_the_examples_in_the_docs(runtime, capsys):
    blocks = dict(re.findall(r"```(json|python)\n(.*?)```", DOCS.read_text(), re.DOTALL))
    assert json.loads(blocks["json"])["Statement"][0]["Resource"] == [ARN, f"{ARN}/runtime-endpoint/*"]
    exec(blocks["python"], {})
    assert capsys.readouterr().out == "success Hello there\n"


def test_the_gentui_command_takes_an_arn(runtime):
    runtime.answers = [api_error(409, "RetryableConflictException")]
    command = [Path(sys.executable).with_name("gentui"), "run", ARN, "--qualifier", "prod", "-m", "hello"]
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (result.returncode, result.stdout) == (0, "Hello there\n")
    assert "busy. Retry 1 of 5" in result.stderr
    assert runtime.requests[-1].url.query == "qualifier=prod"


async def test_an_endpoint_on_loopback_is_reached_with_no_proxy(chat, monkeypatch):
    with refusing_proxy(502) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        run = await chat().send("hello")
    assert (run.error, proxy.connections) == (None, 0)
