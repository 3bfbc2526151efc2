import itertools
import json
import random
import socket
import time
from contextlib import aclosing
from email.utils import formatdate
from pathlib import Path

import pytest

from gentui_core.models.failures import ProviderError
from tests.uv_agent.harness import APIS, KEY, until
from tests.uv_agent.model_server import Cut, Events, Status
from tests.uv_agent.wire_formats import FORMATS, Say, python
from uv_agent.config.load import load_config
from uv_agent.engine.compaction import SilentListener
from uv_agent.providers.models import Accounts, Models
from uv_agent.providers.wire import Prompt
from uv_agent.spans import SpanScope

NOW = {"retry-after": "0"}
# A call that is answered without starting uv.
IDLE = {"script_id": "scr_none"}


def chunks(*pieces):
    deltas = [{"choices": [{"delta": {"tool_calls": [piece]}}]} for piece in pieces]
    return Events([*deltas, {"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}])


def piece(arguments, name=None, **keys):
    return {**keys, "function": {"name": name, "arguments": arguments}}


async def test_responses_items_go_back_whole_and_in_order(agent, model):
    say = Say("text", [IDLE, IDLE], "thought")
    model.play(say)
    await agent.say(level="responses")
    assert model.last.body["store"] is False
    assert model.last.body["include"] == ["reasoning.encrypted_content"]
    assert model.last.items[2:6] == FORMATS["responses"](say, 1)[0]["output"]


async def test_anthropic_thinking_goes_back_unchanged(agent, model):
    say = Say("text", [IDLE], "thought")
    model.play(say)
    await agent.say(level="anthropic_messages")
    assert model.last.items[2]["content"] == FORMATS["anthropic_messages"](say, 1)[0]["content"]


@pytest.mark.parametrize(
    "signature", [{"thought_signature": "sig"}, {"extra_content": {"google": {"thought_signature": "sig"}}}]
)
async def test_chat_reasoning_and_signatures_go_back_with_the_call(agent, model, signature):
    reply = chunks(piece("{}", "run_python", id="a", **signature))
    reply.events.insert(0, {"choices": [{"delta": {"reasoning_content": "thought"}}]})
    model.play(reply)
    await agent.say(level="chat_completions")
    message = model.last.items[-2]
    assert message["reasoning_content"] == "thought"
    assert message["tool_calls"][0].items() >= signature.items()


A1, A2, B1, B2, RUN = '{"run_id":', '"a"}', '{"run_id"', ':"b"}', "run_python"


@pytest.mark.parametrize(
    "pieces",
    [
        [piece(A1, RUN, id="x"), piece(A2), piece(B1, RUN, id="y"), piece(B2)],
        [piece(A1, RUN, id="x", index=0), piece(A2, index=0), piece(B1, RUN, id="y", index=0), piece(B2, index=0)],
        [piece(A1, RUN, id="x", index=0), piece(B1, RUN, id="y", index=0), piece(A2, id="x"), piece(B2, id="y")],
        [piece(A1, RUN, id="x", index=0), piece(B1, RUN, id="y", index=1), piece(A2, index=0), piece(B2, index=1)],
        [piece(A1, RUN, id="x", index=0), piece(A2, RUN, id="x", index=0), piece(B1 + B2, RUN, id="y", index=1)],
        [piece(A1 + A2, RUN), piece({"run_id": "b"}, RUN)],
    ],
    ids=["no index", "one index", "interleaved by id", "interleaved by index", "name repeated", "no id"],
)
async def test_streamed_calls_are_told_apart(agent, model, pieces):
    model.play(chunks(*pieces))
    await agent.say(level="chat_completions")
    assert model.last.results == ["No run has the id 'a'.", "No run has the id 'b'."]


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(APIS, 2)))
async def test_a_change_of_api_converts_history_and_leaves_out_private_reasoning(agent, model, first, second):
    model.play(Say("Working.", [IDLE, IDLE], "PRIVATE thought"))
    await agent.say("one", level=first)
    assert "PRIVATE" in model.last.raw
    await agent.say("two", level=second)
    assert (model.last.api, model.last.said, len(model.last.results)) == (second, ["one", "two"], 2)
    assert "Working." in model.last.raw
    assert "PRIVATE" not in model.last.raw


@pytest.mark.parametrize("api", APIS)
async def test_each_request_begins_with_the_bytes_of_the_last(agent, model, api):
    model.play(Say("é", [IDLE], "thought"), Say(calls=[IDLE, IDLE]))
    await agent.say(level=api)
    await agent.restart()
    await agent.say(level=api)
    assert len(model.requests) == 4
    for earlier, later in itertools.pairwise(model.requests):
        assert later.raw.startswith(earlier.raw.removesuffix("]}"))


async def test_paths_headers_and_params_come_from_the_config(agent, model):
    endpoint = {"path": "/x/responses?api-version=1", "params": {"a": 2, "include": None}}
    agent.configure(
        providers={"test": {"headers": {"X-Org": "acme"}, "params": {"a": 1, "r": {"x": 1}}, "responses": endpoint}},
        models={"responses": {"params": {"r": {"y": 2}, "b": 3}}},
        levels={"responses": {"params": {"b": 4}}},
    )
    await agent.say()
    body = model.last.body
    assert (model.last.path, model.last.headers["x-org"]) == ("/v1/x/responses?api-version=1", "acme")
    assert (body["a"], body["r"], body["b"], "include" in body) == (2, {"x": 1, "y": 2}, 4, False)


async def test_429_and_5xx_are_retried_visibly_after_the_wait_asked_for(agent, model):
    date = {"retry-after": formatdate(time.time() - 5, usegmt=True)}
    model.play(Status(429, {"error": {"message": "Slow down"}}, {"retry-after": "0.7"}), Status(503, headers=date))
    await agent.say()
    assert agent.notices == [
        "HTTP 429 Too Many Requests from test: Slow down. Retry 1 of 4 in 0.7 s.",
        "HTTP 503 Service Unavailable from test: trouble. Retry 2 of 4 in 0.0 s.",
    ]
    assert model.requests[1].arrived - model.requests[0].arrived >= 0.69
    assert agent.texts() == ["done"]


async def test_retries_are_bounded_and_the_thread_goes_on(agent, model):
    model.play(*[Status(500, headers=NOW)] * 5)
    run = await agent.say("one", status="error")
    assert "tried 5 times" in run.error.detail
    await agent.say("two")
    assert (len(model.requests), model.last.said) == (6, ["one", "two"])


@pytest.mark.parametrize("api", APIS)
async def test_a_dropped_stream_is_retried_and_its_call_never_runs(agent, model, api, tmp_path):
    say = Say("Half", [{"code": f"open({str(tmp_path / 'ran')!r}, 'w')"}])
    events = FORMATS[api](say, 1)[1]
    model.play(Cut(say, len(events) - (3 if api == "chat_completions" else 1)))
    await agent.say(level=api)
    assert "broke" in agent.notices[0]
    assert [call.status for call in agent.session.conversation.calls.values()] == ["failed"]
    assert model.requests[0].raw == model.requests[1].raw
    assert [reply["text"] for reply in agent.records("reply")] == ["done"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("api", "event"),
    [
        ("responses", {"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Busy"}}}),
        ("chat_completions", {"error": {"message": "Busy"}}),
        ("anthropic_messages", {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}),
    ],
)
async def test_an_error_inside_a_stream_is_retried(agent, model, api, event):
    model.play(Events([event]))
    await agent.say(level=api)
    assert agent.notices[0].startswith("test reported an error: Busy. Retry 1 of 4")


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (Status(401, {"error": {"message": f"Bad key {KEY}"}}), "Bad key [redacted]\nCheck providers.test.api_key"),
        (Status(404), "Check providers.test.base_url"),
        (Status(400, "image input is not supported"), '"supports_images": false'),
        (Status(429, {"error": {"code": "insufficient_quota", "message": "No credit"}}), "plan and credit"),
        (Status(429, headers={"retry-after": "3600"}), "a wait of 3600 s"),
        (Status(200, "<html>"), "not in the responses format"),
        (Events([{"type": "response.completed", "response": {"output": None}}]), "an empty reply"),
    ],
)
async def test_a_lasting_failure_is_explained_at_once(agent, model, step, words):
    model.play(step)
    run = await agent.say(status="error")
    assert words in run.error.detail
    assert len(model.requests) == 1
    assert KEY not in agent.thread_file.read_text()


async def test_a_server_that_is_down_or_silent_is_named(agent, model):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://user:password1@127.0.0.1:{unheard.getsockname()[1]}"
        agent.configure(providers={"test": {"base_url": url, "max_retries": 0}})
        detail = (await agent.say(status="error")).error.detail
    assert detail.startswith("Cannot connect to http://[redacted]@127.0.0.1")
    await agent.restart()
    agent.configure(providers={"test": {"timeout_s": 0.2, "max_retries": 0}})
    model.play(Cut(Say("x"), 1, hang=True))
    assert "silent for 0.2 s" in (await agent.say(status="error")).error.detail


async def test_only_a_failure_to_connect_has_the_kind_unreachable(agent, model):
    async def kind_of_failure(**provider):
        agent.configure(providers={"test": {"max_retries": 0, **provider}})
        async with aclosing(Models()) as models:
            with pytest.raises(ProviderError) as caught:
                route = load_config(Path.cwd()).route()
                accounts = Accounts(SpanScope.of_this_run(list), [], print)
                await models.complete(route, Prompt("", []), SilentListener(print), accounts)
        return caught.value.kind

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert await kind_of_failure(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}") == "unreachable"
    model.play(Status(503))
    assert await kind_of_failure() == "other"


@pytest.mark.parametrize("api", APIS)
async def test_a_stop_in_mid_reply_keeps_the_text_and_drops_the_call(agent, model, api):
    say = Say("So far", python("1").calls, "thought")
    model.play(Cut(say, len(FORMATS[api](say, 1)[1]) - 3, hang=True))
    turn = agent.start().send("go", {"level": api})
    await until(lambda: agent.session.conversation.calls)
    agent.session.stop()
    assert (await turn).status == "stopped"
    await agent.say(level=api)
    assert "So far" in model.last.raw
    assert model.last.results == []


@pytest.mark.parametrize("api", APIS)
async def test_no_damage_to_a_stream_crashes_a_turn(agent, model, api):
    agent.configure(providers={"test": {"max_retries": 0}}, runtime={"max_agent_rounds": 1})
    rng = random.Random(api)

    def places(value):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    for number in range(100):
        events = json.loads(json.dumps(FORMATS[api](Say("text", [IDLE], "thought"), number)[1]))
        holder, key = rng.choice(list(places(events)))
        holder[key] = rng.choice([None, 7, "x", [], {}, [1], {"a": 1}])
        model.script = [Events(events)]
        agent.start().new_thread()
        run = await agent.session.send("go", {"level": api})
        assert run.status == "success" or run.error.title == "The agent failed", (run.error, events)
        assert not agent.slips
