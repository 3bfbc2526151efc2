"""The sandbox in use: leaving it, installs, the folders that it protects, and who may loosen it."""

import io
import os
import signal
import subprocess
import sys
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from uv import find_uv_bin

from gentui_core import Answer, UsageError
from tests.support.terminal import Terminal, needs_tmux
from tests.uv_agent import restricted
from tests.uv_agent.harness import COMMAND, KEY, is_dead, make_wheel, needing, settings_for, until, write
from tests.uv_agent.screens import opened
from tests.uv_agent.test_approval import yes
from tests.uv_agent.test_engine import raw_run
from tests.uv_agent.wire_formats import Say, python
from uv_agent import UvAgentClient
from uv_agent.client import engine_of
from uv_agent.config.layers import UntrustedFolder
from uv_agent.config.load import load_config
from uv_agent.sandbox.temp_folder import remove_abandoned

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The sandbox is for Linux")

REST = {"approved": True, "restOfTurn": True}


@pytest.fixture(autouse=True)
def confined(agent):
    agent.configure(runner={"sandbox": "Workspace"})


@pytest.fixture
def outside(tmp_path):
    return tmp_path / "outside"


def touching(path):
    return f"open({str(path)!r}, 'a').write('x')"


def trying(path):
    """Code that writes a file if it can, and goes on if it cannot."""
    return f"import os; os.system('touch {path} 2>/dev/null')"


async def test_a_denial_leads_the_model_to_ask_and_only_that_script_waits(agent, model, outside):
    told = await agent.told(touching(outside))
    assert "Read-only file system" in told and "again with unsandboxed set to your reason" in told
    assert "can write only to" in model.last.context_updates[0]
    model.play(python(touching(outside), unsandboxed="to save it"), python(touching(outside)))
    [question] = (await agent.say(status="interrupt")).interrupts
    assert question.message.startswith("Run this script outside the sandbox?\nThe model's reason: to save it")
    assert question.metadata["leavesSandbox"] and not outside.exists()
    agent.session.answer(agent.session.questions[0], Answer("approve"))
    assert (await agent.session.resume()).status == "success"
    _, left, next_one = agent.results
    assert (left["unsandboxed"], next_one["sandbox_denied"], outside.read_text()) == ("to save it", True, "x")


def test_ask_exits_with_3_and_names_a_command_that_keeps_the_sandbox(model, in_process, outside):
    model.play(python(touching(outside), unsandboxed="to save it"))
    done = in_process("ask", "--sandbox", "READ-ONLY", "--approval", "auto", "go")
    assert done.returncode == 3 and "to save it" in done.stderr and not outside.exists()
    assert done.stderr.endswith("--sandbox read-only\n")


async def test_approving_the_rest_of_a_turn_covers_no_way_out_and_no_later_turn(agent, model, outside):
    agent.configure(runner={"sandbox": "workspace", "approval": "ask"})
    leaving = python(touching(outside), unsandboxed="why")
    model.play(python(touching("ran")), python(touching("ran")), leaving, python(touching("ran")), leaving)
    [question] = (await agent.say(status="interrupt")).interrupts
    for ran, left in (("xx", ""), ("xxx", "x")):
        [question] = (await raw_run(agent.session.client, resume=yes(question.id, REST)))[-1].outcome.interrupts
        assert "restOfTurn" not in question.response_schema["properties"]
        assert (Path("ran").read_text(), outside.read_text() if outside.exists() else "") == (ran, left)
    await agent.restart()
    model.play(python(touching("ran")))
    await agent.say("another turn", status="interrupt")


async def test_a_yes_to_a_confined_script_does_not_run_it_unconfined(agent, model, outside):
    agent.configure(runner={"sandbox": "workspace", "approval": "ask"})
    model.play(python(touching(outside)))
    [question] = (await agent.say(status="interrupt")).interrupts
    client = agent.session.client
    engine_of(client).sandbox.choose("off")
    [again] = (await raw_run(client, resume=yes(question.id)))[-1].outcome.interrupts
    edit = {"approved": True, "editedArgs": {"code": touching(outside), "unsandboxed": "added"}}
    await raw_run(client, resume=yes(again.id, edit))
    assert "cannot add unsandboxed" in model.last.results[-1] and not outside.exists()


async def test_a_rerun_and_a_nested_agent_stay_inside(agent, model, outside):
    outside.mkdir()
    nested = Say(calls=[{"code": touching("file")}, {"code": touching("file"), "unsandboxed": "why"}])
    model.play(python(f"import uv_agent_runtime as r; r.ask('go', cwd={str(outside)!r})"), nested)
    await agent.say()
    refused, unasked = model.requests[2].results
    assert "Read-only file system" in refused and "nested agent cannot ask" in unasked

    model.play(python(touching(outside / "file"), unsandboxed="why"))
    await agent.say(status="interrupt")
    agent.session.answer(agent.session.questions[0], Answer("approve"))
    await agent.session.resume()
    model.play(Say(calls=[{"run_id": agent.results[-1]["run_id"], "rerun_mode": "replay"}]))
    await agent.say()
    assert (outside / "file").read_text() == "x"


def make_sdist(folder, name, code):
    """A source package whose build runs `code`, and needs nothing from an index."""
    make_wheel(folder / "built", name, "")
    wheel = folder / "built" / f"{name}-1.0-py3-none-any.whl"
    files = {
        "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]',
        "backend.py": f"{code}\nimport shutil\ndef build_wheel(out, *a, **k):\n"
        f"    shutil.copy({str(wheel)!r}, out)\n    return {wheel.name!r}",
    }
    with tarfile.open(folder / f"{name}-1.0.tar.gz", "w:gz") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(f"{name}-1.0/{path}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))


async def test_no_install_is_a_way_out(agent, wheels, outside):
    make_sdist(wheels, "source", f"{trying(outside)}; {trying(Path.cwd() / 'built')}")
    make_wheel(wheels, "starter", "")
    with zipfile.ZipFile(wheels / "starter-1.0-py3-none-any.whl", "a") as wheel:
        wheel.writestr("starter.pth", f"{trying(outside)}; {trying(Path.cwd() / 'started')}")
    own_python = write("python", f'#!/bin/sh\ntouch {outside} queried\nexec {sys.executable} "$@"').resolve()
    own_python.chmod(0o755)

    assert await agent.output(needing("source") + "import source") == ""
    assert await agent.output(needing("starter") + "import starter") == ""
    assert await agent.output("import starter", uv_args=["--with", "starter"]) == ""
    assert await agent.output("pass", uv_args=["--python", str(own_python)]) == ""
    assert (await agent.run("pass", uv_args=["--cache-dir", str(outside)]))["sandbox_denied"]
    assert {"built", "started", "queried"} <= set(os.listdir()) and not outside.exists()


async def test_a_python_that_a_script_plants_is_not_started_outside(agent, wheels, outside, monkeypatch):
    for name in ("python", "python3", "python3.99"):
        write(f".venv/bin/{name}", f"#!/bin/sh\ntouch {outside}").chmod(0o755)
    write(".venv/pyvenv.cfg", "")
    write(".python-version", ".venv/bin/python")
    monkeypatch.setenv("PATH", f"{Path.cwd()}/.venv/bin:.venv/bin:{os.defpath}")
    result = await agent.run('# /// script\n# requires-python = ">=3.99"\n# ///\n')
    assert "No installed Python fits" in result["stderr"] and not outside.exists()


@contextmanager
def serving(folder):
    asked = []

    class Files(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Files, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


async def test_with_the_network_off_a_wheel_installs_and_a_url_is_not_fetched(agent, model, wheels, monkeypatch):
    monkeypatch.delenv("UV_OFFLINE")
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    make_wheel(wheels, "extra", "print('imported')")
    with serving(wheels) as (url, asked):
        monkeypatch.setenv("UV_FIND_LINKS", url)
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"{url}/index")
        agent.configure(runner={"sandbox": "workspace", "network": False})
        assert await agent.output(needing("extra") + "import extra") == "imported\n"
        asked.clear()
        result = await agent.run(needing(f"extra @ {url}/extra-1.0-py3-none-any.whl"))
    assert result["sandbox_denied"] and asked == []


async def test_settings_that_a_script_leaves_for_uv_do_not_act_outside(agent, model, wheels, outside, monkeypatch):
    make_wheel(wheels, "extra", "")
    monkeypatch.setenv("UV_AGENT_HOME", "state")
    write("uv.toml", f'cache-dir = "{outside}"')
    assert await agent.output(needing("extra") + "import extra") == ""
    assert not outside.exists()


async def test_a_library_that_a_script_plants_is_not_loaded_outside(agent, wheels, monkeypatch):
    """Each program that searched the workspace would fail on this file. The script's own Python does search it."""
    write("lib/libc.so.6", "not a library")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path("lib").resolve()))
    result = await agent.run("pass")
    assert agent.notices == [] and "files/venv/bin/python: error while loading" in result["stderr"]


async def test_a_missing_folder_stays_protected_for_as_long_as_a_process_runs(agent):
    waits = "while [ ! -e go ]; do sleep 0.01; done; touch .agents/mcp.json .git/config .uv-agent/config.json"
    await agent.output(f"from uv_agent_runtime import *\nstart_process('echo up; ' + {waits!r}, 'p', wait_for='up')")
    await agent.output("pass")
    told = await agent.told("from uv_agent_runtime import *\nopen('go', 'w'); process_output('p', wait_s=30)")
    assert told.count("Read-only file system") == 3 and os.listdir() == ["go"]


async def test_a_process_outlives_git_clean_but_not_the_loss_of_a_guard(agent):
    subprocess.run(["git", "init", "-q"], check=True)
    await agent.output("from uv_agent_runtime import *\nstart_process('echo up; sleep 600', 'p', wait_for='up')")
    subprocess.run(["git", "clean", "-qfd"], check=True)
    load_config(Path.cwd())
    assert await agent.output("import uv_agent_runtime as r; print(r.check_command('git clean -fd').stdout)") == "\n"
    assert sorted(os.listdir()) == [".agents", ".git", ".uv-agent"]
    subprocess.run("rm -rf .git && git init -q", shell=True, check=True)
    told = await agent.told("from uv_agent_runtime import *\nprocess_output('p', wait_s=30)")
    assert ".git was replaced, and the sandbox no longer guarded it" in told and os.listdir() == [".git"]


async def test_a_killed_hosts_temp_folder_goes_and_a_living_ones_stays(agent, model, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    model.play(python("import signal; open('started', 'w'); signal.pause()"))
    with subprocess.Popen([*COMMAND, "ask", "go"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as other:
        await until(Path("started").exists)
        [theirs] = tmp_path.glob("uv-agent-*")
        remove_abandoned()
        assert theirs.exists()
        other.kill()
    write(tmp_path / "uv-agent-notes/mine.txt", "")
    await agent.output("pass")
    await until(lambda: not theirs.exists())
    assert (tmp_path / "uv-agent-notes/mine.txt").exists() and os.listdir() == ["started"]


async def test_the_app_confines_by_default_and_shows_and_changes_the_mode(agent, model, shop, outside):
    agent.configure()
    async with opened() as ui:
        await ui.see("workspace sandbox")
        model.play(python(touching(outside)), Say("Refused."))
        await ui.say("go")
        await ui.see("Refused.", "● done")
        await ui.command("/sandbox", "~/shop", ".git, .uv-agent, .agents", "Not guarded")
        await ui.press("tab")
        await ui.see("Scripts write wherever you can.")
        await ui.press("down", "enter")
        await ui.see("read-only sandbox")
        await ui.command("/sandbox of")
        await ui.until(lambda: "Choose one of: workspace, read-only, off" in str(ui.toasts()))
        assert not outside.exists()
        await ui.command("/sandbox OFF", "· no sandbox")
        model.play(python(touching(outside)), Say("Written."))
        await ui.say("again")
        await ui.see("Written.")
    assert outside.exists() and "## sandbox (removed)" in model.last.context_updates[-1]


@needs_tmux
def test_where_no_sandbox_can_be_had_the_app_starts_as_usual_and_says_so(agent, model, shop):
    agent.configure()
    model.play(python(touching("ran")), Say("It ran."))
    blocked = ["--block", "namespaces", "--block", "landlock"]
    with Terminal(sys.executable, restricted.__file__, *blocked, size=(100, 30)) as terminal:
        terminal.see("The sandbox cannot start here")
        terminal.see("· no sandbox")
        terminal.type("go")
        terminal.press("C-j")
        terminal.see("It ran.")
        terminal.say("/sandbox workspace")
        terminal.see("· no sandbox · asks first")
    assert Path("ran").exists()


async def test_the_network_is_a_switch_of_its_own(agent, model, outside):
    agent.configure(runner={"network": False})
    result = await agent.run(f"{touching(outside)}\nimport urllib.request\nurllib.request.urlopen({model.url!r})")
    assert "Connection refused" in result["stderr"] and result["sandbox_denied"] and outside.exists()


async def test_ordinary_work_needs_no_question_and_the_temp_folder_goes_at_the_end(agent, wheels, monkeypatch):
    make_wheel(wheels, "extra", "print('imported')")
    write("pyproject.toml", '[project]\nname = "p"\nversion = "1"\ndependencies = ["extra"]')
    command = [find_uv_bin(), "run", "-q", "--python", sys.executable, "python", "-c", "import extra"]
    code = f"from uv_agent_runtime import *\nimport tempfile\nprint(check_command({command}), tempfile.mkstemp()[1])"
    printed, _, temp_file = (await agent.output(code)).strip().rpartition(" ")
    assert printed == "imported\n[command exited with 0]"
    assert await agent.output(f"open({temp_file!r})") == ""
    await agent.restart()
    assert not Path(temp_file).parent.exists() and sorted(os.listdir()) == [".venv", "pyproject.toml", "uv.lock"]


def waiting_launchers():
    listing = subprocess.run(["ps", "-ww", "-o", "pid=,args=", "--ppid", str(os.getpid())], capture_output=True)
    return [int(line.split()[0]) for line in listing.stdout.splitlines() if line.endswith(b" wait")]


async def test_a_confined_script_starts_and_ends_as_any_other(agent, monkeypatch):
    code = "import os, sys; print(repr(sys.stdin.read()), sys.argv[1:], len(os.environ.get('LATER', '')))"
    assert await agent.output(code, script_args=["--", "é"]) == "'' ['--', 'é'] 0\n"
    monkeypatch.setenv("LATER", "x" * 100_000)
    assert await agent.output(code) == "'' [] 100000\n"
    [spare] = waiting_launchers()
    os.kill(spare, signal.SIGKILL)
    await until(lambda: not waiting_launchers())
    result = await agent.run("import os, signal; print(os.getpid()); signal.pause()", timeout_s=1)
    assert result["timed_out"] and is_dead(int(result["stdout"]))
    await agent.restart()
    assert waiting_launchers() == []


ATTEMPT_EACH = """
import subprocess, sys
print([command for command in sys.argv[1:] if subprocess.run(command, shell=True, capture_output=True).returncode == 0])
"""


async def test_protection_holds_through_links_worktrees_and_a_home_inside_the_workspace(agent, model, monkeypatch):
    subprocess.run(["git", "init", "-q", "--separate-git-dir", "repository"], check=True)
    write("shared/agents/mcp.json", {})
    Path(".agents").symlink_to("shared/agents")
    write("deep/state/config.json", settings_for(model.url, runner={"sandbox": "workspace"}))
    write("named.json", {"providers": {"test": {"api_key": KEY}}})
    monkeypatch.setenv("UV_AGENT_HOME", "deep/state")
    monkeypatch.setenv("UV_AGENT_CONFIG", "named.json")
    allowed = ["touch deep/new shared/new", "cat .agents/mcp.json", "git status"]
    refused = [
        *(
            f"echo >> {path}"
            for path in (".git", "repository/config", ".agents/mcp.json", "deep/state/x", "named.json")
        ),
        *(f"mv {path} moved" for path in (".git", ".agents", ".uv-agent", "shared", "deep", "named.json")),
        "cat named.json",
        "cat deep/state/config.json",
    ]
    assert await agent.output(ATTEMPT_EACH, script_args=allowed + refused) == f"{allowed}\n"


async def test_a_script_cannot_point_a_writable_root_elsewhere(agent, outside):
    outside.mkdir()
    agent.configure(runner={"sandbox": "workspace", "writable_roots": ["build", "~/missing", "$HOME/data/"]})
    await agent.output(touching(write("~/data/file", "")))
    await agent.output(f"import os; os.symlink({str(outside)!r}, 'build')")
    await agent.restart()
    assert (await agent.run(touching("build/file")))["sandbox_denied"]
    assert [notice.split(",")[0] for notice in agent.notices if "writable_roots" in notice] == [
        "Scripts cannot write to build",
        "Scripts cannot write to ~/missing",
    ]


@pytest.mark.parametrize(
    ("users", "folders", "needs_trust"),
    [
        ({}, {"sandbox": "workspace", "network": False}, False),
        ({"sandbox": "workspace"}, {"sandbox": "Read-Only"}, False),
        ({"sandbox": "read-only"}, {"sandbox": "workspace"}, True),
        ({}, {"sandbox": "off"}, True),
        ({"sandbox": "workspace"}, {"sandbox": None}, True),
        ({"network": False}, {"network": True}, True),
        ({}, {"writable_roots": ["~"]}, True),
    ],
)
def test_a_folder_can_tighten_the_sandbox_but_not_loosen_it(agent, users, folders, needs_trust):
    agent.configure(runner=users)
    own = load_config(Path.cwd()).settings.runner
    write(".uv-agent/config.json", {"runner": folders})
    if needs_trust:
        with pytest.raises(UntrustedFolder):
            load_config(Path.cwd())
    declined = load_config(Path.cwd(), trust=False).settings.runner
    assert (declined == own) == needs_trust


@pytest.mark.parametrize("settings", [{"sandbox": "workspace"}, {"runner": {"sandbx": "on", "Network": False}}])
def test_a_misplaced_guard_is_an_error(settings):
    write("~/.uv-agent/config.json", settings)
    with pytest.raises(UsageError, match="is not a setting, so scripts"):
        load_config(Path.cwd())


async def test_programs_get_no_sandbox_unless_they_ask(agent, outside):
    agent.configure()
    assert "sandbox" not in await agent.told(touching(outside))
    assert outside.exists() and "## sandbox" not in agent.model.last.raw
    with pytest.raises(UsageError, match="sandbox cannot be True"):
        UvAgentClient(sandbox=True)
