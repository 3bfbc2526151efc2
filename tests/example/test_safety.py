"""Where a test needs a denied command, it uses `python3`, which is denied as interactive and harms nothing."""

import asyncio
import json
import os
import subprocess
import sys
import tracemalloc

import ag_ui.core as ag
import httpx
import pytest

from example_shell_agent.executor import Blocked, execute
from example_shell_agent.settings import Settings
from gentui_core import Answer
from tests.strands.helpers import Recorder, answer, cards, replies
from tests.support.serving import serving
from tests.support.strands_model import Call, ScriptedModel, echo

APPEND = "$ echo x >> made"
DENIED = "touch made; python3"


def made(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


async def post(url, input, **changes):
    """The last event of the response."""
    body = input.model_copy(update=changes).model_dump(by_alias=True)
    async with httpx.AsyncClient(timeout=60) as client:
        response = await client.post(f"{url}/agent", json=body)
    return json.loads(response.text.strip().rpartition("data: ")[2])


class Lifeline:
    """A pipe that a command's processes hold open, so that its end means that all of them have gone."""

    def __init__(self, folder):
        self.path = folder / "lifeline"
        os.mkfifo(self.path)

    async def held(self):
        self.pipe = await asyncio.to_thread(self.path.open)

    async def dropped(self):
        with self.pipe:
            await asyncio.wait_for(asyncio.to_thread(self.pipe.read), 45)


@pytest.mark.parametrize(
    ("given", "files"),
    [
        ("approve", {"made": "x\n"}),
        (Answer("edit", {"command": "echo y >> edited"}), {"edited": "y\n"}),
        ("reject", {}),
        ("cancel", {}),
        (Answer("custom", {"approved": "true"}), {}),
        (Answer("custom", True), {}),
        (Answer("custom", {"command": "echo y >> edited"}), {}),
        (Answer("custom", {"approved": True, "command": ""}), {}),
        (Answer("custom", {"approved": True, "command": None}), {}),
    ],
)
async def test_only_what_was_approved_runs(chat, url, folder, given, files):
    session = chat(url)
    await session.send(APPEND)
    assert ([q.call.name for q in session.questions], made(folder)) == (["propose_command"], {})
    assert (await answer(session, given)).status == "success"
    assert made(folder) == files


async def test_the_server_keeps_the_command_and_an_approval_fits_one_thread_once(chat, url, folder):
    session, other = chat(url), chat(url)
    seen = Recorder(session)
    await session.send(APPEND)
    await other.send("$ touch other")
    yes = ag.ResumeEntry(interrupt_id=session.questions[0].id, status="resolved", payload={"approved": True})
    history = json.dumps(session.conversation.to_wire()).replace("echo x", "echo changed")
    approval = ag.RunAgentInput(thread_id=session.thread_id, run_id="r", messages=json.loads(history), resume=[yes])
    forged = yes.model_copy(update={"interrupt_id": session.questions[0].call.id})

    assert (await post(url, approval, resume=[forged]))["code"] == "WRONG_INTERRUPT"
    assert (await post(url, approval, thread_id=other.thread_id))["code"] == "WRONG_INTERRUPT"
    assert (await post(url, approval, thread_id="unknown"))["code"] == "STALE_INTERRUPT"
    assert made(folder) == {}

    endings = await asyncio.gather(*(post(url, approval) for _ in range(3)))
    assert sorted(ending["type"] for ending in endings) == ["RUN_ERROR", "RUN_ERROR", "RUN_FINISHED"]
    await post(url, seen.inputs[0])
    assert (await post(url, approval))["code"] == "WRONG_INTERRUPT"
    assert made(folder) == {"made": "x\n"}


async def test_the_model_can_neither_approve_nor_run_nor_change_a_command(chat, app, folder):
    def propose(command, **more):
        return Call("propose_command", {"command": command, "explanation": "", "risk": "safe", **more}, id="same")

    proposals = [propose("touch one", approved=True), propose("touch two"), Call("run_command", {"command": "touch x"})]
    model = ScriptedModel(Call("shell", {"input": "go"}), proposals, echo)
    with serving(app(model)) as url:
        session = chat(url)
        await session.send("go")
        assert (len(session.questions), made(folder)) == (2, {})
        await answer(session, *("approve" if "one" in q.call.arguments else "reject" for q in session.questions))
    assert made(folder) == {"one": ""}


async def test_a_denied_command_is_not_even_asked_about(chat, url, folder):
    session = chat(url)
    assert (await session.send(f"$ {DENIED}")).status == "success"
    assert (cards(session)[1][2].startswith("BLOCKED: it is interactive"), made(folder)) == (True, {})


async def test_a_denied_edit_is_refused_at_approval(chat, url, folder):
    session = chat(url)
    await session.send(APPEND)
    await answer(session, Answer("edit", {"command": DENIED}))
    assert [card[:2] for card in cards(session)] == [("shell", "done"), ("propose_command", "failed")]
    assert (replies(session)[0].startswith("BLOCKED"), made(folder)) == (True, {})


async def test_the_executor_checks_for_itself(folder):
    with pytest.raises(Blocked):
        await execute(DENIED, Settings(shell_cwd=folder))
    assert made(folder) == {}


async def test_every_command_starts_in_the_same_folder(folder):
    settings = Settings(shell_cwd=folder)
    await execute("cd ..", settings)
    assert await execute("pwd; exit 3", settings) == {
        "command": "pwd; exit 3",
        "exit_code": 3,
        "timed_out": False,
        "truncated": False,
        "output": f"{folder}\n",
    }


async def test_a_folder_that_has_gone_is_reported(folder):
    assert "could not start" in (await execute("pwd", Settings(shell_cwd=folder / "gone")))["output"]


def test_a_command_cannot_read_the_servers_stdin():
    program = """
import asyncio
from example_shell_agent.executor import Settings, execute
print(repr(asyncio.run(execute("cat", Settings()))["output"]))
"""
    done = subprocess.run([sys.executable, "-c", program], input="typed", capture_output=True, text=True)
    assert done.stdout == "''\n"


async def test_no_key_is_in_a_commands_environment(monkeypatch):
    for name in ("OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "GENTUI_TOKEN", "NEXT_PROVIDER"):
        monkeypatch.setenv(name, "hush-hush")
    output = (await execute("env", Settings()))["output"]
    assert "PATH=" in output and "hush-hush" not in output


async def test_a_flood_of_output_fills_neither_the_result_nor_memory():
    tracemalloc.start()
    try:
        result = await execute("yes | head -c 40000000; echo end", Settings(shell_max_output=100))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result["truncated"] and result["output"].endswith("end\n") and len(result["output"]) < 200
    assert peak < 10_000_000


async def test_a_timeout_kills_the_whole_group(folder):
    lifeline = Lifeline(folder)
    settings = Settings(shell_cwd=folder, shell_timeout=2)
    run = asyncio.create_task(execute("sleep 90 > lifeline & wait", settings))
    await lifeline.held()
    await lifeline.dropped()
    assert ((await run)["timed_out"], (await run)["exit_code"]) == (True, None)


async def test_a_disconnect_kills_the_whole_group_and_the_thread_goes_on(chat, app, folder):
    lifeline = Lifeline(folder)
    with serving(app(shell_timeout=600)) as url:
        session = chat(url)
        await session.send("$ sleep 90 > lifeline & wait")
        run = asyncio.create_task(answer(session, "approve"))
        await lifeline.held()
        session.stop()
        await lifeline.dropped()
        await run
        await session.send("$ true")
        await answer(session, "approve")
    assert replies(session) == ["The command ended with exit code 0."]


async def test_fifty_threads_at_once_do_not_mix(chat, url, folder):
    sessions = [chat(url, send_history=False) for _ in range(50)]
    await asyncio.gather(*(s.send(f"$ echo {n} | tee -a {n}") for n, s in enumerate(sessions)))
    await asyncio.gather(*(answer(s, "reject" if n % 5 == 0 else "approve") for n, s in enumerate(sessions)))
    assert made(folder) == {str(n): f"{n}\n" for n in range(50) if n % 5}
    for n, session in enumerate(sessions):
        outputs = [json.loads(result)["output"] for name, _, result in cards(session) if name == "run_command"]
        assert outputs == ([f"{n}\n"] if n % 5 else [])
