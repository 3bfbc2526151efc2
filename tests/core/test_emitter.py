import random
import unicodedata

import pytest

from gentui_core import Emitter, Session
from gentui_core.events import Interrupt
from gentui_core.testing import ScriptedClient
from gentui_core.text import one_line, visible


@pytest.mark.parametrize("seed", range(60))
async def test_any_use_of_the_emitter_is_a_well_formed_run(seed):
    chance = random.Random(seed)

    def script(input):
        emit = Emitter(input)
        yield emit.start()
        for number in range(40):
            agent, call = chance.choice([None, "a", "b"]), f"c{number}"
            yield chance.choice(
                [
                    lambda agent, call: emit.text("x", agent=agent),
                    lambda agent, call: emit.reasoning("y", agent=agent),
                    lambda agent, call: emit.end_message(agent=agent),
                    lambda agent, call: emit.tool_start(call, "f", agent=agent),
                    lambda agent, call: (
                        emit.tool_call(call, "f", {}, agent=agent) + emit.tool_result(call, {"n": None})
                    ),
                    lambda agent, call: emit.step_start("s", agent=agent),
                    lambda agent, call: emit.step_end("s", agent=agent),
                    lambda agent, call: emit.subagent_start(agent or "a", "name"),
                    lambda agent, call: emit.subagent_end(agent or "b"),
                ]
            )(agent, call)
        yield (
            emit.error("no") if seed % 3 == 0 else emit.finish(interrupts=[Interrupt(id="i", reason="r")] * (seed % 2))
        )

    session = Session(ScriptedClient(script))
    run = await session.send("go")
    assert session.warnings == []
    assert (run.status == "error") == (seed % 3 == 0)


def test_text_that_could_steer_a_terminal_or_a_reader_is_marked():
    assert visible("a\x1b[2Jb\rc\r\nd\te\u202ef\x9b\ud800") == "a␛[2Jb␍c\nd\te‹U+202E›f‹U+009B›‹U+D800›"
    assert visible("👩\u200d💻 é 漢") == "👩\u200d💻 é 漢"
    assert visible("rm\u00a0-r\t\u200d\U000e0041\r\né", strict=True) == "rm‹U+00A0›-r␉‹U+200D›‹U+E0041›␍\né"
    assert one_line("a\n  b" + "c" * 50, 8) == "a bcccc…"


def test_no_control_character_gets_through():
    everything = "".join(map(chr, range(0x3000)))
    assert {c for c in visible(everything) if unicodedata.category(c) == "Cc"} == {"\n", "\t"}
