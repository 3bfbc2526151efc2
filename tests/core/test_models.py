"""A bare model as a Client, against a model API on a real socket."""

import asyncio
import json
import random
import re
import socket
from pathlib import Path

import ag_ui.core as ag
import httpx
import pytest
from ollama._client import _parse_host

from gentui_core import Attachment, FrontendTool, ModelClient, Notice, Session, TransportError, UsageError
from gentui_core.client import tracing
from gentui_core.journal.writer import Journal
from gentui_core.models.address import endpoint_for
from gentui_core.redact import redact_url, secrets_in
from gentui_core.testing import check_client
from tests.uv_agent.model_server import Cut, Events, ModelServer, Status
from tests.uv_agent.test_wire import fits, sdk
from tests.uv_agent.wire_formats import FORMATS, Say

KEY = "sk-test-0123456789"


@pytest.fixture
def model(isolated, monkeypatch):
    with ModelServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1/")
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
        monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
        yield server


@pytest.fixture
async def session(model):
    session = Session(ModelClient("openai://Meta/llama-3:8b", system="Be brief."))
    yield session
    await session.aclose()


def notices(session):
    return [item.text for item in session.conversation.items if isinstance(item, Notice) and not item.error]


def ending(delta, reason):
    usage = {"prompt_tokens": 5, "completion_tokens": 2}
    return Events([{"choices": [{"delta": delta, "finish_reason": reason}], "usage": usage}, "[DONE]"])


def assert_openai_takes(body):
    assert fits(body, sdk("chat_completions")[0])


@pytest.mark.parametrize("address", ["openai://gpt-5-mini", "ollama://qwen3:0.6b"])
async def test_it_is_a_client(model, address):
    await check_client(ModelClient(address))


async def test_a_turn_streams_and_reports_its_usage_and_its_span(model, session):
    model.play(Say("Hello there", reasoning="Hmm"))
    session.context = {"customer": "u-42"}
    await session.send("one")
    run = await session.send("two", {"temperature": 0})

    system = "Be brief.\n\nContext:\n- customer: u-42"
    assert model.last.path == "/v1/chat/completions"
    assert model.last.body["model"] == "Meta/llama-3:8b"
    assert [(message["role"], message["content"]) for message in model.last.items] == [
        ("system", system),
        ("user", "one"),
        ("assistant", "Hello there"),
        ("user", "two"),
    ]
    assert_openai_takes(model.last.body)
    assert [message.text for message in session.conversation.messages] == ["one", "Hmm", "Hello there", "two", "done"]
    assert (run.status, run.usage.input, run.usage.output, notices(session)) == ("success", 100, 10, [])
    [span] = session.spans.turns[-1].model_calls()
    assert (span.system, len(span.messages), len(span.output), span.tokens.cached) == (system, 3, 1, 40)
    assert (span.kind, span.model, span.settings["temperature"]) == ("model", "Meta/llama-3:8b", 0)


async def test_each_provider_gets_its_own_credential_alone(model):
    async def headers_sent(address, **options):
        session = Session(ModelClient(address, **options))
        await session.send("hi")
        await session.aclose()
        return model.last.headers

    assert (await headers_sent("openai://m"))["authorization"] == f"Bearer {KEY}"
    assert (await headers_sent("openai://m", token="mine"))["authorization"] == "Bearer mine"
    assert (await headers_sent("openai://m", headers={"Authorization": "Basic eA=="}))["authorization"] == "Basic eA=="
    assert "authorization" not in await headers_sent("OLLAMA://m")
    sent = await headers_sent("ollama://m", token="mine", headers={"X-Org": "acme"})
    assert (sent["authorization"], sent["x-org"]) == ("Bearer mine", "acme")


async def test_files_go_in_the_apis_form_in_later_turns_too(model, session):
    files = [
        Attachment("a.png", "image/png", b"png"),
        Attachment("b.pdf", "application/pdf", b"pdf"),
        Attachment("c.mp3", "audio/mpeg", b"mp3"),
        Attachment("d.md", "text/markdown", "café".encode()),
        Attachment("e.zip", "application/zip", b"zip"),
    ]
    await session.send("", attachments=files)
    await session.send("and this", attachments=files[3:4])

    assert model.last.items[1]["content"] == [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,cG5n"}},
        {"type": "file", "file": {"filename": "b.pdf", "file_data": "data:application/pdf;base64,cGRm"}},
        {"type": "input_audio", "input_audio": {"data": "bXAz", "format": "mp3"}},
        {"type": "text", "text": '<file name="d.md">\ncafé\n</file>'},
        {"type": "text", "text": "[The user attached e.zip (application/zip), but it could not be passed on.]"},
    ]
    assert model.last.items[3]["content"] == 'and this\n\n<file name="d.md">\ncafé\n</file>'
    assert_openai_takes(model.last.body)
    [notice] = notices(session)
    assert notice.startswith("e.zip (application/zip) was not sent")


async def test_an_image_that_ollama_would_drop_in_silence_gets_a_notice(model):
    session = Session(ModelClient("ollama://m"))
    for capabilities in (["completion", "vision"], None, ["completion"]):
        assert notices(session) == []
        model.play(Status(200, {"capabilities": capabilities}))
        run = await session.send("look", attachments=[Attachment("a.png", "image/png", b"png")])
        assert (model.requests[-2].path, run.status) == ("/api/show", "success")
    assert notices(session)[0].startswith("m takes no images")
    await session.aclose()


async def test_a_message_that_is_refused_does_not_spoil_the_thread(model, session):
    model.play(Status(400, {"error": {"message": "image input is not supported"}}))
    run = await session.send("look", attachments=[Attachment("a.png", "image/png", b"png")])
    assert "takes no images" in run.error.fix
    await session.send("hello")
    assert model.last.said == ["hello"]


async def test_a_frontend_tool_is_offered_and_its_call_goes_back_as_it_came(model, session):
    session.tools = {"add": FrontendTool("add", "Adds.", handler=lambda args: args["a"] + 1)}
    model.play(Say(calls=[{"a": 1}], name="add", reasoning="Hmm"), Say(""))
    assert (await session.send("go")).status == "success"

    assert [tool["function"]["name"] for tool in model.last.body["tools"]] == ["add"]
    reply, result = model.last.items[2:]
    assert (reply["tool_calls"][0]["id"], reply["reasoning_content"]) == ("c.1:0", "Hmm")
    assert result == {"role": "tool", "tool_call_id": "c.1:0", "content": "2"}


async def test_another_agents_history_is_made_fit_to_send(model, session):
    def call(id, name, arguments):
        return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}

    image = {"type": "image", "source": {"type": "data", "value": "cG5n", "mimeType": "image/png"}}
    calls = [call("x" * 80, "crm.find", '{"id": 1}'), call("b", "delete", '{"cut'), call("c", "pay", "{}")]
    messages = [
        {"role": "developer", "content": "Rules"},
        {"role": "user", "content": "go"},
        {"role": "reasoning", "content": "private"},
        {"role": "assistant", "content": "Looking", "toolCalls": calls},
        {"role": "tool", "toolCallId": "c", "content": "", "error": "No funds"},
        {"role": "tool", "toolCallId": "x" * 80, "content": [{"type": "text", "text": "found"}, image]},
        {"role": "tool", "toolCallId": "lost", "content": "42"},
    ]
    input = ag.RunAgentInput(
        thread_id="t",
        run_id="r",
        messages=[{"id": str(number), **message} for number, message in enumerate(messages)],
        resume=[{"interruptId": "i", "status": "resolved", "payload": True}],
    )
    traced = []
    with tracing(lambda source, text: traced.append((source, text))):
        events = [event async for event in session.client.run(input)]

    assert events[-1].type == "RUN_FINISHED"
    assert_openai_takes(model.last.body)
    _, rules, _, reply, found, unanswered, failed, _, files = model.last.items
    assert rules == {"role": "system", "content": "Rules"}
    assert (reply["tool_calls"][0]["function"]["name"], len(found["tool_call_id"])) == ("crm_find", 9)
    assert (found["content"], failed["content"]) == ("found", "Error: No funds")
    assert "not run" in unanswered["content"]
    assert files["content"][1]["image_url"]["url"].endswith("cG5n")
    assert files["content"][-1]["text"].endswith("42")
    assert "private" not in model.last.raw
    assert dict(traced)["notice"].startswith("Your answer was not sent")


async def test_props_are_parameters_and_what_is_not_sent_gets_one_notice_a_thread(model, session):
    extra = {"repeat_penalty": 1.1, "stream_options": None, "messages": [], "stream": False}
    session.forwarded_props = {"temperature": 0, "model": "other", "user_id": "u-42", "extra_body": extra}
    session.set_state({"cart": []})
    await session.send("one")
    await session.send("two")

    body = model.last.body
    assert len(body.pop("messages")) == 4
    assert body == {"model": "Meta/llama-3:8b", "stream": True, "temperature": 0, "repeat_penalty": 1.1}
    reserved, unknown, state = notices(session)
    assert ("model, messages, stream" in reserved, "user_id" in unknown, "state" in state) == (True, True, True)
    session.new_thread()
    await session.send("three")
    assert notices(session) == [reserved, unknown]


async def test_no_failure_passes_for_a_success_or_shows_the_key(model, session, tmp_path):
    cut_call = {"tool_calls": [{"id": "a", "function": {"name": "add", "arguments": "{}"}}]}
    failures = [
        (Status(401, {"error": {"message": f"Bad key {KEY}"}}), "transport", "Bad key [redacted]\nSet OPENAI_API_KEY"),
        (Status(404, {"error": "no such model"}), "transport", "no such model\nCheck the model's name"),
        (Status(429, headers={"retry-after": "20"}), "transport", "wait 20 s"),
        (Status(429, {"error": {"code": "insufficient_quota"}}), "transport", "plan and credit"),
        (Status(400, "maximum context length"), "transport", "Start a new thread"),
        (Status(200, f"<html>{KEY}"), "transport", "not in the Chat Completions format"),
        (Events([{"error": {"message": f"Busy {KEY}"}}]), "transport", "Busy [redacted]\nSend it again."),
        (Cut(Say("Half"), 1), "cut-short", "broke"),
        (Events([{"choices": [{"delta": {"content": "Half"}}]}]), "cut-short", "broke off"),
        (ending({"content": "Lon"}, "length"), "other", "Raise max_tokens"),
        (ending(cut_call, "length"), "other", "token limit"),
        (ending({"content": "Wel"}, "content_filter"), "other", "content filter"),
        (ending({"content": "Wel"}, "abort"), "other", "gave up"),
        (ending({"refusal": "I cannot."}, "stop"), "other", "refused to answer"),
        (Say(calls=[{}], name="delete"), "other", '"delete", which it was not offered'),
        (ending({"reasoning": "Hmm"}, "stop"), "other", "no answer"),
    ]
    ran = []
    session.tools = {"add": FrontendTool("add", "Adds.", handler=ran.append)}
    journal = Journal(tmp_path / "journal.jsonl", target="openai://m")
    session.observe(journal)
    for step, kind, words in failures:
        model.play(step)
        run = await session.send("go")
        assert (run.status, run.error.kind) == ("error", kind), words
        assert words in str(run.error)
        assert session.spans.turns[-1].model_calls()[0].error
    assert (len(model.requests), ran, run.usage.total) == (len(failures), [], 7)
    assert (await session.send("go")).status == "success"
    journal.close()

    stored = (tmp_path / "journal.jsonl").read_text()
    assert "Bad key" in stored
    assert KEY not in stored


async def test_a_server_that_is_down_or_silent_is_named(model, monkeypatch):
    model.play(Cut(Say("x"), 1, hang=True))
    silent = Session(ModelClient("ollama://m", timeout=0.05))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_HOST", f"user:password1@127.0.0.1:{closed.getsockname()[1]}")
        down = Session(ModelClient("ollama://m"))
        error = (await down.send("hi")).error
    assert (type(error), error.kind) == (TransportError, "unreachable")
    assert "ollama serve" in error.fix
    assert "password1" not in str(error)
    assert "silent for 0.05 s" in (await silent.send("hi")).error.title
    await down.aclose()
    await silent.aclose()


async def test_a_stop_closes_the_connection_and_keeps_the_text(monkeypatch):
    closed = asyncio.Event()

    async def reply_and_hang(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")
        writer.write(b'data: {"choices": [{"delta": {"content": "So far"}}]}\n\n')
        await reader.read()
        writer.close()
        closed.set()

    async with await asyncio.start_server(reply_and_hang, "127.0.0.1", 0) as server:
        monkeypatch.setenv("OLLAMA_HOST", f":{server.sockets[0].getsockname()[1]}")
        session = Session(ModelClient("ollama://m"))
        turn = session.send("go")
        while session.conversation.messages[-1].text != "So far":
            await asyncio.sleep(0)
        session.stop()
        assert (await turn).status == "stopped"
        await asyncio.wait_for(closed.wait(), 5)
        await session.aclose()


async def test_no_damage_to_a_stream_crashes_a_turn(model, session):
    rng = random.Random(1)
    session.tools = {"run_python": FrontendTool("run_python", "Runs it.")}

    def places(value):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    for number in range(60):
        events = json.loads(json.dumps(FORMATS["chat_completions"](Say("text", [{}], "thought"), number)[1]))
        holder, key = rng.choice(list(places(events)))
        holder[key] = rng.choice([None, 7, "x", [], {}, [1], {"a": 1}])
        model.play(Events(events))
        session.new_thread()
        run = await session.send("go")
        assert run.status == "success" or "The run failed with" not in run.error.title, (run.error, events)
        assert {warning.rule for warning in session.warnings} <= {"arguments-not-json"}


def test_the_example_in_the_docs(model, capsys):
    page = (Path(__file__).parents[2] / "docs/guides/models.md").read_text(encoding="utf-8")
    model.play(Say("yes"))
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert (capsys.readouterr().out, model.last.body["temperature"]) == ("yes\n", 0)


@pytest.mark.parametrize(
    ("address", "variables", "words"),
    [
        ("openai://m", {}, "OPENAI_API_KEY is not set"),
        ("openai://m", {"OPENAI_API_KEY": f"{KEY}\nx"}, "OPENAI_API_KEY holds a line break"),
        ("openai://m", {"OPENAI_BASE_URL": KEY}, "OPENAI_BASE_URL is not a URL"),
        ("ollama://m", {"OLLAMA_HOST": "localhost:port"}, "OLLAMA_HOST is not a URL"),
        ("ollama://", {}, "names no model"),
        ("gpt-5", {}, "names no model"),
        (f"openai://{KEY}@m", {}, "Only a model's name"),
        (f"openai://m?api_key={KEY}", {}, "Only a model's name"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_sent(monkeypatch, address, variables, words):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=words) as caught:
        ModelClient(address)
    assert caught.value.fix
    assert KEY not in str(caught.value)


def test_ollama_host_is_read_as_ollamas_client_reads_it(monkeypatch):
    def url_for(host):
        monkeypatch.setenv("OLLAMA_HOST", host)
        return endpoint_for("ollama", "m", token=None, headers={}, timeout=None).url

    hosts = ["", ":1", "0.0.0.0", "localhost:80", "localhost/a/", "http://localhost", "https://localhost:1/a", "[::1]"]
    for host in hosts:
        assert url_for(host) == httpx.URL(f"{_parse_host(host)}/v1/chat/completions"), host
    assert url_for("::1") == url_for("[::1]")
    assert url_for(' "localhost" ') == url_for("http://localhost:11434/v1") == url_for("localhost")


@pytest.mark.parametrize("name", ["qwen3:0.6b", "hf.co/Me/Model:Q4_K_M", "@cf/meta/llama-3", "claude-4@20250929"])
def test_a_models_name_is_not_taken_for_a_login(name):
    assert redact_url(f"openai://{name}") == f"openai://{name}"
    assert not any(secrets_in(f"openai://{name}"))
