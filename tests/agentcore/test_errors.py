import socket

import pytest
from starlette.responses import JSONResponse, StreamingResponse

from gentui_core import Notice, TransportError
from tests.agentcore.runtime import api_error, stream_error, until

BUSY = [
    api_error(409, "RetryableConflictException"),
    api_error(429, "ThrottlingException"),
    stream_error(409, "SESSION_BUSY"),
    stream_error(429, "RATE_LIMIT_EXCEEDED"),
]


def notices(session):
    return [item.text for item in session.conversation.items if isinstance(item, Notice)]


@pytest.mark.parametrize("refusal", BUSY)
async def test_a_busy_session_or_throttling_is_retried_visibly(chat, runtime, refusal):
    runtime.answers = [refusal] * 2
    session = chat()
    assert (await session.send("hello")).status == "success"
    first, second = notices(session)
    assert ("busy" if refusal.status_code == 409 else "throttling") in first
    assert "Retry 1 of 2" in first and "Retry 2 of 2" in second
    assert (len(runtime.requests), len(runtime.sessions)) == (3, 1)
    assert not session.warnings


async def test_the_retries_run_out(chat, runtime):
    runtime.answers = [BUSY[2]] * 9
    error = (await chat().send("hello")).error
    assert (error.detail, len(runtime.requests)) == ("HTTP 409 SESSION_BUSY: AWS says no", 3)
    assert "/new" in error.fix


@pytest.mark.parametrize(
    ("form", "status", "code", "fix"),
    [
        (api_error, 400, "ValidationException", "Check the ARN"),
        (api_error, 402, "ServiceQuotaExceededException", "Let idle sessions end"),
        (api_error, 403, "AccessDeniedException", "bedrock-agentcore:InvokeAgentRuntime"),
        (api_error, 403, "ExpiredTokenException", "aws sso login"),
        (api_error, 403, "UnrecognizedClientException", "get-caller-identity"),
        (api_error, 404, "ResourceNotFoundException", "list-agent-runtimes --region eu-west-1"),
        (api_error, 424, "RuntimeClientError", "/runtimes/my_agent-AbCdEfGhIj-DEFAULT"),
        (api_error, 500, "InternalServerException", "not sent again"),
        (stream_error, 400, "VALIDATION_ERROR", "Check the ARN"),
        (stream_error, 403, "ACCESS_DENIED", "bedrock-agentcore:InvokeAgentRuntime"),
        (stream_error, 429, "SERVICE_QUOTA_EXCEEDED", "Let idle sessions end"),
        (stream_error, 500, "RATE_LIMIT_EXCEEDED", "higher rate"),
    ],
)
async def test_any_other_refusal_is_sent_once_and_names_its_fix(chat, runtime, form, status, code, fix):
    runtime.answers = [form(status, code)]
    error = (await chat().send("hello")).error
    assert error.detail == f"HTTP {status} {code}: AWS says no"
    assert fix in error.fix
    assert error.kind == "transport"
    assert len(runtime.requests) == 1


async def test_the_agents_own_rate_limit_is_not_retried(chat, runtime):
    runtime.answers = [stream_error(200, "RATE_LIMIT_EXCEEDED")]
    assert "RATE_LIMIT_EXCEEDED" in (await chat().send("hello")).error.title
    assert len(runtime.requests) == 1


@pytest.mark.parametrize("headers_came", [False, True])
async def test_a_timeout_never_sends_again(chat, runtime, monkeypatch, headers_came):
    async def silent(scope, receive, send):
        await until(runtime.go_on)
        await JSONResponse({})(scope, receive, send)

    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "5")
    runtime.answers = [] if headers_came else [silent] * 5
    assert "silent" in (await chat(timeout=1).send("wait")).error.title
    assert len(runtime.requests) == 1


async def test_a_cut_stream_keeps_its_text_and_is_not_sent_again(chat, runtime):
    async def frames():
        yield 'data: {"type": "TEXT_MESSAGE_CHUNK", "messageId": "m", "delta": "So far"}\n\n'
        raise ConnectionAbortedError

    runtime.answers = [StreamingResponse(frames(), media_type="text/event-stream")]
    session = chat()
    error = (await session.send("hello")).error
    assert error.title == "The stream was cut short"
    assert error.kind == "cut-short"
    assert (session.conversation.messages[-1].text, len(runtime.requests)) == ("So far", 1)


async def test_a_runtime_of_another_protocol(chat, runtime):
    runtime.answers = [JSONResponse({"result": "hi"})]
    error = (await chat().send("hello")).error
    assert error.detail == '{"result":"hi"}'
    assert "AG-UI protocol" in error.fix


async def test_an_echoed_session_token_is_not_shown(chat, runtime):
    runtime.answers = [api_error(403, "InvalidSignatureException", "Expected\nx-amz-security-token:IQoJb3+/=\nhost:a")]
    assert (await chat().send("hello")).error.detail.endswith("x-amz-security-token:[redacted]\nhost:a")


async def test_an_endpoint_that_does_not_answer(chat, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        error = (await chat().send("hello")).error
    assert error.title == "Cannot connect to AgentCore in eu-west-1"
    assert isinstance(error, TransportError)
    assert error.kind == "unreachable"


async def test_a_region_that_is_no_name(chat):
    assert "region_name 'eu west'" in (await chat(region="eu west").send("hello")).error.detail
