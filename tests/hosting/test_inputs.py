"""State, context, props and files reach each framework's tools or model, or a notice says why not."""

import asyncio
import base64
import hashlib
import json

import pytest
from ag_ui.core import RunAgentInput

from gentui_core import Answer, Attachment, Message
from gentui_core.protocol.wire import frame_text
from tests.hosting.helpers import calls, say, shown
from tests.hosting.steered import found, look, notices, on_each_framework
from tests.support.traces import model_calls

pytestmark = on_each_framework

PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC")
FILES = {
    "image": ("dot.png", PNG),
    "pdf": ("Q3 report (v2).pdf", b"%PDF-1.4\nThe third quarter was good.\n%%EOF\n"),
    "audio": ("hello.wav", b"RIFF\x24\x00\x00\x00WAVEfmt " + bytes(range(64))),
    "text": ("notes.md", "The café opens at nine.\n".encode()),
}


def attachment(kind, folder):
    name, data = FILES[kind]
    (folder / name).write_bytes(data)
    return Attachment.from_file(folder / name)


def last_request(project):
    """The system prompt and the messages of the last model call, as one text."""
    received = project.received()[-1]
    return "\n".join([received["system"], *(text for _, text in received["history"])])


def times_sent(kind, project):
    """How often the last model call had the file. A text file may be its text, under its name."""
    name, data = FILES[kind]
    digest = hashlib.sha256(data).hexdigest()[:12]
    history = project.received()[-1]["history"]
    count = sum(role == "file" and text.endswith(digest) for role, text in history)
    if kind == "text" and name in last_request(project):
        count += last_request(project).count(data.decode())
    return count


async def test_no_notice_is_given_for_what_the_user_never_gave(steered, project):
    session = steered()
    await say(session, "remember teal")
    await say(session, "delete a", "approve")
    assert await look(session, project) == {"state": {"color": "teal"}, "context": {}, "props": {}}
    assert notices(session) == []


async def test_the_first_state_and_each_edit_reach_the_tools(steered, project):
    session = steered(state={"tier": "gold", "cart": ["tea"]})
    assert (await look(session, project))["state"] == {"tier": "gold", "cart": ["tea"]}
    await say(session, "remember teal")
    assert (await look(session, project))["state"] == {"tier": "gold", "cart": ["tea"], "color": "teal"}

    edits = [
        {"tier": "silver", "cart": ["milk"], "color": "teal"},
        {"cart": ["milk"]},
        {"cart": ["milk", "jam"], "tier": "gold"},
        {},
    ]
    for state in edits:
        session.set_state(state)
        assert (await look(session, project))["state"] == state
        assert {key: value for key, value in session.conversation.state.items() if value} == state
    assert notices(session) == []


async def test_an_edit_while_a_question_is_open_reaches_the_approved_call(steered, project, places):
    session = steered(
        state={"tier": "gold", "cart": ["tea"]}, context={"Page": "home"}, forwarded_props={"region": "eu"}
    )
    await say(session, "remember teal")
    assert (await session.send("look later")).status == "interrupt"
    session.set_state({"tier": "silver", "cart": ["milk"]})
    session.context = {"Page": "checkout"}
    session.forwarded_props = {"customer": "u-42"}
    session.answer(session.questions[0], Answer("approve"))
    assert (await session.resume()).status == "success"

    assert found(project)["state"] == {"tier": "silver", "cart": ["milk"]}
    if places["context"] == "tool":
        assert found(project)["context"] == {"Page": "checkout"}
    if places["props"] == "tool":
        assert found(project)["props"] == {"customer": "u-42"}
    assert sum(line.startswith("found ") for line in project.log()) == 1
    assert (await look(session, project))["state"] == {"tier": "silver", "cart": ["milk"]}


@pytest.mark.parametrize(("name", "attribute"), [("context", "context"), ("props", "forwarded_props")])
async def test_context_and_props_arrive_change_and_go_away(steered, project, places, name, attribute):
    session = steered()
    steps = [
        ({"customer": "u-42", "region": "eu-north"}, 1),
        ({"customer": "u-42", "region": "eu-north"}, 1),
        ({"customer": "u-7"}, 2),
        ({}, 2),
    ]
    for given, notice_count in steps:
        setattr(session, attribute, given)
        seen = await look(session, project)
        if places[name] == "tool":
            assert seen[name] == given
        elif places[name] == "model":
            sent = [value for value in ("u-42", "eu-north", "u-7") if value in last_request(project)]
            assert sent == list(given.values())
        assert len(notices(session)) == (notice_count if places[name] == "notice" else 0)
        assert all(name in notice for notice in notices(session))
        assert "u-" not in json.dumps(session.conversation.state)


@pytest.mark.parametrize("kind", FILES)
async def test_a_file_reaches_the_model_now_and_in_a_rebuilt_thread(steered, project, places, kind, tmp_path):
    name, data = FILES[kind]
    arrives = places[kind] == "model"
    session = steered()

    def check():
        assert session.last_run.status == "success", session.last_run.error
        assert times_sent(kind, project) == int(arrives)
        assert "What is this?" in last_request(project)
        assert not [tag for tag in ("[image]", "[document]", "[audio]") if tag in last_request(project)]

    await session.send("What is this?", attachments=[attachment(kind, tmp_path)])
    check()
    await say(session, "look")
    check()
    assert [name in notice for notice in notices(session)] == ([] if arrives else [True])
    await session.retry()
    check()

    items = [item for item in session.conversation.items if isinstance(item, Message) and not item.dropped]
    (sent,) = [item for item in items if item.role == "user" and "What is this?" in item.text]
    assert sent.to_wire()["content"][1]["metadata"]["filename"] == name
    encoded = base64.b64encode(data).decode()
    assert encoded not in json.dumps(session.conversation.state)
    traced = json.dumps([call.messages for call in model_calls(session)])
    assert encoded not in traced
    if arrives and kind != "text":
        assert f'"size": {len(data)}' in traced


async def test_several_files_go_with_no_text_and_twice(steered, project, places, tmp_path):
    kinds = [kind for kind in FILES if places[kind] == "model"]
    session = steered()
    for times in (1, 2):
        run = await session.send("", attachments=[attachment(kind, tmp_path) for kind in FILES])
        assert run.status == "success", run.error
        assert shown(session) == ["Noted."]
        assert [times_sent(kind, project) for kind in kinds] == [times] * len(kinds)


async def test_a_file_and_an_edit_survive_another_thread_and_a_reload(steered, project, places, tmp_path):
    session = steered(state={"tier": "gold", "cart": ["tea"]})
    await session.send("What is this?", attachments=[attachment("image", tmp_path)])
    await say(steered(), "hello")
    await say(session, "remember teal")
    session.set_state({"color": "teal", "cart": ["milk"]})
    session.client.reload()
    assert (await look(session, project))["state"] == {"color": "teal", "cart": ["milk"]}
    assert times_sent("image", project) == int(places["image"] == "model")


async def test_a_url_is_passed_on_or_noticed_and_never_fetched(steered, project):
    connections = []
    server = await asyncio.start_server(lambda reader, writer: connections.append(writer.close()), "127.0.0.1", 0)
    async with server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/dot.png"
        source = {"type": "url", "value": url, "mimeType": "image/png"}
        content = [{"type": "text", "text": "What is this?"}, {"type": "image", "source": source}]
        messages = [{"id": "m", "role": "user", "content": content}]
        request = RunAgentInput.model_validate({"threadId": "with-a-url", "runId": "r", "messages": messages})
        events = [json.loads(frame_text(frame)) async for frame in steered().client.run(request)]
    assert events[0]["type"] == "RUN_STARTED"
    assert events[-1]["type"] == "RUN_FINISHED"
    was_noticed = any(event.get("name") == "gentui.notice" for event in events)
    assert was_noticed != (["file", url] in project.received()[-1]["history"])
    assert connections == []


async def test_a_tools_image_is_a_content_part_and_survives_a_rebuild(steered, project, places):
    if places["tool_image"] != "parts":
        pytest.skip("this framework's results are text")
    session = steered()
    await say(session, "draw")
    (call,) = calls(session)
    text, image = call.result.to_wire()["content"]
    assert "A red dot." in text["text"]
    assert image["type"] == "image"
    assert image["source"] == {"type": "data", "value": base64.b64encode(PNG).decode(), "mimeType": "image/png"}

    await say(session, "hello")
    assert (await session.retry()).status == "success"
    assert times_sent("image", project) == 1
    assert image["source"]["value"] not in json.dumps([call.messages for call in model_calls(session)])
