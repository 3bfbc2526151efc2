import io
import json

import pytest

from gentui_core import Session
from gentui_core.headless import Progress
from gentui_core.testing import ScriptedClient
from tests.support.events import event, run, text, tool


async def printed(*frames):
    answer, log, session = io.StringIO(), io.StringIO(), Session(ScriptedClient(run(*frames)))
    session.observe(Progress(answer, log))
    await session.send("go")
    return answer.getvalue(), log.getvalue()


@pytest.mark.parametrize(
    ("id", "final", "expected"),
    [
        ("m", "It is 4. ", "It is 4. \n"),
        ("other", "It is 4.", "It is 4. \n"),
        ("m", "It is 4. Sure.", "It is 4. \nSure.\n"),
        ("m", "No.", "It is 4. \nNo.\n"),
        ("m", "Sorry, it is five.", "It is 4. \nSorry, it is five.\n"),
    ],
)
async def test_a_reply_that_a_snapshot_rewrites_is_printed_again_whole(id, final, expected):
    snapshot = event("MESSAGES_SNAPSHOT", messages=[{"id": id, "role": "assistant", "content": final}])
    answer, log = await printed(text("It is ", "4. ", id="m"), snapshot, snapshot)
    assert (answer, "rewrote" in log) == (expected, not final.startswith("It"))


async def test_a_character_or_line_break_that_comes_in_halves_is_printed_whole():
    frames = [json.dumps(frame) for frame in text("a\ud83d", "\ude00b\r", "\nc")]
    assert (await printed(frames))[0] == "a😀b\nc\n"


async def test_a_question_is_printed_with_all_that_the_backend_said_of_it():
    asking = event("CUSTOM", name="on_interrupt", value={"message": "Sure?", "also": "the backups"})
    assert (
        'question: Sure? {"path": "a"} {"also":"the backups"}' in (await printed(tool("rm", {"path": "a"}), asking))[1]
    )


async def test_a_reader_that_leaves_ends_the_run_without_a_complaint():
    class Closed(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

    log, session = io.StringIO(), Session(ScriptedClient("hi"))
    session.observe(Progress(Closed(), log))
    assert ((await session.send("go")).status, log.getvalue()) == ("error", "")
