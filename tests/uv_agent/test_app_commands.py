import ast
import importlib
import json
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import uv_agent.tui.chinese
from tests.support.terminal import Terminal, needs_tmux
from tests.uv_agent.harness import APIS, COMMAND, KEY, settings_for, write
from tests.uv_agent.model_server import Cut, Status
from tests.uv_agent.screens import WAIT, opened
from tests.uv_agent.wire_formats import Say, python
from uv_agent.tui.chinese import CHINESE
from uv_agent.tui.commands import COMMANDS
from uv_agent.tui.keys import key_meanings
from uv_agent.tui.palette import MEANINGS

pytestmark = pytest.mark.usefixtures("shop")

EDIT = "open('cart.py', 'w').write('a = 1\\nb = 3\\n')\nopen('new.bin', 'wb').write(b'\\0')"


async def test_new_clear_and_threads(agent, model):
    model.play(python("print('hi')"), Say("First answer", input_tokens=64_000))
    async with opened() as ui:
        await ui.command("/threads")
        await ui.toast("no threads yet")
        ui.app.clear_notifications()
        await ui.turn("first question")
        ui.burst(*"/new Tidy up", "enter", *"second", "ctrl+j")
        await ui.see("─ Tidy up", "❯ second", "● done ")
        await ui.until(lambda: model.last.said == ["second"])
        await ui.see("● done ")
        await ui.command("/clear", "● ready", "~1%")
        await ui.gone("second")
        await ui.command("/threads", "─ Threads")
        await ui.looks_like("threads")
        await ui.command("first", "First answer", "│ hi", "exit 0", "51% · 128k")
        await ui.turn("third")
        assert model.last.said == ["first question", "third"]


async def test_a_thread_that_a_crash_cut_off_opens_without_a_question(agent, model):
    await agent.run("pass")
    lines = agent.thread_file.read_text().splitlines(keepends=True)
    agent.thread_file.write_text("".join(lines[:4]))
    async with opened(thread="thr_test") as ui:
        await ui.see("– stopped", "● ready")


async def test_the_first_message_goes_to_the_latest_thread_at_its_level(agent, model):
    await agent.say("earlier", level="chat_completions")
    async with opened(latest=True, prompt="!echo /help") as ui:
        await ui.see("❯ earlier", "❯ !echo /help", "● done ", "chat_completions m")
        assert (model.last.api, model.last.said) == ("chat_completions", ["earlier", "!echo /help"])
        await ui.command("/new", "● ready", "responses m")
        await ui.command("/level anthropic_messages", "The level is")
        await ui.command("/threads", "─ Threads")
        await ui.command("", "This thread was on chat_completions", "anthropic_messages m")


async def test_a_thread_whose_provider_is_gone_says_so_and_waits_for_a_level(agent, model):
    await agent.say("earlier")
    moved = {api: {"provider": "far"} for api in APIS}
    agent.configure(providers={"far": {"base_url": model.url}}, models=moved)
    async with opened(thread="te") as ui:
        await ui.see("This thread was on responses", "Nothing was sent")
        await ui.command("/level", "─ Level")
        await ui.command("", "The level is responses")
        await ui.turn("go on")
        assert model.last.said == ["earlier", "go on"]


async def test_compact_can_fail_or_be_stopped_and_then_replaces_the_thread(agent, model):
    model.play(Say("Long answer. " * 100), Status(401), Cut(Say("Half"), 2, hang=True), Say("The gist."))
    async with opened() as ui:
        await ui.command("/compact")
        await ui.toast("too little")
        await ui.turn("first")
        [file] = (agent.state / "threads").iterdir()
        stored = file.read_bytes()
        await ui.command("/compact", "HTTP 401", "● failed")
        await ui.command("/compact")
        await ui.until(lambda: len(model.requests) == 3)
        await ui.press("ctrl+c", "ctrl+c")
        await ui.see("● stopped")
        assert file.read_bytes() == stored
        await ui.say("!echo unseen")
        await ui.see("exit 0", "● done ")
        await ui.command("/compact the cart", "were summarised", "● done ", "~1%")
        assert "Long answer" in model.last.raw and "focus on this: the cart" in model.last.raw
        await ui.command("/compact", "too little to summarise.", "● done ")
        await ui.turn("next")
    summary, note, message = model.last.said
    assert ("The gist." in summary, "unseen" in note, message) == (True, True, "next")
    assert model.last.context_updates and "Long answer" not in model.last.raw


async def test_status_has_the_cache_the_cost_and_the_disk(agent, model):
    agent.configure(models={"responses": {"price": {"input": 100, "output": 1000, "cached": 10}}})
    async with opened((80, 40)) as ui:
        await ui.command("/status", "nothing yet", "0 B of snapshots")
        await ui.close()
        await ui.turn("go")
        await ui.command("/status", "40 of the input tokens (40%)", "$0.0164")
        await ui.close()
        await ui.command("/trace", "$0.0164")
        await ui.close()
        await ui.command("/level chat_completions", "The level is")
        await ui.turn("go")
        await ui.command("/status", "200 in, 20 out", "unknown: m has no price")


async def test_level_and_approval_hold_for_the_session_and_models_never_writes(agent, model):
    agent.configure(models={"chat_completions": {"model": "mini", "context_window_tokens": 32_000}})
    config = Path("~/.uv-agent/config.json").expanduser().read_bytes()
    async with opened() as ui:
        await ui.command("/level Chat_Completions", "chat_completions mini", "32k")
        await ui.turn("go")
        assert model.last.body["model"] == "mini"
        await ui.command("/level", "chat_completions ✓")
        await ui.command("anthro", "The level is anthropic_messages")
        await ui.command("/level huge")
        await ui.toast("No level is named 'huge'")
        await ui.command("/approval", "auto ✓")
        await ui.press("up", "enter")
        await ui.see("· asks first")
        await ui.command("/approval auto", "Scripts run without asking")
        await ui.gone("· asks first")
        await ui.command("/models", "mini · chat_completions", "32,000")
    assert Path("~/.uv-agent/config.json").expanduser().read_bytes() == config


async def test_config_saves_each_setting_where_it_counts_and_hides_secrets(agent, model):
    agent.configure(providers={"test": {"api_key": KEY}})
    project = write(".uv-agent/config.json", {"levels": {"own": {"model": "responses"}}})
    async with opened((80, 40)) as ui:
        await ui.command("/config", "default_level")
        await ui.looks_like("config")
        await ui.command("sources", "2. ~/.uv-agent/config.json", "3. ~/shop/.uv-agent/config.json", '"api_key": "')
        assert KEY not in ui.screen()
        await ui.press("escape")
        for setting, value, shown in [
            ("default_level", "own", "own"),
            ("auto_compress", "false", "false"),
            ("theme", "gentui-light", "gentui-light"),
            ("language", "zh", "─ 配置"),
        ]:
            await ui.see("Sources and the merged")
            await ui.command(setting, "✓")
            await ui.command(value)
            await ui.gone("✓")
            await ui.see(shown)
        await ui.close()
        await ui.see("就绪", "工作区沙箱", "own m")
        assert ui.app.theme == "gentui-light"
    user = json.loads(Path("~/.uv-agent/config.json").expanduser().read_text())
    assert (user["runtime"], user["ui"]) == ({"auto_compress": False}, {"theme": "gentui-light", "language": "zh"})
    assert json.loads(project.read_text())["runtime"] == {"default_level": "own"}


async def test_the_pages_about_the_workspace(model):
    async with opened() as ui:
        for command, words in [("/rules", "No rules"), ("/mcp", "No MCP servers")]:
            await ui.command(command, words)
            await ui.close()
        for command, words in [
            ("/skills", "No skills"),
            ("/runs", "No script has run"),
            ("/scripts", "no saved scripts"),
            ("/diff", "no file changes"),
            ("/undo", "nothing to undo"),
            ("/redo", "nothing to redo"),
            ("/panel", "Esc closes"),
        ]:
            await ui.command(command)
            await ui.toast(words)
        ui.app.clear_notifications()
        write("AGENTS.md", "Be brief.\n" + "More.\n" * 60 + "The needle.")
        write(".agents/skills/ship/SKILL.md", "---\nname: ship\ndescription: Release it\n---\nTag first.")
        write(".agents/mcp.json", {"servers": {"db": {"command": "pg-mcp", "env": {"PASSWORD": "hunter2"}}}})
        await ui.turn("hello")
        await ui.command("/context", "─ Context")
        await ui.looks_like("context")
        await ui.close()
        await ui.command("/rules", "~/shop/AGENTS.md", "Be brief.")
        await ui.command("NEEDLE", "The needle.", "1/1")
        await ui.close()
        await ui.command("/skills", "Release it")
        await ui.command("", "Tag first.")
        await ui.close()
        await ui.command("/skill Ship", "Tag first.")
        await ui.close()
        await ui.command("/mcp", "pg-mcp", "~/shop/.agents/mcp.json")
        assert "hunter2" not in ui.screen()
        await ui.close()
        await ui.command("/status", ui.app.session.thread_id, "100 in, 10 out", "m · responses")
        await ui.close()
        await ui.command("/help", "ctrl+j")


async def test_runs_has_the_output_that_the_model_did_not_get_and_scripts_has_the_code(agent, model):
    agent.configure(runner={"max_output_bytes": 100})
    model.play(python("print('earlier')"), python("for n in range(500): print('line', n)"))
    async with opened() as ui:
        await ui.turn("go")
        await ui.command("/runs", "exit 0", "range(500)", "line 0")
        await ui.command("line 250", "line 251")
        await ui.press("tab")
        await ui.see("─ Runs")
        await ui.command("earlier", "stdout")
        await ui.close()
        await ui.command("/scripts", "─ Scripts", "range(500)")
        await ui.command("earlier", "─ scr_", "print('earlier')")


async def test_diff_undo_and_redo(model):
    cart = write("cart.py", "a = 1\nb = 2\n")
    model.play(python(EDIT), Say("Changed."), python("open('later', 'w').write('x')"))
    async with opened() as ui:
        await ui.turn("Change b")
        await ui.see("2 files changed +1 −1", "binary")
        await ui.turn("Add one")
        await ui.command("/diff", "Diff · Add one")
        await ui.press("tab")
        await ui.see("─ Turns")
        await ui.command("change", "b = 3")
        await ui.looks_like("diff")
        await ui.close()
        await ui.command("/undo", "Undo this turn?")
        await ui.close()
        assert Path("later").exists()
        await ui.command("/undo", "delete   later")
        await ui.command("", "Undid “Add one”")
        cart.write_text("mine")
        await ui.command("/undo", "You have changed these since", "keep the files")
        await ui.command("", "Kept as you have them: cart.py")
        assert (cart.read_text(), Path("new.bin").exists()) == ("mine", False)
        await ui.command("/redo", "Redo this turn?")
        await ui.command("", "Redid “Change b”")
        await ui.command("/undo", "Overwrite those too")
        await ui.press("ctrl+f")
        await ui.see("1 file put back, 1 file deleted")
        assert cart.read_text() == "a = 1\nb = 2\n"
        await ui.turn("next")
        assert 'undid the file changes of the turn "Change b"' in model.last.said[-2]


async def test_quit_needs_a_second_one():
    async with opened() as ui:
        await ui.command("/quit")
        await ui.toast("again to quit")
        await ui.until(lambda: "again to quit" in ui.screen().splitlines()[-1])
        assert "Ctrl+C again" not in ui.screen()
        assert ui.app.return_code is None
        ui.burst(*"/quit", "enter")
        await ui.until(lambda: ui.app.return_code == 0)


async def test_with_no_model_it_says_what_to_write_and_config_reads_it(model):
    write("~/.uv-agent/config.json", {})
    async with opened((100, 40)) as ui:
        await ui.see("No model is configured")
        await ui.command("/status", "none")
        await ui.close()
        write("~/.uv-agent/config.json", settings_for(model.url))
        await ui.command("/config", "default_level")
        await ui.close()
        await ui.turn("go")
        assert ui.app.session.last_run.status == "success"


async def test_auto_follows_the_locale(model, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN.UTF-8")
    model.play(python("print('你好')"))
    async with opened(approval="ask") as ui:
        await ui.turn("打个招呼")
        await ui.looks_like("chinese")


def test_every_command_is_described_and_all_that_the_app_says_is_translated():
    assert [usage.split()[0][1:] for usage in MEANINGS] == list(COMMANDS)
    manual = (Path(__file__).parents[2] / "docs/uv-agent/app.md").read_text()
    assert [name for name in COMMANDS if f"`/{name}" not in manual] == []
    said = {*MEANINGS.values(), *key_meanings(enter_sends=True).values(), *key_meanings(enter_sends=False).values()}
    for path in Path(uv_agent.tui.__file__).parent.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text())):
            name = getattr(call.func, "attr", getattr(call.func, "id", "")) if isinstance(call, ast.Call) else ""
            for argument in call.args[:1] if name == "say" else call.args[1:] if name == "count" else ():
                branches = [argument.body, argument.orelse] if isinstance(argument, ast.IfExp) else [argument]
                said |= {branch.value for branch in branches if isinstance(branch, ast.Constant)}
    assert len(said) > 150 and said - set(CHINESE) == set()
    assert [words for words, chinese in CHINESE.items() if words.count("{}") != chinese.count("{}")] == []


def test_every_file_of_chinese_words_is_used_and_no_two_disagree():
    package = uv_agent.tui.chinese
    for module in pkgutil.iter_modules(package.__path__):
        words = getattr(importlib.import_module(f"{package.__name__}.{module.name}"), "WORDS", {})
        assert {english: CHINESE.get(english) for english in words} == words, module.name


def test_the_first_screen_does_not_wait_for_the_engine():
    code = "import sys, uv_agent.tui.launch, uv_agent.tui.palette, uv_agent.workspace.files; print(*sys.modules)"
    assert not {"pydantic", "httpx", "ag_ui"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


def test_without_a_terminal_it_points_to_ask():
    result = subprocess.run(COMMAND, input="", capture_output=True, text=True)
    assert (result.returncode, "uv-agent ask" in result.stderr) == (2, True)


@needs_tmux
def test_a_task_in_a_real_terminal(agent, model):
    def send(text):
        terminal.type(text)
        terminal.press("C-j")

    cart = write("cart.py", "a = 1\nb = 2\n")
    write(".uv-agent/config.json", {"runner": {"default_uv_args": ["--offline"]}})
    model.play(python(EDIT), Say("Changed."), python(WAIT))
    with Terminal(*COMMAND) as terminal:
        terminal.see("Trust this folder?")
        terminal.say("n")
        terminal.see("Describe a task")
        send("Change b")
        terminal.see("2 files changed")
        terminal.see("config.json is not used")
        send("Wait")
        terminal.see("│ started")
        terminal.press("C-c", "C-c")
        terminal.see("● stopped")
        terminal.press("C-c", "C-c")
        assert terminal.exit_code() == 0
        assert re.search(
            r"To continue this thread: uv-agent --thread thr_\w+", terminal.tmux("capture-pane", "-p", "-S", "-5")
        )
    with Terminal(*COMMAND) as terminal:
        terminal.see("Describe a task")
        for text, shown in [
            ("/threads", "─ Threads"),
            ("", "Changed."),
            ("/level chat_completions", "The level is"),
            ("/diff", "─ Diff"),
        ]:
            terminal.say(text)
            terminal.see(shown)
        terminal.press("Escape")
        terminal.see("Describe a task")
        for text, shown in [("/undo", "Undo this turn?"), ("", "Undid")]:
            terminal.say(text)
            terminal.see(shown)
        send("Thanks")
        terminal.see("● done ")
    assert cart.read_text() == "a = 1\nb = 2\n"
    assert model.last.api == "chat_completions" and "undid" in model.last.said[-2]


@needs_tmux
@pytest.mark.parametrize("flags", [("--thread", "thr_gone"), ("--level", "huge")])
def test_a_wrong_flag_ends_the_app_with_its_name(flags):
    with Terminal(*COMMAND, *flags) as terminal:
        assert terminal.exit_code() == 2
        assert flags[1] in terminal.tmux("capture-pane", "-p", "-S", "-5")
