"""However a surface arrives, it is one entry that builds up and changes in place."""

import json

import pytest

from gentui_core import FrontendTool, Observer, Session
from gentui_core.a2ui import sources
from gentui_core.conversation.chat import Chat
from gentui_core.conversation.entries import Surface
from gentui_core.testing import ScriptedClient
from tests.support.entries import agent_finished, agent_started, check_entries, outline
from tests.support.events import STARTED, event, interrupt, result, run, text, tool
from tests.support.surfaces import activity, column, create, delete, envelope, label, set_data, surface, update

PARTS = column(label("a", "One"), label("b", "Two"), label("c", "Three"))
FORM = surface(PARTS, {"n": 1})
ARGS = {"surfaceId": "s", "components": PARTS, "data": {"n": 1}}
RENDER = FrontendTool("render_a2ui", "")


async def played(*scripts, tools=(), observer=None):
    session = Session(ScriptedClient(*scripts), tools=tools)
    if observer:
        session.observe(observer(session))
    while len(session.client.inputs) < len(scripts):
        await session.send("go")
    check_entries(session.conversation)
    assert [warning for warning in session.warnings if warning.rule == "skipped-record"] == []
    return session


def shown(session, id="s"):
    return session.conversation.surfaces.by_id[id]


def surfaces(session):
    return [entry for entry in session.conversation.entries if isinstance(entry, Surface)]


def pieces(args, size, id="inner"):
    whole = args if isinstance(args, str) else json.dumps(args)
    deltas = [whole[start : start + size] for start in range(0, len(whole), size)]
    start, _, end = tool("render_a2ui", "", id=id)
    return [start, *(event("TOOL_CALL_ARGS", toolCallId=id, delta=delta) for delta in deltas), end]


def brings(messages, name="show", **tags):
    return tool(name, {}, envelope(messages), **tags)


def status(name):
    return {**activity([]), "content": {"status": name}}


def patch(op, path, **fields):
    operation = {"op": op, "path": f"/a2ui_operations/{path}", **fields}
    return event("ACTIVITY_DELTA", messageId="activity", activityType="a2ui-surface", patch=[operation])


class Sizes(Observer):
    """Notes how many components each surface has, whenever that changes."""

    def __init__(self, session):
        self._session = session
        self._session.sizes = [[]]

    def changed(self, item):
        sizes = [len(each.messages[1]["updateComponents"]["components"]) for each in surfaces(self._session)]
        if sizes != self._session.sizes[-1]:
            self._session.sizes.append(sizes)


@pytest.mark.parametrize(
    "steps",
    [
        brings(FORM),
        tool("show", {}, json.dumps(envelope(FORM))),
        tool("show", {}, json.dumps({"result": envelope(FORM)})),
        tool("render_a2ui", ARGS),
        tool("render_a2ui", {**ARGS, "components": json.dumps(PARTS)}),
        pieces(dict(reversed(ARGS.items())), 3),
        [status("building"), activity(FORM[:2]), activity(FORM)],
        [activity(FORM[:1]), patch("add", "-", value=FORM[1]), patch("add", "-", value=FORM[2])],
        [activity([*FORM, set_data(5, "/n")]), patch("remove", "3")],
    ],
)
async def test_each_source_gives_the_same_surface(steps):
    session = await played(run(steps))
    [only] = surfaces(session)
    assert (only.messages, only.building) == (FORM, False)
    assert session.conversation.surfaces.by_id == {"s": only}
    assert session.conversation.surfaces.changed_by(session.conversation.items[1]) == [only]


@pytest.mark.parametrize("args", [ARGS, dict(reversed(ARGS.items()))])
async def test_a_streamed_call_builds_its_surface_up(args):
    session = await played(run(pieces(args, 1)), observer=Sizes)
    assert session.sizes == [[], [1], [2], [3], [4]]


@pytest.mark.parametrize("size", [1, 7, 10_000])
async def test_a_call_that_is_cut_short_leaves_its_whole_components(size):
    parts = column(*(label(f"n{number}", "word") for number in range(60)))
    cut = json.dumps({"surfaceId": "s", "components": parts})[:-20]
    session = await played([STARTED, pieces(cut, size)[:-1]])
    assert (shown(session).messages[1], shown(session).building) == (update(parts[:-1]), False)


@pytest.mark.parametrize("keys", [("surfaceId", "components", "data"), ("components", "surfaceId", "data")])
async def test_a_surface_stays_until_its_replacement_is_whole(keys):
    args = {"surfaceId": "s", "components": PARTS[:3], "data": {"n": "x" * 200}}
    cut = json.dumps({key: args[key] for key in keys})[:-5]
    session = await played(run(brings(FORM)), [STARTED, pieces(cut, 2)[:-1]])
    assert [each.messages for each in surfaces(session)] == [FORM]


async def test_behind_the_middleware_all_three_sources_make_one_surface():
    inner = pieces(ARGS, 40)
    middle = len(inner) // 2
    steps = [
        tool("generate_a2ui", {}, id="outer"),
        [inner[0], status("building"), *inner[1:middle], activity([create(), update(PARTS[:2])])],
        [*inner[middle:], activity(FORM)],
        result("outer", envelope(FORM)),
    ]
    session = await played(run(*steps), "ok", observer=Sizes)
    assert max(map(len, session.sizes)) == 1
    assert [] not in session.sizes[1:]
    assert shown(session).messages == FORM
    assert [message.role for message in session.client.inputs[1].messages] == ["user", "assistant", "tool", "user"]


async def test_an_activity_that_gives_up_takes_its_attempt_back():
    session = await played(run(activity(FORM), status("failed")))
    assert surfaces(session) == []


async def test_an_activity_that_is_sent_again_and_again_does_not_pile_up():
    again = [activity([set_data(number, "/n")]) for number in range(50)]
    session = await played(run(brings(FORM), again))
    assert shown(session).messages == [*FORM, set_data(49, "/n")]


async def test_a_surface_is_updated_in_place_and_made_anew_once_it_was_deleted():
    session = await played(run(brings(FORM)), run(brings([set_data(2, "/n")])))
    assert outline(session.conversation) == ["[show]", "{s}", "[show]"]
    assert shown(session).messages == [*FORM, set_data(2, "/n")]
    session = await played(run(brings(FORM)), run(brings([delete()]), brings([delete()])), run(brings(FORM)))
    assert outline(session.conversation) == ["[show]", "{s deleted}", "[show]", "[show]", "[show]", "{s}"]


@pytest.mark.parametrize("renamed", [(), ("id",), ("id", "call")])
@pytest.mark.parametrize("first", [brings(FORM), tool("render_a2ui", ARGS), [activity(FORM)]])
async def test_a_snapshot_of_the_history_applies_nothing_again(first, renamed):
    session = await played(run(first, brings(surface(PARTS, id="t"))), run(brings([set_data(2, "/n"), delete("t")])))
    before = [(each, each.revision) for each in surfaces(session)]
    for _ in range(2):
        wires = json.loads(json.dumps(session.conversation.to_wire()))
        for wire in wires:
            wire["id"] += "+" if "id" in renamed else ""
            for call in wire.get("toolCalls", ()):
                call["id"] += "+" if "call" in renamed else ""
            if "toolCallId" in wire and "call" in renamed:
                wire["toolCallId"] += "+"
        session.client = ScriptedClient(run(event("MESSAGES_SNAPSHOT", messages=wires)))
        await session.send("go")
        assert [(each, each.revision) for each in surfaces(session)] == before


async def test_a_result_that_is_sent_again_under_another_id_applies_nothing_again():
    session = await played(run(brings(FORM, id="c"), brings([set_data(2, "/n")]), result("c", envelope(FORM))))
    assert shown(session).messages == [*FORM, set_data(2, "/n")]


async def test_a_result_that_only_the_snapshot_has_in_full_is_read():
    said = {"id": "r", "role": "tool", "toolCallId": "c", "content": envelope(FORM)}
    call = {"id": "c", "type": "function", "function": {"name": "show", "arguments": "{}"}}
    snapshot = event("MESSAGES_SNAPSHOT", messages=[{"id": "c", "role": "assistant", "toolCalls": [call]}, said])
    session = await played(run(tool("show", {}, "...", id="c"), snapshot))
    assert shown(session).messages == FORM


async def test_a_sub_agents_surface_is_in_its_card():
    work = [agent_started("x", "c"), *brings(FORM, subagentRunId="x"), *text("Done", subagentRunId="x")]
    session = await played(run(tool("ask", {}, id="c"), work, agent_finished("x"), result("c", envelope(FORM))))
    assert outline(session.conversation)[:4] == ["<x done>", "  [show]", "  {s}", "  Done"]
    assert len(surfaces(session)) == 1


async def test_a_retry_undoes_its_turn_each_time():
    changes = run(brings([set_data(2, "/n"), delete("t")]), brings(surface(PARTS, id="t")), activity([set_data(3)]))
    session = await played(run(brings(surface(PARTS, id="t")), activity(FORM)), changes)
    first = surfaces(session)[:2]
    for scripts in (changes, changes, "nothing"):
        session.client = ScriptedClient(scripts)
        await session.retry()
    assert set(session.conversation.surfaces.by_id.values()) == set(first)
    assert [(each.messages, each.deleted) for each in first] == [(surface(PARTS, id="t"), False), (FORM, False)]
    assert [each.dropped for each in surfaces(session)[2:]] == ["replaced by a retry"] * 3


async def test_a_retry_may_bring_an_earlier_activity_the_same_change():
    changed = [*FORM, set_data(2, "/n")]
    session = await played(run(activity(FORM)), run(activity(changed)))
    await session.retry()
    assert shown(session).messages == changed


async def test_a_branch_has_the_surface_as_it_was():
    chat = Chat(Session(ScriptedClient(run(brings(FORM)), run(brings([delete()])))))
    for _ in range(2):
        chat.send("go")
        await chat.wait()
    await chat.branch(2)
    assert shown(chat.session).messages == FORM


@pytest.mark.parametrize("outer", ["generate_a2ui", "design"])
async def test_a_call_that_a_tool_makes_itself_is_not_answered_or_sent_back(outer):
    steps = [tool(outer, {}, id="outer"), tool("render_a2ui", ARGS), result("outer", envelope(FORM))]
    session = await played(run(*steps), tools=[RENDER])
    await session.send("more")
    assert [message.role for message in session.client.inputs[1].messages] == ["user", "assistant", "tool", "user"]
    assert len(surfaces(session)) == 1


@pytest.mark.parametrize(
    ("ending", "kept"), [(envelope(FORM), ["s"]), (json.dumps({"code": "a2ui_recovery_exhausted"}), [])]
)
async def test_the_attempts_that_a_generator_has_given_up_are_taken_out(ending, kept):
    attempts = [tool("render_a2ui", {**ARGS, "surfaceId": id}) for id in ("first", "first", "s")]
    session = await played(run(tool("generate_a2ui", {}, id="outer"), *attempts, result("outer", ending)))
    assert [each.id for each in surfaces(session)] == kept


@pytest.mark.parametrize("other", ["generate_a2ui", "show"])
@pytest.mark.parametrize("order", [1, -1])
async def test_a_call_beside_another_in_one_reply_is_answered(other, order):
    calls = [tool(other, {}, id="other"), tool("render_a2ui", {**ARGS, "surfaceId": "own"}, id="own")][::order]
    for start, *_ in calls:
        start["parentMessageId"] = "reply"
    session = await played(run(*calls, result("other", envelope(FORM))), "ok", tools=[RENDER])
    answered = [message.tool_call_id for message in session.client.inputs[1].messages if message.role == "tool"]
    assert sorted(answered) == ["other", "own"]
    assert list(session.conversation.surfaces.by_id) == ["own", "s"]


async def test_an_open_call_is_acknowledged_without_a_run_unless_it_waits_for_the_user():
    session = await played(run(tool("render_a2ui", ARGS)), "ok")
    assert session.client.inputs[1].messages[2].content == '{"status":"rendered"}'
    session = await played(run(tool("render_a2ui", ARGS, id="c"), interrupts=[interrupt("i", "c")]))
    assert session.conversation.calls["c"].result is None


async def test_a_long_call_is_parsed_a_bounded_number_of_times(monkeypatch):
    read = []
    parse = sources.arguments_so_far
    monkeypatch.setattr(sources, "arguments_so_far", lambda text: read.append(len(text)) or parse(text))
    args = json.dumps({"surfaceId": "s", "components": [label(str(number), "x" * 50) for number in range(1000)]})
    await played(run(pieces(args, 100)))
    assert len(args) < sum(read) < 20 * len(args)


async def test_an_open_call_beside_one_that_is_asked_about_has_its_result_too():
    session = await played(run(tool("render_a2ui", ARGS, id="c"), tool("delete", {})))
    assert [question.message for question in session.questions] == ["Run delete?"]
    assert session.conversation.calls["c"].status == "done"
