"""What the Strands adapter adds to a reply."""

import asyncio
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[2]))

from strands import Agent

from gentui_core import Session
from gentui_strands import StrandsAGUIAdapter
from tests.support.strands_model import ScriptedModel

DELTAS = 20_000


async def streaming():
    def agent():
        return Agent(model=ScriptedModel(["word "] * DELTAS), callback_handler=None)

    start = time.process_time()
    await agent().invoke_async("go")
    middle = time.process_time()
    assert (await Session(StrandsAGUIAdapter(agent())).send("go")).status == "success"
    end = time.process_time()
    return {
        "strands_alone_cpu_us_per_delta": (middle - start) / DELTAS * 1e6,
        "adapter_and_session_cpu_us_per_delta": (end - middle) / DELTAS * 1e6,
    }


def measure():
    return asyncio.run(streaming())


if __name__ == "__main__":
    print(measure())
