"""`runtime.max_cost`."""

import pytest

from gentui_core import Answer
from tests.uv_agent.harness import APIS
from tests.uv_agent.model_server import Events
from tests.uv_agent.wire_formats import FORMATS, Say, python
from uv_agent import UvAgentClient

# A scripted reply has 100 tokens in and 10 out, which makes one dollar.
DOLLAR = {"input": 0, "output": 100_000}
NO_SCRIPT = Say(calls=[{}])
NESTED = "import uv_agent_runtime as r; print(r.ask('look').stderr)"


def limit(agent, dollars, price=DOLLAR, runner=None, **runtime):
    models = {api: {"price": price} for api in APIS}
    agent.configure(models=models, runtime={"max_cost": dollars, **runtime}, runner=runner or {})


async def test_a_turn_stops_past_the_limit_and_the_next_starts_from_nothing(agent, model):
    limit(agent, 2)
    model.play(*[NO_SCRIPT] * 5)
    assert "Stopped at $3.00 in one turn" in (await agent.say(status="error")).error.detail
    assert len(model.requests) == 3
    await agent.say("continue")
    assert len(model.last.results) == 5


async def test_cached_tokens_have_their_own_prices(agent, model):
    limit(agent, 0.01, {"input": 1e6, "output": 1e5, "cached": 1e4, "cache_write": 2e6})
    model.play(NO_SCRIPT)
    run = await agent.say(level="anthropic_messages", status="error")
    assert f"${55 + 1 + 0.4 + 10:.2f}" in run.error.detail


async def test_a_listed_model_needs_no_price(agent, model):
    agent.configure(models={"responses": {"model": "gpt-4o"}}, runtime={"max_cost": 0.0001})
    model.play(NO_SCRIPT)
    assert "Stopped at $0.0003" in (await agent.say(status="error")).error.detail


async def test_a_nested_agent_counts_and_is_stopped_too(agent, model):
    limit(agent, 2)
    model.play(python(NESTED), *[NO_SCRIPT] * 5)
    assert "Stopped at $3.00" in (await agent.say(status="error")).error.detail
    assert len(model.requests) == 3 and "Stopped at $3.00" in agent.results[-1]["stdout"]


async def test_the_summariser_counts(agent, model):
    limit(agent, 0.5, compression={"min_tokens": 0})
    model.play(Say("word " * 60_000, input_tokens=120_000), Say("The summary."))
    await agent.say()
    assert "Stopped at $1.00" in (await agent.say(status="error")).error.detail
    assert [record["summary"] for record in agent.records("compaction")] == ["The summary."]


async def test_a_turn_that_pauses_is_one_turn_in_any_process(agent, model):
    limit(agent, 1.5, runner={"approval": "ask"})
    model.play(Say(calls=[{"code": NESTED}, {"code": "pass"}]))
    await agent.say(status="interrupt")
    session = agent.session
    for _ in range(2):
        await session.client.aclose()
        session.client = UvAgentClient()
        session.answer(session.questions[0], Answer("approve"))
        run = await session.resume()
    assert "Stopped at $2.00" in run.error.detail and len(model.requests) == 2


async def test_with_no_price_nothing_is_sent_or_stored(agent, model):
    agent.configure(runtime={"max_cost": 1})
    assert "No price is known for m" in (await agent.say(status="error")).error.detail
    assert not model.requests and not agent.thread_file.exists()


def test_ask_exits_2_for_a_missing_price(agent, in_process):
    agent.configure(runtime={"max_cost": 1})
    assert in_process("ask", "go").returncode == 2


async def test_a_nested_agent_with_no_price_is_refused(agent, model):
    agent.configure(models={"responses": {"price": DOLLAR}}, runtime={"max_cost": 9})
    printed = await agent.output(NESTED.replace("'look'", "'look', level='chat_completions'"))
    assert "No price is known" in printed and {request.api for request in model.requests} == {"responses"}


async def test_a_reply_with_no_token_counts_stops_the_turn(agent, model):
    limit(agent, 9)
    _, events = FORMATS["chat_completions"](NO_SCRIPT, 1)
    model.play(Events([event for event in events if "usage" not in event]))
    assert "no token counts" in (await agent.say(level="chat_completions", status="error")).error.detail


@pytest.mark.parametrize(("dollars", "price"), [(0, DOLLAR), ("$5", DOLLAR), (1, {"input": 1}), (1, 3)])
def test_a_wrong_limit_or_price_is_named(agent, in_process, dollars, price):
    limit(agent, dollars, price)
    result = in_process("ask", "go")
    assert result.returncode == 2 and ("runtime.max_cost" if price is DOLLAR else "responses.price") in result.stderr
