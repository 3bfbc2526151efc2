"""Recordings of a real Session, and their exports."""

import asyncio
import base64
import json
from pathlib import Path

from ag_ui.core import Interrupt

from gentui.cli import main
from gentui_core import Answer, Attachment, Emitter, Session
from gentui_core.adapter import Tracer
from gentui_core.contract import CHART_TYPES
from gentui_core.journal.writer import Journal
from gentui_core.testing import ScriptedClient
from tests.support.events import event, run, text, tool


def record(conversation, *scripts, target="agent"):
    """Write talk.jsonl, from what `conversation` does with a Session."""

    async def hold():
        session = Session(ScriptedClient(*scripts))
        journal = Journal(Path("talk.jsonl"), target=target)
        session.observe(journal)
        await conversation(session)
        journal.close()

    Path("talk.jsonl").unlink(missing_ok=True)
    asyncio.run(hold())


def record_turn(*steps, message="go", **options):
    record(lambda session: session.send(message), run(*steps), **options)


def exported(suffix):
    assert main(["export", "talk", f"talk.{suffix}", "--force"]) == 0
    return Path(f"talk.{suffix}").read_text(encoding="utf-8")


def record_every_field(say):
    """Record a conversation in which each field that anyone else writes holds `say(NAME)`. Returns those names."""
    names = []

    def field(name):
        names.append(name)
        return say(name)

    def calls(emit):
        series = [{"name": field("series"), "values": [1, 2]}]
        chart = {"title": field("chart"), "x": [field("x"), "b"], "x_label": field("axis"), "series": series}
        command = {"command": field("ran"), "output": field("output"), "exit_code": 1}
        for number, (name, arguments, result) in enumerate(
            [
                (field("tool"), {field("key"): field("argument")}, field("result")),
                ("cut", f'{{"a": "{field("unfinished")}', json.dumps([{field("column"): field("cell")}])),
                ("show_table", {"title": field("table"), "columns": [field("head")], "rows": [[field("row")]]}, "ok"),
                ("todo_write", {"todos": [{"content": field("task"), "status": field("progress")}]}, "ok"),
                ("propose_command", {"command": field("proposed"), "explanation": field("why")}, "ok"),
                ("run_command", {}, json.dumps(command)),
                *(("show_chart", {**chart, "type": kind}, "ok") for kind in CHART_TYPES),
            ]
        ):
            yield emit.tool_call(f"c{number}", name, arguments)
            yield emit.tool_result(f"c{number}", result)

    def first(input):
        emit = Emitter(input)
        yield emit.start()
        _report_model_call(field)
        yield emit.reasoning(field("reasoning"))
        yield emit.step_start(step := field("step"))
        yield emit.text(field("reply"))
        yield emit.step_end(step)
        yield from calls(emit)
        yield emit.tool_call("live", "watch", {})
        yield emit.tool_output("live", field("printed"))
        yield emit.subagent_start("helper", field("agent"), description=field("description"))
        yield emit.text(field("aside"), agent="helper")
        yield emit.subagent_end("helper", error=field("failure"))
        yield emit.activity("a", field("activity"), {"a": field("content")})
        yield emit.notice(field("notice"))
        yield emit.state({"a": say("state")})
        yield emit.tool_call("asked", "delete", {"code": field("code"), "path": field("subject")})
        question = Interrupt(id="q", reason="tool_call", tool_call_id="asked", message=field("question"))
        yield emit.finish(interrupts=[question])

    def second(input):
        emit = Emitter(input)
        return [emit.start(), emit.tool_result("asked", "ok"), emit.error(field("error"))]

    async def conversation(session):
        svg = f"<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'>{say('picture')}</svg>"
        await session.send(field("user"), attachments=[Attachment(field("file"), "image/svg+xml", svg.encode())])
        session.answer(session.questions[0], Answer("custom", {"note": field("answer")}))
        await session.resume()

    record(conversation, first, second, target=field("target"))
    return names


PAGE_ONLY = ("state", "picture", "span", "system", "prompt", "definition", "completion", "setting")


def _report_model_call(field):
    def message(role, name):
        return {"role": role, "parts": [{"type": "text", "content": field(name)}]}

    sent = {
        "system": field("system"),
        "messages": [message("user", "prompt")],
        "tools": [{"name": "f", "description": field("definition")}],
        "settings": {"stop": field("setting")},
    }
    call = Tracer().start("model", field("span"), describe=lambda: sent)
    call.end(lambda: {"output": [message("assistant", "completion")]})


def file_result(name, mime_type, data):
    """A call whose result is one file."""
    source = {"type": "data", "mimeType": mime_type, "value": base64.b64encode(data).decode()}
    part = {"type": "document", "source": source, "metadata": {"filename": name}}
    return [*tool("draw", {}, id=name), event("TOOL_CALL_RESULT", messageId=name, toolCallId=name, content=[part])]


def reply(words):
    record_turn(text(words))
