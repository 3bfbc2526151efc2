import asyncio
import os
import random
import signal
import subprocess
import sys
import tracemalloc

import pytest

from gentui_core.process import Capture, run_process

# Prints the pid of a grandchild that would sleep on, holding the pipes.
LEAVE_A_CHILD = "sleep 600 & echo $!"


def python(code):
    return [sys.executable, "-S", "-u", "-c", code]


async def gone(pid):
    """Wait until `pid` is dead. An orphan stays a zombie in a container with no init, which counts."""
    async with asyncio.timeout(30):
        while True:
            state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
            if not state.strip() or state.strip().startswith("Z"):
                return
            await asyncio.sleep(0.01)


async def test_gives_both_streams_and_the_exit_code(tmp_path):
    script = 'echo "$WORD$HOME"; pwd >&2; exit 3'
    result = await run_process(["/bin/sh", "-c", script], cwd=tmp_path, env={"WORD": "only"})
    assert (result.returncode, result.stdout, result.stderr) == (3, "only\n", f"{tmp_path.resolve()}\n")
    assert not result.timed_out and not result.truncated


async def test_stdin_is_at_its_end_and_there_is_no_terminal():
    result = await run_process(python("import sys; print(repr(sys.stdin.read())); open('/dev/tty')"))
    assert result.stdout == "''\n"
    assert "/dev/tty" in result.stderr


async def test_characters_split_across_reads_survive_and_bad_bytes_are_marked():
    code = r"import os; [os.write(1, bytes([b])) for b in 'é中'.encode() * 500 + b'\xff\xe4']"
    assert (await run_process(python(code))).stdout == "é中" * 500 + "\ufffd\ufffd"


async def test_a_flood_keeps_its_head_and_tail_in_bounded_memory():
    code = "import os; os.write(1, b'head'); [os.write(1, b'x' * 1_000_000) for _ in range(50)]; os.write(1, b'tail')"
    sizes = []
    tracemalloc.start()
    try:
        result = await run_process(python(code), max_output=10, on_output=lambda _, text: sizes.append(len(text)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.stdout == "headx\n[... 49,999,998 characters omitted ...]\nxtail"
    assert result.truncated
    assert sum(sizes) == 50_000_008
    assert peak < 5_000_000


async def test_a_timeout_kills_the_group():
    result = await run_process(["sh", "-c", f"trap '' TERM; {LEAVE_A_CHILD}; wait"], timeout=1)
    assert result.timed_out and result.returncode == -signal.SIGKILL
    await gone(int(result.stdout))


async def test_a_child_left_running_is_killed_and_not_waited_for():
    result = await run_process(["sh", "-c", LEAVE_A_CHILD])
    assert (result.returncode, result.timed_out) == (0, False)
    await gone(int(result.stdout))


async def test_a_child_that_left_the_group_does_not_hold_the_call():
    code = "import subprocess; print(subprocess.Popen(['sleep', '600'], start_new_session=True).pid)"
    result = await run_process(python(code))
    os.kill(int(result.stdout), signal.SIGKILL)
    assert result.returncode == 0


async def test_output_is_live_and_cancelling_kills_the_group():
    output = asyncio.Queue()
    task = asyncio.create_task(
        run_process(["sh", "-c", f"{LEAVE_A_CHILD}; wait"], on_output=lambda *piece: output.put_nowait(piece))
    )
    stream, pid = await output.get()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert stream == "stdout"
    await gone(int(pid))


async def test_the_group_dies_with_its_host():
    code = (
        "import asyncio; from gentui_core.process import run_process\n"
        f"asyncio.run(run_process(['sh', '-c', '{LEAVE_A_CHILD}; wait'], on_output=lambda _, text: print(text)))"
    )
    host = await asyncio.create_subprocess_exec(sys.executable, "-u", "-c", code, stdout=subprocess.PIPE)
    pid = int(await host.stdout.readline())
    host.kill()
    await host.wait()
    await gone(pid)


async def test_a_failing_callback_stops_the_command_and_is_raised():
    pids = []

    def on_output(stream, text):
        pids.append(int(text))
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        await run_process(["sh", "-c", f"{LEAVE_A_CHILD}; wait"], on_output=on_output)
    await gone(pids[0])


async def test_a_missing_program_is_an_os_error():
    with pytest.raises(FileNotFoundError):
        await run_process(["no-such-program-anywhere"])


@pytest.mark.parametrize("limit", [0, 1, 2, 7, 50])
def test_any_chunking_is_captured_like_the_whole(limit):
    rng = random.Random(limit)
    for _ in range(100):
        pieces = ["".join(rng.choices("abcé\n", k=rng.randrange(12))) for _ in range(rng.randrange(10))]
        whole = "".join(pieces)
        capture = Capture(limit)
        for piece in pieces:
            capture.add(piece)
        assert capture.omitted == max(0, len(whole) - limit)
        if capture.omitted:
            assert capture.text.startswith(whole[: limit - limit // 2] + "\n[...")
            assert capture.text.endswith("...]\n" + whole[len(whole) - limit // 2 :])
        else:
            assert capture.text == whole
