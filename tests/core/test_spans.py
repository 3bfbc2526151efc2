import asyncio
import json
import random
from contextlib import closing
from pathlib import Path

import pytest

from gentui_core import Answer, HttpClient, Session
from gentui_core.adapter import Tracer
from gentui_core.journal.reader import read_journal
from gentui_core.journal.replay import ReplayClient
from gentui_core.journal.writer import Journal
from gentui_core.spans.timeline import timeline
from gentui_core.spans.tokens import Tokens, sum_tokens
from gentui_core.testing import ScriptedClient
from gentui_core.transport.asgi import create_app
from gentui_host import parts
from tests.support.events import interrupt, result, run, text, tool
from tests.support.serving import serving
from tests.support.traces import SYSTEM, TOOLS, TracedAgent, model_calls, spans_of

SAMPLES = Path(__file__).with_name("samples")
PATH = Path("thread.jsonl")


async def journaled(client, *messages, **options):
    session = Session(client)
    with closing(Journal(PATH, **options)) as journal:
        session.observe(journal)
        for message in messages:
            await session.send(message)
    return session


def restored(path=PATH, client=None):
    session = Session(client or ScriptedClient())
    session.restore(read_journal(path).records)
    return session


def sent(session):
    return [(call.system, call.tools, call.messages, call.output, call.tokens) for call in model_calls(session)]


def reporting(*reports, **run_fields):
    """A script that makes these reports, and replies."""

    def script(input):
        for report in reports:
            Tracer().report(report)
        return run(text("ok"), **run_fields)

    return script


async def turn_with(*reports, **run_fields):
    session = Session(ScriptedClient(reporting(*reports, **run_fields)))
    await session.send("go")
    return session.spans.turns[-1]


def model(id, tokens, **fields):
    return {"id": id, "kind": "model", "usage": {"input_tokens": tokens, "output_tokens": 1}, **fields}


def tree(turn, **options):
    return [("  " * row.depth) + row.span.name for row in timeline(turn, **options).rows]


async def test_a_journal_holds_the_trace_and_each_message_once():
    agent = TracedAgent()
    live = await journaled(agent, "one", "two", "three")
    assert [call.messages for call in model_calls(live)] == agent.sent
    assert sent(restored()) == sent(live)
    stored = "".join(line for line in PATH.read_text().splitlines() if '"span"' in line)
    assert [stored.count(words) for words in ("Never guess", "Find an order", "first line of one")] == [1, 1, 1]


async def test_a_thread_that_goes_on_stores_nothing_again():
    agent = TracedAgent()
    await journaled(agent, "one")
    session = restored(client=agent)
    with closing(Journal(PATH)) as journal:
        session.observe(journal)
        await session.send("two")
    assert PATH.read_text().count("Never guess") == 1
    assert [call.messages for call in model_calls(restored())] == agent.sent


async def test_the_journal_grows_with_the_thread_and_not_with_its_square():
    sizes = []
    for turns in (10, 100):
        PATH.unlink(missing_ok=True)
        await journaled(TracedAgent(), *(f"order {number}" for number in range(turns)))
        sizes.append(PATH.stat().st_size)
    assert sizes[1] < 11 * sizes[0]


def test_the_sample_of_the_format_opens():
    session = restored(SAMPLES / "journal-1-spans.jsonl")
    assert [turn.message for turn in session.spans.turns] == ["one", "raise"]
    last = model_calls(session)[-1]
    assert (last.system, last.tools, len(last.messages)) == (SYSTEM, TOOLS, 7)
    assert last.tokens == Tokens(input=1000, output=100, cached=400, reasoning=30)
    assert "KeyError" in list(session.conversation.calls.values())[-1].traceback


@pytest.mark.parametrize("seed", range(5))
async def test_any_histories_come_back_as_they_were_sent(seed):
    """They grow, slide, repeat themselves, are rewritten in the middle, and belong to several agents."""
    chance = random.Random(seed)
    histories = [[], [], []]
    reports = []
    for number in range(60):
        history = chance.choice(histories)
        message = parts.message(chance.choice(["user", "assistant"]), [parts.text(str(chance.randrange(6)))])
        start = chance.choice([len(history), len(history), chance.randint(0, len(history))])
        history[start : start + chance.randrange(3)] = [message] * chance.randrange(3)
        reports.append({"id": str(number), "kind": "model", "start": number, "messages": list(history)})
    live = await journaled(ScriptedClient(reporting(*reports)), "go")
    for session in (live, restored()):
        assert [call.messages for call in model_calls(session)] == [report["messages"] for report in reports]


@pytest.mark.parametrize("seed", range(5))
async def test_no_report_spoils_a_thread(seed):
    chance = random.Random(seed)
    names = [
        "parent",
        "kind",
        "name",
        "start",
        "end",
        "error",
        "call_id",
        "settings",
        "system",
        "messages",
        "tools",
        "output",
        "usage",
        "first_token",
    ]
    values = [None, "", "a", "b", "model", "agent", "tool", -1, 2.5, 1e300, True, [], [None], [{"parts": 1}], {"a": 1}]
    reports = [
        {"id": chance.choice("abcde"), **{name: chance.choice(values) for name in chance.sample(names, 5)}}
        for _ in range(40)
    ]
    live = await journaled(ScriptedClient(reporting(*reports, {"id": 7})), "go")
    for session in (live, restored()):
        assert (session.last_run.status, session.warnings) == ("success", [])
        ids = [row.span.id for row in timeline(session.spans.turns[0], with_gaps=True).rows]
        assert len(ids) == len(set(ids)) > 0


async def test_what_is_nested_too_deeply_is_left_out_alone():
    deep = json.loads("[" * 150 + "]" * 150)
    messages = [parts.message("user", [parts.text("hi")]), parts.message("tool", [parts.tool_result("c", deep)])]
    await journaled(ScriptedClient(reporting(model("m", 1, messages=messages, result=deep))), "go")
    (call,) = model_calls(restored())
    assert call.messages[0] == messages[0]
    assert "nested more than 100" in str(call.messages[1])
    assert "nested more than 100" in call.result


async def test_a_damaged_line_is_shown_as_missing_and_not_as_another_message():
    await journaled(TracedAgent(), "one", "two")
    lines = PATH.read_text().splitlines(keepends=True)
    PATH.write_text("".join("damaged\n" if "Never guess" in line else line for line in lines))
    last = model_calls(restored())[-1]
    assert "missing" in last.system
    assert last.messages[0]["role"] == "missing"
    assert "first line of two" in json.dumps(last.messages[-1])


async def test_without_prompts_a_journal_has_only_times_and_tokens():
    live = await journaled(TracedAgent(settings={"user": "u-42"}), "one", prompts=False)
    assert model_calls(live)[0].system == SYSTEM
    assert not [words for words in ("Never guess", "Find an order", "u-42") if words in PATH.read_text()]
    call = model_calls(restored())[0]
    assert (call.system, call.messages, call.tokens.input) == (None, None, 1000)
    assert "`trace` was false" in call.note


async def test_no_credential_reaches_a_span(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-shop-123456")
    monkeypatch.setenv("AUTH_MODE", "default")
    monkeypatch.setenv("ROLE_SECRET", "assistant")
    settings = {"max_tokens": 5, "extra_headers": {"Authorization": "Bearer hidden-1"}}
    agent = TracedAgent(system="Use sk-shop-123456 or token-of-ours by default.", settings=settings)
    await journaled(agent, "one", secrets=["token-of-ours"])
    call = model_calls(restored())[-1]
    assert call.system == "Use [redacted] or [redacted] by default."
    assert call.settings == {"max_tokens": 5, "extra_headers": {"Authorization": "[redacted]"}}
    assert [message["role"] for message in call.messages] == ["user", "assistant", "tool"]


async def test_a_server_makes_no_spans_for_its_callers():
    with serving(create_app(TracedAgent())) as url:
        session = await journaled(HttpClient(f"{url}/agent"), "one")
        await session.aclose()
    assert session.last_run.status == "success"
    assert "Never guess" not in PATH.read_text()


async def test_a_recording_as_a_target_has_its_trace():
    live = await journaled(TracedAgent(), "one", "raise")
    replayed = Session(ReplayClient(read_journal(PATH)))
    await replayed.send("one")
    await replayed.send("raise")
    assert sent(replayed) == sent(live)
    assert "KeyError" in list(replayed.conversation.calls.values())[-1].traceback


async def test_a_fault_in_describing_a_span_is_noted_and_does_not_reach_the_agent():
    def script(input):
        Tracer().start("model", "m", describe=lambda: {"system": {}["gone"]}).end()
        return run(text("ok"))

    session = Session(ScriptedClient(script))
    assert (await session.send("go")).status == "success"
    (span,) = spans_of(session)
    assert "KeyError: 'gone'" in span.note
    assert (span.kind, span.end is not None) == ("model", True)


async def test_a_late_span_from_another_thread_joins_its_own_turn_and_no_other_thread():
    tracers = []

    def script(input):
        tracers.append(Tracer())
        return run(text("ok"))

    session = Session(ScriptedClient(script, script))
    await session.send("one")
    await session.send("two")
    await asyncio.to_thread(tracers[0].report, model("late", 5))
    assert [list(turn.spans) for turn in session.spans.turns] == [["late"], []]
    session.new_thread()
    tracers[1].report(model("later", 5))
    assert session.spans.turns == []


@pytest.mark.parametrize(
    ("reports", "expected"),
    [
        ([], 30),
        ([model("a", 10), model("b", 20), {**model("agent", 30), "kind": "agent"}], 30),
        ([model("outer", 10), model("inner", 10, parent="outer"), model("b", 25)], 35),
        ([model("a", 10)], 30),
    ],
    ids=["from the events", "not an agent's sum", "not a call reported twice", "a call is missing"],
)
async def test_tokens_are_counted_once(reports, expected):
    turn = await turn_with(*reports, usage=[{"inputTokens": 30, "outputTokens": 2}])
    assert sum_tokens(use.tokens for use in turn.model_uses()).input == expected


async def test_orphans_cycles_and_plumbing_have_a_place():
    def span(name, start, parent, **fields):
        return {"id": name, "name": name, "kind": "step", "start": start, "end": 9, "parent": parent, **fields}

    turn = await turn_with(
        span("child", 3, "loop"),
        span("loop", 2, "root", plumbing=True),
        span("root", 1, "never arrives"),
        span("x", 4, "y"),
        span("y", 5, "x"),
    )
    assert tree(turn) == ["root", "  child", "x", "  y"]


async def test_time_that_no_span_explains_has_a_row():
    turn = await turn_with(
        {"id": "a", "name": "a", "kind": "agent", "start": 0, "end": 10},
        model("m", 1, name="m", parent="a", start=0, end=4),
    )
    gap = timeline(turn, with_gaps=True).rows[2].span
    assert (gap.name, gap.start, gap.end) == ("not traced", 4, 10)


def test_with_no_spans_the_events_make_the_timeline_and_a_wait_is_apart():
    frames = [
        (0, {"kind": "request", "thread_id": "t", "run_id": "1", "messages": [user_message("go")]}),
        *((2, frame) for frame in run(*tool("delete", {}, id="c"), interrupts=[interrupt("i", "c")])),
        (2, {"kind": "end"}),
        (60, {"kind": "request", "thread_id": "t", "run_id": "2", "answers": {"i": {"decision": "approve"}}}),
        (60, run()[0]),
        (61, result("c", "gone")[0]),
        *((64, frame) for frame in run(*text("Done."))[1:]),
        (64, {"kind": "end"}),
    ]
    lines = [{"format": "gentui-journal", "version": 1}]
    for t, line in frames:
        record = line if "kind" in line else {"kind": "frame", "data": json.dumps(line)}
        lines.append({"t": 1000 + t, **record})
    PATH.write_text("".join(json.dumps(line) + "\n" for line in lines))
    (turn,) = restored().spans.turns
    arranged = timeline(turn)
    assert arranged.is_from_events
    assert [(row.span.name, row.span.start - 1000, row.span.end - 1000) for row in arranged.rows] == [
        ("run", 0, 2),
        ("waiting for the agent", 0, 2),
        ("waiting for you", 2, 60),
        ("run", 60, 64),
        ("delete", 60, 61),
        ("waiting for the agent", 61, 64),
        ("reply", 64, 64),
    ]
    assert turn.working_seconds(2000) == 6


async def test_a_question_that_is_open_is_a_wait_with_no_end():
    session = Session(ScriptedClient(run(interrupts=[interrupt("i")]), run(text("ok"))))
    await session.send("go")
    (turn,) = session.spans.turns
    assert [wait.end for wait in timeline(turn).waits] == [None]
    session.answer(session.questions[0], Answer("approve"))
    answered = await session.resume()
    assert [wait.end for wait in timeline(turn).waits] == [answered.started]


def user_message(content):
    return {"id": "u", "role": "user", "content": content}
