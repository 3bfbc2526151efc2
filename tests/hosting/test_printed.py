"""What a hosted agent prints goes to whoever collects it for that run."""

import asyncio
import random
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from gentui_core import Session
from gentui_core.hosting.output_pipe import LONGEST_LINE, LineSplitter, Piece, split_records
from gentui_core.hosting.printed import collecting_printed
from gentui_host.printing import BEGIN, END, HEADER, TEXT, marker_for
from tests.hosting.helpers import eventually, say, write
from tests.support.terminal import Terminal

BOT = """\
import asyncio, io, logging, os, pathlib, subprocess, sys, threading

logging.basicConfig(format="log %(message)s")
everyone = threading.Barrier(50)
gate = threading.Event()

def tool(name):
    everyone.wait()
    for number in range(20):
        print(name, number)
        logging.warning("%s %s", name, number)
    print("é" * 6000, file=sys.stderr)
    everyone.wait()

def linger():
    gate.wait()
    print("late")

async def agent(text):
    if text.startswith("crowd"):
        print("begin", text)
        await asyncio.to_thread(tool, text)
        await asyncio.get_running_loop().run_in_executor(None, sys.stdout.buffer.write, b"bytes\\r\\n")
        print("end", text, end="")
    if text == "mixed":
        print("one")
        subprocess.run(["echo", "two"])
        print("three")
        os.write(2, b"four \\xff")
    if text == "raw":
        os.write(1, b"raw\\n")
    if text == "secret":
        print("key", os.environ["SHOP_API_KEY"][:5], end="")
        print(os.environ["SHOP_API_KEY"][5:])
    if text == "vanish":
        print("first")
        print("last words", end="")
        os._exit(7)
    if text == "hang":
        print("waiting", end="")
        pathlib.Path("hanging").touch()
        await asyncio.Event().wait()
    if text == "linger":
        agent.task = asyncio.create_task(asyncio.to_thread(linger))
    if text == "release":
        gate.set()
        await agent.task
    if text == "redirect":
        saved = os.dup(1)
        with open("own.log", "w") as log:
            os.dup2(log.fileno(), 1)
            print("to the file")
            os.dup2(saved, 1)
    if text == "flood":
        for _ in range(2000):
            sys.stdout.write("x" * 1000)
    if text == "debug":
        breakpoint()
        print("a step", "printed this")
    return "ok"
"""


@pytest.fixture
def session(host, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-very-secret")
    write("bot.py", BOT)
    return host("bot.py")


async def printed_by(session, text):
    lines = []
    with collecting_printed(lines.append):
        await say(Session(session.client), text)
    return lines


async def test_fifty_runs_at_once_each_get_their_own_lines_in_order(session, notes):
    def expected(name):
        steps = [line for number in range(20) for line in (f"{name} {number}", f"log {name} {number}")]
        return [f"begin {name}", *steps, "é" * 6000, "bytes", f"end {name}"]

    names = [f"crowd{number}" for number in range(50)]
    printed = await asyncio.gather(*(printed_by(session, name) for name in names))
    assert printed == [expected(name) for name in names]
    assert notes.empty()


async def test_output_with_no_owner_goes_to_the_only_open_run(session, notes):
    assert await printed_by(session, "mixed") == ["one", "two", "three", "four \ufffd"]
    assert notes.empty()


async def test_output_with_no_owner_goes_to_the_listener_while_two_runs_are_open(session, notes):
    hanging = session.send("hang")
    await eventually(Path("hanging").exists)
    assert await printed_by(session, "raw") == []
    await notes.next("raw")
    session.stop()
    await hanging


async def test_a_run_that_no_one_collects_keeps_its_lines_from_another(session, notes):
    lines = []
    with collecting_printed(lines.append):
        hanging = session.send("hang")
    await eventually(Path("hanging").exists)
    await say(Session(session.client), "secret")
    assert await notes.next("key") == "key [redacted]"
    session.stop()
    await hanging
    assert lines == ["waiting"]


async def test_work_that_outlives_its_run_prints_to_the_listener(session, notes):
    assert await printed_by(session, "linger") == []
    assert await printed_by(session, "release") == []
    assert await notes.next("late") == "late"


async def test_a_secret_is_hidden_even_if_it_is_printed_in_pieces(session):
    assert await printed_by(session, "secret") == ["key [redacted]"]


async def test_a_crash_leaves_its_last_words_with_the_run_and_in_the_error(session):
    lines = []
    with collecting_printed(lines.append):
        run = await session.send("vanish")
    assert lines == ["first", "last words"]
    assert run.error.detail == "first\nlast words"


async def test_the_agents_own_file_gets_no_marks(session):
    assert await printed_by(session, "redirect") == []
    assert Path("own.log").read_bytes() == b"to the file\n"


async def test_an_endless_line_is_passed_on_in_pieces(session):
    assert await printed_by(session, "flood") == ["x" * LONGEST_LINE] * 200


async def test_a_stream_that_the_agent_has_wrapped_is_collected_too(host):
    wrap = "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')\n"
    write("bot.py", wrap + "def agent(text):\n print(text)\n return text")
    session = host("bot.py")
    assert await asyncio.gather(printed_by(session, "a"), printed_by(session, "b")) == [["a"], ["b"]]


def test_the_debugger_shows_what_a_step_prints():
    write("bot.py", BOT)
    write(
        "collect.py",
        """\
import asyncio
from gentui_core import Session, Target
from gentui_core.hosting.client import connect
from gentui_core.hosting.printed import collecting_printed

async def main():
    session = Session(connect(Target(address="bot.py")))
    lines = []
    with collecting_printed(lines.append):
        await session.send("debug")
    await session.aclose()
    print("collected", len(lines))

asyncio.run(main())
""",
    )
    with Terminal(sys.executable, "collect.py") as terminal:
        terminal.see("(Pdb)")
        terminal.say("next")
        terminal.say("next")
        terminal.see("a step printed this")
        terminal.say("continue")
        terminal.see("collected 1")


@pytest.mark.parametrize("seed", range(20))
def test_the_pipe_reads_the_same_however_it_is_cut(seed):
    chance = random.Random(seed)
    marker = marker_for("0123456789abcdef")
    scraps = [b"a", b"\0", b"\r\n", b"\r", b"\n", "é".encode(), b"\xff", marker[:5] + b"!"]
    pieces = []
    stream = b""
    for _ in range(60):
        text = b"".join(chance.choices(scraps, k=chance.randrange(6)))
        if chance.random() < 0.5:
            pieces.append(Piece(TEXT, None, text))
            stream += text
        else:
            pieces.append(Piece(chance.choice([BEGIN, TEXT, END]), chance.randrange(300), text))
            stream += marker + HEADER.pack(pieces[-1].kind, pieces[-1].run, len(text)) + text
    cuts = [0, *sorted(chance.sample(range(1, len(stream)), len(stream) // 3)), len(stream)]
    read = list(split_records([stream[start:end] for start, end in pairwise(cuts)], marker))

    assert [piece for piece in read if piece.run is not None] == [piece for piece in pieces if piece.run is not None]
    splitter = LineSplitter()
    lines = [line for piece in read if piece.run is None for line in splitter.feed(piece.text)] + splitter.flush()
    unowned = b"".join(piece.text for piece in pieces if piece.run is None)
    assert lines == unowned.decode(errors="replace").splitlines()
