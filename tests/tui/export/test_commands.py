"""`gentui export`, /export and /export_md."""

import subprocess
import sys
from pathlib import Path

import pytest

from gentui import GentUI
from gentui.cli import main
from gentui_core.testing import ScriptedClient
from tests.support.driver import app_started_by, driving
from tests.support.events import run, text
from tests.support.traces import TracedAgent
from tests.tui.conftest import chat
from tests.tui.export.recordings import exported, record, reply
from tests.tui.suite.page.document import content_of
from tests.tui.test_comparing import side_by_side

SAMPLES = Path(__file__).parents[2] / "core/samples"
PAGE = "<!doctype html>"
MARKDOWN = "# Conversation"


def read(name):
    return Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "written", "start"),
    [
        (["talk"], "talk.html", PAGE),
        (["talk.jsonl", "A.HTM"], "A.HTM", PAGE),
        (["talk", "new/a.MD"], "new/a.MD", MARKDOWN),
        (["talk", "notes"], "notes.html", PAGE),
        (["talk", "new/"], "new/talk.html", PAGE),
        (["talk", "."], "talk.html", PAGE),
    ],
)
def test_the_name_gives_the_file_and_its_format(arguments, written, start, capsys):
    reply("hi")
    assert main(["export", *arguments]) == 0
    assert read(written).startswith(start)
    assert capsys.readouterr().err == f"Wrote {written}.\n"


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["talk", "a.pdf"], ".pdf is not a format that can be exported"),
        (["talk", "talk.jsonl", "--force"], ".jsonl is not a format"),
        (["talk", "mine.md"], "add --force to replace it"),
        (["talk", "mine.md/a.md"], "Cannot write mine.md/a.md"),
        (["talk", "-"], "An export cannot go to stdout"),
        (["nothing"], "There is no recording nothing"),
        (["mine.md", "a.md"], "mine.md is not a Gentui recording"),
        (["empty"], "empty.jsonl is not a Gentui recording"),
        (["damaged"], "Skipped 1 damaged line of damaged.jsonl"),
        (["silent"], "silent.jsonl holds no conversation"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(arguments, error, capsys):
    reply("hi")
    Path("mine.md").write_text("mine")
    Path("empty.jsonl").touch()
    Path("silent.jsonl").write_text(read("talk.jsonl").splitlines()[0])
    Path("damaged.jsonl").write_text(read("silent.jsonl") + "\n{oops\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(["export", *arguments]) == 2
    assert error in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_recording_as_windows_saves_it_gives_the_same_and_one_that_is_cut_off_says_so():
    reply("東京")
    clean = exported("md")
    lines = read("talk.jsonl").splitlines()
    Path("talk.jsonl").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert exported("md") == clean

    Path("talk.jsonl").write_text("\n".join(lines[:-2])[:-5], encoding="utf-8")
    cut_off = exported("md")
    assert "> 東京" in cut_off and "The run was interrupted" in cut_off and "Skipped 1 damaged line" in cut_off


@pytest.mark.parametrize("name", ["gentui-0.1.9.json", "journal-1.jsonl", "journal-1-spans.jsonl"])
def test_every_released_format_is_exported(name):
    assert main(["export", str(SAMPLES / name), "a.html"]) == 0
    turns = content_of(read("a.html"))["threads"][0]["turns"]
    entries = [entry for turn in turns for entry in turn["entries"]]
    assert {"user", "assistant"} <= {entry.get("role") for entry in entries}


async def test_a_recording_has_each_of_its_threads_and_the_app_exports_the_open_one():
    async with driving(app_started_by("demo", "--record", "talk")) as ui:
        await ui.turn("fail first")
        await ui.say("/edit 1 fail second")
        await ui.see("A branch starts here", "The agent failed", "fail second")
        await ui.say("/export a.md")
        await ui.toast("Wrote")
    assert "fail second" in read("a.md") and "fail first" not in read("a.md")
    command = [sys.executable, "-m", "gentui", "export", "talk", "b.md"]
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    first, second = read("b.md").split("# Thread 2 of 2")
    assert "> fail first" in first and "A branch starts here" in second and "> fail second" in second


def test_it_loads_no_screen_plugin_or_client():
    reply("hi")
    Path("plugin.py").write_text("raise SystemExit(9)")
    Path("gentui.toml").write_text("plugins = ['plugin.py']")
    assert main(["trust"]) == 0
    script = "import sys, gentui.cli\nprint(gentui.cli.main(['export', 'talk']), {'textual', 'httpx'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "0 set()\n"


def test_a_target_or_a_recording_may_be_called_export(capsys):
    with pytest.raises(SystemExit):
        main(["export"])
    assert "required: RECORDING" in capsys.readouterr().err

    Path("other.toml").write_text("[targets.export]\nurl = 'demo'")
    for arguments in (["export", "-c", "other.toml"], ["-c", "other.toml", "export"]):
        assert app_started_by(*arguments).launch.settings.config.url == "demo"
    Path("other.toml").rename("gentui.toml")
    assert main(["export"]) == 2 and "gentui run TARGET" in capsys.readouterr().err

    record(lambda session: session.send("hi"), "ho")
    Path("talk.jsonl").rename("export.jsonl")
    assert main(["export", "export"]) == 0 and read("export.html").startswith(PAGE)


async def test_the_slash_commands_choose_a_name_and_overwrite_nothing():
    async with chat(run(text("hi"))) as ui:
        await ui.turn("go")
        for command, toast in [
            ("/export", ".html."),
            ("/export_md", ".md."),
            ("/export 'my notes.MD'", "Wrote my notes.MD"),
            ("/export_md notes.txt", "Wrote notes.txt"),
            ("/export_md page.html", "Wrote page.html"),
            ("/export page.html", "File exists"),
            ("/export notes.txt", "End the name in .html"),
        ]:
            await ui.say(command)
            await ui.toast(toast)
    starts = {path.name[:7] + path.suffix: read(path)[:14] for path in Path().iterdir()}
    pages = dict.fromkeys(["gentui-.html", "page.ht.html"], PAGE[:14])
    assert starts == pages | dict.fromkeys(["gentui-.md", "my note.MD", "notes.t.txt"], MARKDOWN)


async def test_a_comparison_exports_its_active_side():
    async with side_by_side(ScriptedClient("From A."), ScriptedClient("From B."), (120, 30)) as ui:
        await ui.say("go")
        await ui.see("From A.", "From B.")
        await ui.press("ctrl+o")
        await ui.say("/export b.md")
        await ui.toast("Wrote")
    assert "From B." in read("b.md") and "From A." not in read("b.md")


@pytest.mark.parametrize("trace", [True, False])
async def test_trace_false_keeps_prompts_out(trace):
    async with driving(GentUI(TracedAgent(), trace=trace).build()) as ui:
        await ui.turn("go")
        await ui.say("/export a.html")
        await ui.toast("Wrote")
    [thread] = content_of(read("a.html"))["threads"]
    calls = [span["call"] for span in thread["turns"][0]["spans"] if span["call"]]
    assert calls and bool(thread["histories"]) == bool(calls[0]["system"]) == trace
