"""Which of the providers' errors are retried, which lead to compaction, and what the user is told of them."""

import json
import random

import pytest

from tests.uv_agent.harness import APIS, KEY
from tests.uv_agent.model_server import Events, Status
from tests.uv_agent.wire_formats import Say

TOO_LONG = "does not fit the model's context"
GEMINI_TOO_LONG = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr("uv_agent.providers.models._FIRST_BACKOFF_SECONDS", 0)


def error(message="No.", **more):
    return {"error": {"message": message, **more}}


def from_gateway(status, raw):
    metadata = {"raw": raw if isinstance(raw, str) else json.dumps(raw), "provider_name": "Upstream"}
    return error("Provider returned error", code=status, metadata=metadata)


def in_stream(api, body):
    if api == "responses":
        return Events([{"type": "response.failed", "response": body}])
    return Events([{"type": "error", **body}])


async def failure_and_requests(agent, model, step, level=None):
    """Answer a new thread with `step`, and then well. Return the failure's text, if any, and the count of requests."""
    model.script = [step]
    model.requests.clear()
    agent.start().new_thread()
    run = await agent.session.send("go", {"level": level})
    return run.error and run.error.detail, len(model.requests)


@pytest.mark.parametrize("api", APIS)
async def test_only_an_error_in_a_stream_that_is_known_to_pass_is_retried(agent, model, api):
    lasting = [
        error("Blocked. The server is not busy.", code="misalignment_policy_violation", type="server_error"),
        error(code="bio_policy"),
        error(code="insufficient_quota"),
        error(code="data_residency_mismatch"),
        error(code="a_code_of_next_year"),
        error("Unknown parameter: timeout.", type="invalid_request_error"),
        error("Something went wrong.", code=400),
        error(code=502, metadata={"error_type": "content_policy_violation"}),
        {"error": "The model does not support tools."},
    ]
    passing = [
        error(code="server_error"),
        error(type="api_error"),
        error(type="overloaded_error"),
        error(type="invalid_request_error", code="rate_limit_exceeded"),
        error(code=502),
        error(code="429"),
        error("Too many tokens, please wait before trying again."),
        {"error": "upstream timed out"},
    ]
    for body in lasting:
        failure, requests = await failure_and_requests(agent, model, in_stream(api, body), api)
        assert (requests, "reported an error" in failure) == (1, True), body
    for body in passing:
        assert await failure_and_requests(agent, model, in_stream(api, body), api) == (None, 2), body


async def test_only_a_status_that_is_known_to_pass_is_retried(agent, model):
    blocked = error(code="misalignment_policy_violation", misalignment={"detailed_explanation": "It read a key."})
    lasting = [
        (Status(500, blocked), "No.\nIt read a key.\nThe provider's safety policy"),
        (Status(429, error(code="project_spend_limit_exceeded")), "plan and credit"),
        (Status(402, error("Insufficient Balance")), "plan and credit"),
        (Status(500, error(type="invalid_request_error")), "HTTP 500"),
        (Status(502, from_gateway(502, error(type="invalid_request_error"))), "HTTP 502"),
        (Status(429, from_gateway(429, error(code="insufficient_quota"))), "plan and credit"),
        (Status(501), "base_url"),
        (Status(503, headers={"x-should-retry": "false"}), "Try again later."),
    ]
    passing = [
        Status(408),
        Status(529, error(type="overloaded_error")),
        Status(503, error("Service is too busy.", code="invalid_request_error")),
        Status(429, [error("You exceeded your current quota.", code=429, status="RESOURCE_EXHAUSTED")]),
        Status(429, error("Too many tokens for the context window of this minute.")),
        Status(502, from_gateway(502, "<html>Bad gateway</html>")),
    ]
    for step, words in lasting:
        failure, requests = await failure_and_requests(agent, model, step)
        assert (requests, words in failure) == (1, True), failure
    for step in passing:
        assert await failure_and_requests(agent, model, step) == (None, 2), step


async def test_the_cause_behind_a_gateway_is_shown_without_secrets(agent, model):
    for raw in (error(f"Bad key {KEY}"), [error(f"Bad key {KEY}")], f"Bad key {KEY}"):
        for step in (Status(400, from_gateway(400, raw)), Events([from_gateway(400, raw)])):
            failure, _ = await failure_and_requests(agent, model, step, "chat_completions")
            assert "Provider returned error\nBad key [redacted]" in failure


async def test_each_vendors_wording_of_an_overflow_is_known(agent, model):
    wordings = [
        GEMINI_TOO_LONG,
        "input length and `max_tokens` exceed context limit: 190000 + 16384 > 200000",
        "Input is too long for requested model.",
        "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
        "Input tokens exceed the configured limit of 272000 tokens.",
        "Please reduce the length of the messages or completion.",
        "Invalid request: Your request exceeded model token limit: 262144",
        "prompt token count of 140000 exceeds the limit of 128000",
        "Prompt exceeds max length",
        "Range of input length should be [1, 129024]",
        "`inputs` tokens + `max_new_tokens` must be <= 8192.",
    ]
    steps = [Status(400, error(wording, type="invalid_request_error")) for wording in wordings]
    steps += [Status(413), Status(500, error("Context size has been exceeded.")), Events([error(GEMINI_TOO_LONG)])]
    for step in steps:
        failure, requests = await failure_and_requests(agent, model, step)
        assert (requests, TOO_LONG in failure) == (1, True), step


async def test_a_limit_of_another_kind_is_no_overflow(agent, model):
    steps = [
        Status(413, error("Request too large on tokens per minute (TPM): Limit 6000", code="rate_limit_exceeded")),
        Status(400, {"message": "Too many tokens, please wait before trying again."}),
        Status(400, error("`max_tokens` must be less than or equal to `8192`, which is below the `context_window`")),
    ]
    for step in steps:
        failure, _ = await failure_and_requests(agent, model, step)
        assert failure.startswith(f"HTTP {step.code}")


async def test_an_overflow_behind_a_gateway_leads_to_compaction(agent, model):
    refusal = from_gateway(400, [error(GEMINI_TOO_LONG, code=400, status="INVALID_ARGUMENT")])
    model.play(Say("word " * 9000, input_tokens=9000), Status(400, refusal))
    await agent.say("one", level="chat_completions")
    await agent.say("two", level="chat_completions")
    assert len(agent.records("compaction")) == 1
    assert "word word" not in model.last.raw


async def test_an_error_of_any_shape_fails_the_turn_cleanly(agent, model):
    agent.configure(providers={"test": {"max_retries": 0}})
    rng = random.Random(0)

    def value(depth):
        if depth == 0:
            return rng.choice([None, 0, 429, 1.5, True, "", "x", "[]", '{"error": 1}'])
        keys = rng.sample(["error", "message", "metadata", "raw", "code", "misalignment"], 4)
        inner = {key: value(rng.randrange(depth)) for key in keys}
        return rng.choice([inner, inner, [inner]])

    for _ in range(25):
        failure, _ = await failure_and_requests(agent, model, Status(400, value(4)))
        assert failure.startswith("HTTP 400")
