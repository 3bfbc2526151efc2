import asyncio
import json
import os
import random
import shutil
import socket
import stat
import sys
import time
from pathlib import Path

import pytest

from gentui_core import Session
from tests.uv_agent.harness import APIS, KEY, is_dead, make_wheel, needing, until, write
from tests.uv_agent.provider_rules import picture
from tests.uv_agent.wire_formats import Say, python
from uv_agent import UvAgentClient
from uv_agent.paths import state_home
from uv_agent.runner.output import Scrubber
from uv_agent.runner.script import Script, write_block

FIX = """
import sys
import tinydiff
from uv_agent_runtime import apply_patch, run_command
print(apply_patch(tinydiff.swap("calc.py", "    return a - b", "    return a + b")).changed_files)
print(run_command(TEST).returncode)
"""


def environments():
    return sorted((state_home() / "envs").iterdir())


@pytest.mark.parametrize("api", APIS)
async def test_a_failing_test_is_fixed_with_a_dependency_a_patch_and_a_command(agent, model, wheels, api):
    make_wheel(wheels, "tinydiff", r"def swap(f, old, new): return f'--- a/{f}\n+++ b/{f}\n@@\n-{old}\n+{new}\n'")
    Path(".git").mkdir()
    write("calc.py", "def add(a, b):\n    return a - b\n")
    write("test_calc.py", "from calc import add\nassert add(2, 3) == 5\n")
    test = f"TEST = {[sys.executable, '-B', 'test_calc.py']}\n"
    model.play(
        python(f"{test}from uv_agent_runtime import check_command\ncheck_command(TEST)"),
        python(needing("tinydiff") + test + FIX),
        Say("Fixed."),
    )
    await agent.say("Fix the test", level=api)
    before, after = agent.results
    assert before["returncode"] == 1 and "assert add(2, 3) == 5" in before["stderr"]
    assert (after["stdout"], after["stderr"]) == ("['calc.py']\n0\n", "")
    assert Path("calc.py").read_text() == "def add(a, b):\n    return a + b\n"
    assert [call.status for call in agent.session.conversation.calls.values()] == ["failed", "done"]


async def test_a_result_and_its_log(agent, wheels):
    result = await agent.run("import sys; print('out\\u2028', sys.argv[1:]); sys.exit('err')", script_args=["-q", 3])
    log = [json.loads(line) for line in Path(result.pop("log")).read_bytes().splitlines()]
    assert result.pop("script_id").startswith("scr_") and result.pop("run_id").startswith("run_")
    flags = {"timed_out": False, "interrupted": False, "truncated": False}
    assert result == {"returncode": 1, **flags, "stdout": "out\u2028 ['-q', '3']\n", "stderr": "err\n"}
    assert (log[0]["version"], log[-1]["returncode"]) == (1, 1)
    assert "".join(line["text"] for line in log if line.get("stream") == "stdout") == result["stdout"]


async def test_state_is_for_the_owner_alone(agent):
    write("a.gif", picture((4, 4), "GIF"))
    await agent.output("import uv_agent_runtime; uv_agent_runtime.look_at('a.gif')")
    assert {path.name for path in agent.state.iterdir()} == {"threads", "runs", "scripts", "attachments", "snapshots"}
    for path in [agent.state, *agent.state.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) in ((0o700,) if path.is_dir() else (0o600, 0o400)), path


async def test_scripts_with_the_same_dependencies_share_an_environment(agent, wheels):
    make_wheel(wheels, "one_a", "")
    make_wheel(wheels, "two", "")
    spellings = [needing("one-a", "two>=1"), needing("Two >= 1", "One_A", "uv-agent").replace("\n", "\r\n")]
    prefixes = {await agent.output(f"{block}import sys, one_a, two; print(sys.prefix)") for block in spellings}
    assert len(prefixes) == len(environments()) == 1
    assert "No module named 'two'" in (await agent.run("import two"))["stderr"]


async def test_two_agents_that_need_a_new_environment_at_once_build_it_once(agent, model, wheels):
    make_wheel(wheels, "shared", "")
    code = needing("shared") + "import shared, uv_agent_runtime; print('ok')"
    model.default = lambda request: Say(request.printed[0]) if request.results else python(code)
    sessions = [Session(UvAgentClient()) for _ in range(2)]
    await asyncio.gather(*(session.send("go") for session in sessions))
    outputs = [call.output for session in sessions for call in session.conversation.calls.values()]
    await asyncio.gather(*(session.aclose() for session in sessions))
    assert [session.conversation.messages[-1].text for session in sessions] == ["ok", "ok"]
    assert "".join(outputs).count("Installed 1 package") == 1


async def test_a_stop_during_an_install_leaves_no_half_built_environment(agent, model, wheels, monkeypatch):
    make_wheel(wheels, "slow", "")
    code = needing("slow") + "import slow, uv_agent_runtime"
    with socket.create_server(("127.0.0.1", 0)) as silent_index, monkeypatch.context() as patch:
        silent_index.setblocking(False)
        patch.delenv("UV_OFFLINE")
        patch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{silent_index.getsockname()[1]}")
        model.play(python(code))
        turn = agent.start().send("go")
        connection, _ = await asyncio.get_running_loop().sock_accept(silent_index)
        with connection:
            agent.session.stop()
            await turn
    await agent.output(code)
    assert agent.results[0]["interrupted"]


async def test_requires_python_uv_args_and_tool_uv_are_honoured(agent, wheels, tmp_path):
    make_wheel(wheels, "extra", "")
    make_wheel(tmp_path / "private", "hidden", "")
    version = "{}.{}".format(*sys.version_info)
    block = f'# /// script\n# requires-python = "=={version}.*"\n# dependencies = ["hidden"]\n# [tool.uv]\n'
    block += f'# sources = {{hidden = {{path = "{tmp_path}/private/hidden-1.0-py3-none-any.whl"}}}}\n# ///\n'
    await agent.output(f"{block}import hidden, uv_agent_runtime")
    await agent.output(
        "import extra, uv_agent_runtime", uv_args=["--no-project", "--with", "extra", "-p", sys.executable]
    )


@pytest.mark.parametrize("name", ["UV_FROZEN", "UV_LOCKED", "UV_NO_SYNC", "UV_ISOLATED", "UV_PROJECT_ENVIRONMENT"])
async def test_the_users_own_project_and_its_uv_settings_play_no_part(agent, wheels, monkeypatch, name):
    monkeypatch.setenv(name, "1")
    write("pyproject.toml", '[project]\nname = "theirs"\nversion = "1"\ndependencies = ["absent"]')
    write(".python-version", "2.7")
    make_wheel(wheels, "wanted", "")
    await agent.output(needing("wanted") + "import wanted, uv_agent_runtime")
    assert sorted(os.listdir()) == [".python-version", "pyproject.toml"]


async def test_a_configured_runtime_dependency_is_installed_in_place_of_the_copy(agent, wheels):
    make_wheel(wheels, "uv_agent_runtime", "ORIGIN = 'wheel'")
    agent.configure(runner={"runtime_dependency": "uv_agent_runtime==1.0"})
    assert await agent.output("import uv_agent_runtime as r; print(r.ORIGIN)") == "wheel\n"


async def test_a_failed_install_is_a_result_and_is_tried_again(agent, wheels):
    code = needing("latecomer") + "import latecomer"
    result = await agent.run(code)
    assert result["returncode"] and "did not run" in result["stderr"] and "latecomer" in result["stderr"]
    make_wheel(wheels, "latecomer", "")
    await agent.output(code)


async def test_a_broken_environment_is_rebuilt_and_idle_ones_are_evicted(agent, wheels):
    await agent.output("pass")
    [used] = environments()
    shutil.rmtree(used / "venv" / "bin")
    for number in range(20):
        (used.parent / f"env_{number}").mkdir()
        os.utime(used.parent / f"env_{number}", (0, time.time() - 3600 * 25 - number))
    await agent.output("import uv_agent_runtime")
    assert set(environments()) == {used, *(used.parent / f"env_{number}" for number in range(15))}


async def test_rerun_and_replay(agent, model):
    agent.configure(runner={"max_saved_scripts": 2})
    first = await agent.run("import sys; print(sys.argv[1:])", script_args=["a"])
    by_script, by_run = {"script_id": first["script_id"]}, {"run_id": first["run_id"]}
    replay = by_run | {"rerun_mode": "replay"}
    model.play(Say(calls=[{"code": "print(1)"}, by_script | {"script_args": ["b"]}, {"code": "print(2)"}]))
    await agent.say()
    one, again, two = agent.results[1:]
    assert again["stdout"] == "['b']\n"
    assert {path.stem for path in (agent.state / "scripts").iterdir()} == {first["script_id"], two["script_id"]}

    evicted = [{"script_id": one["script_id"]}, {"run_id": one["run_id"]}]
    model.play(Say(calls=[*evicted, by_run, replay, replay | {"script_args": ["c"]}]))
    await agent.say()
    gone, *rest = agent.results[4:]
    assert "pass its run_id" in gone["error"]
    assert [result["stdout"] for result in rest] == ["1\n", "[]\n", "['a']\n", "['c']\n"]


@pytest.mark.parametrize("api", APIS)
async def test_a_wrong_call_is_an_error_result(agent, model, api):
    wrong = {
        '{"code": "print(1': "not valid JSON",
        "[1]": "must be an object",
        "{}": "Pass code, script_id or run_id",
        '{"script": "x"}': "run_python takes code, script_id",
        '{"code": ["x"]}': "code: Input should be a valid string",
        '{"code": "1", "timeout_s": -1}': "timeout_s",
        '{"code": "1", "script_args": ["\\u0000"]}': "NUL",
        '{"code": "\\ud800"}': "surrogate",
        '{"script_id": "../../config"}': "No saved script",
        '{"run_id": "run_x", "rerun_mode": "again"}': "'rerun' or 'replay'",
        json.dumps({"code": "# /// script\n# dependencies = [\n# ///"}): "not valid TOML",
        json.dumps({"code": "# /// script\n# dependencies = 'x'\n# ///"}): "list of strings",
        json.dumps({"code": "# /// script\nimport x"}): "end with a line",
        '{"code": "1", "uv_args": ["--help"]}': "uv built no environment",
    }
    model.play(Say(calls=list(wrong)), Say(calls=[{}], name="bash"))
    await agent.say(level=api)
    for result, words in zip(agent.results, [*wrong.values(), "The only tool is run_python"], strict=True):
        assert words in result["error"]
    assert json.dumps('{"code": "print(1') not in model.last.raw


async def test_scripts_never_see_provider_keys(agent, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "short")
    monkeypatch.setenv("COPY", f"Bearer {KEY}")
    monkeypatch.setenv("HARMLESS", "kept")
    write(".env", f"KEY={KEY}")
    write("AGENTS.md", f"Use {KEY}")
    await agent.say(f"My key is {KEY}")
    names = ["TEST_MODEL_KEY", "ANTHROPIC_API_KEY", "COPY", "HARMLESS", "PYTHONPATH"]
    monkeypatch.delenv("PYTHONPATH", raising=False)
    result = await agent.run(
        f"import os, uv_agent_runtime as r; print([name for name in {names} if name in os.environ])\n"
        "text = r.read_text('.env'); print(text); r.emit_result(text=text)"
    )
    assert result["stdout"] == "['HARMLESS']\nKEY=[redacted]\n"
    assert result["events"] == [{"kind": "result", "text": "KEY=[redacted]"}]
    assert not any(KEY.encode() in path.read_bytes() for path in agent.state.rglob("*.jsonl"))


def test_a_key_is_removed_however_reads_split_it():
    rng = random.Random(1)
    for _ in range(300):
        text = "".join(rng.choices([KEY, KEY[:9], "s", "\n"], k=6))
        cuts = sorted(rng.choices(range(len(text) + 1), k=8))
        scrubber = Scrubber([KEY])
        pieces = [scrubber.feed(text[start:end]) for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        assert "".join(pieces) + scrubber.end() == text.replace(KEY, "[redacted]")


def test_metadata_survives_being_written_again():
    rng = random.Random(2)

    def value(depth):
        kind = rng.randrange(5 if depth else 3)
        text = "".join(rng.choices("a\"'\\#\né😀 =", k=4))
        return [text, True, 3, [value(0)], {text: value(depth - 1)}][kind] if depth else [text, True, 3][kind]

    for _ in range(200):
        metadata = {"dependencies": ["a>=1"], "tool": value(2)}
        assert Script(write_block(metadata), (), (), 1).metadata() == metadata


def test_a_block_inside_a_string_is_not_the_scripts_own():
    assert Script(f'text = """\n{needing("x")}"""', (), (), 1).metadata() == {"dependencies": []}
    assert Script(f'"""About."""\n{needing("x")}', (), (), 1).metadata() == {"dependencies": ["x"]}


async def test_an_endless_loop_times_out(agent):
    result = await agent.run("while True: pass", timeout_s=0.5)
    assert result["timed_out"] and result["returncode"] < 0
    assert await agent.output("print('next')") == "next\n"


async def test_one_huge_line(agent):
    result = await agent.run("print('<' + 'x' * 30_000_000 + '>', end='')")
    assert result["truncated"] and result["stdout"][0] + result["stdout"][-1] == "<>"
    assert len(result["stdout"]) < 20_100
    assert agent.live_output.endswith("x>") and len(agent.live_output) < 1_000_000
    log = Path(result["log"]).read_bytes()
    assert 16_000_000 < len(log) < 17_000_000 and b'x>"' in log[-300:]
    await agent.say()


async def test_a_child_left_running_is_killed(agent):
    pid = int(await agent.output("import subprocess; print(subprocess.Popen(['sleep', '600']).pid)"))
    await until(lambda: is_dead(pid))
    await agent.say()


async def test_a_read_of_stdin_ends_at_once(agent):
    assert "EOFError" in (await agent.run("input('Name? ')"))["stderr"]
    await agent.say()


async def test_bytes_that_are_not_utf8(agent, model):
    code = r"import os; os.write(1, b'a\xff\x00\xed\xa0\x80b'); import uv_agent_runtime as r; r.emit_progress('\udcff')"
    assert await agent.output(code) == "a\ufffd\x00\ufffd\ufffd\ufffdb"
    await agent.restart()
    await agent.say()
    assert agent.results[0]["stdout"].startswith("a\ufffd")


async def test_output_is_live_and_a_stop_kills_the_group_and_answers_every_call(agent, model):
    code = "import subprocess; child = subprocess.Popen(['sleep', '600']); print(child.pid); child.wait()"
    model.play(Say(calls=[{"code": code}, {"code": "open('second', 'w')"}]))
    turn = agent.start().send("go")
    pid = int(await until(lambda: agent.live_output.endswith("\n") and agent.live_output))
    agent.session.stop()
    assert (await turn).status == "stopped"
    await until(lambda: is_dead(pid))
    await agent.say()
    first, second = agent.results
    assert (first["interrupted"], first["stdout"]) == (True, f"{pid}\n")
    assert "Not run" in second["error"] and not Path("second").exists()
