import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
from rich.panel import Panel
from textual.widgets import Button, Input, Label
from uv import find_uv_bin

from gentui.config.load import trust_store
from gentui.plugins import on_event, register_command, register_tool
from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.registry import register_widget, set_default_widget
from tests.support.events import FINISHED, STARTED, event, interrupt, result, run, text, tool
from tests.tui.conftest import chat, inputs

PLUGIN = """
from gentui.plugins import on_event, register_command
from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.registry import register_widget

@register_widget("forecast")
class Forecast(ToolWidget):
    def on_end(self, args):
        self.show(f"sunny in {args['city']}")

@register_command("knock", "answer the door")
def knock(app, args):
    app.notify(f"who is there, {args}?")

@on_event("TOOL_CALL_RESULT")
async def watch(app, event):
    app.notify(f"saw {event.content}")

def setup(app):
    app.notify("set up")
"""
FORECAST = run(tool("forecast", {"city": "[/Oslo]"}, "warm"))


def write(path, content=PLUGIN):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content, encoding="utf-8")


def install_package(folder):
    """A real wheel, installed by uv. It is written by hand, since a build backend would have to be downloaded."""
    from zipfile import ZipFile

    info = "door_plugin-1.dist-info"
    with ZipFile("door_plugin-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("door_plugin.py", PLUGIN)
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: door-plugin\nVersion: 1\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/entry_points.txt", "[gentui.plugins]\ndoor = door_plugin\n")
        wheel.writestr(f"{info}/RECORD", "")
    command = [
        find_uv_bin(),
        "pip",
        "install",
        "--offline",
        "--python",
        sys.executable,
        "--target",
        folder,
        wheel.filename,
    ]
    subprocess.run(command, check=True, capture_output=True)
    sys.path.append(str(folder))


@pytest.mark.parametrize("source", ["project", "user", "config", "flag", "package"])
async def test_a_plugin_works_from_each_source(source, tmp_path):
    user, options = Path.home() / ".config/gentui", {}
    if source == "project":
        write("gentui_plugins/door.py")
        trust_store().remember(Path.cwd())
    elif source == "user":
        write(user / "plugins/door.py")
    elif source == "config":
        write(user / "more/door.py")
        write(user / "config.toml", 'plugins = ["more/door.py"]')
    elif source == "flag":
        write("door_module.py")
        options = {"plugins": ["door_module"]}
    else:
        install_package(tmp_path)
    async with chat(FORECAST, **options) as ui:
        await ui.toast("set up")
        await ui.turn("go")
        await ui.see("sunny in [/Oslo]")
        await ui.toast("saw warm")
        await ui.say("/knock me")
        await ui.toast("who is there, me?")


async def test_an_untrusted_folder_runs_nothing_and_says_so():
    trap = "open('ran', 'w')"
    for name in ("gentui_plugins/a.py", "listed.py", "users_widgets.py"):
        write(name, trap)
    write("gentui.toml", 'title = "Kept"\nplugins = ["listed.py"]\ndefault_widget = "listed:X"')
    write(Path.home() / ".config/gentui/config.toml", '[widgets]\nx = "users_widgets:X"')
    async with chat("ok", size=(100, 40)) as ui:
        await ui.see("Kept", "this folder is not trusted", "gentui_plugins/a.py", "--trust")
    assert not Path("ran").exists()


async def test_the_widgets_table_and_a_plugins_theme():
    write(
        "mapped.py",
        "from gentui.tui.widgets.base import ToolWidget\n"
        "class Map(ToolWidget):\n  def on_result(self, t): self.show('map ' + t)",
    )
    write(
        "look.py",
        "from textual.theme import Theme\nfrom gentui.plugins import register_theme\n"
        "register_theme(Theme('sea', 'blue'))",
    )
    write(
        "my.toml", 'theme = "sea"\nplugins = ["look.py"]\n[widgets]\nforecast = "mapped:Map"\nother = "mapped:Missing"'
    )
    async with chat(FORECAST, config="my.toml") as ui:
        await ui.turn("go")
        await ui.see("map warm")
        await ui.toast("The widget mapped:Missing did not load")
        assert ui.app.theme == "sea"


@pytest.mark.parametrize(
    ("code", "toast"),
    [
        ("def broken(:", "bad.py did not load: SyntaxError"),
        ("raise SystemExit(3)", "bad.py did not load: SystemExit"),
        ("@on_event\ndef hook(app, event): ...", "needs the names of event types"),
        ("def setup(app): app.mount_chat('text')", "Only a Textual widget"),
        ("def setup(app): 1 / 0", "bad.py failed: ZeroDivisionError"),
        ("async def setup(app): 1 / 0", "bad.py failed: ZeroDivisionError"),
        ("@on_event()\ndef hook(app, event): raise SystemExit('[/x]')", "The hook hook failed"),
        ("@on_event('run_started')\nasync def hook(app, event): 1 / 0", "The hook hook failed"),
        ("@register_command('x')\nasync def x(app, args): 1 / 0", "/x failed"),
        (
            "class W(Static):\n  def render(self): 1 / 0\ndef setup(app): app.mount_chat(W())",
            "W failed, and was removed",
        ),
        ("def setup(app): app.mount_chat(Static('x [/tmp] y'))", "Static failed, and was removed"),
        ("class W(Static):\n  DEFAULT_CSS = 'W { colour: 1; }'\ndef setup(app): app.mount_chat(W())", "failed"),
    ],
    ids=range(12),
)
async def test_a_broken_plugin_is_a_toast_and_the_app_goes_on(code, toast):
    write("bad.py", f"from gentui.plugins import *\nfrom textual.widgets import Static\n{code}")
    async with chat(run(tool("lookup", {}, "ok"), text("still here")), plugins=["bad.py"], size=(120, 40)) as ui:
        if "register_command" in code:
            await ui.say("/x")
        await ui.turn("go")
        await ui.toast(toast)
        await ui.see("still here", "lookup()")


def fail(self, *arguments):
    raise ValueError("no [/good]")


async def fail_later(self, *arguments):
    await asyncio.sleep(0)
    fail(self)


@pytest.mark.parametrize(
    "members",
    [
        {"__init__": fail},
        {"compose": fail},
        {"on_mount": fail},
        {"render": fail, "DEFAULT_CSS": "Broken { height: 1; }"},
        {"on_start": fail},
        {"on_end": fail_later},
        {"on_result": fail},
        {"on_end": lambda self, args: self.show(Panel(type("Bad", (), {"__rich__": fail})()))},
        {"on_end": lambda self, args: self.show(Label("x [/tmp] y"))},
        {"DEFAULT_CSS": "Broken { colour: 1; }"},
    ],
    ids=range(10),
)
async def test_a_widget_that_raises_falls_back_to_the_generic_card(members):
    register_widget("forecast")(type("Broken", (ToolWidget,), members))
    async with chat(FORECAST, "next reply", size=(120, 40)) as ui:
        await ui.turn("go")
        await ui.see("Shown as a plain card: Broken raised", 'city="[/Oslo]"', "warm")
        await ui.toast("The widget Broken failed")
        await ui.turn("more")
        await ui.see("next reply")


async def test_hooks_come_in_order_with_partial_arguments():
    calls, gate = [], asyncio.Event()

    @set_default_widget
    class Recorder(ToolWidget):
        def on_start(self):
            calls.append((self.tool_name, self.call_id))

        def on_args(self, args):
            calls.append(args)

        async def on_end(self, args):
            await asyncio.sleep(0)
            calls.append(("end", self.args))

        def on_error(self, text):
            calls.append(("error", text))

    start, _, end = tool("any", {}, id="c")
    first, rest = (event("TOOL_CALL_ARGS", toolCallId="c", delta=delta) for delta in ('{"q": "ca', 'ts"}'))
    async with chat(
        [STARTED, start, first, gate, rest, end, result("c", "bad", rawEvent={"status": "error"}), FINISHED]
    ) as ui:
        await ui.say("go")
        await ui.until(lambda: {"q": "ca"} in calls)
        gate.set()
        await ui.until(lambda: ("error", "bad") in calls)
    assert (calls[0], calls[-3:]) == (("any", "c"), [{"q": "cats"}, ("end", {"q": "cats"}), ("error", "bad")])


async def test_a_widget_can_ask_for_itself_and_submit_but_a_rebuild_sends_nothing():
    @register_widget("pick")
    class Pick(ToolWidget):
        def on_interrupt(self, interrupt):
            self.interrupt = interrupt
            self.show(Button("Blue"))
            return True

        def on_button_pressed(self):
            self.answer(self.interrupt.id, "resolved", {"colour": "blue"})

        def on_result(self, text):
            self.submit("thanks", {"from": "widget"})

    async with chat(
        run(tool("pick", {}, id="c"), interrupts=[interrupt("i", "c")]), run(result("c", "ok")), "welcome"
    ) as ui:
        await ui.turn("go")
        await ui.see("Blue")
        await ui.gone("Approve")
        await ui.click("Blue")
        await ui.see("welcome")
        with ui.app._context():
            ui.app.view.transcript.rebuild()
        await ui.settle()
        assert [len(inputs(ui)), inputs(ui)[1].resume[0].payload, inputs(ui)[2].forwarded_props] == [
            3,
            {"colour": "blue"},
            {"from": "widget"},
        ]


async def test_a_hook_may_call_the_app_in_the_middle_of_a_paint():
    gate = asyncio.Event()

    @register_widget("look")
    class Eager(ToolWidget):
        def on_result(self, text):
            self.app.mount_chat(Label("from the hook"))
            self.app.submit_text("and more")

    async with chat(
        [STARTED, tool("look", {}, id="c"), gate, result("c", "ok"), text("after"), FINISHED], "second"
    ) as ui:
        await ui.say("go")
        await ui.see("look()")
        gate.set()
        await ui.see("from the hook", "second")


async def test_a_widget_may_submit_as_soon_as_it_is_built():
    register_widget("look")(type("Eager", (ToolWidget,), {"on_end": lambda self, args: self.submit("and more")}))
    async with chat(run(tool("look", {}, "ok")), "second") as ui:
        await ui.say("go")
        await ui.see("❯ and more", "second")


async def test_a_singleton_serves_every_call():
    @register_widget("tick")
    class Counter(ToolWidget):
        singleton, total = True, 0

        def on_end(self, args):
            self.total += args["n"]
            self.show(f"total {self.total}")

    async with chat(run(tool("tick", {"n": 1}, "ok"), tool("tick", {"n": 2}, "ok"))) as ui:
        await ui.turn("go")
        await ui.see("total 3")
        with ui.app._context():
            ui.app.view.transcript.rebuild()
        await ui.settle()
        assert (ui.screen().count("total"), "total 3" in ui.screen()) == (1, True)


async def test_a_slow_hook_does_not_stall_the_stream_and_keeps_its_order():
    gate, seen = asyncio.Event(), []

    @on_event("TEXT_MESSAGE_CONTENT")
    async def slow(app, event):
        await gate.wait()
        seen.append(event.delta)

    async with chat(run(text(*"abc"))) as ui:
        await ui.turn("go")
        await ui.see("● abc")
        gate.set()
        await ui.until(lambda: seen == ["a", "b", "c"])


async def test_a_frontend_tool_and_the_apps_own_interface():
    @register_tool("whoami", "The thread's id")
    async def whoami(app, args):
        return {"thread": app.thread_id, "state": app.state}

    @register_command("restart")
    async def restart(app, args):
        await app.new_thread()
        await app.submit_text(args)

    async with chat(run(event("STATE_SNAPSHOT", snapshot={"n": 1}), tool("whoami", {})), "noted") as ui:
        await ui.turn("go")
        assert inputs(ui)[1].messages[-1].content == f'{{"thread":"{inputs(ui)[0].thread_id}","state":{{"n":1}}}}'
        await ui.turn("/restart afresh")
        assert [message.content for message in inputs(ui)[2].messages] == ["afresh"]


async def test_a_mounted_widget_is_never_evicted():
    register_command("field")(lambda app, args: app.mount_chat(Input("precious")))
    async with chat(run([frame for n in range(300) for frame in text(f"Message {n}")])) as ui:
        await ui.say("/field")
        await ui.see("precious")
        await ui.turn("go")
        await ui.gone("precious")
        await ui.press("ctrl+home")
        await ui.see("precious", "❯ go")
        assert ui.find("precious")[1] < ui.find("❯ go")[1]
