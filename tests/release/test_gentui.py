"""What an earlier `gentui` stored, and what its docs told people to write, works with today's."""

import json
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from example_shell_agent.scripted import ScriptedModel
from example_shell_agent.server import make_client
from example_shell_agent.settings import load_settings
from gentui_core import Session
from tests.support.driver import app_started_by, driving

pytestmark = pytest.mark.usefixtures("upgraded")

MESSAGES = ["-m", "the weather", "-m", "now delete", "-m", "thanks, 谢谢"]
RECORDED = ["the weather", "It is clear in Lisbon.", "now delete", "a.txt", "Kept a.txt.", "You said: thanks, 谢谢"]


def started(*arguments):
    return driving(app_started_by(*arguments), (100, 70))


def history(input):
    return [message.model_dump(by_alias=True, exclude_none=True) for message in input.messages]


def without_user_ids(messages):
    """The user's messages get new ids each time that they are sent."""
    return [message | {"id": None} if message["role"] == "user" else message for message in messages]


def printed_by_the_release():
    return json.loads(Path("printed.json").read_text(encoding="utf-8"))


def thread_id_in(journal):
    return json.loads(journal.read_bytes().splitlines()[1])["thread_id"]


def journal_with(text):
    [path] = [path for path in Path.home().glob(".local/state/gentui/threads/*/*.jsonl") if text in path.read_bytes()]
    return path


async def test_a_finished_thread_goes_on_with_its_history_and_state(backend):
    journal = journal_with(b"Lisbon")
    before = journal.read_bytes()
    async with started("staging") as ui:
        await ui.say("/threads weather")
        await ui.see("the weather")
        await ui.press("enter")
        await ui.see(*RECORDED)
        await ui.turn("again")
        assert ui.app.session.warnings == []
    [sent] = backend.inputs
    assert without_user_ids(history(sent)[:-1]) == without_user_ids(printed_by_the_release()["messages"])
    assert (sent.thread_id, sent.state) == (thread_id_in(journal), {"city": "Lisbon"})
    assert journal.read_bytes().startswith(before)
    async with started("staging", "--continue") as ui:
        await ui.see(*RECORDED, "You said: again")


@pytest.mark.parametrize(("key", "approved", "reply"), [("y", True, "Deleted a.txt."), ("n", False, "Kept a.txt.")])
async def test_a_waiting_approval_is_answered(backend, key, approved, reply):
    async with started("staging", "--continue") as ui:
        await ui.see("my size", "The tool said", "The model is down", "please delete", "a.txt")
        assert backend.inputs == []
        await ui.answer(key)
        await ui.see(reply)
        assert ui.app.session.warnings == []
    [sent] = backend.inputs
    assert sent.thread_id == thread_id_in(journal_with(b"please delete"))
    assert [(entry.interrupt_id, entry.payload) for entry in sent.resume] == [("ask-delete", {"approved": approved})]
    results = [message.content for message in sent.messages if message.role == "tool"]
    assert [json.loads(result) for result in results] == [{"columns": 120, "rows": 40}]


async def test_a_threads_last_message_is_retried(backend):
    journal_with(b"Lisbon").touch()
    async with started("staging", "--continue") as ui:
        await ui.see(*RECORDED)
        await ui.turn("/retry")
    [sent] = backend.inputs
    assert without_user_ids(history(sent)) == without_user_ids(printed_by_the_release()["messages"][:-1])


async def test_the_demos_thread_opens_with_its_table():
    async with started("--demo", "--continue") as ui:
        await ui.see("node_modules", "build")


async def test_a_strands_files_thread_goes_on_in_a_child_process():
    """The release ran this agent in its own process."""
    async with started("local", "--continue") as ui:
        await ui.see("Heard(one)")
        await ui.turn("two")
        await ui.see("Heard(one + Heard(one) + two)")


async def test_a_program_that_starts_the_app_finds_its_thread(monkeypatch):
    monkeypatch.setitem(sys.modules, "agent", SimpleNamespace(**runpy.run_path("agent.py")))
    program = runpy.run_path("program.py")
    async with driving(program["ui"].build()) as ui:
        await ui.say("/threads")
        await ui.see("from Python")
        await ui.press("enter")
        await ui.see("Heard(from Python)")
        await ui.turn("two")
        await ui.see("Heard(from Python + Heard(from Python) + two)")


async def test_a_recording_replays(backend):
    async with started("--replay", "chat") as ui:
        await ui.press("end")
        await ui.see(*RECORDED)
    assert backend.inputs == []


@pytest.mark.parametrize("name", ["chat.md", "chat.html"])
def test_a_recording_is_exported(gentui, name):
    assert gentui("export", "chat", name).returncode == 0
    exported = Path(name).read_text(encoding="utf-8")
    assert [text for text in [*RECORDED, "The user wants the sky.", "clear, 21 °C"] if text not in exported] == []


def test_a_recording_as_a_target_prints_what_the_release_printed(gentui):
    done = gentui("run", "chat.jsonl", *MESSAGES, "--reject", "--json")
    then = printed_by_the_release()
    now = json.loads(done.stdout)
    assert done.returncode == 0
    assert set(then) <= set(now)
    assert without_user_ids(now["messages"]) == without_user_ids(then["messages"])
    for key in ("status", "state", "warnings", "error"):
        assert now[key] == then[key]


def test_a_recorded_no_is_not_taken_for_a_yes(gentui):
    done = gentui("run", "chat.jsonl", *MESSAGES, "--approve")
    assert (done.returncode, done.stdout.strip()) == (1, "It is clear in Lisbon.")


def test_a_saved_suite_passes_and_catches_a_wrong_agent(gentui, backend):
    assert gentui("test", "saved.yaml").returncode == 0
    assert len(backend.inputs) == 4
    assert gentui("test", "saved.yaml", "--target", "chat.jsonl").returncode == 0
    backend.city = "Porto"
    failed = gentui("test", "saved.yaml")
    assert failed.returncode == 1
    assert "Porto" in failed.stdout


def test_the_documented_suite_passes_and_catches_a_wrong_agent(gentui):
    assert gentui("test", "documented.yaml", "--jobs", "2").returncode == 0
    assert gentui("test", "documented.yaml", "--target", "staging").returncode == 1


async def test_a_test_is_added_to_a_saved_suite():
    before = Path("saved.yaml").read_text(encoding="utf-8")
    async with started("staging") as ui:
        await ui.turn("hello")
        await ui.say("/save_test saved.yaml")
        await ui.see("say: hello")
        await ui.press("enter")
        await ui.until(lambda: "say: hello" in Path("saved.yaml").read_text(encoding="utf-8"))
    assert Path("saved.yaml").read_text(encoding="utf-8").startswith(before)


def test_a_named_target_sends_its_header(gentui, backend):
    done = gentui("run", "staging", "-m", "hello")
    assert (done.returncode, done.stdout) == (0, "You said: hello\n")
    assert backend.headers[0]["x-org"] == "acme"


def test_every_key_of_the_example_config_is_read(gentui):
    done = gentui("config", "-c", "every_key.toml")
    assert (done.returncode, done.stderr) == (0, "")
    values = ["300", "shop-A1b2C3d4E5", "prod", "my.tcss", "my_widgets:Plain", "my_widgets:Map", "tenant", "#fb7185"]
    assert [value for value in values if value not in done.stdout] == []


async def test_the_theme_and_the_css_are_drawn():
    async with started("staging") as ui:
        await ui.turn("the weather")
        assert (ui.app.theme, ui.app.current_theme.primary) == ("ocean", "#38bdf8")
        assert ui.app.query_one("#prompt").styles.border_top[0] == "heavy"
        assert ui.app.query_one("ToolWidget").styles.border_left[0] == "thick"
        assert ui.app.query_one(".thinking").styles.text_style.italic
        assert ui.app.query_one(".user").styles.background.hex6 == "#38BDF8"


async def test_the_folder_is_still_trusted_and_each_part_of_its_plugin_acts(monkeypatch):
    async with started("staging") as ui:
        await ui.toast("The sky plugin is on.")
        await ui.turn("/brief weather")
        await ui.see("In one sentence: weather", "Lisbon: clear, 21 °C")
        await ui.turn("my size")
        await ui.see("The tool said", '"columns":100', "Measured by screen_size")
        rings = []
        monkeypatch.setattr(ui.app, "bell", lambda: rings.append("ring"))
        await ui.turn("fail")
        await ui.until(lambda: rings)


def test_a_token_goes_to_the_trusted_folders_url_until_the_trust_is_taken_back(gentui, backend):
    command = ["run", "staging", "--token", "dummy-token", "-m", "hello"]
    assert gentui(*command).returncode == 0
    assert gentui("trust", "--revoke").returncode == 0
    assert gentui(*command).returncode == 2
    assert [headers["authorization"] for headers in backend.headers] == ["Bearer dummy-token"]


def test_the_documented_client_runs(capsys):
    runpy.run_path("shout.py")
    assert capsys.readouterr().out == "HELLO\n"


async def test_the_example_backend_remembers_and_learns_more():
    session = Session(make_client(load_settings(), ScriptedModel()))
    await session.send("remember that the shop opens at nine")
    await session.send("what do you remember about the shop?")
    await session.aclose()
    facts = session.conversation.messages[-1].text.splitlines()
    assert sorted(facts) == ["- the shop closes on Mondays", "- the shop opens at nine"]
