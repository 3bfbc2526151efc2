"""A thread keeps its level, and goes to no other provider unasked."""

import shutil
from pathlib import Path

import pytest

from gentui_core import HttpClient, Session
from gentui_core.transport.asgi import create_app
from tests.support.serving import serving
from tests.uv_agent.harness import write
from tests.uv_agent.model_server import Status
from uv_agent import UvAgentClient

SAMPLES = Path(__file__).parent / "samples"
MODELS = {
    "small": {"provider": "local", "model": "tiny:1b"},
    "other": {"provider": "local", "model": "other"},
    "big": {"provider": "hosted", "model": "big"},
}


def configure(model, local_url=None, **levels):
    providers = {"local": {"base_url": local_url or f"{model.url}/local"}, "hosted": {"base_url": f"{model.url}/far"}}
    levels = {"medium": {"model": "big"}} | {level: {"model": name} for level, name in levels.items()}
    write("~/.uv-agent/config.json", {"providers": providers, "models": MODELS, "levels": levels})


def asked(model):
    return [request.body["model"] for request in model.requests]


@pytest.fixture
async def on_small(agent, model):
    configure(model, small="small")
    await agent.say(level="small")
    await agent.restart()


async def test_a_level_in_a_request_is_for_that_run(agent, model):
    configure(model, small="small", other="other")
    for level in ("small", "other", None, None):
        await agent.say(level=level)
    assert asked(model) == ["tiny:1b", "other", "big", "big"]


async def test_a_nested_agent_goes_to_another_provider_only_with_a_word(agent, model, on_small):
    await agent.run("from uv_agent_runtime import ask; ask('help')")
    assert asked(model)[1:] == ["tiny:1b", "big", "tiny:1b"]
    assert agent.notices == ["A nested agent uses medium (big · hosted · 127.0.0.1), which is another provider."]


async def test_a_resumed_thread_keeps_its_level_until_another_is_named(agent, model, on_small):
    await agent.say()
    await agent.say(level="medium")
    await agent.restart()
    await agent.say()
    assert (asked(model), agent.notices) == (["tiny:1b", "tiny:1b", "big", "big"], [])


async def test_it_is_kept_though_no_reply_came(agent, model):
    configure(model, small="small")
    model.play(Status(401))
    await agent.say(level="small", status="error")
    await agent.restart()
    await agent.say()
    assert asked(model) == ["tiny:1b", "tiny:1b"]


async def test_a_served_thread_keeps_it_and_a_new_one_has_the_default(model, on_small):
    with serving(create_app(UvAgentClient())) as url:
        session = Session(HttpClient(f"{url}/agent"), thread_id="thr_test")
        await session.send("again")
        session.new_thread()
        await session.send("new")
        await session.aclose()
    assert asked(model) == ["tiny:1b", "tiny:1b", "big"]


@pytest.mark.parametrize(("levels", "goes_to"), [({"renamed": "small"}, "tiny:1b"), ({"small": "other"}, "other")])
async def test_a_change_within_the_provider_is_told_once(agent, model, on_small, levels, goes_to):
    configure(model, **levels)
    await agent.say()
    await agent.say()
    [notice] = agent.notices
    assert "was on small (tiny:1b · local · 127.0.0.1)" in notice and asked(model)[1:] == [goes_to, goes_to]


@pytest.mark.parametrize("change", ["gone", "another provider", "another host"])
async def test_nothing_goes_to_another_provider_until_a_level_is_named(agent, model, on_small, change):
    if change == "another host":
        configure(model, model.url.replace("127.0.0.1", "localhost"), small="small")
    else:
        configure(model, **({} if change == "gone" else {"small": "big"}))
    stored = agent.thread_file.read_bytes()
    run = await agent.say(status="error")
    assert "Nothing was sent" in run.error.detail and "--level" in run.error.detail
    assert ("no longer has" if change == "gone" else "now uses another provider") in run.error.detail
    assert (len(model.requests), agent.thread_file.read_bytes()) == (1, stored)
    await agent.say(level="medium")
    assert asked(model)[-1] == "big"


def test_ask_keeps_it_and_exits_2_when_it_cannot(model, in_process):
    configure(model, small="small")
    in_process("ask", "--level", "small", "one")
    assert in_process("ask", "--continue", "two").returncode == 0
    configure(model)
    refused = in_process("ask", "--continue", "three")
    assert (refused.returncode, asked(model)) == (2, ["tiny:1b", "tiny:1b"])
    assert "would go to medium (big · hosted" in refused.stderr


@pytest.mark.parametrize("sample", ["v1", "v1-everyday"])
async def test_a_stored_sample_keeps_its_model(agent, model, sample):
    shutil.copytree(SAMPLES / sample, agent.state)
    agent.configure(runtime={"default_level": "chat_completions"})
    await agent.say()
    assert model.last.api == "responses"
