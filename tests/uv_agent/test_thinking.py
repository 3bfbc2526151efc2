"""Reasoning that the provider binds to the conversation, or can no longer read."""

import shutil
from pathlib import Path

import ag_ui.core as ag
import pytest

from tests.uv_agent.harness import write
from tests.uv_agent.model_server import Events
from tests.uv_agent.provider_rules import IDLE, Claude, Strict, bad_request, images_of, picture, thinking_of
from tests.uv_agent.test_engine import SAMPLES, raw_run
from tests.uv_agent.wire_formats import Say
from uv_agent.config.layers import merge

LEVEL = "anthropic_messages"
LOOK = {"code": "from uv_agent_runtime import look_at; look_at('a.png')"}


async def use(agent, name="claude-sonnet-5-6", **more):
    """Start again as a new process would, with this config."""
    if agent.session:
        await agent.restart()
    agent.configure(**merge({"models": {LEVEL: {"model": name}}, "runtime": {"default_level": LEVEL}}, more))


def thought(text, **more):
    return Say("ok", reasoning=text, **more)


@pytest.mark.parametrize(("name", "rejections"), [("claude-sonnet-5-6", 0), ("a-gateways-alias", 1)])
async def test_a_thread_outlives_each_change_to_what_its_thinking_is_bound_to(agent, model, name, rejections):
    write("a.png", picture((4, 4)))
    claude = Claude(model)

    async def turn(*steps, level=None):
        claude.steps += steps
        await agent.say(level=level)
        return thinking_of(model.last) if level is None else None

    await use(agent, name)
    assert await turn(thought("1", calls=[LOOK]), thought("2")) == ["1"]
    await turn(thought("elsewhere"), level="responses")
    assert await turn(thought("3")) == ["1", "2"]

    no_images = {"models": {LEVEL: {"supports_images": False}}}
    await use(agent, name, **no_images)
    assert await turn(thought("4", calls=[IDLE]), thought("5")) == ["1", "4"]

    await use(agent, name, levels={"new": {"model": LEVEL}}, **no_images)
    await turn(Say("word " * 40_000), thought("6", calls=[IDLE]))
    await turn(thought("7", input_tokens=100_000))
    assert await turn(Say("The summary."), thought("8", calls=[IDLE]), thought("9")) == ["8"]
    assert len(agent.records("compaction")) == 1

    await use(agent, name)
    await turn(thought("10"))
    assert await turn() == ["10"]
    assert claude.rejected == rejections


@pytest.mark.parametrize(
    "settings",
    [{"model": "deepseek-v4"}, {"params": {"thinking": {"type": "enabled", "budget_tokens": 2000}}}],
)
async def test_a_model_that_does_not_check_keeps_all_its_thinking(agent, model, settings):
    await use(agent, models={LEVEL: settings})
    model.play(thought("1"))
    await agent.say()
    await use(agent, models={LEVEL: settings}, levels={"new": {"model": LEVEL}})
    await agent.say()
    assert thinking_of(model.last) == ["1"]


async def test_threads_that_the_first_release_wrote_go_on(agent, model):
    """Commit 28bb54d wrote them against `Claude`. Only the home folder's path was replaced afterwards."""
    shutil.copytree(SAMPLES / "v1-signed", agent.state)
    await use(agent)
    client = agent.start().client
    claude = Claude(model)

    async def go_on(thread_id, **fields):
        claude.steps += [thought("new", calls=[IDLE])]
        events = await raw_run(client, thread_id=thread_id, **fields)
        assert events[-1].outcome.type == "success"
        assert (thinking_of(model.last), claude.rejected) == (["new"], 0)

    async def approve(thread_id):
        pause = client._engine.threads.read(thread_id).open_pause
        yes = ag.ResumeEntry(interrupt_id=pause.interrupt["id"], status="resolved", payload={"approved": True})
        await go_on(thread_id, resume=[yes])

    message = [ag.UserMessage(id="u", content="Again")]
    await go_on("thr_signed", messages=message)
    assert (model.last.said, model.last.printed[0]) == (["Add 2 and 3", "Thanks", "Again"], "5")
    await go_on("thr_tall", messages=message)
    assert len(images_of(model.last)) == 6
    await approve("thr_paused")
    assert model.last.printed[0] == "5"
    await approve("thr_refused")
    assert model.last.results[0].startswith("Not run") and not Path("ran").exists()


async def test_the_sample_with_what_is_left_out_goes_on_without_it(agent, model):
    shutil.copytree(SAMPLES / "v1-left-out", agent.state)
    await use(agent, "alias")
    claude = Claude(model)
    await agent.say()
    assert (claude.rejected, images_of(model.last), thinking_of(model.last)) == (0, [], [])
    assert "FORBIDDEN" not in model.last.raw and "characters omitted" in model.last.raw


UNVERIFIED = "The encrypted content gAAA...Zg== could not be verified."


@pytest.mark.parametrize(
    "error",
    [
        bad_request(UNVERIFIED, code="invalid_encrypted_content"),
        Events([{"type": "error", "code": "invalid_encrypted_content", "message": UNVERIFIED}]),
    ],
)
async def test_encrypted_reasoning_from_another_account_is_left_out_for_good(agent, model, error):
    model.play(thought("1", calls=[IDLE]), thought("2"))
    await agent.say()
    server = Strict(model, lambda request: '"PRIVATE-1"' in request.raw and error, thought("3"))
    await agent.say()
    assert "earlier reasoning" in agent.notices[0] and UNVERIFIED in agent.notices[0]
    rejected = server.rejected
    await agent.restart()
    await agent.say()
    assert (server.rejected, model.last.raw.count("PRIVATE"), len(model.last.results)) == (rejected, 1, 1)
