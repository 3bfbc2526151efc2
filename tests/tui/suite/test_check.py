import json

import pytest
from fastapi import FastAPI, Request
from fastapi.responses import StreamingResponse

from tests.support import events
from tests.support.serving import serving
from tests.support.stress import stress_backend

START, CONTENT, END = (
    {"type": "TEXT_MESSAGE_START", "messageId": "m"},
    {"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": "Hi"},
    {"type": "TEXT_MESSAGE_END", "messageId": "m"},
)
STREAMS = {
    "hello": [START, CONTENT, END],
    "nostart": [CONTENT, END],
    "badpatch": [{"type": "STATE_DELTA", "delta": [{"op": "replace", "path": "/no/x", "value": 1}]}] * 3,
    "garbage": [START, CONTENT, END, '{"type": oops \x1b[2J s3cret-token'],
    "snake": [{"type": "TEXT_MESSAGE_START", "message_id": "m"}],
    "cut": [START, CONTENT, None],
    "unknown": [{"type": "FUTURE_EVENT"}],
    "table": [{"type": "TOOL_CALL_CHUNK", "toolCallId": "c", "toolCallName": "show_table", "delta": "{}"}],
}


@pytest.fixture(scope="module")
def url():
    app = FastAPI()

    @app.post("/agent")
    async def run(request: Request):
        input = await request.json()
        ids, word = {key: input[key] for key in ("threadId", "runId")}, input["messages"][-1]["content"]

        async def frames():
            whole = [{"type": "RUN_STARTED", **ids}, *STREAMS.get(word, ()), {"type": "RUN_FINISHED", **ids}]
            for frame in whole if word in STREAMS else ():
                if frame is None:
                    raise ConnectionAbortedError
                yield f"data: {frame if isinstance(frame, str) else json.dumps(frame)}\n\n"

        return StreamingResponse(frames(), media_type="text/event-stream")

    with serving(app) as root:
        yield f"{root}/agent"


@pytest.mark.parametrize(
    ("word", "severity", "rule", "frame", "data"),
    [
        ("nostart", "break", "not-started", 2, "TEXT_MESSAGE_CONTENT"),
        ("badpatch", "break", "patch-failed", 2, "/no/x"),
        ("garbage", "break", "unreadable-frame", 5, "oops"),
        ("snake", "break", "unreadable-frame", 2, "message_id"),
        ("cut", "break", "run-not-ended", 3, "TEXT_MESSAGE_CONTENT"),
        ("empty", "break", "run-not-ended", 0, ""),
        ("table", "contract", "tool-contract", 3, ""),
        ("unknown", "note", "unknown-event", 2, "FUTURE_EVENT"),
    ],
)
def test_a_finding_has_its_frame_rule_and_fix(gentui, url, word, severity, rule, frame, data):
    result = gentui("check", url, "-m", word, "--json")
    document = json.loads(result.out)
    (finding,) = document["findings"]
    assert (result.code, document["ok"]) == ((1, False) if severity == "break" else (0, True))
    assert (finding["severity"], finding["rule"], finding["frame"]) == (severity, rule, frame)
    assert data in finding["data"] and finding["fix"]
    assert gentui("check", url, "-m", word, "--strict").code == 1


def test_the_text_goes_on_after_a_failure_and_stays_text(gentui, url):
    result = gentui("check", url, "-m", "garbage", "-m", "badpatch", "--token", "s3cret-token")
    assert 'break: patch-failed (turn 2 "badpatch", run 2, frame 2, 3 times)' in result.out
    assert "4 protocol breaks" in result.out
    assert "\x1b" not in result.out and "s3cret" not in result.out


def test_a_clean_backend_passes(gentui, url):
    result = gentui("check", url, "--strict")
    assert (result.code, result.out) == (0, "No findings in 5 frames of 1 run.\n")


def test_the_demo_passes(gentui):
    assert gentui("check", "demo", "-m", "tour", "--approve", "--strict").code == 0


def test_a_question_is_answered_only_on_request(gentui, agent):
    result = gentui("check", agent.url, "-m", "delete a", "-m", "hello")
    assert (result.code, agent.payloads, "--approve" in result.err) == (0, [], True)
    gentui("check", agent.url, "-m", "delete a", "--reject")
    assert agent.payloads == [{"approved": False}]


def test_the_agents_own_failure_is_no_break(gentui, agent):
    result = gentui("check", agent.url, "-m", "fail")
    assert (result.code, "note: run-error" in result.out) == (0, True)


@pytest.mark.parametrize(("target", "code", "says"), [("{}/wrong", 1, "404"), ("nonsense", 2, "not a target")])
def test_no_stream_is_never_a_pass(gentui, url, target, code, says):
    result = gentui("check", target.format(url), "--json")
    document = json.loads(result.out)
    assert (result.code, document["ok"], says in document["error"]) == (code, False, True)


@pytest.mark.parametrize("ran", [[], events.result("c", "gone")], ids=["refused", "after the tool"])
def test_a_run_that_fails_on_our_answer_fails_the_check(gentui, ran):
    def reply(request):
        if request.get("resume"):
            return [events.STARTED, *ran, events.event("RUN_ERROR", message="bad answer")]
        return events.run(*events.tool("delete", {}, id="c"), interrupts=[events.interrupt("i", "c")])

    with stress_backend(reply) as server:
        result = gentui("check", server.url, "--approve")
    assert (result.code, "break: answer-failed" in result.out, "bad answer" in result.out) == (1, True, True)


def test_a_client_that_raises_is_never_a_pass(gentui, url, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    result = gentui("check", url.replace("http", "https"))
    assert (result.code, "SSL_CERT_FILE" in result.err) == (1, True)


def test_a_rule_that_needs_no_repair_fails_the_check(gentui):
    with stress_backend(lambda request: events.run(*events.text("hi"), runId="other")) as server:
        result = gentui("check", server.url)
    assert (result.code, "break: wrong-run-id" in result.out) == (1, True)


def test_ids_that_are_not_the_requests_get_a_note(gentui):
    with stress_backend(lambda request: events.run(*events.text("hi"))) as server:
        result = gentui("check", server.url)
    assert (result.code, "note: ids-not-echoed" in result.out) == (0, True)
