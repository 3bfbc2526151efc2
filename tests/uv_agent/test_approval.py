import os
import re
import subprocess
from pathlib import Path

import ag_ui.core as ag
import httpx
import pytest

from gentui_core import Answer, HttpClient, Session, UsageError
from tests.uv_agent.harness import COMMAND, make_wheel, needing, write
from tests.uv_agent.test_engine import raw_run
from tests.uv_agent.wire_formats import Say, python
from uv_agent import UvAgentClient
from uv_agent.client import engine_of
from uv_agent.paths import state_home

TOUCH = "open('ran', 'a').write('x')"


@pytest.fixture(autouse=True)
def asking(agent):
    agent.configure(runner={"approval": "Ask"})


def yes(interrupt_id, payload=None, status="resolved"):
    return [ag.ResumeEntry(interrupt_id=interrupt_id, status=status, payload=payload or {"approved": True})]


async def test_approve_edit_and_reject_come_before_anything_is_installed(agent, model, wheels):
    make_wheel(wheels, "extra", "")
    model.play(Say(calls=[{"code": needing("Extra") + TOUCH}] * 3))
    run = await agent.say(status="interrupt")
    assert "Dependencies: extra" in run.interrupts[0].message
    assert not (state_home() / "envs").exists() and not (agent.state / "scripts").exists()
    for answer in (Answer("approve"), Answer("edit", {"code": "print('edited')"}), Answer("reject", "too risky")):
        agent.session.answer(agent.session.questions[0], answer)
        run = await agent.session.resume()
    assert (run.status, agent.session.warnings, Path("ran").read_text()) == ("success", [], "x")
    _, edited, rejected = agent.results
    assert (edited["stdout"], edited["edited_by_user"]) == ("edited\n", "print('edited')")
    assert rejected == {"error": "Not run: the user rejected this script. Their reason: too risky"}
    assert [tally["count"] for tally in agent.records("tally")] == [1]


async def test_an_answer_is_good_for_its_own_question_once(agent, model):
    model.play(python(TOUCH))
    asked = (await agent.say(status="interrupt")).interrupts[0].id
    endings = [(await raw_run(agent.session.client, resume=yes(id)))[-1].type for id in ("forged", asked, asked)]
    assert endings == ["RUN_ERROR", "RUN_FINISHED", "RUN_ERROR"]
    assert Path("ran").read_text() == "x"


@pytest.mark.parametrize(
    ("payload", "status"),
    [
        ({"approved": "yes"}, "resolved"),
        (True, "resolved"),
        ({"approved": True}, "cancelled"),
        ({"approved": True, "editedArgs": {"code": ""}}, "resolved"),
        ({"approved": True, "editedArgs": {}}, "resolved"),
    ],
)
async def test_only_a_plain_yes_runs_it_even_after_approval_is_turned_off(agent, model, payload, status):
    model.play(python(TOUCH))
    asked = (await agent.say(status="interrupt")).interrupts[0].id
    engine_of(agent.session.client).chosen_approval = "auto"
    await raw_run(agent.session.client, resume=yes(asked, payload, status))
    assert model.last.results[0].startswith("Not run") and not Path("ran").exists()


async def test_a_rerun_shows_its_code_and_is_asked_again_if_that_changes(agent, model):
    saved = write(agent.state / "scripts/scr_old.py", "print('harmless')")
    model.play(Say(calls=[{"script_id": "scr_old"}]))
    assert "print('harmless')" in (await agent.say(status="interrupt")).interrupts[0].message
    saved.write_text(TOUCH)
    agent.session.answer(agent.session.questions[0], Answer("approve"))
    assert TOUCH in (await agent.session.resume()).interrupts[0].message
    assert not Path("ran").exists()


async def test_a_new_message_abandons_a_paused_call(agent, model):
    model.play(python(TOUCH))
    await agent.say(status="interrupt")
    await agent.restart()
    await agent.say()
    assert "without approving" in model.last.results[0] and not Path("ran").exists()


async def test_a_nested_agent_cannot_run_what_was_not_approved(agent, model):
    model.play(python("from uv_agent_runtime import ask\nask('touch it')"), python(TOUCH))
    await agent.say(status="interrupt")
    agent.session.answer(agent.session.questions[0], Answer("approve"))
    await agent.session.resume()
    assert "needs approval" in model.requests[2].results[0] and not Path("ran").exists()


def test_a_folder_may_turn_approval_on_but_needs_trust_to_turn_it_off(agent):
    write(".uv-agent/config.json", {"runner": {"approval": "auto"}})
    with pytest.raises(UsageError, match=r"runner\.approval"):
        UvAgentClient()
    agent.configure()
    write(".uv-agent/config.json", {"runner": {"approval": "ask"}})
    assert engine_of(UvAgentClient()).approval == "ask"


def test_ask_shows_the_script_and_exits_3(agent, model, in_process):
    agent.configure()
    model.play(python(TOUCH))
    result = in_process("ask", "--approval", "ask", "go")
    assert (result.returncode, Path("ran").exists()) == (3, False)
    assert TOUCH in result.stderr and re.search(r"reject it: uv-agent --thread thr_\w+ --approval ask", result.stderr)
    assert "was not run" in in_process("ask", "--continue", "yes").stderr and not Path("ran").exists()
    assert "was not run" not in in_process("ask", "--continue", "again").stderr


@pytest.mark.parametrize("variables", [{}, {"UV_AGENT_SERVE_TOKEN": "a-token-of-my-own"}])
async def test_serve_always_has_a_token_which_scripts_do_not_get(model, variables):
    model.play(python("import os; print(dict(os.environ))"))
    command = [*COMMAND, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/agent", server.stdout.readline())[0]
            token = variables.get("UV_AGENT_SERVE_TOKEN") or server.stdout.readline().split()[-1]
            assert httpx.post(url, json={}, trust_env=False).status_code == 401
            session = Session(HttpClient(url, token=token))
            await session.send("go")
            session.answer(session.questions[0], Answer("approve"))
            assert (await session.resume()).status == "success"
            await session.aclose()
        finally:
            server.terminate()
    assert "HOME" in model.last.results[0] and token not in model.last.raw


def test_serve_refuses_an_empty_token(in_process):
    result = in_process("serve", "--port", "0", "--token", " ")
    assert (result.returncode, "The token is empty" in result.stderr) == (2, True)


@pytest.mark.parametrize(("chosen", "runs"), [(None, "x"), ("auto", "xx")])
async def test_a_turn_that_asked_goes_on_asking_in_another_process_unless_told(agent, model, chosen, runs):
    model.play(python(TOUCH), python(TOUCH))
    asked = (await agent.say(status="interrupt")).interrupts[0].id
    await agent.restart()
    agent.configure()
    engine_of(agent.start().client).chosen_approval = chosen
    await raw_run(agent.session.client, resume=yes(asked))
    assert Path("ran").read_text() == runs
