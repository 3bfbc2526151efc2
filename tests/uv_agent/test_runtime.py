import ast
import inspect
import json
import os
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import uv_agent_runtime as runtime
from tests.uv_agent.harness import is_dead, make_wheel, needing, until, write
from tests.uv_agent.model_server import Cut
from tests.uv_agent.provider_rules import picture
from tests.uv_agent.wire_formats import Say, python
from uv_agent.engine.prompt import system_prompt
from uv_agent_runtime.mcp import McpClient

RUNTIME = "import json, sys\nfrom uv_agent_runtime import *\n"


def test_importing_it_loads_nothing_else_and_every_helper_needs_only_the_standard_library():
    code = (
        f"import sys; sys.path.insert(0, {str(Path(runtime.__file__).parent.parent)!r}); before = set(sys.modules)\n"
        "import uv_agent_runtime; print(sorted(set(sys.modules) - before)); from uv_agent_runtime import *"
    )
    assert runtime.check_command([sys.executable, "-S", "-c", code]).stdout == "['uv_agent_runtime']\n"


def test_no_module_has_the_name_of_a_helper():
    modules = {module.name for module in pkgutil.iter_modules(runtime.__path__)}
    assert "mcp" in modules
    assert modules.isdisjoint(runtime.__all__)


async def test_its_modules_do_not_shadow_a_scripts_dependencies(agent, wheels):
    make_wheel(wheels, "mcp", "ORIGIN = 'the wheel'")
    code = needing("mcp") + "import mcp\n" + RUNTIME + "print(mcp.ORIGIN, connect_stdio.__module__)"
    assert await agent.output(code) == "the wheel uv_agent_runtime.mcp\n"


def test_the_system_prompt_is_true_to_the_signatures():
    listed = [line for line in system_prompt(Path("/work"), ["medium"]).split("\n") if re.match(r"- \w", line)]
    shown = dict(re.findall(r"\b(\w+)\(([^)]*)\)", "\n".join(listed)))
    assert set(shown) >= {name for name in runtime.__all__ if name.islower()}
    for name, text in shown.items():
        real = inspect.signature(getattr(runtime, name, None) or getattr(McpClient, name)).parameters.values()
        told = inspect.signature(eval(compile(ast.parse(f"lambda {text}: 0", mode="eval"), "", "eval"))).parameters
        # The prompt may leave out keyword-only options, and nothing else.
        expected = [p for p in real if p.name != "self" and (p.name in told or p.kind != p.KEYWORD_ONLY)]
        assert [p.replace(annotation=p.empty) for p in expected] == list(told.values()), name


async def test_the_prompts_example_runs_and_the_fixed_part_of_a_request_is_small(agent, model):
    await agent.say()
    prompt = model.last.body["instructions"]
    # Tokenizers give this text about 3.9 characters to a token, so this keeps it under 1,500 tokens.
    assert len(prompt + json.dumps(model.last.body["tools"])) < 5500
    [example] = re.findall(r"^from uv_agent_runtime .*?\n\n", prompt, re.MULTILINE | re.DOTALL)
    write("lines.py", 'def split(text):\n    return text.split(",")\n')
    write(".venv/pyvenv.cfg", "")
    write(".venv/bin/python", '#!/bin/sh\necho "$@"').chmod(0o755)
    await agent.run(example)
    assert model.last.printed == ["-m pytest -q\n[command exited with 0]\n[The script edited lines.py]"]
    assert Path("lines.py").read_text().endswith('text.split("\\n")\n')


def test_files():
    runtime.write_text("a/b/c.py", "é\r\n")
    runtime.write_json("d.json", {"k": ["é"]})
    for name in ("top.py", ".venv/x.py", "a/node_modules/y.py"):
        write(name, "")
    write("bom.json", b"\xef\xbb\xbf[1]")
    assert (runtime.read_text("a/b/c.py"), runtime.read_json("d.json")) == ("é\r\n", {"k": ["é"]})
    assert runtime.read_json("bom.json") == [1]
    assert runtime.list_files(pattern="*.py") == runtime.list_files(pattern="**/*.py") == ["a/b/c.py", "top.py"]
    assert runtime.list_files("a") == ["b/c.py"]


def test_commands(tmp_path):
    result = runtime.run_command("echo $WORD; pwd >&2; printf '\\377'; exit 4", cwd=tmp_path, env={"WORD": "hi"})
    assert (result.returncode, result.stdout, result.stderr) == (4, "hi\n\ufffd", f"{tmp_path.resolve()}\n")
    with pytest.raises(subprocess.CalledProcessError, match=r"\nthe reason"):
        runtime.check_command("echo the' 'reason >&2; false")
    with pytest.raises(subprocess.TimeoutExpired):
        runtime.run_command(["sleep", "600"], timeout_s=0.05)


async def test_commands_get_the_users_environment_and_not_the_scripts(agent, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    output = await agent.output(RUNTIME + "print(run_command('echo \"$VIRTUAL_ENV|$PATH\"').stdout, end='')")
    assert output == f"|{os.environ['PATH']}\n"


def test_outside_a_host_events_go_to_stderr_and_the_rest_say_why(capsys):
    runtime.emit_progress("half", done=1)
    assert json.loads(capsys.readouterr().err) == {"kind": "progress", "message": "half", "done": 1}
    with pytest.raises(RuntimeError, match="only in a script that uv-agent runs"):
        runtime.ask("hello")


async def test_events_have_their_own_channel(agent):
    code = (
        """print('{"kind": "forged"}'); emit_progress('half'); emit_event('big', text='x' * 5000); emit_result(n=1)"""
    )
    result = await agent.run(RUNTIME + code)
    assert [event["kind"] for event in result["events"]] == ["progress", "big", "result"]
    assert len(json.dumps(result["events"])) < 2300
    assert result["stdout"] == '{"kind": "forged"}\n'
    shown = [event.value["event"] for event in agent.events if getattr(event, "name", "") == "uv_agent.event"]
    assert shown == result["events"]


async def test_the_channel_answers_only_its_own_script(agent):
    code = "import os; os.environ['UV_AGENT_CHANNEL'] += 'x'; saved_scripts()"
    assert "did not answer" in (await agent.run(RUNTIME + code))["stderr"]


async def test_look_at_stores_a_copy_outside_the_thread(agent, model):
    write("a.webp", picture((100, 100), "WEBP", noise=True))
    await agent.output(RUNTIME + "look_at('a.webp'); import os; os.remove('a.webp')")
    await agent.restart()
    await agent.say()
    assert "data:image/webp;base64,UklGR" in model.last.raw
    assert "UklGR" not in agent.thread_file.read_text()
    await agent.restart()
    agent.configure(models={"responses": {"supports_images": False}})
    assert "takes no images" in (await agent.run(RUNTIME + "look_at('a.webp')"))["stderr"]
    assert "base64" not in model.last.raw


async def test_look_at_refuses_what_a_provider_would(agent):
    write("text.png", "words")
    write("big.jpg", b"\xff\xd8\xff" + bytes(30_000_000))
    code = "for name in sys.argv[1:]:\n try: look_at(name)\n except RuntimeError as error: print(error)"
    output = await agent.output(RUNTIME + code, script_args=["text.png", "big.jpg", "none.png"])
    assert re.search(r"not a PNG.*\n.*larger than 30 MB.*\n.*not a file", output)


async def test_saved_scripts_and_thread_digests(agent):
    first = await agent.run("# a comment\nimport os\nprint('first')")
    code = "print(json.dumps([saved_scripts(), thread_digest('thr_test'), list_thread_digests()]))"
    scripts, digest, digests = json.loads(await agent.output(RUNTIME + code))
    assert (scripts[1]["script_id"], scripts[1]["summary"]) == (first["script_id"], "print('first')")
    assert [message["text"] for message in digest["messages"]] == ["go", "done", "go"]
    assert digests == [digest]


async def test_a_nested_agent_answers_at_its_level_in_its_folder(agent, model):
    Path("sub").mkdir()
    code = (
        "r = ask('Where?', level='chat_completions', cwd='sub', check=True); print(r.text, r.returncode, r.thread_id)"
    )
    model.play(python(RUNTIME + code), python("import os; print(os.getcwd())"), Say("In sub."))
    run = await agent.say()
    text, thread_id = agent.results[0]["stdout"].rsplit(maxsplit=1)
    nested = model.requests[2]
    assert text == "In sub. 0"
    assert (nested.api, nested.said) == ("chat_completions", ["Where?"])
    assert nested.printed == [str(Path("sub").resolve())]
    assert (agent.state / "threads" / f"{thread_id}.jsonl").exists()
    assert agent.session.conversation.subagents[thread_id].status == "done"
    assert run.usage.input == 400


async def test_nesting_has_a_depth_limit(agent, model):
    deeper = python(RUNTIME + "r = ask('deeper'); print(r.returncode, r.stderr)")
    model.play(deeper, deeper, deeper)
    await agent.say()
    assert model.requests[3].printed == ["2 Agents nest at most 2 deep. Do this task yourself."]
    assert len(model.requests) == 6


async def test_a_nested_agent_fails_by_a_wrong_level_or_a_timeout(agent, model):
    code = "print(ask('x', level='huge').stderr); ask('x', timeout_s=1, check=True)"
    model.play(python(RUNTIME + code), lambda request: Cut(Say("x"), 1, hang=request.said == ["x"]))
    await agent.say()
    [result] = agent.results
    assert result["stdout"].startswith("No level is named 'huge'")
    assert "ran out of time" in result["stderr"]


async def test_a_stop_reaches_a_nested_agents_script(agent, model):
    model.play(python(RUNTIME + "ask('wait')"), python("import os, time; print(os.getpid()); time.sleep(600)"))
    turn = agent.start().send("go")
    pid = int(await until(lambda: agent.live_output.endswith("\n") and agent.live_output))
    agent.session.stop()
    await turn
    await until(lambda: is_dead(pid))
    await agent.say()


async def test_a_command_that_reopens_its_streams_loses_nothing(agent):
    command = "echo first >&2; echo x > /dev/stderr; echo one; echo two | tee /dev/stdout; echo three"
    output = await agent.output(RUNTIME + f"print(run_command({command!r}))")
    assert output.splitlines() == ["one", "two", "two", "three", "first", "x", "[command exited with 0]"]


def test_a_background_child_neither_holds_a_command_nor_dies_of_writing_later(tmp_path):
    os.mkfifo(tmp_path / "go")
    os.mkfifo(tmp_path / "done")
    child = "(cat go; head -c 3000000 /dev/zero; echo $? > done) &"
    assert runtime.run_command(f"{child} echo early", cwd=tmp_path).stdout == "early\n"
    assert runtime.run_command("echo > go; cat done", cwd=tmp_path, timeout_s=30).stdout == "0\n"
