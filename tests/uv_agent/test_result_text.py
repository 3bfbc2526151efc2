"""What the model reads of a script's run. The stored result and the events keep their JSON."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest

from tests.uv_agent.harness import APIS, write
from tests.uv_agent.wire_formats import Say, python
from uv_agent.threads.plain_output import Excerpt, plain_output
from uv_agent_runtime import view

RUNTIME = "from uv_agent_runtime import *\n"
STORED_KEYS = ["script_id", "run_id", "returncode", "timed_out", "interrupted", "truncated", "stdout", "stderr", "log"]


def excerpt_of(pieces, limit):
    Path("whole.txt").unlink(missing_ok=True)
    excerpt = Excerpt(limit, Path("whole.txt"))
    for piece in pieces:
        excerpt.add(piece)
    excerpt.end()
    return excerpt.text


@pytest.mark.parametrize("api", APIS)
async def test_a_result_is_plain_text_for_the_model_and_json_for_everyone_else(agent, model, api):
    model.play(python(r"""print('def f():\n\treturn "\x1b[31mé\x1b[0m"')"""))
    await agent.say(level=api)
    [stored] = agent.results
    assert model.last.results == [f'Exit 0 ({stored["run_id"][:12]})\ndef f():\n\treturn "é"']
    assert list(stored) == STORED_KEYS
    assert stored["stdout"] == 'def f():\n\treturn "\x1b[31mé\x1b[0m"\n'
    assert [json.loads(event.content) for event in agent.events if event.type == "TOOL_CALL_RESULT"] == [stored]
    assert list(agent.records("result")[0]) == ["id", "at", "type", "call_id", "content", "failed", "images"]


async def test_the_short_id_reruns_a_script_and_lists_may_come_as_text(agent, model):
    told = await agent.told("import sys; print(sys.argv[1:])", script_args='["a b", 2]', uv_args="[]")
    [short_id] = re.findall(r"run_\w+", told)
    model.play(Say(calls=[{"run_id": short_id, "rerun_mode": "replay"}, {"run_id": short_id[:-1]}]))
    await agent.say()
    assert model.last.printed[:2] == ["['a b', '2']"] * 2
    assert model.last.results[2].startswith("No run has the id")

    write(agent.state / "runs" / f"{short_id}00000000.jsonl", "")
    model.play(Say(calls=[{"run_id": short_id}]))
    await agent.say()
    assert model.last.results[-1].startswith("Several runs have ids that start with")


async def test_a_script_that_fails_midway_is_told_which_files_it_had_changed(agent, model):
    for name in ("a.py", "b.py", "gone.py", "patched.py"):
        write(name, "old\n")
    code = RUNTIME + (
        "import os\n"
        "for name in ('a.py', 'b.py', 'new.py'):\n"
        "    write_text(name, 'new')\n"
        "os.remove('gone.py')\n"
        "emit_progress('half')\n"
        "apply_patch('--- a/patched.py\\n+++ b/patched.py\\n@@\\n-absent\\n+new\\n')\n"
    )
    model.play(Say(calls=[{"code": "pass"}, {"code": code}, {}]))
    await agent.say()
    quiet, failed, wrong = model.last.results
    assert re.fullmatch(r"Exit 0 \(run_\w{8}\)\n\[no output\]", quiet)
    assert wrong == "Pass code, script_id or run_id."
    assert failed.split("\n")[-5:] == [
        "[events]",
        '{"kind":"progress","message":"half"}',
        "[The script edited a.py, b.py]",
        "[The script deleted gone.py]",
        "[The script created new.py]",
    ]
    assert re.findall(r'File "(.*)"', failed) == ["<script>"]
    assert "\nPatchError: " in failed
    assert "uv_agent_runtime" in agent.results[1]["stderr"]

    await agent.restart()
    await agent.say()
    assert model.last.results == [quiet, failed, wrong]


async def test_a_traceback_keeps_the_frames_of_the_project(agent):
    write("shop.py", "def total():\n    return 1 / 0\n")
    code = "import sys\nsys.path.insert(0, '.')\nimport shop\ntry:\n    run_command(['no-such-program'])\n"
    told = await agent.told(RUNTIME + code + "except OSError:\n    shop.total()")
    assert [Path(name).name for name in re.findall(r'File "(.*)"', told)] == ["<script>", "<script>", "shop.py"]
    assert "FileNotFoundError: [Errno 2] No such file or directory: 'no-such-program'" in told


async def test_frames_and_colours_do_not_push_a_warning_out(agent):
    bar = r"''.join(f'\r\x1b[32m{n:5}/2000\x1b[0m' for n in range(2001))"
    told = await agent.told(f"print({bar})\nprint('WARNING: the disk is full')\nprint({bar})")
    assert told.split("\n")[1:] == [" 2000/2000", "WARNING: the disk is full", " 2000/2000"]
    assert agent.results[0]["truncated"]


async def test_the_sample_with_an_excerpt_resumes(agent, model):
    shutil.copytree(Path(__file__).parent / "samples" / "v1-excerpts", agent.state)
    await agent.say()
    assert model.last.results == ["Exit 0 (run_01234567)\n100%"]


async def test_long_output_is_cut_at_line_ends_and_says_which_lines_are_missing(agent):
    agent.configure(runner={"max_output_bytes": 100})
    told = await agent.told("for n in range(1, 1001): print(f'line {n}')")
    [whole] = (agent.state / "outputs").iterdir()
    gap = f"[Left out: lines 8-995 of 1000. You can view or search the whole output in {whole}]"
    assert view(whole, 500, 500).endswith("500\tline 500")
    assert told.split("\n")[1:] == [*(f"line {n}" for n in range(1, 8)), gap, *(f"line {n}" for n in range(996, 1001))]


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("a\r\nb\r\n", "a\nb\n"),
        ("10%\r50%\r100%\r", "100%"),
        ("\r90%\r   \rdone\n", "done\n"),
        ("one\x1b[2K\x1b[1Gtwo", "two"),
        ("wait |\b/\b-\bok", "wait ok"),
        ("\x1b[1;31mred\x1b(B\x1b[m \x1b]8;;file:///a\x1b\\link\x1b]8;;\x07\x1b[?25h", "red link"),
        ("\router\n\r1/2\x1b[A\n\r2/2\x1b[A\nend", "outer\nend"),
        ("  indented\t\n\n", "  indented\t\n\n"),
    ],
)
def test_output_as_a_terminal_would_leave_it(printed, expected):
    assert plain_output(printed) == expected


def test_one_long_line_is_cut_by_characters():
    gap = "[Left out: 99,990 characters in line 1 of 1. You can view or search the whole output in whole.txt]"
    assert excerpt_of(["x" * 1000] * 100, 10) == f"xxxxx\n{gap}\nxxxxx"


def test_any_chunking_gives_the_same_excerpt_and_the_gap_is_counted_truly():
    words = ["word", "\n", "\n", "\r\n", "\rframe", "\x1b[31m", "\x1b[0m", "é", "x" * 30]
    gaps = 0
    for seed in range(300):
        rng = random.Random(seed)
        text = "".join(rng.choices(words, k=rng.randrange(120)))
        cuts = sorted(rng.choices(range(len(text) + 1), k=8))
        pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
        excerpt = excerpt_of(pieces, 120)
        assert excerpt == excerpt_of([text], 120), seed
        plain = plain_output(text)
        if len(plain) <= 120:
            assert excerpt == plain, seed
        elif gap := re.search(r"\[Left out: lines (\d+)-(\d+) of (\d+)\..*\n", excerpt):
            first, last, total = map(int, gap.groups())
            lines = plain.splitlines(keepends=True)
            assert excerpt.replace(gap[0], "") == "".join(lines[: first - 1] + lines[last:]), seed
            assert total == len(lines), seed
            assert Path("whole.txt").read_text("utf-8") == plain, seed
            gaps += 1
    assert gaps > 50
