"""What the Strands adapter adds to a reply, and how soon a saved file takes effect."""

import asyncio
import queue
import statistics
import sys
import tempfile
import time
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[2]))

from strands import Agent

from gentui_core import Session, Target
from gentui_strands import StrandsAGUIAdapter
from gentui_strands.target import connect
from tests.support.strands_model import ScriptedModel

DELTAS = 20_000
SOURCE = """
from strands import Agent
from tests.support.strands_model import ScriptedModel
agent = Agent(model=ScriptedModel("{}"))
"""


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


async def reloading():
    notes, delays = queue.Queue(), []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "bench_agent.py")
        file.write_text(SOURCE.format("first"))
        client = connect(Target(address=str(file), reload=True, notify=notes.put))
        for version in range(20):
            start = time.perf_counter()
            file.write_text(SOURCE.format(version))
            assert notes.get(timeout=30).startswith("Reloaded")
            delays.append(time.perf_counter() - start)
        await client.aclose()
    return {"save_to_reloaded_ms": statistics.median(delays) * 1000}


def measure():
    return asyncio.run(streaming()) | asyncio.run(reloading())


if __name__ == "__main__":
    print(measure())
