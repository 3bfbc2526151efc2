"""`gentui run`, as a process."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from gentui.cli import main
from gentui_core.journal.reader import read_journal
from tests.support.events import STARTED, event, run, text, tool
from tests.support.stress import closed_port, stress_backend
from tests.support.terminal import GENTUI


@pytest.fixture
def server():
    with stress_backend() as server:
        yield server


def gentui(*arguments, stdin=b"", **variables):
    done = subprocess.run([GENTUI, *arguments], input=stdin, capture_output=True, env=os.environ | variables)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_the_answer_is_on_stdout_and_progress_on_stderr(server):
    code, out, err = gentui("run", "-m", "turn 1", "-m", "escapes", GENTUI_URL=server.url, GENTUI_TOKEN="t")
    assert (code, out) == (0, "An **answer**.\n\n- one\n- two\n\nDONE1X\nc␛]2;RETITLED␛\\d ENDMARK\n")
    assert "tool lookup: done: ok" in err and "\x1b" not in err
    assert (server.last[0]["authorization"], len(server.last[1]["messages"])) == ("Bearer t", 5)


def test_stdin_is_one_message(server):
    assert gentui("run", server.url, stdin="\ufeffcafé\nau lait\n".encode())[0] == 0
    assert server.last[1]["messages"][0]["content"] == "café\nau lait"


@pytest.mark.parametrize(
    ("arguments", "code", "status"),
    [
        (["demo", "-m", "approve"], 3, "interrupt"),
        (["demo", "-m", "form", "--approve"], 3, "interrupt"),
        (["demo", "-m", "approve", "--reject"], 0, "success"),
        (["--demo", "-m", "fail", "-m", "never sent"], 1, "error"),
        (["demoo", "-m", "x"], 2, "error"),
        (["demo", "-m", " "], 2, "error"),
        (["demo", "--url", "http://127.0.0.1/", "-m", "x"], 2, "error"),
        (["demo", "-H", "no colon", "-m", "x"], 2, "error"),
    ],
    ids=range(8),
)
def test_exit_codes_and_one_document_whatever_happens(arguments, code, status, capfd):
    assert main(["run", *arguments, "--json"]) == code
    document = json.loads(capfd.readouterr().out)
    assert list(document) == ["threadId", "status", "messages", "state", "warnings", "error", "usage", "trace"]
    assert (document["status"], document["error"] is not None) == (status, status == "error")
    assert "never sent" not in str(document)


def test_the_document_keeps_what_came_before_a_failure(server, capfd):
    assert main(["run", server.url, "-m", "badpatch", "-m", "garbage", "--json", "--record", "bug"]) == 1
    document = json.loads(capfd.readouterr().out)
    assert [message["content"] for message in document["messages"]] == ["badpatch", "ENDMARK", "garbage", "ENDMARK"]
    assert (document["warnings"][0]["rule"], "Frame 5 is not JSON" in document["error"]) == ("patch-failed", True)
    assert read_journal(Path("bug.jsonl")).records[-2].data == '{"type": oops'
    assert main(["run", server.url, "-m", "x", "--record", "bug"]) == 2


def test_with_no_backend_at_the_default_url_it_points_to_the_demo(monkeypatch, capfd):
    url = f"http://127.0.0.1:{closed_port()}/agent"
    monkeypatch.setattr("gentui.cli.conversation.DEFAULT_URL", url)
    assert main(["run", url, "-m", "x"]) == 1
    assert "gentui --demo" in capfd.readouterr().err


def test_an_untrusted_folder_stops_it_until_it_is_trusted(server, capfd):
    Path("gentui.toml").write_text(f'url = "{server.url}"')
    arguments = ["run", "-m", "x", "--token", "mine"]
    assert (main(arguments), server.count, "--trust" in capfd.readouterr().err) == (2, 0, True)
    assert [main(command) for command in ([*arguments, "--trust"], arguments, ["trust"], arguments)] == [0, 2, 0, 0]
    assert [main(["trust", "--revoke"]), main(arguments)] == [0, 2]


def test_ctrl_c_stops_it_cleanly():
    never = threading.Event()
    with stress_backend(lambda request: [STARTED, *text("so far\n")[:2], never]) as server:
        process = subprocess.Popen(
            [GENTUI, "run", server.url, "-m", "x"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        assert process.stdout.readline() == b"so far\n"
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"Stopped.\n", 130)
        never.set()


def imported_by(code):
    probe = f"import sys\n{code}\nprint(*{{name.partition('.')[0] for name in sys.modules}}, file=sys.stderr)"
    return set(subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stderr.split())


def test_it_never_imports_textual_and_the_prompt_waits_for_nothing_heavy(server):
    assert "textual" not in imported_by(f"from gentui.cli import main; main(['run', '{server.url}', '-m', 'x'])")
    before_the_prompt = imported_by("import gentui.cli.app, gentui.tui.shell.app, gentui.tui.kit.terminal")
    assert not before_the_prompt & {"a2ui", "ag_ui", "pydantic", "pydantic_core", "httpx", "plotext", "markdown_it"}


def test_without_a_terminal_the_app_says_what_to_use():
    code, _, err = gentui("--demo")
    assert (code, "gentui run" in err) == (2, True)


@pytest.mark.parametrize(("main_agent", "expected"), [([], "long " * 60 + "\n"), (text("Mine."), "Mine.\n")])
def test_a_subagent_gives_the_answer_only_if_the_main_agent_gives_none(main_agent, expected, capfd):
    frames = [*main_agent, *text("first", subagentRunId="a"), *text("long " * 60, subagentRunId="b")]
    with stress_backend(lambda request: run(*frames)) as server:
        assert main(["run", server.url, "-m", "x"]) == 0
    assert capfd.readouterr().out == expected


@pytest.mark.parametrize("token", ['tok"en-12345', "12345678"])
def test_a_token_that_the_backend_echoes_is_in_no_output(token, capfd):
    frames = [
        STARTED,
        event("STATE_SNAPSHOT", snapshot={"n": 9123456789, token: 1}),
        *tool("look", {}, "x" * 192 + token),
        event("RUN_ERROR", message=f"{token} is wrong"),
    ]
    with stress_backend(lambda request: frames) as server:
        assert main(["run", server.url, "-m", "x", "--token", token, "--json", "--record", "bug"]) == 1
    out, err = capfd.readouterr()
    recorded = [json.loads(record.data) for record in read_journal(Path("bug.jsonl")).records if record.kind == "frame"]
    assert json.loads(out)["state"] == recorded[1]["snapshot"] == {"n": 9123456789, "[redacted]": 1}
    assert json.loads(out)["error"].endswith("[redacted] is wrong") and recorded[-1]["message"] == "[redacted] is wrong"
    assert token[:6] not in err


def test_a_structured_result_is_the_answer(capfd):
    with stress_backend(lambda request: run(*tool("look", {}, "ok"), result={"n": 1})) as server:
        assert main(["run", server.url, "-m", "go"]) == 0
        assert json.loads(capfd.readouterr().out) == {"n": 1}
        assert main(["run", server.url, "-m", "go", "--json"]) == 0
        assert json.loads(capfd.readouterr().out)["result"] == {"n": 1}


def test_a_header_that_holds_one_of_the_protocols_words_spoils_neither_the_document_nor_the_recording(server, capfd):
    main(["run", server.url, "-m", "hi", "-H", "X-Auth-Role: assistant", "--json", "--record", "r"])
    assert [message["role"] for message in json.loads(capfd.readouterr().out)["messages"]] == ["user", "assistant"]
    assert (main(["run", "r.jsonl", "-m", "hi"]), *capfd.readouterr()) == (0, "ENDMARK\n", "")
