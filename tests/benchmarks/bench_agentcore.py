"""The delay from AGUIApp yielding a token to a Session having folded it, through boto3 and through plain HTTP.

Run it as `python -m tests.benchmarks.bench_agentcore`.
"""

import asyncio
import os
import statistics
import time
from unittest.mock import patch

from gentui_agentcore import AgentCoreClient
from gentui_core import Emitter, HttpClient, Observer, Session
from tests.agentcore.runtime import ARN, Runtime
from tests.support.serving import serving

TOKENS = 300
GAP_SECONDS = 0.01


async def clock(input):
    emit = Emitter(input)
    yield emit.start()[0]
    for _ in range(TOKENS):
        await asyncio.sleep(GAP_SECONDS)
        for event in emit.text(f"{time.perf_counter()} "):
            yield event
    for event in emit.finish():
        yield event


class Delays(Observer):
    def __init__(self):
        self.ms = []

    def event(self, event):
        if event.type == "TEXT_MESSAGE_CONTENT":
            self.ms.append((time.perf_counter() - float(event.delta)) * 1000)


async def delays(client):
    session, seen = Session(client), Delays()
    session.observe(seen)
    run = await session.send("go")
    await session.aclose()
    assert len(seen.ms) == TOKENS, run.error
    return seen.ms


def measure() -> dict[str, float]:
    with serving(Runtime(clock)) as url:
        aws = {
            "AWS_ENDPOINT_URL": url,
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        with patch.dict(os.environ, aws, clear=True):
            boto = asyncio.run(delays(AgentCoreClient(ARN)))
            plain = asyncio.run(delays(HttpClient(f"{url}/runtimes/any/invocations")))
    return {
        "boto3_median_ms": statistics.median(boto),
        "boto3_p99_ms": statistics.quantiles(boto, n=100)[-1],
        "boto3_max_ms": max(boto),
        "http_median_ms": statistics.median(plain),
    }


if __name__ == "__main__":
    print(measure())
