"""What an earlier `uv-agent` stored works with today's."""

import base64
import shutil
from pathlib import Path

import pytest

from tests.uv_agent.conftest import in_process, shared_by_scripts, shared_environments  # noqa: F401
from tests.uv_agent.screens import opened
from tests.uv_agent.wire_formats import Say, python

pytestmark = pytest.mark.usefixtures("upgraded")


@pytest.fixture
def uv_agent(in_process):  # noqa: F811
    return in_process


def stored(pattern):
    return sorted(Path.home().glob(f".uv-agent/projects/*/{pattern}"))


def thread_titled(title):
    [path] = [path for path in stored("threads/*.jsonl") if f'"title":"{title}"' in path.read_text(encoding="utf-8")]
    return path


def price():
    return int(Path("price.txt").read_text())


@pytest.mark.parametrize(
    ("level", "api", "printed"),
    [("small", "chat_completions", 11), ("medium", "anthropic_messages", 12), ("large", "responses", 13)],
)
def test_a_thread_goes_on_with_its_history(uv_agent, model, level, api, printed):
    thread = thread_titled(f"Raise the price, {level}")
    before = thread.read_bytes()
    done = uv_agent("ask", "--thread", thread.stem, "--level", level, "And now?")
    assert (done.returncode, done.stdout) == (0, "done\n")
    [request] = model.requests
    assert request.api == api
    assert request.said == [f"Raise the price, {level}", "And now?"]
    assert [text.splitlines()[0] for text in request.printed] == [f"The price is {printed}"]
    for text in ("price.write_text", "I raised the price.", "Prices are whole numbers."):
        assert text in request.raw
    # Claude's thinking is signed against the release's system prompt, so the API would refuse it under today's.
    assert ("One more will do." in request.raw) == (api != "anthropic_messages")
    assert thread.read_bytes().startswith(before)


def test_a_threads_image_is_sent_again(uv_agent, model):
    assert uv_agent("ask", "--thread", thread_titled("Look at the logo").stem, "And now?").returncode == 0
    assert base64.b64encode(Path("logo.png").read_bytes()).decode() in model.last.raw


def test_both_configs_hold_and_the_folder_is_still_trusted(uv_agent, model):
    assert uv_agent("ask", "--level", "large", "Hello").returncode == 0
    assert (model.last.body["model"], model.last.body["reasoning"]["effort"]) == ("gpt-5.5", "high")
    assert (model.last.headers["authorization"], model.last.headers["x-team"]) == ("Bearer dummy-key", "shop")
    assert uv_agent("trust", "--revoke").returncode == 0
    assert uv_agent("ask", "Hello").returncode == 2


def test_a_saved_script_and_the_script_of_a_run_log_run_again(uv_agent, model):
    [script] = [path for path in stored("scripts/*.py") if b"price" in path.read_bytes()]
    log = next(path for path in stored("runs/*.jsonl") if b"price" in path.read_bytes())
    model.play(Say(calls=[{"run_id": log.stem}]), Say(calls=[{"script_id": script.stem}]))
    assert uv_agent("ask", "Twice more").returncode == 0
    assert price() == 15


def test_a_script_can_list_the_saved_scripts_and_the_threads(uv_agent, model):
    first, second = stored("scripts/*.py")
    code = "import uv_agent_runtime as rt\nprint(rt.saved_scripts(), rt.list_thread_digests())"
    model.play(python(code))
    assert uv_agent("ask", "What is stored?").returncode == 0
    for text in (first.stem, second.stem, "Raise the price, small", "Start the sale"):
        assert text in model.last.results[-1]


async def test_a_waiting_script_runs_once_it_is_approved(model):
    async with opened(latest=True) as ui:
        await ui.see("Start the sale", "open('sale.txt', 'w')")
        assert not Path("sale.txt").exists()
        model.play(Say("The sale is on."))
        await ui.answer("y")
        await ui.see("The sale is on.")
    assert Path("sale.txt").read_text() == "on"


@pytest.mark.skipif(shutil.which("git") is None, reason="git is not installed")
async def test_a_turn_is_shown_undone_and_redone_from_its_snapshots():
    async with opened((100, 40), thread=thread_titled("Raise the price, large").stem) as ui:
        await ui.see("The price is 13", "I raised the price.", "price.txt")
        await ui.command("/undo", "Undo this turn?")
        await ui.command("", "Undid")
        assert price() == 12
        await ui.command("/redo", "Redo this turn?")
        await ui.command("", "Redid")
        assert price() == 13
